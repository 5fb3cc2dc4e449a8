// Finds the convolutions around a depthwise one that run faster as one step. That step takes a band
// of rows through all of them, so the tensors between them never leave the cache.
#include <algorithm>

#include "api/fusion.hpp"
#include "graph/program/draft.hpp"

namespace kiln::graph {
namespace {

bool can_run_in_bands(const node_t *node) {
    return node != nullptr && node->is(op_t::convolution) && node->rank() == 4 &&
           node->elements() > 0 && is_float(node->source()->type) && is_float(node->type) &&
           node->operands[slot::weights]->constant && node->attributes.fill == fill_t::constant &&
           node->epilogue.size() <= impl::max_post_ops / 4 &&
           std::ranges::none_of(node->epilogue, [](const link_t &link) {
               return link.function == algorithm::eltwise_relu && link.operand >= 0;
           });
}

// Whether its window is one that a post-op can describe.
bool can_be_post_op(const node_t &node) {
    const attributes_t &a = node.attributes;
    const auto shrinks_evenly = [&](int axis) {
        return node.dims[axis] == impl::div_up(node.source()->dims[axis], a.strides[0]);
    };
    return a.kernel[0] == a.kernel[1] && a.strides[0] == a.strides[1] &&
           a.pads_begin[0] == a.pads_begin[1] && a.pads_begin[0] < a.kernel[0] &&
           a.dilations == dims_t{1, 1} && shrinks_evenly(2) && shrinks_evenly(3);
}

bool is_depthwise(const node_t &node) {
    const dim_t groups = node.attributes.groups;
    return groups > 1 && groups == node.dims[1] && groups == node.source()->dims[1];
}

bool is_pointwise(const node_t &node) {
    const attributes_t &a = node.attributes;
    return a.groups == 1 && a.kernel == dims_t{1, 1} && a.strides == dims_t{1, 1} &&
           can_be_post_op(node);
}

bool joining_pays(const std::vector<const node_t *> &layers, const node_t &between, int threads) {
    dim_t weights_bytes = 0;
    for (const node_t *layer : layers) {
        const node_t &weights = *layer->operands[slot::weights];
        weights_bytes += weights.elements() * size_of(weights.type);
    }
    return impl::fusion_pays(between.elements() * size_of(between.type), weights_bytes, threads);
}

} // namespace

std::vector<const node_t *> banded_around(const node_t &node, int threads) {
    if (!can_run_in_bands(&node) || !is_depthwise(node)) return {};
    std::vector<const node_t *> layers{&node};
    const node_t *before = node.source(), *after = node.only_user();
    if (can_run_in_bands(before) && is_pointwise(*before) && before->only_user() == &node &&
        can_be_post_op(node) && joining_pays({before, &node}, *before, threads))
        layers.insert(layers.begin(), before);
    if (can_run_in_bands(after) && is_pointwise(*after) && after->source() == &node) {
        layers.push_back(after);
        if (!joining_pays(layers, node, threads)) layers.pop_back();
    }
    return layers.size() > 1 ? layers : std::vector<const node_t *>();
}

} // namespace kiln::graph
