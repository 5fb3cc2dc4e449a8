// The emulated VNNI and BF16 instructions against the host's own, bit for bit.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <bit>
#include <random>

#include "emulator/emulator.hpp"
#include "emulator/test_program.hpp"

namespace kiln::emulator {
namespace {

using Xbyak::Operand;
using Xbyak::Xmm;

struct state_t {
    std::array<vector_t, 32> registers;
    vector_t memory;
    uint32_t mask, mxcsr, callers_mxcsr;
};

enum class source_t { in_register, indexed, rip_relative, broadcast };

struct form_t {
    opcode_t opcode;
    Xbyak::PreferredEncoding encoding;
    int bits, destination, first, second, mask;
    bool zeroing;
    source_t source;
};

Xmm vector_register(int number, int bits) {
    const auto kind = bits == 512 ? Operand::ZMM : bits == 256 ? Operand::YMM : Operand::XMM;
    return Xmm(number, kind, std::max(bits, 128));
}

enum class executor_t { host, emulator };

// Loads every register from a state_t, runs one instruction, and stores them all back.
struct one_instruction_t : program_t {
    one_instruction_t(const form_t &form, const vector_t &constant, executor_t executor) {
        const bool wide = is_native(cpu_isa::avx512_core);
        const int count = wide ? 32 : 16, bits = wide ? 512 : 256;
        for (int i = 0; i < count; ++i) vmovups(vector_register(i, bits), ptr[rdi + 64 * i]);
        if (form.mask != 0) kmovd(Xbyak::Opmask(form.mask), ptr[rdi + offsetof(state_t, mask)]);
        stmxcsr(ptr[rdi + offsetof(state_t, callers_mxcsr)]);
        ldmxcsr(ptr[rdi + offsetof(state_t, mxcsr)]);
        mov(r9, 24);
        if (executor == executor_t::emulator) emulate_next();
        emit(form);
        stmxcsr(ptr[rdi + offsetof(state_t, mxcsr)]);
        ldmxcsr(ptr[rdi + offsetof(state_t, callers_mxcsr)]);
        for (int i = 0; i < count; ++i) vmovups(ptr[rdi + 64 * i], vector_register(i, bits));
        vzeroupper();
        ret();
        L(constant_);
        for (const uint32_t lane : constant) dd(lane);
    }

private:
    void emit(const form_t &form) {
        const Xbyak::AddressFrame whole(form.bits), one_lane(form.bits, true);
        const auto place = rdi + r9 * 8 + (offsetof(state_t, memory) - 24 * 8);
        switch (form.source) {
        case source_t::in_register: return emit(form, vector_register(form.second, form.bits));
        case source_t::indexed: return emit(form, whole[place]);
        case source_t::rip_relative: return emit(form, whole[rip + constant_]);
        case source_t::broadcast: return emit(form, one_lane[place]);
        }
    }

    void emit(const form_t &form, const Operand &b) {
        const bool halves = form.opcode == opcode_t::vcvtneps2bf16;
        Xmm d = vector_register(form.destination, halves ? form.bits / 2 : form.bits);
        if (form.mask != 0) d = d | Xbyak::Opmask(form.mask);
        if (form.mask != 0 && form.zeroing) d = d | T_z;
        const Xmm a = vector_register(form.first, form.bits);
        switch (form.opcode) {
        case opcode_t::vpdpbusd: return vpdpbusd(d, a, b, form.encoding);
        case opcode_t::vpdpbusds: return vpdpbusds(d, a, b, form.encoding);
        case opcode_t::vpdpwssd: return vpdpwssd(d, a, b, form.encoding);
        case opcode_t::vpdpwssds: return vpdpwssds(d, a, b, form.encoding);
        case opcode_t::vdpbf16ps: return vdpbf16ps(d, a, b);
        case opcode_t::vcvtneps2bf16: return vcvtneps2bf16(d, b);
        default: return vcvtne2ps2bf16(d, a, b);
        }
    }

