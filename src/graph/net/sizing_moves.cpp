// The sizing of the operators that only move elements.
#include <algorithm>

#include "common/arithmetic.hpp"
#include "graph/net/sizing.hpp"

namespace kiln::graph {
namespace {

dims_t requested_sizes(const use_t &use) {
    const dims_t &old = use.x()->dims;
    dims_t dims = use.integers(1);
    for (size_t axis = 0; axis < std::min(dims.size(), old.size()); ++axis)
        if (dims[axis] == 0 && use.attributes.zero_keeps_size) dims[axis] = old[axis];
    const dims_t asked = dims;
    const auto open = std::ranges::find(dims, -1);
    if (open != dims.end()) *open = 1;
    require_valid_sizes(dims);
    if (open != dims.end() && elements_of(dims) > 0) *open = elements_of(old) / elements_of(dims);
    require(elements_of(dims) == elements_of(old), "a tensor of ", sizes_name_t{old},
            " cannot become ", sizes_name_t{asked});
    return dims;
}

} // namespace

node_t *size_reshape(const use_t &use) {
    node_t *x = use.x();
    const dim_t rank = x->rank(), added = std::ssize(use.attributes.axes);
    dims_t dims;
    if (use.op == op_t::reshape) {
        dims = requested_sizes(use);
    } else if (use.op == op_t::flatten) {
        const dim_t axis =
            use.attributes.axis == rank ? rank : checked_axis(use.attributes.axis, rank);
        const std::span sizes(x->dims);
        dims = {elements_of(sizes.first(axis)), elements_of(sizes.subspan(axis))};
    } else if (use.op == op_t::squeeze) {
        const dims_t axes = use.axes(rank, rank);
        for (dim_t axis = 0; axis < rank; ++axis)
            if (x->dims[axis] != 1 || std::ranges::count(axes, axis) == 0)
                dims.push_back(x->dims[axis]);
    } else {
        dims_t axes = use.axes(rank + added, 0);
        std::ranges::sort(axes);
        dims = x->dims;
        for (const dim_t axis : axes) dims.insert(dims.begin() + axis, 1);
    }
    return reshaped(x, dims);
}

node_t *size_transpose(const use_t &use) {
    const dim_t rank = use.x()->rank();
    dims_t axes = use.axes(rank, rank);
    require(std::ssize(axes) == rank, "it needs all ", rank, " axes, but was given ", axes.size());
    if (use.attributes.axes.empty()) std::ranges::reverse(axes);
    return transposed(use.x(), axes);
}

node_t *size_slice(const use_t &use) {
    node_t *x = use.x();
    const dims_t starts = use.integers(1), ends = use.integers(2);
    const dims_t axes = use.axes(x->rank(), std::ssize(starts));
    const dims_t steps = use.operands[3] != nullptr ? use.integers(3) : dims_t(axes.size(), 1);
    require(starts.size() == axes.size() && ends.size() == axes.size() &&
                steps.size() == axes.size(),
            axes.size(), " axes need as many starts, ends and steps, but there are ", starts.size(),
            ", ", ends.size(), " and ", steps.size());
    for (size_t i = 0; i < axes.size(); ++i) {
        require(steps[i] != 0, "a step must not be 0");
        const dim_t size = x->dims[axes[i]], step = std::clamp(steps[i], -size - 1, size + 1);
        const auto bound = [&](dim_t index) {
            const dim_t least = step < 0 ? -1 : 0;
            return std::clamp(index < 0 ? index + size : index, least, size + least);
        };
        const dim_t start = bound(starts[i]), end = bound(ends[i]);
        const dim_t length = std::max<dim_t>(step < 0 ? start - end : end - start, 0);
        x = sliced(x, axes[i], start, impl::div_up(length, std::abs(step)), step);
    }
    return x;
}

node_t *size_expand(const use_t &use) {
    dims_t dims = use.integers(1);
    std::ranges::replace(dims, -1, 1);
    return expanded(use.x(), broadcast(use.x()->dims, dims));
}

node_t *size_pad(const use_t &use) {
    node_t *x = use.x();
    const dims_t amounts = use.integers(1), axes = use.axes(x->rank(), x->rank());
    require(amounts.size() == 2 * axes.size(), axes.size(), " axes need ", 2 * axes.size(),
            " amounts, but there are ", amounts.size());
    dims_t before(x->rank()), behind(x->rank());
    for (size_t i = 0; i < axes.size(); ++i) {
        const dim_t axis = axes[i], front = amounts[i], back = amounts[axes.size() + i];
        require(std::min(front, back) > -INT32_MAX && std::max(front, back) < INT32_MAX,
                "amounts must be below 2^31, but are ", front, " and ", back);
        const dim_t kept = x->dims[axis] + std::min<dim_t>(front, 0) + std::min<dim_t>(back, 0);
        const dim_t size = x->dims[axis] + front + back;
        require(size >= 0 && (kept > 0 || size == 0 || use.attributes.fill == fill_t::constant),
                "an axis of size ", x->dims[axis], " cannot be padded by ", front, " and ", back);
        x = sliced(x, axis, std::max<dim_t>(-front, 0), std::max<dim_t>(kept, 0));
        before[axis] = std::clamp<dim_t>(front, 0, size);
        behind[axis] = size - before[axis] - x->dims[axis];
    }
    node_t *value = use.operands[2];
    if (value != nullptr) {
        require(value->elements() == 1, "it takes one value, but was given ",
                sizes_name_t{value->dims});
        value = is_zero(value) ? nullptr : converted(reshaped(value, {}), x->type);
    }
    return padded(x, before, behind, use.attributes.fill, value);
}

node_t *padded(node_t *x, const dims_t &before, const dims_t &behind, fill_t fill, node_t *value) {
    dims_t dims = x->dims;
    for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] += before[axis] + behind[axis];
    if (dims == x->dims) return x;
    return x->net->add(
        {op_t::pad, x->type, dims, {.pads_begin = before, .pads_end = behind, .fill = fill}},
        {x, value});
}

} // namespace kiln::graph
