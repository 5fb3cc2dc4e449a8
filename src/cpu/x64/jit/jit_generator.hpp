// The base of every kernel: Xbyak with register leases, a frame, structured control flow and a
// constant pool.
#pragma once

#include <array>
#include <bit>
#include <map>
#include <vector>

// Xbyak is inline code whose layout varies by version. Moving it into our namespace keeps a static
// link from merging it with another library's copy.
#define Xbyak kiln::xbyak
#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>
#undef Xbyak

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

using xbyak::Address;
using xbyak::Operand;
using xbyak::Opmask;
using xbyak::Reg64;
using xbyak::RegExp;
using xbyak::Tmm;
using xbyak::Xmm;
using xbyak::Ymm;
using xbyak::Zmm;

// A vector register that is as wide as the kernel's ISA: Xbyak keeps the width in the value.
using Vmm = xbyak::Xmm;

inline Xmm xmm_of(const Vmm &v) { return Xmm(v.getIdx()); }
inline Ymm ymm_of(const Vmm &v) { return Ymm(v.getIdx()); }
inline Zmm zmm_of(const Vmm &v) { return Zmm(v.getIdx()); }
// The same ymm or zmm register, for instructions without an xmm form, to which Xbyak gives a Ymm.
inline Ymm wide(const Vmm &v) { return Ymm(v.getIdx(), v.getKind(), int(v.getBit())); }
// The lower half of a ymm or zmm register.
inline Vmm half_of(const Vmm &v) { return v.isZMM() ? Vmm(ymm_of(v)) : xmm_of(v); }

// The registers of one kind, a bit each.
struct register_pool_t {
    uint32_t free = 0, ever_leased = 0;
    int take();
};

// A register that goes back to its pool at the end of the scope. Copies do not own it.
template <typename register_t>
class lease_t : public register_t {
public:
    lease_t(const register_t &reg, register_pool_t &pool) : register_t(reg), pool_(&pool) {}
    lease_t(lease_t &&other) noexcept : register_t(other), pool_(other.pool_) {
        other.pool_ = nullptr;
    }
    lease_t &operator=(lease_t &&) = delete;
    ~lease_t() {
        if (pool_ != nullptr) pool_->free |= 1U << this->getIdx();
    }

private:
    register_pool_t *pool_;
};

// Leased vector registers in rows, such as the accumulators of a block of outputs.
class register_tile_t {
public:
    register_tile_t(std::vector<lease_t<Vmm>> leases, int columns)
        : leases_(std::move(leases)), columns_(columns) {}

    int rows() const { return int(leases_.size()) / columns_; }
    int columns() const { return columns_; }
    const Vmm &operator()(int row, int column) const { return leases_[row * columns_ + column]; }
    std::vector<Vmm> all() const { return {leases_.begin(), leases_.end()}; }

private:
    std::vector<lease_t<Vmm>> leases_;
    int columns_;
};

// What a branch asks of the flags. Comparisons are signed.
enum class condition_t { equal, not_equal, less, less_equal, greater, greater_equal };

// A generator derives from this, names its `args_t`, and emits its body in `generate()`;
// fetch_kernel does the rest. The frame is made last, when its size and the registers to save are
// known. It holds a copy of the arguments, so all 15 general registers can be leased.
class jit_generator : public xbyak::CodeGenerator {
public:
    jit_generator(const char *name, cpu_isa isa, size_t argument_bytes);

    cpu_isa isa() const { return isa_; }
    bool is_avx512() const { return has_avx512(isa_); }
    int vector_bytes() const { return x64::vector_bytes(isa_); }
    int vector_lanes() const { return x64::vector_lanes(isa_); }
    int vectors_for(int columns) const { return (columns + vector_lanes() - 1) / vector_lanes(); }
    // Of the VNNI instructions, which have both.
    xbyak::PreferredEncoding vnni_encoding() const {
        return is_avx512() ? xbyak::EvexEncoding : xbyak::VexEncoding;
    }

