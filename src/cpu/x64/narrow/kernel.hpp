// The kernel for groups that are narrower than a vector. A vector holds the outputs of several
// groups at one pixel, and a tile is a run of pixels along a row.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

struct narrow_kernel_conf_t {
    cpu_isa isa;
    data_type_t src, weights; // as the kernel reads them
    int v;                    // input channels that one multiplication reduces

    int ic, oc;       // of one group
    int panel_groups; // in a panel of packed weights
    int groups;       // the live ones among them: fewer in the last panel

    // Along the row, as in phase_t.
    int taps, in_step, tap_step, weight_step;
    int pixel_bytes;

    int has_depth, has_corrections, has_weights_zero_points; // 0 or 1
    epilogue_conf_t epilogue;
};

constexpr int max_tile_pixels = 16;
int tile_pixels(const narrow_kernel_conf_t &conf);

// The inputs along a row are counted in positions, from the first tap of the tile's first pixel.
struct narrow_tile_t {
    dim_t src;        // bytes to position 0 of the first valid row of taps
    dim_t dst;        // the epilogue's offset of the first pixel
    dim_t pixels;     // 1 to tile_pixels()
    dim_t begin, end; // the positions that are not padding...
    dim_t span;       // ...among the `span` that the pixels need
    dim_t first_tap;  // in the weights, of position 0 of that row
    dim_t rows;       // of valid taps in each plane; 0 if no tap is valid
};

struct narrow_zero_points_t {
    // Each valid tap adds factor * corrections[tap][column] to a sum.
    const char *corrections = nullptr;
    dim_t corrections_bytes = 0, factor = 0; // the bytes are from panel to panel
    // Each sum also gets its column's multiplier times what the panel `ones` gives as weights.
    const uint32_t *multipliers = nullptr; // null to skip this
    const char *ones = nullptr;
};

// For each tile, for each panel.
struct narrow_args_t {
    const narrow_tile_t *tiles;
    dim_t tile_count, panels;

    const char *src, *weights; // of the first panel
    dim_t panel_bytes;

    // From one row or plane of taps to the next: bytes in src, and taps in the weights.
    dim_t row_bytes, row_taps;
    dim_t planes, plane_bytes, plane_taps;

    const epilogue_values_t *values;
    dim_t column;
    std::array<dim_t, max_tile_pixels> pixel_offsets; // the epilogue's, from a tile's first pixel

    narrow_zero_points_t zero_points;
};

kernel_t<narrow_args_t> fetch_narrow_kernel(const narrow_kernel_conf_t &conf);

} // namespace kiln::impl::x64
