// Keeps quantized tensors in int8. A `dequantize` sinks through the operators that can work on the
// integers, until it meets a product, which takes it in, or a `quantize` that undoes it. The
// epilogues take those that are left.
#include <algorithm>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

bool is_per_tensor(const node_t *node) {
    const node_t *zero_point = node->operands[slot::zero_point];
    return node->operands[slot::scale]->elements() == 1 &&
           (zero_point == nullptr || zero_point->elements() == 1);
}

bool dequantizes_int8(const node_t *node) {
    return node->is(op_t::dequantize) && is_int8(node->source()->type);
}

bool have_same_units(const node_t *a, const node_t *b) {
    return std::ranges::all_of(std::array{slot::scale, slot::zero_point}, [&](int place) {
        const node_t *of_a = a->operands[place], *of_b = b->operands[place];
        return of_a == of_b || (scalar_of(of_a) && scalar_of(of_a) == scalar_of(of_b));
    });
}

// What `model` does, to x. `arrange` gives its scale and its zero point the axes for that.
template <typename arrange_t>
node_t *quantization_like(const node_t *model, node_t *x, const arrange_t &arrange) {
    node_t *zero_point = model->operands[slot::zero_point];
    node_t *node = pointwise(model->op, model->type,
                             {x, arrange(model->operands[slot::scale]),
                              zero_point != nullptr ? arrange(zero_point) : nullptr});
    node->origins = model->origins;
    return labelled(node);
}

node_t *per_tensor_like(const node_t *model, node_t *x) {
    return quantization_like(model, x, [&](node_t *one) { return along(one, 0, x->rank()); });
}

// The same node with the integers that its operands were dequantized from.
node_t *on_integers(const node_t *node, type_t type) {
    operation_t operation = *node;
    operation.type = type;
    std::vector<node_t *> operands = node->operands;
    for (node_t *&operand : operands) operand = operand->source();
    node_t *result = node->net->add(std::move(operation), std::move(operands));
    result->origins = node->origins;
    result->labels = node->labels;
    return result;
}

node_t *sunk_through_view(node_t *view) {
    const node_t *units = view->source();
    if (is_per_tensor(units)) return per_tensor_like(units, same_view(*view, units->source()));
    if (view->is(op_t::transpose)) {
        const auto arrange = [&](node_t *x) { return transposed(x, view->attributes.axes); };
        return quantization_like(units, arrange(units->source()), arrange);
    }
    const auto sizes_after = [&](const node_t *x) {
        return regrouped(x->dims, units->dims, view->dims);
    };
    const bool regroups = std::ranges::all_of(
        units->operands, [&](const node_t *x) { return x == nullptr || sizes_after(x); });
    if (!view->is(op_t::reshape) || !regroups) return view;
    const auto arrange = [&](node_t *x) { return reshaped(x, sizes_after(x).value()); };
    return quantization_like(units, arrange(units->source()), arrange);
}

// Picking values commutes with a rising function, and a mean with a linear one.
node_t *sunk_through_window(node_t *node) {
    const node_t *units = node->source();
    if (!dequantizes_int8(units) || !is_per_tensor(units)) return node;
    const attributes_t &a = node->attributes;
    if (a.algorithm == algorithm::pooling_max || a.algorithm == algorithm::resampling_nearest) {
        if (scalar_of(units->operands[slot::scale]).value_or(0) <= 0) return node;
        return per_tensor_like(units, on_integers(node, units->source()->type));
    }
    const bool counts_padding =
        node->is(op_t::pooling) && a.algorithm == algorithm::pooling_avg_include_padding &&
        (std::ranges::max(a.pads_begin) > 0 || std::ranges::max(a.pads_end) > 0);
    if (counts_padding && units->operands[slot::zero_point] != nullptr) return node;
    if (node->is(op_t::reduce) && a.reduction != reduction_t::mean) return node;
    return per_tensor_like(units, on_integers(node, type_t::f32));
}

