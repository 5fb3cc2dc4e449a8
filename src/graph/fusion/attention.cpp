// Recognizes softmax(scale * queries x keys + mask) x values. The scale may stand on either factor
// too, and reshapes may regroup the batch axes between the steps.
#include <algorithm>
#include <cmath>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

bool regroups_batch(const node_t *node) {
    return node->is(op_t::reshape) && node->rank() >= 2 && node->source()->rank() >= 2 &&
           std::equal(node->dims.end() - 2, node->dims.end(), node->source()->dims.end() - 2);
}

// Steps back over scalings, which `scale` collects, and over regroupings.
node_t *unscaled(node_t *node, double &scale) {
    for (;; node = node->source()) {
        const std::optional<affine_t> line = affine_of(node);
        if (line && line->shift == 0)
            scale *= line->scale;
        else if (!regroups_batch(node))
            return node;
    }
}

// Exporters put zeros into rows that are wholly masked, as the primitive does by itself. They find
// those rows by their NaNs, or by a largest score of -infinity.
node_t *guarded(node_t *softmax) {
    for (node_t *user : softmax->users) {
        if (!user->is(op_t::select) || user->operands[2] != softmax || !is_zero(user->operands[1]))
            continue;
        const node_t *test = user->source();
        if (test->is(algorithm::binary_ne) && test->operands == std::vector{softmax, softmax})
            return user;
        if (!test->is(algorithm::binary_eq) || scalar_of(test->operands[1]) != -INFINITY) continue;
        const node_t *largest = test->source();
        if (largest->is(op_t::reduce) && largest->attributes.reduction == reduction_t::max &&
            largest->source() == softmax->source() &&
            largest->attributes.axes == dims_t{softmax->attributes.axis})
            return user;
    }
    return softmax;
}

bool is_plain_product(const node_t *node) {
    return node->is(op_t::matmul) && is_float(node->source()->type) &&
           std::equal(node->dims.begin(), node->dims.end() - 2, node->source()->dims.begin()) &&
           std::equal(node->dims.begin(), node->dims.end() - 2,
                      node->operands[slot::weights]->dims.begin());
}

} // namespace

void fold_attention_scales(node_t *node) {
    if (!node->is(op_t::attention)) return;
    for (const int place : {slot::src, slot::keys}) {
        node_t *x = node->operands[place];
        while (x->is_view() && x->users.size() == 1) x = x->source();
        const std::optional<affine_t> line = affine_of(x);
        if (!line || line->shift != 0 || x->users.size() != 1) continue;
        const auto scale = float(node->attributes.alpha * line->scale);
        if (!std::isnormal(scale)) continue;
        node->attributes.alpha = scale;
        node->net->replace(x, x->source());
    }
}

void recognize_attention(node_t *node) {
    if (!node->is(op_t::softmax) || node->attributes.algorithm != algorithm::softmax_accurate ||
        node->attributes.axis != node->rank() - 1 || node->rank() < 2 || node->rank() > 4 ||
        node->elements() == 0)
        return;
    node_t *shares = guarded(node);
    if (shares->only_user() != nullptr && regroups_batch(shares->only_user()))
        shares = shares->only_user();
    node_t *result = shares->only_user();
    if (result == nullptr || !is_plain_product(result) || result->source() != shares ||
        result->dims.back() == 0)
        return;

    node_t *sum = node->source(), *mask = nullptr;
    if (regroups_batch(sum) && sum->source()->rank() <= 4) sum = sum->source();
    double scale = 1;
    node_t *scores = unscaled(sum, scale);
    if (sum->is(algorithm::binary_add))
        for (node_t *term : sum->operands) {
            scale = 1;
            scores = unscaled(term, scale);
            mask = other_operand(sum, term);
            if (is_plain_product(scores)) break;
        }
    if (!is_plain_product(scores) || scores->elements() != sum->elements() ||
        (mask != nullptr && !is_float(mask->type)))
        return;
    node_t *queries = unscaled(scores->source(), scale);
    node_t *keys = unscaled(scores->operands[slot::weights], scale);
    if (!std::isnormal(float(scale))) return;

    const auto in_heads = [&](node_t *x) {
        dims_t dims(sum->dims.begin(), sum->dims.end() - 2);
        dims.insert(dims.begin(), 2 - dims.size(), 1);
        dims.insert(dims.end(), x->dims.end() - 2, x->dims.end());
        return reshaped(x, dims);
    };
    const std::vector<node_t *> operands{in_heads(queries), swapped(in_heads(keys), 2, 3),
                                         in_heads(result->operands[slot::weights]),
                                         mask != nullptr ? with_rank(mask, 4) : nullptr};
    dims_t dims = operands[slot::src]->dims;
    dims.back() = result->dims.back();
    node_t *whole =
        node->net->add({op_t::attention, result->type, dims, {.alpha = float(scale)}}, operands);
    node->net->replace(result, reshaped(labelled(whole), result->dims));
}

} // namespace kiln::graph
