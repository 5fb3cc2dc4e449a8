// Offsets in tensors, and their dense layouts.
#include "common/tensor/tensor.hpp"

namespace kiln::impl {
namespace {

tensor_t without_layout(const tensor_t &from, layout_t layout) {
    tensor_t to;
    to.ndims = from.ndims;
    to.dims = to.padded_dims = from.dims;
    to.type = from.type;
    to.layout = from.is_absent() ? layout_t::none : layout;
    return to;
}

// Row-major, but for one axis that is moved innermost.
tensor_t dense(const tensor_t &from, int innermost) {
    tensor_t to = without_layout(from, layout_t::strided);
    if (to.is_absent()) return to;
    to.strides[innermost] = 1;
    dim_t stride = std::max<dim_t>(to.dims[innermost], 1);
    for (int axis = to.ndims - 1; axis >= 0; --axis) {
        if (axis == innermost) continue;
        to.strides[axis] = stride;
        stride *= std::max<dim_t>(to.dims[axis], 1);
    }
    return to;
}

} // namespace

dim_t tensor_t::elements() const {
    dim_t count = is_absent() ? 0 : 1;
    for (int axis = 0; axis < ndims; ++axis) count *= dims[axis];
    return count;
}

dim_t tensor_t::offset_along(int axis, dim_t index) const {
    dim_t offset = 0, stride = 1;
    for (int block = inner_blocks - 1; block >= 0; --block) {
        if (inner_axes[block] == axis) {
            offset += index % inner_sizes[block] * stride;
            index /= inner_sizes[block];
        }
        stride *= inner_sizes[block];
    }
    return offset + index * strides[axis];
}

tensor_t tensor_t::as_row_major() const { return dense(*this, ndims - 1); }

tensor_t tensor_t::as_channels_last() const { return dense(*this, ndims > 1 ? 1 : 0); }

tensor_t tensor_t::as_packed(const packing_t &packed) const {
    tensor_t to = without_layout(*this, layout_t::packed);
    to.packing = packed;
    return to;
}

} // namespace kiln::impl
