// The kernel that combines windows along the lanes. It reads rows of f32 that hold their padding.
#pragma once

#include "cpu/x64/pointwise/pointwise.hpp"
#include "cpu/x64/window/window_kernel.hpp"

namespace kiln::impl::x64 {

// How a vector of outputs finds its first taps.
enum class reading_t {
    in_order,   // they lie side by side
    one_vector, // they lie within one vector, and are permuted
    two_vectors,
    gathered,
};

struct line_kernel_conf_t {
    cpu_isa isa;
    combination_t combination; // any but those of bytes and squares
    reading_t reading;
    epilogue_conf_t epilogue;
};

// What the columns of a box read, counted from its first. It is padded to whole vectors.
struct line_table_t {
    static constexpr int max_columns = 1024;
    // In a row, the first tap of a column is at start + offset. A vector's columns share `start`.
    std::array<int32_t, max_columns> starts, offsets;
    std::array<std::array<float, max_columns>, 2> weights; // those of taps_t
};

struct line_args_t {
    pointwise_args_t matrix;
    const line_table_t *table;
    const float *rows;
    dim_t row_bytes, taps, tap_bytes;
    // An average's divisor is the product of the column's weight, the row's and this.
    const pixel_taps_t *row_taps;
    float divisor;
};

kernel_t<line_args_t> fetch_line_kernel(const line_kernel_conf_t &conf);

} // namespace kiln::impl::x64
