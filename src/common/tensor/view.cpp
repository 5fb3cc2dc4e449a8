// Maps the axes of activations to batch, depth, height, width and channel.
#include "common/tensor/view.hpp"

#include "common/error.hpp"

namespace kiln::impl {
namespace {

int place_of(const tensor_t &tensor, int axis) {
    return axis == 0 ? batch_axis : axis == 1 ? channel_axis : channel_axis - tensor.ndims + axis;
}

} // namespace

point_t sizes_of(const tensor_t &tensor) {
    point_t sizes{1, 1, 1, 1, 1};
    for (int axis = 0; axis < tensor.ndims; ++axis)
        sizes[place_of(tensor, axis)] = tensor.dims[axis];
    return sizes;
}

view_t view_of(const tensor_t &tensor) {
    const bool blocked = tensor.inner_blocks == 1 && tensor.inner_axes[0] == 1;
    supported(tensor.ndims <= 5 && (tensor.is_plain() || blocked),
              "activations must have 5 axes at most, and be strided or blocked by channel");
    view_t view{tensor.type};
    for (int axis = 0; axis < tensor.ndims; ++axis)
        view.strides[place_of(tensor, axis)] = tensor.dims[axis] == 1 ? 0 : tensor.strides[axis];
    if (blocked) {
        view.channel_block = tensor.inner_sizes[0];
        view.block_stride = tensor.strides[1];
    }
    if (blocked || sizes_of(tensor)[channel_axis] == 1) view.strides[channel_axis] = 1;
    return view;
}

view_t dense_view(data_type_t type, const point_t &sizes) {
    view_t view{type};
    dim_t stride = 1;
    for (int axis = channel_axis; axis >= 0; --axis) {
        view.strides[axis] = stride;
        stride *= sizes[axis];
    }
    return view;
}

} // namespace kiln::impl
