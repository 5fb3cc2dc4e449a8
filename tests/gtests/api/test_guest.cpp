// What kiln does to its process, and how it fares when the system says no.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "child.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"
#include "jobs.hpp"

namespace kiln::test {
namespace {

// From now on, system call `number` fails with `reason` if its argument has all of `bits`.
void forbid(unsigned number, unsigned argument, unsigned bits, unsigned reason) {
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, unsigned(offsetof(seccomp_data, args)) + 8 * argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, bits),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, bits, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | reason),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const sock_fprog program{std::size(steps), steps};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

void forbid_pages(unsigned protection) {
    for (const unsigned call : {SYS_mmap, SYS_mprotect, SYS_pkey_mprotect})
        forbid(call, 2, protection, EACCES);
}

bool is_portable(const primitive_desc_base &pd) {
    return std::string_view(pd.impl_info_str()).starts_with("ref");
}

class sandbox : public testing::Test {
    void SetUp() override {
        // A null filter is a bad address only to a kernel that has filters.
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, nullptr) == 0 || errno != EFAULT)
            GTEST_SKIP() << "this system has no seccomp filters";
        if (!impl::x64::host_has(cpu_isa::avx2)) GTEST_SKIP() << "generated code needs AVX2";
    }
};

TEST_F(sandbox, no_page_is_ever_writable_and_executable) {
    in_new_process([] {
        forbid_pages(PROT_WRITE | PROT_EXEC);
        for (const recipe_t &recipe : recipes()) EXPECT_FALSE(is_portable(job_t(recipe()).pd));
    });
}

TEST_F(sandbox, without_executable_memory_the_portable_path_runs) {
    in_new_process([] {
        forbid_pages(PROT_EXEC);
        const auto pd = layer_t().describe();
        EXPECT_TRUE(is_portable(pd));
        arguments args = arguments_for(pd);
        args[KILN_ARG_SRC] = holding(pd.src_desc(), {1});
        args[KILN_ARG_WEIGHTS] = holding(pd.weights_desc(), {2});
        args[KILN_ARG_BIAS] = holding(pd.bias_desc(), {3});
        primitive(pd).execute(on, args);
        EXPECT_EQ(values_of(args[KILN_ARG_DST])[0], 32 * 4 * 2 + 3);
    });
}

TEST_F(sandbox, closing_later_fails_one_creation_and_then_the_portable_path_runs) {
    in_new_process([] {
        set_kernel_cache_capacity(0);
        const job_t earlier(layer_t().describe());
        forbid_pages(PROT_EXEC);
        EXPECT_TRUE(earlier.agrees_on(on));
        EXPECT_TRUE(is_not_offered({"executable memory"}, [&] { return primitive(earlier.pd); }));
        EXPECT_TRUE(is_portable(job_t(layer_t().describe()).pd));
    });
}

TEST_F(sandbox, without_permission_for_amx_the_next_isa_is_used) {
    in_new_process([] {
        constexpr unsigned request_permission = 0x1023;
        forbid(SYS_arch_prctl, 0, request_permission, ENOSPC);
        impl::x64::pretend_host_isa(cpu_isa::avx512_core_amx);
        set_max_cpu_isa(cpu_isa::isa_default);
        set_verbose(1);
        testing::internal::CaptureStdout();
        const auto pd = layer_t{.src = {{2, 32, 20, 20}, u8, tag::any},
                                .weights = {{48, 32, 3, 3}, s8, tag::any}}
                            .describe();
        EXPECT_NE(testing::internal::GetCapturedStdout().find("sigaltstack"), std::string::npos);
        EXPECT_EQ(get_effective_cpu_isa(), cpu_isa::avx512_core_bf16);
        EXPECT_STREQ(pd.impl_info_str(), "jit_conv:avx512_core_bf16");
    });
}

TEST_F(sandbox, only_a_plan_on_tiles_asks_for_the_tile_state) {
    in_new_process([] {
        constexpr unsigned request_permission = 0x1023;
        forbid(SYS_arch_prctl, 0, request_permission, ENOSPC);
        impl::x64::pretend_host_isa(cpu_isa::avx512_core_amx);
        set_max_cpu_isa(cpu_isa::isa_default);
        set_verbose(1);
        testing::internal::CaptureStdout();
        layer_t{.alg = algorithm::convolution_auto}.describe();
        layer_t{.src = {{2, 48, 20, 20}, u8, tag::any}, .weights = {{48, 1, 1, 3, 3}, s8, tag::any}}
            .describe();
        const desc bytes({64, 64}, s8, tag::ab), floats({64, 64}, f32, tag::ab);
        EXPECT_TRUE(reorder::primitive_desc(cpu, floats, cpu, bytes));
        EXPECT_TRUE(matmul::primitive_desc(cpu, floats, floats, floats));
        EXPECT_EQ(testing::internal::GetCapturedStdout().find("tile state"), std::string::npos);
    });
}

TEST(guest, installs_no_signal_handler_and_prints_nothing) {
    in_new_process([] {
        const auto handlers = [] {
            std::vector<void (*)(int)> all(NSIG);
            for (int number = 1; number < NSIG; ++number)
                if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0)
                    all[number] = action.sa_handler;
            return all;
        };
        const auto before = handlers();
        testing::internal::CaptureStdout();
        testing::internal::CaptureStderr();
        for (const recipe_t &recipe : recipes()) job_t(recipe(), on);
        EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
        EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
        EXPECT_EQ(handlers(), before);
    });
}

TEST(guest, a_matmul_of_run_time_sizes_runs_as_before_under_a_lower_cap) {
    const desc open({KILN_RUNTIME_DIM_VAL, 40}, f32, tag::ab), rows({7, 40}, f32, tag::ab);
    const matmul::primitive_desc pd(cpu, open, {{40, 40}, f32, tag::any}, open);
    const matmul product(pd);
    const memory src = random_memory(rows), weights = random_memory(pd.weights_desc());
    const auto result = [&] {
        const memory dst(rows, cpu);
        product.execute(on,
                        {{KILN_ARG_SRC, src}, {KILN_ARG_WEIGHTS, weights}, {KILN_ARG_DST, dst}});
        return bytes_of(dst);
    };
    const auto before = result();
    for (const cpu_isa isa : {cpu_isa::avx2, cpu_isa::sse41}) {
        const isa_cap_t cap(isa);
        EXPECT_EQ(result(), before);
    }
}

TEST(guest, the_child_of_a_fork_creates_and_executes_without_openmp) {
    const job_t job(recipes()[0](), on);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        set_kernel_cache_capacity(0);
        const primitive fresh(recipes()[0]());
        pool_t pool;
        const bool agrees = job.agrees_on(alone) && job.agrees([&](const arguments &args) {
            fresh.execute(pool.as_stream(), args);
        });
        _exit(int(!agrees));
    }
    int ending = -1;
    ASSERT_EQ(waitpid(child, &ending, 0), child);
    EXPECT_EQ(ending, 0);
    EXPECT_TRUE(job.agrees_on(on));
}

} // namespace
} // namespace kiln::test
