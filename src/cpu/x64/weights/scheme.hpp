// Fast algorithms along one axis. A tile's outputs are output(source(inputs) ⊙ weights(taps)), and
// the schemes of two axes nest.
#pragma once

#include <vector>

#include "common/problem/forward_problem.hpp"

namespace kiln::impl::x64::winograd {

// A linear map as straight-line code. Values are numbered: the inputs, then one for each step.
struct program_t {
    static constexpr int none = -1;
    struct step_t {
        int x; // may be none
        float factor;
        int y;
    };
    int inputs = 1;
    std::vector<step_t> steps{};
    std::vector<int> outputs{0};

    // The number of the value x + factor * y.
    int add(int x, double factor, int y);
    int scale(double factor, int y) { return factor == 1 ? y : add(none, factor, y); }
    // Runs another program on these values, and returns its outputs.
    std::vector<int> call(const program_t &other, std::vector<int> values);
};

// fM_R makes M outputs of R taps. downM makes M outputs of three taps at stride 2, and upM makes M
// outputs of four transposed taps at stride 2. The numbers are part of the packed layout.
enum class scheme_id_t {
    single,
    f2_3,
    f4_3,
    down2,
    down4,
    up4,
    up8,
    exact_f2_3,
    exact_f4_3,
    exact_down4,
};

struct scheme_t {
    program_t source, weights, output;
    int gain = 1;    // integer schemes leave their outputs multiplied by this
    int sharers = 0; // so many positions at the end take the same weight as the one before them

    int inputs() const { return source.inputs; }
    int taps() const { return weights.inputs; }
    int positions() const { return output.inputs; }
    int outputs() const { return int(output.outputs.size()); }
};

const scheme_t &scheme_of(scheme_id_t id);

// The schemes that compute this axis of the problem.
std::vector<scheme_id_t> schemes_for(const forward_problem_t &p, int axis);

using scheme_ids_t = std::array<scheme_id_t, 2>; // height, width

// The transformed weight that each position of a tile takes. The last position takes the last.
std::vector<int> weight_rows(scheme_ids_t schemes);

} // namespace kiln::impl::x64::winograd