node_t *sunk_through_concat(node_t *concat) {
    const node_t *first = concat->source();
    const bool all_agree = std::ranges::all_of(concat->operands, [&](const node_t *part) {
        return dequantizes_int8(part) && is_per_tensor(part) && have_same_units(part, first) &&
               part->source()->type == first->source()->type;
    });
    return all_agree ? per_tensor_like(first, on_integers(concat, first->source()->type)) : concat;
}

// What stands for quantizing x as `model` does, or null if nothing is simpler than that.
node_t *simply_quantized(const node_t *model, node_t *x) {
    if (x->is(op_t::dequantize) && x->source()->type == model->type && have_same_units(x, model))
        return x->source();
    if (!x->is(op_t::concat) || x->users.size() != 1 || !is_per_tensor(model)) return nullptr;
    std::vector<node_t *> parts = x->operands;
    for (node_t *&part : parts) {
        node_t *simple = simply_quantized(model, part);
        part = simple != nullptr ? simple : per_tensor_like(model, part);
    }
    return labelled(joined(std::move(parts), x->attributes.axis));
}

void take_in_dequantization(node_t *product) {
    const node_t *src = product->source(), *weights = product->operands[slot::weights];
    if (!dequantizes_int8(src) || !is_per_tensor(src) || !dequantizes_int8(weights)) return;
    // The weights' axis of output channels. A deconvolution's has those of one group.
    const dim_t axis = product->is(op_t::convolution) ? 0 : product->channel_axis();
    const dim_t channels = product->dims[product->channel_axis()];
    for (const node_t *list : std::span(weights->operands).subspan(1))
        if (list != nullptr && list->elements() != 1 &&
            (list->elements() != channels || list->dims[axis] != channels))
            return;

    const auto listed = [](node_t *values, type_t type) {
        return values != nullptr ? converted(reshaped(values, {values->elements()}), type) : values;
    };
    net_t &net = *product->net;
    net.set_operand(product, slot::scales,
                    combined(algorithm::binary_mul,
                             listed(weights->operands[slot::scale], type_t::f32),
                             listed(src->operands[slot::scale], type_t::f32)));
    net.set_operand(product, slot::src_zero_point,
                    listed(src->operands[slot::zero_point], type_t::s32));
    net.set_operand(product, slot::weights_zero_points,
                    listed(weights->operands[slot::zero_point], type_t::s32));
    net.set_operand(product, slot::src, src->source());
    net.set_operand(product, slot::weights, product->operands[slot::weights]->source());
}

} // namespace

void keep_int8(node_t *node) {
    node_t *x = node->source(), *result = node;
    if (node->is_product()) return take_in_dequantization(node);
    if (node->is(op_t::quantize))
        result = simply_quantized(node, x);
    else if (!x->is(op_t::dequantize))
        return;
    else if (node->is_view())
        result = sunk_through_view(node);
    else if (node->is(op_t::concat))
        result = sunk_through_concat(node);
    else if (node->is(op_t::pooling) || node->is(op_t::adaptive_pooling) ||
             node->is(op_t::resize) || node->is(op_t::reduce))
        result = sunk_through_window(node);
    if (result != nullptr) node->net->replace(node, result);
}

void make_weights_signed(node_t *node) {
    if (!node->is_product() || node->operands[slot::weights]->type != type_t::u8) return;
    net_t &net = *node->net;
    node_t *zero_points = along(scalar(net, type_t::s32, -128), 0, 1);
    if (node_t *given = node->operands[slot::weights_zero_points])
        zero_points = combined(algorithm::binary_add, given, zero_points);
    net.set_operand(node, slot::weights_zero_points, is_zero(zero_points) ? nullptr : zero_points);
    net.set_operand(node, slot::weights,
                    labelled(pointwise(op_t::quantize, type_t::s8,
                                       {node->operands[slot::weights], scalar(net, type_t::f32, 1),
                                        scalar(net, type_t::s8, -128)})));
}

} // namespace kiln::graph