    // Running out of registers fails generation.
    lease_t<Reg64> lease_gpr();
    lease_t<Reg64> lease_copy(const Operand &of);
    lease_t<Vmm> lease_vector();
    lease_t<Opmask> lease_mask();
    register_tile_t lease_tile(int rows, int columns);
    int free_vectors() const { return std::popcount(vectors_.free); }

    // The kernel's own, writable copy of the argument at `offset`: argument(offsetof(args_t, x)).
    Address argument(size_t offset) const { return qword[argument_address(offset)]; }
    RegExp argument_address(size_t offset) const { return rsp + offset; }
    lease_t<Reg64> lease_argument(size_t offset) { return lease_copy(argument(offset)); }

    // Stack memory that lasts for the call, aligned to its size up to 64.
    RegExp reserve_stack(int bytes);
    Address stack_slot() { return qword[reserve_stack(8)]; }

    // base + offset, where the offset must fit a displacement; add_offset takes any.
    static RegExp displaced(const RegExp &base, dim_t offset);
    void add_offset(const Reg64 &reg, dim_t offset);

    // A vector with `value` in every lane, and a table of up to 16 dwords.
    Address constant(float value) { return constant_bits(std::bit_cast<uint32_t>(value)); }
    Address constant_bits(uint32_t value);
    Address constant_table(const std::array<uint32_t, 16> &values);

    // Moves a qword from memory to memory.
    void copy(const Address &to, const Address &from);
    void zero(const Vmm &v) { vxorps(xmm_of(v), xmm_of(v), xmm_of(v)); }

    // Runs `body` if the flags meet the condition.
    template <typename body_t>
    void when(condition_t condition, const body_t &body) {
        xbyak::Label end;
        jump_unless(condition, end);
        body();
        L(end);
    }

    template <typename then_t, typename else_t>
    void when(condition_t condition, const then_t &then, const else_t &otherwise) {
        xbyak::Label other, end;
        jump_unless(condition, other);
        then();
        jmp(end, T_NEAR);
        L(other);
        otherwise();
        L(end);
    }

    // Runs `body`, and again while the flags that it leaves meet the condition.
    template <typename body_t>
    void do_while(condition_t condition, const body_t &body) {
        xbyak::Label top;
        L(top);
        body();
        jump_if(condition, top);
    }

    // Runs `body` while the flags that `test` sets meet the condition, possibly never.
    template <typename test_t, typename body_t>
    void loop_while(condition_t condition, const test_t &test, const body_t &body) {
        test();
        when(condition, [&] {
            do_while(condition, [&] {
                body();
                test();
            });
        });
    }

    // Runs `body` `counter` times, at least once. The counter, a register or memory, ends at zero.
    template <typename body_t>
    void loop(const Operand &counter, const body_t &body) {
        do_while(condition_t::not_equal, [&] {
            body();
            dec(counter);
        });
    }

    // Runs `body` a number of times that is known now, possibly none.
    template <typename body_t>
    void repeat(dim_t times, const body_t &body) {
        if (times == 1) body();
        if (times <= 1) return;
        const auto counter = lease_gpr();
        mov(counter, times);
        loop(counter, body);
    }

    // Runs body(i) for the i in [first, last] that `value` holds, trying the largest first.
    template <typename body_t>
    void dispatch(const Operand &value, int first, int last, const body_t &body) {
        xbyak::Label end;
        for (int i = last; i > first; --i) {
            cmp(value, i);
            when(condition_t::equal, [&] {
                body(i);
                jmp(end, T_NEAR);
            });
        }
        body(first);
        L(end);
    }

    // Pads with no-ops, to start a hot loop.
    void align_code(int bytes);

    // Adds the frame and the constants, and maps the result.
    code_ptr_t finish();

private:
    void jump_if(condition_t condition, const xbyak::Label &target);
    void jump_unless(condition_t condition, const xbyak::Label &target);
    std::vector<Reg64> registers_to_save() const;

    const char *name_;
    cpu_isa isa_;
    int argument_bytes_, frame_bytes_;
    register_pool_t gprs_, vectors_, masks_;
    xbyak::Label body_;
    std::map<std::array<uint32_t, 16>, xbyak::Label> constants_;
};

} // namespace kiln::impl::x64
