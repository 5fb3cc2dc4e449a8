// The kernels that add products over a box of pixels to a panel of sums.
#pragma once

#include "cpu/x64/conv/backward_weights/conf.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64::backward_weights {

// Nested loops over pixels, innermost first. It is empty if the first count is zero.
struct walk_t {
    static constexpr int depth = 4;
    struct loop_t {
        dim_t count = 1;
        dim_t x_step = 0, y_step = 0; // bytes, from where the loop inside left off
    };
    std::array<loop_t, depth> loops;
};

// The walk over a box whose points lie these numbers of bytes apart. Axes merge where they can.
walk_t walk_over(const point_t &extent, const point_t &x_strides, const point_t &y_strides);

// What panel_args_t::rows holds for a depthwise tile with this rectangle of taps.
constexpr dim_t depthwise_rows(dim_t height, dim_t width) {
    return (height - 1) * tile_taps + width;
}

// Strides are in bytes.
struct panel_args_t {
    const char *x = nullptr, *y = nullptr;
    float *sums = nullptr;
    dim_t rows = 1;
    dim_t x_row_stride = 0, sums_row_stride = 0;
    dim_t x_height_stride = 0, sums_height_stride = 0; // depthwise: between rows of taps
    dim_t panels = 1, x_panel_stride = 0;              // they are adjacent in y and in the sums
    dim_t x_ahead = 0;
    dim_t overwrite = 0; // if not 0, the sums start from zero
    walk_t walk{};       // AMX: one loop, over 32 pixels at a time
};

struct panel_conf_t {
    cpu_isa isa;
    product_t product;
    int tile_rows = 1;
    int columns = 0;
    int vector_columns = 0; // the live lanes of all vectors but the last
    int m = 1, n = 1;       // grouped: the channels of one group
    data_type_t y_type = data_type_t::f32;
    // Each pixel fetches into L2 what later tiles read of it: of x, `x_ahead` bytes further on, and
    // of y the next panel.
    int prefetches_x = 0, prefetches_y = 0;
};

// For a span of columns, in panels as wide as `conf` says.
using span_kernels_t = panel_kernels_t<kernel_t<panel_args_t>>;
span_kernels_t fetch_span_kernels(panel_conf_t conf, dim_t span_columns);

kernel_t<panel_args_t> fetch_tile_kernel(const panel_conf_t &conf);

// Turns 16-bit values [2 * pairs][channel] into [pairs][channel][2], 16 channels at a time.
struct pairing_args_t {
    const char *from;
    char *to;
    dim_t pairs;         // at least one
    dim_t bytes, stride; // of one pixel, and from one to the next
};

kernel_t<pairing_args_t> fetch_pairing_kernel();

} // namespace kiln::impl::x64::backward_weights
