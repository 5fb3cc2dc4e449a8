// Linear layers of one source, such as attention's three projections, become one wider product,
// which stages that source once. Each keeps its columns of the result as a slice.
#include <algorithm>
#include <map>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

bool is_bare_linear_layer(const node_t &node) {
    if (!node.is(op_t::matmul) || !node.epilogue.empty()) return false;
    const node_t &weights = *node.operands[slot::weights];
    return is_float(weights.type) && node.type == weights.type && weights.constant &&
           node.elements() > 0 &&
           weights.elements() == node.source()->dims.back() * node.dims.back();
}

// Attention reads slices as fast as whole tensors, and others might have to copy them.
bool only_feeds_attention(const node_t *node) {
    while (node != nullptr && !node->is(op_t::attention)) {
        node = node->only_user();
        if (node != nullptr && !node->is_view() && !node->is(op_t::attention)) return false;
    }
    return node != nullptr;
}

void merge(const std::vector<node_t *> &layers) {
    net_t &net = *layers[0]->net;
    const dim_t axis = layers[0]->rank() - 1;
    std::vector<node_t *> weights, biases;
    for (const node_t *layer : layers) {
        node_t *bias = layer->operands[slot::bias];
        weights.push_back(layer->operands[slot::weights]);
        biases.push_back(
            bias != nullptr ? bias : expanded(scalar(net, type_t::f32, 0), {layer->dims[axis]}));
    }
    std::vector<node_t *> operands(slot::of_products);
    operands[slot::src] = layers[0]->source();
    operands[slot::weights] = joined(std::move(weights), axis);
    operands[slot::bias] = joined(std::move(biases), 0);
    operation_t wide = *layers[0];
    wide.dims[axis] = operands[slot::bias]->elements();
    node_t *whole = net.add(std::move(wide), std::move(operands));
    dim_t first = 0;
    for (node_t *layer : layers) {
        whole->labels.insert(whole->labels.end(), layer->labels.begin(), layer->labels.end());
        net.replace(layer, sliced(whole, axis, first, layer->dims[axis]));
        first += layer->dims[axis];
    }
}

} // namespace

void merge_projections(net_t &net) {
    // By the position and the sizes of the source, of which each layer may have its own reshape.
    std::map<std::pair<int, dims_t>, std::vector<node_t *>> families;
    net.for_each_operation([&](node_t *node) {
        if (!is_bare_linear_layer(*node) || !only_feeds_attention(node)) return;
        const node_t *x = node->source();
        families[{(x->is(op_t::reshape) ? x->source() : x)->position, x->dims}].push_back(node);
    });
    for (const auto &[source, layers] : families)
        if (layers.size() > 1) merge(layers);
}

} // namespace kiln::graph
