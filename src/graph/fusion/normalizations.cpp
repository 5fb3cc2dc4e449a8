// Recognizes normalizations that are written as reductions and arithmetic. Their scales and shifts
// join them later, as those of any normalization do.
#include <algorithm>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

using enum algorithm;

bool is_mean(const node_t *node) {
    return node->is(op_t::reduce) && node->attributes.reduction == reduction_t::mean;
}

// The x of x - mean(x) over these axes, or null.
node_t *centred_in(const node_t *node, const dims_t &axes) {
    if (!node->is(binary_sub)) return nullptr;
    const node_t *mean = node->operands[1];
    const bool fits =
        is_mean(mean) && mean->source() == node->source() && mean->attributes.axes == axes;
    return fits ? node->source() : nullptr;
}

// The x of 1 / x, or null.
node_t *inverted_in(const node_t *node) {
    if (node->is(eltwise_pow) && node->attributes.alpha == 1 && node->attributes.beta == -1)
        return node->source();
    return node->is(binary_div) && scalar_of(node->source()) == 1.0 ? node->operands[1] : nullptr;
}

node_t *norm_of(op_t op, node_t *x, float epsilon, dim_t groups) {
    return labelled(x->net->add({op, x->type, x->dims, {.epsilon = epsilon, .groups = groups}},
                                {x, nullptr, nullptr}));
}

node_t *norm_along(op_t op, node_t *x, const dims_t &axes, float epsilon) {
    const dim_t others = x->rank() - std::ssize(axes);
    if (op == op_t::layer_norm && others == 2 && axes.size() > 1 && axes[0] == 2 && x->rank() <= 5)
        return norm_of(op_t::group_norm, x, epsilon, x->dims[1]);
    dims_t order = row_major(x->rank());
    std::stable_partition(order.begin(), order.end(),
                          [&](dim_t axis) { return std::ranges::count(axes, axis) == 0; });
    x = transposed(x, order);
    dims_t rows(x->dims.begin(), x->dims.begin() + others);
    rows.push_back(elements_of(std::span(x->dims).subspan(others)));
    node_t *norm = norm_of(op, with_rank(reshaped(x, rows), 2), epsilon, 1);
    return transposed(reshaped(norm, x->dims), inverse(order));
}

// What stands for numerator / denominator, or null.
node_t *as_norm(node_t *numerator, const node_t *denominator) {
    if (denominator == nullptr || !denominator->is(eltwise_sqrt)) return nullptr;
    const node_t *variance = denominator->source();
    float epsilon = 0;
    if (variance->is(eltwise_linear) && variance->attributes.alpha == 1) {
        epsilon = variance->attributes.beta;
        variance = variance->source();
    }
    if (!is_mean(variance) || epsilon < 0 || variance->attributes.axes.empty()) return nullptr;
    const node_t *square = variance->source();
    if (!square->is(eltwise_square) &&
        (!square->is(binary_mul) || square->operands[0] != square->operands[1]))
        return nullptr;
    const dims_t &axes = variance->attributes.axes;
    node_t *x = centred_in(numerator, axes);
    if (x != nullptr && x == centred_in(square->source(), axes))
        return norm_along(op_t::layer_norm, x, axes, epsilon);
    return square->source() == numerator ? norm_along(op_t::rms_norm, numerator, axes, epsilon)
                                         : nullptr;
}

} // namespace

void recognize_layer_norm(node_t *node) {
    if ((!node->is(binary_div) && !node->is(binary_mul)) || !is_float(node->type) ||
        node->elements() == 0)
        return;
    node_t *a = node->operands[0], *b = node->operands[1];
    node_t *norm = as_norm(a, node->is(binary_div) ? b : inverted_in(b));
    if (norm == nullptr && node->is(binary_mul)) norm = as_norm(b, inverted_in(a));
    if (norm != nullptr) node->net->replace(node, converted(norm, node->type));
}

// Exporters write it as an instance normalization of the image reshaped to batch, groups and rest.
void recognize_group_norm(node_t *node) {
    if (!node->is(op_t::group_norm) || !node->source()->is(op_t::reshape)) return;
    node_t *x = node->source()->source();
    const dim_t groups = node->attributes.groups;
    if (node->elements() == 0 || node->dims[1] != groups || x->rank() < 2 || x->rank() > 5 ||
        x->dims[0] != node->dims[0] || x->dims[1] % groups != 0)
        return;
    node_t *result = norm_of(op_t::group_norm, x, node->attributes.epsilon, groups);
    // The scale and the shift of each group, for each of its channels.
    for (node_t *user = nullptr; (user = node->only_user()) != nullptr; node = user) {
        if (!user->is(binary_mul) && !user->is(binary_add)) break;
        node_t *list = user->operands[1];
        if (!list->constant || list->elements() != groups || list->dims[1] != groups) break;
        list = expanded(reshaped(list, {groups, 1}), {groups, x->dims[1] / groups});
        result = combined(user->attributes.algorithm, result, along(list, 1, x->rank()));
    }
    x->net->replace(node, reshaped(result, node->dims));
}

} // namespace kiln::graph
