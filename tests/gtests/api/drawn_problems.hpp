// Problems that are decoded from arbitrary bytes, for a seeded test and for libFuzzer.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kiln::test {

struct trial_t {
    enum step_t { refused, created, compared, described };
    step_t reached = refused;
    std::string complaint; // empty if kiln behaved
};

// Describes and creates the problem, whose sizes range from invalid to the largest allowed. If it
// is small, also runs it and compares the result with the portable path's. Changes the ISA cap.
// With trial_t::described as the last step it generates no code, which is many times quicker.
trial_t try_drawn_problem(std::span<const uint8_t> bytes, trial_t::step_t last = trial_t::compared);

} // namespace kiln::test
