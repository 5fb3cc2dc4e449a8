// The audit that all tests run under does notice the faults that it looks for.
#include "common/runtime/audit.hpp"

#include "common/runtime/scratchpad.hpp"
#include "cpu/x64/jit/executable_code.hpp"
#include "fixtures.hpp"

namespace kiln::test {
namespace {

TEST(audit, notices_a_write_past_a_threads_part_of_a_nested_region) {
    impl::scratchpad_t inner, outer;
    const auto values = inner.book<char>(64, 2);
    inner.book<char>(64);
    outer.book<char>(100);
    const auto nested = outer.book(inner, 2);
    std::vector<char> scratch(outer.bytes());
    char *const part = values.get({{}, nested.get({{}, scratch.data()}, 1)}, 0);
    const auto check = [&] { impl::auditor->after_execution(outer, scratch.data()); };

    impl::auditor->before_execution(outer, scratch.data());
    std::fill_n(part, 64, 0);
    EXPECT_NO_THROW(check());
    part[64] = 0;
    EXPECT_TRUE(refuses(status::runtime_error, {"guard"}, check));
}

TEST(audit, notices_a_kernel_that_breaks_the_calling_convention) {
    const auto calling = [](std::vector<uint8_t> bytes) {
        constexpr uint8_t ret = 0xc3;
        constexpr unsigned truncating_mode = 0x7f80;
        bytes.push_back(ret);
        return [=] {
            const unsigned argument = truncating_mode;
            impl::x64::executable_code_t(bytes, 0, "test").call(&argument);
        };
    };
    const auto changes = [&](const char *what, const std::vector<uint8_t> &bytes) {
        return refuses(status::runtime_error, {what}, calling(bytes));
    };
    EXPECT_NO_THROW(calling({0x31, 0xc0})());          // xor eax, eax
    EXPECT_TRUE(changes("rbx", {0x31, 0xdb}));         // xor ebx, ebx
    EXPECT_TRUE(changes("r15", {0x45, 0x31, 0xff}));   // xor r15d, r15d
    EXPECT_TRUE(changes("direction", {0xfd}));         // std
    EXPECT_TRUE(changes("MXCSR", {0x0f, 0xae, 0x17})); // ldmxcsr [rdi]
}

} // namespace
} // namespace kiln::test
