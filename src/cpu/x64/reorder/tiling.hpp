// Cuts the elements of a reorder between strided tensors into tiles that fit a cache.
#pragma once

#include <vector>

#include "cpu/x64/copy/index_map.hpp"

namespace kiln::impl::x64 {

// Neighbouring axes of the tensors that run on in all of them count as one.
struct tiled_axis_t {
    std::vector<int> axes; // of the tensors, the last one fastest
    dim_t size, padded_size;
    dim_t tile;
};

// The indices of each tiled axis.
using tile_t = std::array<range_t, max_ndims>;

class tiling_t {
public:
    // All the tensors have the same sizes. The first that is read matters most.
    tiling_t(const tensor_t &written, const std::vector<tensor_t> &read, dim_t tile_elements);

    // In the order in which the destination has them, the innermost first.
    const std::vector<tiled_axis_t> &axes() const { return axes_; }
    dim_t tiles() const;
    tile_t tile(dim_t number) const;

    // For each tiled axis, where a tensor has its indices.
    std::vector<index_map_t> maps(const tensor_t &tensor) const;

private:
    void merge_axes(const tensor_t &written, const std::vector<tensor_t> &read);
    void grow(tiled_axis_t &axis, dim_t limit, dim_t tile_elements);

    std::vector<tiled_axis_t> axes_;
    std::vector<size_t> order_; // of the axes as the destination has their blocks; tiles follow it
};

} // namespace kiln::impl::x64
