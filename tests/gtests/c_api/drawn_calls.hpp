// Calls of the C API that are decoded from arbitrary bytes, for a seeded test and for libFuzzer.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::test {

struct calls_t {
    int refused = 0, described = 0; // calls that failed, and primitive descriptors that were made
    std::string complaint;          // empty if kiln behaved
};

// Calls any functions but those that execute or change the process, with handles that earlier calls
// made or null, and with numbers from plain to absurd. Frees all that they made.
calls_t try_drawn_calls(std::span<const uint8_t> bytes);

// Calls every function that takes a pointer with nothing but nulls and zeros. Lists those that
// return a status other than dnnl_invalid_arguments.
std::string functions_that_take_null();

} // namespace kiln::test
