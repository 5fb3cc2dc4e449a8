// The zero-point buffer kernel: the s32 values from which the sums of a region start.
#pragma once

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// For each of `panels` panels and `rows` rows, modulo 2³²:
//   to[row, n] = factor · Σ_tap tap_sums[tap, n] − weights_zero_points[n] · (row_sums[row] + bias)
struct zero_point_args_t {
    const char *tap_sums;
    std::array<dim_t, 3> tap_counts, tap_bytes; // counts are at least 1
    dim_t factor;
    dim_t panels, panel_bytes;
    char *to;
    dim_t rows, row_bytes;
    const int32_t *weights_zero_points; // null: the second term is left out
    const char *row_sums;
    dim_t row_sum_bytes, bias;
};

kernel_t<zero_point_args_t> fetch_zero_point_kernel(cpu_isa isa, int n_block);

} // namespace kiln::impl::x64
