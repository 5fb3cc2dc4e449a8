// Problems that are decoded from arbitrary bytes, for a seeded test and for libFuzzer.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::test {

struct trial_t {
    enum { refused, created, compared } reached = refused;
    std::string complaint; // empty if kiln behaved
};

// Describes and creates the problem, whose sizes range from invalid to the largest allowed. If it
// is small, also runs it and compares the result with the portable path's. Changes the ISA cap.
trial_t try_drawn_problem(std::span<const uint8_t> bytes);

} // namespace kiln::test
