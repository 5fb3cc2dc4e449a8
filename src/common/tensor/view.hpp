// Activations of any rank seen on five axes, and boxes within them.
#pragma once

#include "common/tensor/border.hpp"
#include "common/tensor/tensor.hpp"

namespace kiln::impl {

// Batch, depth, height, width, channel.
using point_t = std::array<dim_t, 5>;
constexpr int batch_axis = 0, depth_axis = 1, height_axis = 2, width_axis = 3, channel_axis = 4;

// The points origin + i * step, for i below extent. Channels always have step 1.
struct box_t {
    point_t origin{}, extent{1, 1, 1, 1, 1}, step{1, 1, 1, 1, 1};
    dim_t pixels() const { return extent[0] * extent[1] * extent[2] * extent[3]; }
};

struct view_t {
    data_type_t type = data_type_t::undef;
    point_t strides{}; // in elements; 0 broadcasts
    // Blocked channels lie `channel_block` together, and the blocks `block_stride` apart.
    dim_t channel_block = 0, block_stride = 0;
    // With a border, points are those of the padded image. Only a box_copier_t can read it, so it
    // never counts as channels-last, and whoever computes on it stages it.
    border_t border{};

    bool operator==(const view_t &) const = default;
    bool is_channels_last() const { return has_close_channels() && !border.exists(); }
    bool has_close_channels() const { return channel_block == 0 && strides[channel_axis] == 1; }

    dim_t offset_of(const point_t &at) const {
        dim_t offset = 0;
        for (int axis = 0; axis < channel_axis; ++axis) offset += at[axis] * strides[axis];
        const dim_t channel = at[channel_axis];
        if (channel_block == 0) return offset + channel * strides[channel_axis];
        return offset + channel / channel_block * block_stride + channel % channel_block;
    }
};

// The sizes and the view of a tensor [mb][c][[d][h]w] of rank 2 to 5. An axis of size 1 gets stride
// 0, and a lone channel stride 1. Declines blocking other than one block of channels.
point_t sizes_of(const tensor_t &tensor);
view_t view_of(const tensor_t &tensor);

// Dense and channels-last.
view_t dense_view(data_type_t type, const point_t &sizes);

} // namespace kiln::impl
