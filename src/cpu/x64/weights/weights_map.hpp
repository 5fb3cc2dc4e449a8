// Weights as a packing counts them, found in a strided tensor.
#pragma once

#include "cpu/x64/copy/index_map.hpp"

namespace kiln::impl::x64 {

// A part of one panel, and where it lies in rows that each hold one depth of one tap. With folded
// taps there is one tap, and the depth counts the channels of them all.
struct weights_chunk_t {
    dim_t run;
    range_t columns, taps, depths;
    dim_t tap_stride, depth_stride; // of the rows, in elements
};

// All of a panel's weights, in rows that are the panel itself if v is 1.
weights_chunk_t whole_panel(const packing_t &packing, dim_t panel);

struct weights_map_t {
    weights_map_t() = default;
    // The tensor has the axes of the weights.
    weights_map_t(const tensor_t &tensor, const packing_t &packing);
    // The chunk's rows.
    explicit weights_map_t(const weights_chunk_t &chunk)
        : columns(1), taps(chunk.tap_stride), depths(chunk.depth_stride) {}

    // The copy of a chunk from here to `rows`, where it starts at index 0.
    std::array<copy_range_t, 4> ranges(const weights_chunk_t &chunk,
                                       const weights_map_t &rows) const;

    index_map_t runs, columns, taps, depths;
};

} // namespace kiln::impl::x64
