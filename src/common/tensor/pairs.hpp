// Paired products: two products for one multiplication and two additions, which suits cores whose
// adders would otherwise idle. With s = 1 or -1, for source values a and weights w,
//
//   a₀w₀ + a₁w₁ = s·(a₀ + s·w₁)(a₁ + s·w₀) − s·a₀a₁ − s·w₀w₁
//
// Summed over all pairs, the last term belongs to a column and the one before it to a row, so each
// is worked out once. The steps of a sum go in rounds of six: a pair, a plain product, a second
// pair and another plain product. Steps after the last whole round are plain.
//
// Integers are exact, and have s = 1. Floats are as accurate as a plain sum only if a and w are of
// like size and the terms do not pile up. So the second pair has s = -1, and three scales, all of
// them powers of two, are taken out first:
//   the channel scale, which gives the weights of all channels like size, and multiplies the
//   source; the column scale and the row scale, which give each a root mean square near 1.
#pragma once

#include "common/tensor/packing.hpp"

namespace kiln::impl {

constexpr int round_steps = 6;

// The s of the pair that starts at this step of so many, or 0 if none does.
constexpr int pair_sign(dim_t step, dim_t steps) {
    if (step >= steps / round_steps * round_steps || step % 3 != 0) return 0;
    return step % round_steps == 0 ? 1 : -1;
}

// A matrix of weights in panels of [step][column], four bytes each: an f32, or two s16.
struct paired_weights_t {
    dim_t steps = 0, n_block = 0;
    dim_t panels = 1, panel_bytes = 0;
    // From a panel's first weight to its terms: for each column minus its term; then, in floats
    // only, the scale of each column and the scale of each channel.
    dim_t terms_offset = 0;

    // Of one group of a packing that has pairs.
    static paired_weights_t of(const packing_t &packing);

    dim_t channel_scales_offset() const { return terms_offset + 2 * n_block * 4; }
    dim_t float_terms_bytes() const { return (2 * n_block + steps) * 4; }

    // Divides the weights of all panels by their scales, and writes the terms.
    void pair_floats(char *first_panel) const;
    // Writes the terms of one panel.
    void pair_integers(char *panel) const;

    // What a weight was before pair_floats.
    float restored(const char *panel, dim_t step, dim_t column) const;
};

} // namespace kiln::impl
