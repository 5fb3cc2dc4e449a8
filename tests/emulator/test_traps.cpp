// The emulator as tests meet it: enable(), real traps, threads, and the ways in which it fails.
#include <gtest/gtest.h>

#include <csignal>
#include <thread>

#include "cpu/x64/machine/cpu_isa.hpp"
#include "emulator/emulator.hpp"
#include "emulator/test_program.hpp"

namespace kiln::emulator {
namespace {

namespace x64 = impl::x64;

TEST(enable, makes_dispatch_choose_each_isa_whose_base_is_native) {
    for (const cpu_isa isa : {cpu_isa::avx2_vnni, cpu_isa::avx512_core_vnni,
                              cpu_isa::avx512_core_bf16, cpu_isa::avx512_core_amx}) {
        x64::set_max_isa(isa);
        const bool possible = is_native(x64::base_isa(isa));
        EXPECT_EQ(enable(isa), possible);
        EXPECT_EQ(x64::effective_isa() == isa, possible);
    }
    ASSERT_TRUE(enable(cpu_isa::isa_default));
    x64::set_max_isa(cpu_isa::isa_default);
    EXPECT_TRUE(is_native(x64::effective_isa()));
}

TEST(enable, refuses_a_base_isa_that_the_host_lacks) {
    for (const cpu_isa isa : {cpu_isa::avx2, cpu_isa::avx512_core})
        EXPECT_EQ(enable(isa), is_native(isa));
}

class traps : public testing::Test {
protected:
    tile_shapes_t shapes;
    program_t p;

    void SetUp() override {
        if (is_native(cpu_isa::avx512_core_amx)) GTEST_SKIP() << "AMX does not trap on this host";
        if (!is_native(cpu_isa::avx2)) GTEST_SKIP() << "the emulator needs AVX2";
        std::signal(SIGSEGV, SIG_DFL); // a sanitizer's handler would turn it into an exit
        install_trap_handler();
        shapes.set(0, 1, 4);
    }

    void expect_death(int signal, const char *message) {
        p.ret();
        EXPECT_EXIT(p.call_with(&shapes), testing::KilledBySignal(signal), message);
    }
};

TEST_F(traps, each_thread_has_its_own_tiles) {
    program_t load, store;
    load.ldtilecfg(load.ptr[load.rdi]);
    load.xor_(load.eax, load.eax);
    load.tileloadd(load.tmm0, load.ptr[load.rdi + load.rax + 64]);
    load.ret();
    store.xor_(store.eax, store.eax);
    store.tilestored(store.ptr[store.rdi + store.rax], store.tmm0);
    store.tilerelease();
    store.ret();

    struct {
        tile_shapes_t shapes;
        int value;
    } mine{shapes, 1}, theirs{shapes, 2};
    int my_result = 0, their_result = 0;
    load.call_with(&mine);
    std::thread([&] {
        load.call_with(&theirs);
        store.call_with(&their_result);
    }).join();
    store.call_with(&my_result);
    EXPECT_EQ(my_result, 1);
    EXPECT_EQ(their_result, 2);
}

TEST_F(traps, invalid_opcode_ends_the_process_by_sigill) {
    p.tilerelease();
    p.tilezero(p.tmm0);
    expect_death(SIGILL, "#UD: the tiles are not configured; at .*: c4 e2 7b 49 c0");
}

TEST_F(traps, general_protection_ends_the_process_by_sigsegv) {
    shapes.bytes[0] = 2;
    p.ldtilecfg(p.ptr[p.rdi]);
    expect_death(SIGSEGV, "#GP: the palette");
}

TEST_F(traps, load_from_unmapped_memory_ends_the_process) {
    p.ldtilecfg(p.ptr[p.rdi]);
    p.xor_(p.eax, p.eax);
    p.tileloadd(p.tmm0, p.ptr[p.rax + p.rax + 8]);
    p.ret();
    EXPECT_DEATH(p.call_with(&shapes), "");
}

TEST_F(traps, faults_go_on_to_the_handler_that_was_there_before) {
    p.ud2();
    const auto run = [&] {
        std::signal(SIGILL, [](int) { _exit(3); });
        install_trap_handler();
        install_trap_handler();
        p.call_with(nullptr);
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(3), "not one that is emulated");
}

TEST_F(traps, unknown_instruction_ends_the_process) {
    p.ud2();
    expect_death(SIGILL, "not one that is emulated");
}

} // namespace
} // namespace kiln::emulator
