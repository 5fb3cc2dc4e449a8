#include "graph/net/compose.hpp"

#include <algorithm>
#include <cmath>

namespace kiln::graph {
namespace {

// function(x, constant), or function(constant, x), as an eltwise function with the same results.
node_t *with_constant(algorithm function, node_t *x, double constant, bool is_first) {
    using enum algorithm;
    int exponent = 0;
    if (std::isnan(constant)) return nullptr;
    switch (function) {
    case binary_add: return applied(eltwise_linear, x, 1, constant);
    case binary_mul: return applied(eltwise_linear, x, constant, 0);
    case binary_sub:
        return applied(eltwise_linear, x, is_first ? -1 : 1, is_first ? constant : -constant);
    case binary_div:
        if (is_first || std::frexp(constant, &exponent) != 0.5 || std::abs(exponent) > 100) break;
        return applied(eltwise_linear, x, 1 / constant, 0);
    case binary_max: return applied(eltwise_clip, x, constant, INFINITY);
    case binary_min: return applied(eltwise_clip, x, -INFINITY, constant);
    default: break;
    }
    return nullptr;
}

} // namespace

node_t *reshaped(node_t *x, const dims_t &dims) {
    if (x->dims != dims && x->is(op_t::reshape)) x = x->source();
    return x->dims == dims ? x : x->net->add({op_t::reshape, x->type, dims}, {x});
}

node_t *transposed(node_t *x, const dims_t &axes) {
    if (std::ranges::is_sorted(axes)) return x;
    if (x->is(op_t::transpose)) return transposed(x->source(), permuted(x->attributes.axes, axes));
    return x->net->add({op_t::transpose, x->type, permuted(x->dims, axes), {.axes = axes}}, {x});
}

node_t *swapped(node_t *x, dim_t a, dim_t b) {
    dims_t axes = row_major(x->rank());
    std::swap(axes[a], axes[b]);
    return transposed(x, axes);
}

node_t *with_rank(node_t *x, dim_t rank) {
    if (x->rank() >= rank) return x;
    dims_t dims = x->dims;
    dims.insert(dims.begin(), rank - x->rank(), 1);
    return reshaped(x, dims);
}

node_t *expanded(node_t *x, const dims_t &dims) {
    require(broadcast(x->dims, dims) == dims, "a tensor of ", sizes_name_t{x->dims},
            " does not broadcast to ", sizes_name_t{dims});
    x = with_rank(x, std::ssize(dims));
    return x->dims == dims ? x : x->net->add({op_t::expand, x->type, dims}, {x});
}

node_t *sliced(node_t *x, dim_t axis, dim_t start, dim_t count, dim_t step) {
    if (count <= 1) step = 1;
    if (count == x->dims[axis] && step == 1) return x;
    if (step < 0) {
        dims_t indices(count);
        for (dim_t i = 0; i < count; ++i) indices[i] = start + i * step;
        return gathered(x, axis, integers(*x->net, indices));
    }
    operation_t slice{op_t::slice, x->type, x->dims, {}, dims_t(x->rank()), dims_t(x->rank(), 1)};
    slice.dims[axis] = count;
    slice.starts[axis] = count > 0 ? start : 0;
    slice.steps[axis] = step;
    return x->net->add(std::move(slice), {x});
}

node_t *gathered(node_t *x, dim_t axis, node_t *indices) {
    dims_t dims = x->dims;
    dims.insert(dims.erase(dims.begin() + axis), indices->dims.begin(), indices->dims.end());
    const std::optional<double> only = scalar_of(indices);
    if (!only) return x->net->add({op_t::gather, x->type, dims, {.axis = axis}}, {x, indices});
    const dim_t size = x->dims[axis];
    require(*only >= double(-size) && *only < double(size), "index ", *only,
            " is outside an axis of size ", size);
    return reshaped(sliced(x, axis, (dim_t(*only) + size) % size, 1), dims);
}

node_t *joined(std::vector<node_t *> parts, dim_t axis) {
    node_t *const first = parts[0];
    dims_t dims = first->dims;
    dim_t size = 0;
    for (node_t *&part : parts) {
        if (part->rank() == first->rank()) dims[axis] = part->dims[axis];
        require(part->dims == dims, "tensors may differ on axis ", axis, " only, but are ",
                sizes_name_t{first->dims}, " and ", sizes_name_t{part->dims});
        size += dims[axis];
        part = converted(part, first->type);
    }
    dims[axis] = size;
    std::erase_if(parts, [&](const node_t *part) { return part->dims[axis] == 0; });
    if (parts.size() <= 1) return parts.empty() ? first : parts[0];
    return first->net->add({op_t::concat, first->type, dims, {.axis = axis}}, std::move(parts));
}

node_t *along(node_t *list, dim_t axis, dim_t rank) {
    dims_t dims(rank, 1);
    if (list->elements() != 1) dims[axis] = list->elements();
    return reshaped(list, dims);
}

node_t *same_view(const node_t &view, node_t *x) {
    if (view.op == op_t::reshape) return reshaped(x, view.dims);
    operation_t operation = view;
    operation.type = x->type;
    return x->net->add(std::move(operation), {x});
}

node_t *converted(node_t *x, type_t type) {
    return x->type == type ? x : x->net->add({op_t::cast, type, x->dims}, {x});
}

node_t *applied(algorithm function, node_t *x, double alpha, double beta) {
    if (function == algorithm::eltwise_linear && alpha == 1 && beta == 0) return x;
    if (function == algorithm::eltwise_clip && x->is(function) && alpha <= x->attributes.beta &&
        beta >= x->attributes.alpha)
        return applied(function, x->source(), std::max<double>(alpha, x->attributes.alpha),
                       std::min<double>(beta, x->attributes.beta));
    return x->net->add({op_t::eltwise,
                        x->type,
                        x->dims,
                        {.algorithm = function, .alpha = float(alpha), .beta = float(beta)}},
                       {x});
}

node_t *combined(algorithm function, node_t *x, node_t *y) {
    node_t *variable = x->constant ? y : x;
    if (is_float(x->type) && variable->type == x->type && !variable->constant)
        if (const std::optional<double> constant = scalar_of(variable == x ? y : x))
            if (node_t *result =
                    with_constant(function, with_rank(variable, std::max(x->rank(), y->rank())),
                                  *constant, variable == y))
                return result;
    return pointwise(op_t::binary, is_comparison(function) ? type_t::u8 : x->type, {x, y},
                     {.algorithm = function});
}

node_t *pointwise(op_t op, type_t type, std::vector<node_t *> operands, attributes_t attributes) {
    dims_t dims;
    for (const node_t *operand : operands)
        if (operand != nullptr) dims = broadcast(dims, operand->dims);
    for (node_t *&operand : operands)
        if (operand != nullptr) operand = with_rank(operand, std::ssize(dims));
    net_t &net = *operands[0]->net;
    return net.add({op, type, dims, std::move(attributes)}, std::move(operands));
}

node_t *reduced(reduction_t reduction, node_t *x, dims_t axes) {
    dims_t dims = x->dims;
    for (const dim_t axis : axes) dims[axis] = 1;
    return x->net->add(
        {op_t::reduce, x->type, dims, {.axes = std::move(axes), .reduction = reduction}}, {x});
}

node_t *numbers(net_t &net, type_t type, const dims_t &dims, std::span<const double> values) {
    return net.literal(array_of(type, dims, values));
}

node_t *scalar(net_t &net, type_t type, double value) {
    return numbers(net, type, {}, {&value, 1});
}

node_t *integers(net_t &net, const dims_t &values) {
    return net.literal(
        {dense(type_t::s64, {std::ssize(values)}), reinterpret_cast<const char *>(values.data())});
}

std::optional<double> scalar_of(const node_t *node) {
    if (node == nullptr || !node->constant || node->elements() != 1) return {};
    return numbers_of(*node->constant->values())[0];
}

bool is_zero(const node_t *node) {
    if (node == nullptr) return true;
    return node->constant && std::ranges::all_of(numbers_of(*node->constant->values()),
                                                 [](double number) { return number == 0; });
}

dims_t broadcast(const dims_t &a, const dims_t &b) {
    dims_t dims = a.size() >= b.size() ? a : b;
    const dims_t &shorter = a.size() >= b.size() ? b : a;
    for (size_t i = 0; i < shorter.size(); ++i) {
        dim_t &size = dims[dims.size() - shorter.size() + i];
        require(size == shorter[i] || size == 1 || shorter[i] == 1, "tensors of ", sizes_name_t{a},
                " and ", sizes_name_t{b}, " do not broadcast");
        if (size == 1) size = shorter[i];
    }
    return dims;
}

dim_t checked_axis(dim_t axis, dim_t rank) {
    require(axis >= -rank && axis < rank, "a tensor of ", rank, " axes has no axis ", axis);
    return axis < 0 ? axis + rank : axis;
}

} // namespace kiln::graph
