// The two kernels of the planar algorithm. A plane holds one channel, with a value in each 4 bytes,
// and a line is a run of neighbouring places in it.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

// A register tile has a few vectors along a line, in each of its rows. The rows read the same
// inputs with different weights.
struct planar_kernel_conf_t {
    cpu_isa isa;
    data_type_t sums; // f32; or s32, with inputs that fit 16 bits and weights in the low 16
    int rows;
    // If 1, the rows are consecutive lines of one plane. Each tap then stands for a column of taps,
    // down which the rows slide: an input is loaded once for all the rows that meet it.
    int slides;
};

constexpr int sliding_rows = 4;
constexpr int most_planar_rows(cpu_isa isa) { return has_avx512(isa) ? 6 : 4; }
int most_planar_vectors(const planar_kernel_conf_t &conf);

// Offsets in bytes.
struct planar_tap_t {
    dim_t src, weights;
};

// For each tile along the lines, for each line, for each channel and tap.
struct planar_args_t {
    const char *src;
    const char *weights;                                                   // of the first row
    std::array<dim_t, most_planar_rows(cpu_isa::avx512_core)> row_weights; // bytes from those
    char *sums;
    dim_t vectors, tile_vectors; // of a line, and the most of a tile
    dim_t lines, src_line_bytes, sums_line_bytes;
    dim_t channels;
    planar_tap_t channel_bytes;
    const planar_tap_t *taps, *taps_end; // at least one
    dim_t sums_row_bytes;
    // When sliding: the taps of a column, at least sliding_rows - 1, and the bytes between them.
    dim_t column_taps;
    planar_tap_t column_bytes;
};

kernel_t<planar_args_t> fetch_planar_kernel(const planar_kernel_conf_t &conf);

// Takes planes of sums through an epilogue whose columns are pixels and whose rows are channels.
struct finishing_args_t {
    const char *sums;
    dim_t channels, lines, columns;
    dim_t sums_channel_bytes, sums_line_bytes;
    const epilogue_values_t *values;
    dim_t offset, channel_stride, line_stride; // the epilogue's
    dim_t first_column;
};

kernel_t<finishing_args_t> fetch_finishing_kernel(cpu_isa isa, const epilogue_conf_t &epilogue);

} // namespace kiln::impl::x64
