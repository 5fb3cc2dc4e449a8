// The System V frame, the register pools and the constant pool of a kernel.
#include "cpu/x64/jit/jit_generator.hpp"

#include <stdexcept>

#include "common/arithmetic.hpp"

namespace kiln::impl::x64 {
namespace {

// Code is assembled in ordinary memory, and copied to its pages when complete.
struct heap_allocator_t : xbyak::Allocator {
    uint8_t *alloc(size_t bytes) override { return new uint8_t[bytes]; }
    void free(uint8_t *memory) override { delete[] memory; }
    bool useProtect() const override { return false; }
};

xbyak::Allocator *heap_allocator() {
    static auto *const allocator = new heap_allocator_t;
    return allocator;
}

constexpr size_t first_buffer_bytes = 16 << 10;
constexpr int stack_alignment = 64, probe_step = 4096;

} // namespace

int register_pool_t::take() {
    if (free == 0) throw std::logic_error("a kernel ran out of registers");
    const int index = std::countr_zero(free);
    free &= ~(1U << index);
    ever_leased |= 1U << index;
    return index;
}

jit_generator::jit_generator(const char *name, cpu_isa isa, size_t argument_bytes)
    : CodeGenerator(first_buffer_bytes, xbyak::AutoGrow, heap_allocator()), name_(name), isa_(isa),
      argument_bytes_(int(argument_bytes)), frame_bytes_(argument_bytes_) {
    if (argument_bytes % 8 != 0) throw std::logic_error("kernel arguments must fill whole qwords");
    gprs_.free = 0xffff & ~(1U << Operand::RSP);
    vectors_.free = is_avx512() ? 0xffffffff : 0xffff;
    masks_.free = is_avx512() ? 0xfe : 0; // k0 cannot mask
    L(body_);
}

lease_t<Reg64> jit_generator::lease_gpr() { return {Reg64(gprs_.take()), gprs_}; }

lease_t<Vmm> jit_generator::lease_vector() {
    const int index = vectors_.take();
    return {is_avx512() ? Vmm(Zmm(index)) : Vmm(Ymm(index)), vectors_};
}

lease_t<Opmask> jit_generator::lease_mask() { return {Opmask(masks_.take()), masks_}; }

register_tile_t jit_generator::lease_tile(int rows, int columns) {
    std::vector<lease_t<Vmm>> leases;
    leases.reserve(size_t(rows) * columns);
    for (int i = 0; i < rows * columns; ++i) leases.push_back(lease_vector());
    return {std::move(leases), columns};
}

lease_t<Reg64> jit_generator::lease_copy(const Operand &of) {
    auto reg = lease_gpr();
    mov(reg, of);
    return reg;
}

RegExp jit_generator::reserve_stack(int bytes) {
    const dim_t alignment = std::min<dim_t>(std::bit_ceil(unsigned(bytes)), stack_alignment);
    const dim_t offset = round_up(frame_bytes_, alignment);
    frame_bytes_ = int(offset + bytes);
    return rsp + offset;
}

RegExp jit_generator::displaced(const RegExp &base, dim_t offset) {
    if (offset != int32_t(offset)) throw std::logic_error("a displacement does not fit 32 bits");
    return base + size_t(offset);
}

void jit_generator::add_offset(const Reg64 &reg, dim_t offset) {
    if (offset == 0) return;
    if (offset == int32_t(offset)) return add(reg, int32_t(offset));
    const auto wide = lease_gpr();
    mov(wide, offset);
    add(reg, wide);
}

void jit_generator::copy(const Address &to, const Address &from) { mov(to, lease_copy(from)); }

Address jit_generator::constant_bits(uint32_t value) {
    std::array<uint32_t, 16> values{};
    values.fill(value);
    return constant_table(values);
}

Address jit_generator::constant_table(const std::array<uint32_t, 16> &values) {
    return ptr[rip + constants_[values]];
}

void jit_generator::align_code(int bytes) { nop(round_up(dim_t(getSize()), bytes) - getSize()); }

void jit_generator::jump_if(condition_t condition, const xbyak::Label &target) {
    switch (condition) {
    case condition_t::equal: return je(target, T_NEAR);
    case condition_t::not_equal: return jne(target, T_NEAR);
    case condition_t::less: return jl(target, T_NEAR);
    case condition_t::less_equal: return jle(target, T_NEAR);
    case condition_t::greater: return jg(target, T_NEAR);
    case condition_t::greater_equal: return jge(target, T_NEAR);
    }
}

void jit_generator::jump_unless(condition_t condition, const xbyak::Label &target) {
    using enum condition_t;
    constexpr std::array opposite = {not_equal, equal, greater_equal, greater, less_equal, less};
    jump_if(opposite[size_t(condition)], target);
}

std::vector<Reg64> jit_generator::registers_to_save() const {
    std::vector<Reg64> saved;
    for (const Reg64 &reg : {rbx, rbp, r12, r13, r14, r15})
        if ((gprs_.ever_leased >> reg.getIdx() & 1) != 0) saved.push_back(reg);
    return saved;
}

code_ptr_t jit_generator::finish() {
    const std::vector<Reg64> saved = registers_to_save();
    const Address callers_stack = stack_slot();

    vzeroupper();
    mov(rsp, callers_stack);
    for (auto reg = saved.rbegin(); reg != saved.rend(); ++reg) pop(*reg);
    ret();

    align_code(16);
    const size_t entry = getSize();
    db(0xfa1e0ff3, 4); // endbr64, for processes that track indirect branches
    for (const Reg64 &reg : saved) push(reg);
    mov(rax, rsp);
    and_(rsp, -stack_alignment);
    // A large frame touches each page, so that it cannot step over a thread's guard page.
    for (dim_t left = round_up(frame_bytes_, stack_alignment); left > 0; left -= probe_step) {
        sub(rsp, uint32_t(std::min<dim_t>(left, probe_step)));
        if (left > probe_step) mov(qword[rsp], rax);
    }
    mov(callers_stack, rax);
    for (int offset = 0; offset < argument_bytes_; offset += 8) {
        mov(rax, qword[rdi + offset]);
        mov(argument(offset), rax);
    }
    jmp(body_, T_NEAR);

    align_code(64);
    for (auto &[values, label] : constants_) {
        L(label);
        for (const uint32_t value : values) dd(value);
    }
    ready();
    return std::make_shared<executable_code_t>(std::span(getCode(), getSize()), entry, name_);
}

} // namespace kiln::impl::x64
