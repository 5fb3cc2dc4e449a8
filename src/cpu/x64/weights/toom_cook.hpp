// The three transforms of a scheme as straight-line code, generated from its points.
#pragma once

#include "cpu/x64/weights/scheme.hpp"

namespace kiln::impl::x64::winograd {

// A linear map. Values are numbered: the inputs, then one for each step.
struct program_t {
    static constexpr int none = -1;
    struct step_t {
        int x; // may be none
        float factor;
        int y;
    };
    int inputs = 0;
    std::vector<step_t> steps{};
    std::vector<int> outputs{};

    // The number of the value x + factor * y.
    int add(int x, double factor, int y);
    int scale(double factor, int y) { return factor == 1 ? y : add(none, factor, y); }
    // Runs another program on these values, and returns its outputs.
    std::vector<int> call(const program_t &other, std::vector<int> values);

    bool is_copy() const { return inputs == 1 && steps.empty(); }
    // The most values alive at once, if inputs are fetched when first needed and results leave as
    // soon as they exist.
    int most_values() const;
};

// A tile's outputs are output(source(inputs) ⊙ weights(taps)).
struct programs_t {
    program_t source, weights, output;
};

// Exact programs have whole factors, and those of the output are powers of two. They leave the
// outputs multiplied by the scheme's gain.
enum class arithmetic_t { rounded, exact };

programs_t programs_of(const scheme_t &scheme, arithmetic_t arithmetic);

} // namespace kiln::impl::x64::winograd
