// Fast algorithms along one axis. A scheme takes a tile's inputs and the taps to its positions,
// where they are multiplied one by one, and takes the products back to the tile's outputs. The
// schemes of height and width nest.
#pragma once

#include <vector>

#include "common/problem/forward_problem.hpp"

namespace kiln::impl::x64::winograd {

// A convolution at stride 1 of some of a tile's inputs with some of the taps.
struct part_t {
    int taps, first_tap; // they lie a stride apart
    int first_input, input_step, first_output, output_step;
};

// A scheme has a part for each phase of its stride, and each part makes `outputs` outputs. Those of
// a convolution add up, and those of a transposed one interleave. There the taps count from the
// last, and tap t takes input x to output x * stride + offset - t.
//
// A long kernel is cut into `segments` of equal length, the last filled up with zeros. Each is
// transformed with its own inputs, and then they add up like further channels.
struct scheme_t : packing_t::winograd_t::axis_t {
    int taps() const { return int(div_up(kernel, segments)); } // of one segment
    part_t part(int phase) const;
    // Each part evaluates its polynomials at so many points, at most.
    int points() const { return outputs + int(div_up(taps(), stride)) - 1; }
    int positions() const { return stride * (outputs - 1) + taps(); }

    int inputs() const; // of one segment
    int tile_inputs() const { return inputs() + (segments - 1) * taps(); }
    int tile_outputs() const { return is_transposed != 0 ? outputs * stride : outputs; }
    int tile_step() const { return is_transposed != 0 ? outputs : outputs * stride; } // in inputs

    // The transformed weight that a position takes. Those of a part with one tap share theirs.
    int weight_of(int position) const;
    int weights() const { return weight_of(positions() - 1) + 1; }

    // In integers, the outputs come out multiplied by this.
    int gain() const;
};

using schemes_t = std::array<scheme_t, 2>; // height, width

inline schemes_t schemes_of(const packing_t &packing) {
    return {{{packing.winograd.schemes[0]}, {packing.winograd.schemes[1]}}};
}

constexpr int most_positions = 128; // of a tile; a segment has no more inputs than that either

// The schemes that compute the problem within the error bound, or exactly for integers.
std::vector<schemes_t> schemes_for(const forward_problem_t &p);

// The first input that the tiles of this axis read. It may lie in the padding.
dim_t first_input(const forward_problem_t &p, int axis);

// The transformed weight that each position of a tile takes. Position (i, j) has the number
// j * height + i, and so have the weights.
std::vector<int> weight_rows(const schemes_t &schemes);

} // namespace kiln::impl::x64::winograd
