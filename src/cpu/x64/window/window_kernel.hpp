// The kernel of pooling, resampling and LRN: each output pixel combines a window of input pixels.
#pragma once

#include "common/problem/taps.hpp"
#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

enum class combination_t {
    maximum,
    maximum_of_s8, // of the four bytes in each lane
    maximum_of_u8,
    sum,
    sum_of_squares,
    average,
    only_tap,
    weighted_sum,
};

// The taps of one output along the width.
struct pixel_taps_t {
    taps_t taps;
    dim_t alike = 1; // the outputs in a row, from this one on, that have its count
};

// A line of the input that a line of outputs reads.
struct line_t {
    const char *pixel_zero;
    float weight;
};

// One f32 sum of so many terms is within 1e-5 of their magnitudes.
constexpr int max_short_sum = 256;

struct window_kernel_conf_t {
    cpu_isa isa;
    combination_t combination;
    data_type_t src;
    int tile_pixels; // 1 or short_rows
    int prefetches_outputs;
    int has_long_sums; // they move to f64 after each line, and after max_short_sum taps
    epilogue_conf_t epilogue;
};

// For one line of outputs.
struct window_args_t {
    const epilogue_values_t *values;
    const line_t *lines, *lines_end;
    const pixel_taps_t *taps; // of each output
    dim_t pixel_bytes, tap_bytes;
    dim_t rows, row_offset, row_stride, first_column, columns;
    float divisor; // the factor of depth and height
};

// The type in which the kernel gives its results to the epilogue.
data_type_t window_result_type(combination_t combination, data_type_t src);

kernel_t<window_args_t> fetch_window_kernel(const window_kernel_conf_t &conf);

} // namespace kiln::impl::x64