    Xbyak::Label constant_;
};

// Each half is random, near one as a bf16, or an edge of int8, int16 or bf16.
uint32_t random_lane(std::mt19937 &random) {
    static constexpr std::array<uint16_t, 14> edges = {0,      1,      0x007f, 0x0080, 0x3f80,
                                                       0x7f7f, 0x7f80, 0x7f81, 0x7fc2, 0x7fff,
                                                       0x8000, 0x8080, 0xff80, 0xffff};
    const auto half = [&]() -> uint32_t {
        switch (random() % 4) {
        case 0: return edges[random() % edges.size()];
        case 1: return random() & 0xffff;
        default: return 0x3c00 + (random() & 0x87ff);
        }
    };
    const uint32_t high = half();
    return high << 16 | half();
}

state_t random_state(std::mt19937 &random) {
    state_t state{};
    for (vector_t &vector : state.registers)
        for (uint32_t &lane : vector) lane = random_lane(random);
    for (uint32_t &lane : state.memory) lane = random_lane(random);
    state.mask = random();
    state.mxcsr = 0x1f80 | (random() & 0xe040); // any rounding and denormal mode
    return state;
}

form_t random_form(opcode_t opcode, Xbyak::PreferredEncoding encoding, std::mt19937 &random) {
    const bool evex = encoding == Xbyak::EvexEncoding;
    const auto below = [&](int limit) { return int(random() % limit); };
    const int registers = evex ? 32 : 16;
    return {.opcode = opcode,
            .encoding = encoding,
            .bits = 128 << below(evex ? 3 : 2),
            .destination = below(registers),
            .first = below(registers),
            .second = below(registers),
            .mask = evex ? below(2) * below(8) : 0,
            .zeroing = below(2) == 0,
            .source = source_t(below(evex ? 4 : 3))};
}

void expect_same_as_host(std::initializer_list<opcode_t> opcodes,
                         Xbyak::PreferredEncoding encoding) {
    std::mt19937 random(1);
    for (const opcode_t opcode : opcodes) {
        for (int trial = 0; trial < 1000; ++trial) {
            const form_t form = random_form(opcode, encoding, random);
            state_t expected = random_state(random), actual = expected;
            one_instruction_t(form, expected.memory, executor_t::host).call_with(&expected);
            ASSERT_FALSE(one_instruction_t(form, actual.memory, executor_t::emulator).run(&actual));
            for (int i = 0; i < 32; ++i)
                ASSERT_EQ(actual.registers[i], expected.registers[i])
                    << "opcode " << int(opcode) << ", trial " << trial << ", register " << i;
            ASSERT_EQ(actual.mxcsr, expected.mxcsr);
        }
    }
}

constexpr auto vnni_opcodes = {opcode_t::vpdpbusd, opcode_t::vpdpbusds, opcode_t::vpdpwssd,
                               opcode_t::vpdpwssds};

TEST(vectors, vex_vnni_matches_the_host) {
    if (!is_native(cpu_isa::avx2_vnni)) GTEST_SKIP() << "no AVX-VNNI here to compare with";
    expect_same_as_host(vnni_opcodes, Xbyak::VexEncoding);
}

TEST(vectors, evex_vnni_matches_the_host) {
    if (!is_native(cpu_isa::avx512_core_vnni)) GTEST_SKIP() << "no VNNI here to compare with";
    expect_same_as_host(vnni_opcodes, Xbyak::EvexEncoding);
}

TEST(vectors, bf16_conversions_match_the_host) {
    if (!is_native(cpu_isa::avx512_core_bf16)) GTEST_SKIP() << "no BF16 here to compare with";
    expect_same_as_host({opcode_t::vcvtneps2bf16, opcode_t::vcvtne2ps2bf16}, Xbyak::EvexEncoding);
}

TEST(vectors, bf16_dot_product_matches_the_host) {
    if (!is_native(cpu_isa::avx512_core_bf16)) GTEST_SKIP() << "no BF16 here to compare with";
    expect_same_as_host({opcode_t::vdpbf16ps}, Xbyak::EvexEncoding);
}

TEST(vectors, components_absent_from_the_saved_state_are_zero_until_written) {
    if (!is_native(cpu_isa::avx2)) GTEST_SKIP() << "the emulator needs AVX2";
    constexpr int components_in_use = 512;
    alignas(64) std::array<uint8_t, 4096> area;
    area.fill(0xff);
    area[components_in_use] = 0;
    ucontext_t saved{};
    saved.uc_mcontext.fpregs = reinterpret_cast<fpregset_t>(area.data());
    context_t context(&saved);
    const vector_t value = {1, 2, 3, 4, 5, 6, 7, 8};
    context.set_vector(3, value);
    EXPECT_EQ(area[components_in_use] & 0b110, 0b110);
    EXPECT_EQ(context.vector(3), value);
    EXPECT_EQ(context.vector(4), vector_t{});
}

TEST(vectors, vpdpbusd_takes_its_memory_operand_as_signed) {
    if (!is_native(cpu_isa::avx2)) GTEST_SKIP() << "the emulator needs AVX2";
    program_t p;
    p.vzeroall();
    p.vpcmpeqb(p.xmm1, p.xmm1, p.xmm1);
    p.emulate_next();
    p.vpdpbusd(p.ymm0, p.ymm1, p.ptr[p.rdi], Xbyak::VexEncoding);
    p.vmovups(p.ptr[p.rdi], p.ymm0);
    p.ret();
    std::array<int32_t, 8> lanes = {1, 2, -1, 0x0101, 1, 1, 1, 1};
    ASSERT_FALSE(p.run(lanes.data()));
    EXPECT_EQ(lanes, (std::array{255, 510, -1020, 510, 0, 0, 0, 0}));
}

TEST(vectors, masked_lanes_touch_no_memory) {
    if (!is_native(cpu_isa::avx512_core)) GTEST_SKIP() << "masks need AVX-512";
    constexpr size_t page = 4096;
    auto *pages = static_cast<uint8_t *>(
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
    auto *last = reinterpret_cast<float *>(pages + page) - 1;
    *last = 1.5f;
    program_t p;
    p.mov(p.eax, 1);
    p.kmovw(p.k1, p.eax);
    p.emulate_next();
    p.vcvtneps2bf16(p.ymm0 | p.k1 | p.T_z, p.zword[p.rdi]);
    p.vmovd(p.ptr[p.rdi], p.xmm0);
    p.ret();
    ASSERT_FALSE(p.run(last));
    EXPECT_EQ(std::bit_cast<uint32_t>(*last), 0x3fc0u);
    munmap(pages, 2 * page);
}

} // namespace
} // namespace kiln::emulator
