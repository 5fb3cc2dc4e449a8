// Backward-weights as one sum, and how that is cut up. In each group,
//
//     sums[tap][m][n] = Σ_pixel x[pixel * stride + tap * dilation - pad][m] * y[pixel][n]
//
// A convolution has x = src and y = diff_dst; a deconvolution has them the other way round.
#pragma once

#include "common/problem/descriptors.hpp"
#include "common/tensor/view.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64::backward_weights {

constexpr int float_bytes = 4;

// Sums may be kept in the user's tensor, which may lie at any address.
using unaligned_float_t [[gnu::aligned(1)]] = float;

// The rows of a depthwise tile are the taps of a rectangle that has this side at most.
constexpr int tile_taps = 3;

// The most pixels that one f32 register adds up, which then errs by about 4e-6 on like terms.
constexpr dim_t most_pixels_in_a_sum = 256;

struct problem_t {
    view_t x, y;
    bool deconvolution = false;
    dim_t mb = 0, groups = 1, m = 0, n = 0; // channels of one group
    axes_t axes;                            // `in` is the size of x, `out` that of y

    dim_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
    point_t y_sizes() const { return {mb, axes[0].out, axes[1].out, axes[2].out, groups * n}; }
    // The pixels of y for which `tap` is not padding.
    range_t valid_pixels(int axis, dim_t tap) const;
};

// Makes `any` activations channels-last and an `any` bias dense.
problem_t problem_of(conv_desc_t &desc);

// What a kernel adds for one pixel to the vector of sums in row r and column c.
enum class product_t {
    outer,     // x[r], broadcast, times vector c of y
    grouped,   // a vector holds several groups: channel r of each one's x, times vector c of y
    depthwise, // vector c of x at tap r of a rectangle of taps, times vector c of y
    dpbf16,    // as outer, for two bf16 pixels at once
    tiles,     // as dpbf16, on AMX
    y_alone,   // vector c of y: the bias gradient
};

// The sums are a matrix of `rows`, whose columns are cut into panels as wide as the register tile.
// f32 products have m in the rows and (group, n) in the columns. bf16 ones have n in the rows
// and (tap, m) in the columns of each group, so that y, which AMX needs transposed, is staged once
// for all taps.
struct conf_t {
    problem_t p;
    cpu_isa isa = cpu_isa::avx2;
    product_t product = product_t::outer;

    int tile_rows = 1, tile_vectors = 1;
    dim_t vector_groups = 1; // the groups in one vector
    dim_t rows = 0, row_chunk = 0;
    dim_t panel_width = 0;  // columns
    dim_t span_columns = 0; // panels do not cross multiples of this
    dim_t panels = 0, panels_per_call = 1;

    point_t largest_block{}, block{}; // pixels summed at a time: for any batch, and for this one

    bool stage_x = false, stage_y = false;
    bool stage_each_tap = false; // rather than all that a block of pixels sees of x
    bool fold_taps = false;      // the rows of a tile run on over the taps of the width
    bool prefetch_x = false, prefetch_y = false;
    dim_t x_pitch = 0, y_pitch = 0; // elements between staged pixels

    // Each thread has one part of the pixels, of the rows and of the panels. The parts of the
    // pixels have their own sums.
    int threads = 1, most_pixel_parts = 1;
    int pixel_parts = 1, row_parts = 1, panel_parts = 1;

    bool takes_bf16() const { return product == product_t::dpbf16 || product == product_t::tiles; }
    bool is_narrow() const {
        return product == product_t::grouped || product == product_t::depthwise;
    }
    bool has_one_tile() const { return is_narrow() || (p.groups > 1 && rows <= 2 * tile_rows); }
    dim_t panels_per_span() const { return div_up(span_columns, panel_width); }
    // The most taps of a spatial axis that one tile holds.
    dim_t folded_taps(int axis) const;
    dim_t sums() const { return p.taps() * p.m * p.groups * p.n; }

    dim_t blocks() const; // at least one, which may be empty
    box_t block_at(dim_t index) const;
    dim_t block_pixels() const { return box_t{{}, largest_block}.pixels(); } // at most
    // The most pixels of x that a block sees.
    dim_t window_pixels() const;
};

conf_t init_conf(const problem_t &p, const machine_t &machine);

// The f32 sums as a tensor with the axes of the weights.
tensor_t sums_tensor(const conf_t &conf, const conv_desc_t &desc);

std::string describe(const conf_t &conf);

} // namespace kiln::impl::x64::backward_weights
