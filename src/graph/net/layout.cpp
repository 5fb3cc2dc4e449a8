#include "graph/net/layout.hpp"

#include <algorithm>
#include <numeric>

#include "common/tensor/layout.hpp"

namespace kiln::graph {

dim_t elements_of(std::span<const dim_t> dims) {
    return std::accumulate(dims.begin(), dims.end(), dim_t(1), std::multiplies());
}

void require_valid_sizes(std::span<const dim_t> dims) {
    supported(dims.size() <= impl::max_ndims, "a tensor has at most ", impl::max_ndims,
              " axes, but this has ", dims.size());
    double elements = 1;
    for (const dim_t size : dims) {
        require(size >= 0, "sizes must not be negative, but are ", sizes_name_t{dims});
        elements *= double(std::max<dim_t>(size, 1));
    }
    supported(elements <= double(impl::max_elements),
              "a tensor has at most 2^48 elements, but this is ", sizes_name_t{dims});
}

std::string name_of(const sizes_name_t &sizes) {
    return sizes.dims.empty() ? "scalar" : impl::name_of_sizes(sizes.dims);
}

dims_t row_major(size_t rank) {
    dims_t order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

dims_t channels_last(size_t rank) {
    dims_t order = row_major(rank);
    if (rank > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

dims_t order_of(const layout_t &layout) {
    dims_t order = row_major(layout.dims.size());
    for (size_t i = 0; i < order.size(); ++i)
        for (size_t j = i + 1; j < order.size(); ++j)
            if (layout.dims[i] != 1 && layout.dims[j] != 1 &&
                layout.strides[order[j]] > layout.strides[order[i]])
                std::swap(order[i], order[j]);
    return order;
}

dim_t innermost_axis(const layout_t &layout) {
    dim_t found = -1;
    for (dim_t axis = 0; axis < std::ssize(layout.dims); ++axis)
        if (layout.dims[axis] > 1 && (found < 0 || layout.strides[axis] <= layout.strides[found]))
            found = axis;
    return found;
}

layout_t dense(type_t type, const dims_t &dims, const dims_t &order) {
    layout_t layout{type, dims, dims_t(dims.size())};
    dim_t stride = 1;
    for (size_t i = order.size(); i-- > 0;) {
        layout.strides[order[i]] = stride;
        stride *= std::max<dim_t>(dims[order[i]], 1);
    }
    return layout;
}

layout_t dense(type_t type, const dims_t &dims) {
    layout_t layout{type, dims, dims_t(dims.size(), 1)};
    for (size_t axis = dims.size(); axis-- > 1;)
        layout.strides[axis - 1] = layout.strides[axis] * std::max<dim_t>(dims[axis], 1);
    return layout;
}

layout_t layout_of(type_t type, const buffer_t &buffer) {
    require_valid_sizes(buffer.dims);
    const dims_t dims(buffer.dims.begin(), buffer.dims.end());
    if (buffer.strides.empty()) return dense(type, dims);
    require(buffer.strides.size() == dims.size(), "a tensor of ", sizes_name_t{dims}, " needs ",
            dims.size(), " strides, but has ", buffer.strides.size());
    for (const dim_t stride : buffer.strides)
        require(stride >= 0 && stride <= impl::max_elements,
                "a stride must be from 0 to 2^48, but is ", stride);
    return {type, dims, {buffer.strides.begin(), buffer.strides.end()}};
}

bool coincide(const layout_t &a, const layout_t &b) {
    if (size_of(a.type) != size_of(b.type) || a.offset != b.offset || a.dims != b.dims)
        return false;
    for (size_t axis = 0; axis < a.dims.size(); ++axis)
        if (a.dims[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
    return true;
}

bool repeats(const layout_t &layout) {
    const dim_t axis = innermost_axis(layout);
    return axis >= 0 && layout.strides[axis] == 0;
}

dims_t permuted(const dims_t &list, const dims_t &axes) {
    dims_t result(axes.size());
    for (size_t i = 0; i < axes.size(); ++i) result[i] = list[axes[i]];
    return result;
}

dims_t inverse(const dims_t &axes) {
    dims_t result(axes.size());
    for (size_t i = 0; i < axes.size(); ++i) result[axes[i]] = dim_t(i);
    return result;
}

layout_t transposed(const layout_t &layout, const dims_t &axes) {
    return {layout.type, permuted(layout.dims, axes), permuted(layout.strides, axes),
            layout.offset};
}

std::optional<layout_t> reshaped(const layout_t &layout, const dims_t &dims) {
    layout_t result = dense(layout.type, dims);
    result.offset = layout.offset;
    if (elements_of(dims) == 0) return result;
    // From the inside out, each new axis is cut from a run of evenly spaced elements.
    size_t old_axis = layout.dims.size();
    dim_t run = 1, stride = 1;
    for (size_t axis = dims.size(); axis-- > 0;) {
        while (run % dims[axis] != 0) {
            --old_axis;
            if (run == 1) stride = layout.strides[old_axis];
            if (layout.dims[old_axis] != 1 && layout.strides[old_axis] != run * stride) return {};
            run *= layout.dims[old_axis];
        }
        result.strides[axis] = stride;
        stride *= dims[axis];
        run /= dims[axis];
    }
    return result;
}

layout_t expanded(layout_t layout, const dims_t &dims) {
    for (size_t axis = 0; axis < dims.size(); ++axis)
        if (layout.dims[axis] != dims[axis]) layout.strides[axis] = 0;
    layout.dims = dims;
    return layout;
}

std::optional<dims_t> regrouped(const dims_t &dims, const dims_t &from, const dims_t &to) {
    if (elements_of(from) == 0) return {};
    std::optional<layout_t> view = reshaped(expanded(dense(type_t::f32, dims), from), to);
    if (!view) return {};
    for (size_t axis = 0; axis < to.size(); ++axis)
        if (view->strides[axis] == 0) view->dims[axis] = 1;
    return view->dims;
}

} // namespace kiln::graph
