// Runs a test's body in a new process, where kiln is untouched and limits can be set for good.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <fstream>
#include <functional>

namespace kiln::test {

inline void in_new_process(const std::function<void()> &body) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto run = [&] {
        body();
        // Only the child's standard error reaches the report.
        const auto &result = *testing::UnitTest::GetInstance()->current_test_info()->result();
        for (int part = 0; part < result.total_part_count(); ++part)
            std::cerr << result.GetTestPartResult(part);
        _exit(int(result.Failed()));
    };
    EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

// The allocators of sanitizers do not survive a cap on memory.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool can_cap_memory = false;
#else
constexpr bool can_cap_memory = true;
#endif

// Lets the address space grow by `bytes` and no more, where that is possible.
inline void cap_memory(size_t bytes) {
    if (!can_cap_memory) return;
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = pages * getpagesize() + bytes;
    ASSERT_EQ(setrlimit(RLIMIT_AS, &limit), 0);
}

} // namespace kiln::test
