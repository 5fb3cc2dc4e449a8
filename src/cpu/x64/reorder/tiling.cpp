// A tile is first made long enough where each side is contiguous, and then filled up.
#include "cpu/x64/reorder/tiling.hpp"

#include <numeric>

#include "common/tensor/joint_axes.hpp"
#include "common/tensor/layout.hpp"

namespace kiln::impl::x64 {
namespace {

// Tiles are cut at multiples of this, which suits vectors and the usual blocks.
constexpr dim_t grain = 16;
// The elements that a tile should have in a row on either side.
constexpr dim_t side_by_side = 64;

bool is_blocked(const tensor_t &tensor, int axis) { return block_of(tensor, axis) > 1; }

} // namespace

tiling_t::tiling_t(const tensor_t &written, const std::vector<tensor_t> &read,
                   dim_t tile_elements) {
    merge_axes(written, read);
    const auto stride = [&](const tiled_axis_t &axis) {
        return axis.size == 1 ? INT64_MAX : read.front().offset_along(axis.axes.back(), 1);
    };
    tiled_axis_t &inner_read = *std::ranges::min_element(axes_, {}, stride);
    const auto has_blocks = [&](const tiled_axis_t &axis) {
        return is_blocked(written, axis.axes.back()) || is_blocked(read.front(), axis.axes.back());
    };
    tiled_axis_t &inner_written = axes_.front();
    for (tiled_axis_t &axis : axes_)
        if (has_blocks(axis) || &axis == &inner_written || &axis == &inner_read)
            grow(axis, grain, tile_elements);
    // A blocked axis runs on for one block only, so it is the last to grow further.
    if (!is_blocked(written, inner_written.axes.back()))
        grow(inner_written, side_by_side, tile_elements);
    if (!is_blocked(read.front(), inner_read.axes.back()))
        grow(inner_read, side_by_side, tile_elements);
    order_.resize(axes_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {},
                             [&](size_t i) { return written.strides[axes_[i].axes.back()]; });
    for (const bool blocked : {false, true})
        for (const size_t i : order_)
            if (has_blocks(axes_[i]) == blocked) grow(axes_[i], axes_[i].size, tile_elements);
}

void tiling_t::merge_axes(const tensor_t &written, const std::vector<tensor_t> &read) {
    std::vector<int> order(written.ndims);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int axis) { return written.offset_along(axis, 1); });
    // An empty reorder never runs.
    std::erase_if(order, [&](int axis) { return written.padded_dims[axis] <= 1; });
    std::vector<joint_axis_t> joint;
    for (const int axis : order) {
        joint_axis_t &shared = joint.emplace_back(
            joint_axis_t{written.dims[axis], {written.strides[axis]}, is_blocked(written, axis)});
        for (const tensor_t &tensor : read) {
            shared.strides.push_back(tensor.strides[axis]);
            shared.stays_apart |= is_blocked(tensor, axis);
        }
    }
    for (const joint_axis_t &merged : merged_axes(std::move(joint))) {
        const auto own = std::span(order).subspan(merged.first, merged.count);
        const dim_t padded = merged.count == 1 ? written.padded_dims[own[0]] : merged.size;
        axes_.push_back({{own.rbegin(), own.rend()}, merged.size, padded, 1});
    }
    if (axes_.empty()) axes_.push_back({{0}, 1, 1, 1});
}

// Tiles of about equal length, as long as the limit and the other axes allow.
void tiling_t::grow(tiled_axis_t &axis, dim_t limit, dim_t tile_elements) {
    dim_t others = 1;
    for (const tiled_axis_t &other : axes_) others *= &other == &axis ? 1 : other.tile;
    const dim_t room = std::min(limit, tile_elements / others);
    const dim_t unit = room >= grain ? grain : 1;
    const dim_t parts = div_up(axis.size, room / unit * unit);
    const dim_t tile = room >= axis.size ? axis.size : round_up(div_up(axis.size, parts), unit);
    axis.tile = std::max(axis.tile, tile);
}

dim_t tiling_t::tiles() const {
    dim_t count = 1;
    for (const tiled_axis_t &axis : axes_) count *= div_up(axis.size, axis.tile);
    return count;
}

tile_t tiling_t::tile(dim_t number) const {
    tile_t tile;
    for (const size_t i : order_) {
        const tiled_axis_t &axis = axes_[i];
        const dim_t count = div_up(axis.size, axis.tile), first = number % count * axis.tile;
        tile[i] = {first, std::min(first + axis.tile, axis.size)};
        number /= count;
    }
    return tile;
}

std::vector<index_map_t> tiling_t::maps(const tensor_t &tensor) const {
    std::vector<index_map_t> maps;
    maps.reserve(axes_.size());
    for (const tiled_axis_t &axis : axes_)
        if (axis.axes.size() > 1)
            maps.emplace_back(tensor.strides[axis.axes.back()]);
        else
            maps.emplace_back(tensor, axis.axes);
    return maps;
}

} // namespace kiln::impl::x64
