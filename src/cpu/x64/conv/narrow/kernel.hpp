// The kernel for groups that are narrower than a vector. A vector holds the outputs of several
// groups at one pixel, and a tile is a run of pixels along a row.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

struct narrow_kernel_conf_t {
    cpu_isa isa;
    data_type_t src, weights; // as the kernel reads them
    int v;                    // input channels that one multiplication reduces
    int bundle;               // or rows of taps, where a group has one input channel; else 1

    int ic, oc;       // of one group
    int panel_groups; // in a panel of packed weights
    int step_columns; // of a panel: those of its groups, or with one group whole vectors
    int groups;       // the live ones among them: fewer in the last panel
    // 1 for a lone group that is wider than a vector. The kernel then takes each vector of the
    // packed panel for a panel that reads the same inputs, and `oc` counts that vector's columns.
    int shares_inputs;

    // Along the row, as in phase_t.
    int taps, in_step, tap_step, weight_step;
    int pixel_bytes;

    int has_depth, has_corrections, has_weights_zero_points; // 0 or 1
    // If 1, a tile prefetches no inputs, and its own outputs into L1 in place of the next row's.
    int claims_outputs;
    epilogue_conf_t epilogue;
};

constexpr int max_tile_width = 16;
// The pixels of each tile that the kernel has code for, the widest first.
std::vector<int> tile_widths(const narrow_kernel_conf_t &conf);

// The inputs along a row are counted in positions, from the first tap of the tile's first pixel.
// A tile with too few pixels is filled up at the front. Those pixels get the offset of the last
// one, whose store comes after theirs.
struct narrow_tile_t {
    dim_t width;
    dim_t src; // bytes to position 0
    // The positions that may be read. Unless there are none, the last pixel starts before `end`.
    dim_t begin, end;
    dim_t is_inside;                       // 1 if those are all of the tile's
    std::array<dim_t, max_tile_width> dst; // the epilogue's offsets
};

// Consecutive rows of outputs that have the same valid taps.
struct narrow_band_t {
    dim_t rows;
    dim_t src, dst;             // of the first row: bytes to its first valid taps, and the offset
    dim_t weights, corrections; // bytes to those taps in a panel
    // The valid rows of taps in each plane, and how they divide.
    dim_t tap_rows, bundles, single_rows;
};

// Bytes from one row, bundle or plane of taps to the next.
struct tap_strides_t {
    dim_t row, bundle, plane;
};

struct narrow_zero_points_t {
    // Each valid tap adds factor * corrections[tap][column] to a sum.
    const char *corrections = nullptr;
    dim_t corrections_bytes = 0, factor = 0; // the bytes are from panel to panel
    // Each sum also gets its column's multiplier times what the panel `ones` gives as weights.
    const uint32_t *multipliers = nullptr; // null to skip this
    const char *ones = nullptr;
};

// For each row of each band, for each tile, for each panel.
struct narrow_args_t {
    dim_t panel_bytes;
    const char *src, *weights; // of the first panel
    dim_t column, column_end;  // the end is that of a whole panel

    const narrow_band_t *bands, *bands_end;
    const narrow_tile_t *tiles, *tiles_end;
    dim_t src_step, dst_step; // from one row of outputs to the next
    dim_t prefetch_bytes;     // from a tile to the inputs that the next row adds; 0 for none
    const char *next_dst;     // null, or where the tile's offsets lead to the outputs to prefetch

    dim_t planes; // of valid taps, at least 1
    tap_strides_t src_strides, weights_strides, corrections_strides;

    const epilogue_values_t *values;
    narrow_zero_points_t zero_points;
    char *prepared; // scratch of prepared_vectors() for each panel
};

// What the kernel works out once for a band: the corrections, and the weights of the bundles.
constexpr dim_t prepared_vectors(dim_t taps_in_row, dim_t bundles) {
    return 1 + taps_in_row * (1 + bundles);
}

kernel_t<narrow_args_t> fetch_narrow_kernel(const narrow_kernel_conf_t &conf);

} // namespace kiln::impl::x64
