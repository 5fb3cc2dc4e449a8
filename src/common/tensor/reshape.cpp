// Derives the strides of views.
#include "common/tensor/reshape.hpp"

#include "common/error.hpp"

namespace kiln::impl {
namespace {

void require_fixed_strides(const tensor_t &tensor, const char *operation) {
    require(tensor.layout == layout_t::strided && !has_runtime_sizes(tensor), operation,
            " needs a tensor with known sizes and strides, but was given ", tensor);
}

// Gives `to`'s axes [to_first, to_end) the strides that divide `from`'s axes [first, end).
void regroup(const tensor_t &from, int first, int end, tensor_t &to, int to_first, int to_end) {
    dim_t stride = from.strides[end - 1], expected = stride;
    for (int axis = end - 1; axis >= first; --axis) {
        const bool blocked = block_of(from, axis) > 1;
        require(!blocked || (end - first == 1 && to_end - to_first == 1), "cannot reshape ", from,
                " to ", shape_of{to}, ": blocked axis ", axis, " must stay whole");
        require(from.dims[axis] == 1 || from.strides[axis] == expected, "cannot reshape ", from,
                " to ", shape_of{to}, ": axis ", axis, " is not adjacent to the next in memory");
        expected *= from.dims[axis];
    }
    for (int axis = to_end - 1; axis >= to_first; --axis) {
        to.strides[axis] = stride;
        stride *= to.dims[axis];
    }
    for (int block = 0; block < from.inner_blocks; ++block) {
        if (from.inner_axes[block] != first) continue;
        to.inner_axes[block] = to_first;
        to.padded_dims[to_first] = from.padded_dims[first];
    }
}

} // namespace

tensor_t submemory(const tensor_t &tensor, sizes_t dims, sizes_t offsets) {
    require_fixed_strides(tensor, "submemory_desc");
    require(int(dims.size()) == tensor.ndims && int(offsets.size()) == tensor.ndims, "a box of ",
            tensor, " needs ", tensor.ndims, " dims and offsets, but was given ", dims.size(),
            " and ", offsets.size());
    tensor_t box = tensor;
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        const dim_t size = dims[axis], offset = offsets[axis], block = block_of(tensor, axis);
        require(size >= 0 && offset >= 0 && offset <= tensor.dims[axis] - size, "axis ", axis,
                " of ", tensor, " does not hold ", size, " elements from offset ", offset);
        const bool ends_well = size % block == 0 || offset + size == tensor.dims[axis];
        supported(offset % block == 0 && ends_well, "a box must hold whole blocks of ", block,
                  " on axis ", axis, ", but has ", size, " elements from offset ", offset);
        box.dims[axis] = size;
        box.padded_dims[axis] = round_up(size, block);
        box.offset0 += tensor.offset_along(axis, offset);
    }
    return box;
}

tensor_t reshape(const tensor_t &tensor, sizes_t dims) {
    tensor_t to = any_tensor(dims, tensor.type);
    if (same_dims(tensor, to)) return tensor;
    require(!has_runtime_sizes(to) && !has_runtime_sizes(tensor) &&
                to.elements() == tensor.elements() && !to.is_absent(),
            "cannot reshape ", tensor, " to ", shape_of{to}, ": the element counts must agree");
    if (tensor.is_any()) return to;
    require_fixed_strides(tensor, "reshape");
    to = to.as_row_major();
    if (is_empty(tensor)) return to;

    to.offset0 = tensor.offset0;
    to.inner_blocks = tensor.inner_blocks;
    to.inner_sizes = tensor.inner_sizes;
    int next = 0;
    for (int first = 0, end = 0; first < tensor.ndims; first = end) {
        dim_t have = tensor.dims[end++];
        if (tensor.padded_dims[first] == 1) continue;
        while (have > 1 && to.dims[next] == 1) ++next;
        require(next < to.ndims && (have > 1 || to.dims[next] == 1), "cannot reshape ", tensor,
                " to ", shape_of{to}, ": blocked axis ", first, " must stay");
        const int to_first = next;
        for (dim_t want = to.dims[next++]; want != have;)
            want < have ? want *= to.dims[next++] : have *= tensor.dims[end++];
        regroup(tensor, first, end, to, to_first, next);
    }
    return to;
}

tensor_t permute_axes(const tensor_t &tensor, std::span<const int> permutation) {
    require(!tensor.is_packed(), "the axes of packed weights cannot be permuted");
    require(int(permutation.size()) == tensor.ndims, "a permutation of ", tensor, " needs ",
            tensor.ndims, " entries, but has ", permutation.size());
    tensor_t to = tensor;
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        const auto times = std::ranges::count(permutation, axis);
        require(times == 1, "a permutation must name axis ", axis, " once, but names it ", times,
                " times");
    }
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        to.dims[permutation[axis]] = tensor.dims[axis];
        to.padded_dims[permutation[axis]] = tensor.padded_dims[axis];
        to.strides[permutation[axis]] = tensor.strides[axis];
    }
    for (int block = 0; block < tensor.inner_blocks; ++block)
        to.inner_axes[block] = permutation[tensor.inner_axes[block]];
    return to;
}

} // namespace kiln::impl
