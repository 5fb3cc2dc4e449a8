#include "graph/fusion/fusion.hpp"

#include "graph/description.hpp"

namespace kiln::graph {
namespace {

// Gives the weights of a convolution the axes that the primitives take: [G,] OC, IC, kernel.
void arrange_weights(node_t *node) {
    if (!node->is(op_t::convolution) && !node->is(op_t::deconvolution)) return;
    node_t *weights = node->operands[slot::weights];
    const dim_t groups = node->attributes.groups, first = groups > 1 ? 1 : 0;
    if (groups > 1) {
        dims_t dims = weights->dims;
        dims[0] /= groups;
        dims.insert(dims.begin(), groups);
        weights = reshaped(weights, dims);
    }
    if (node->is(op_t::deconvolution)) weights = swapped(weights, first, first + 1);
    node->net->set_operand(node, slot::weights, weights);
}

} // namespace

void fuse(net_t &net, const options_t &options) {
    if (options.fuses) {
        net.for_each_operation(fold_padding);
        net.for_each_operation(keep_int8);
    }
    net.for_each_operation([&](node_t *node) {
        if (!net.fold(node)) make_weights_signed(node);
    });
    if (options.fuses) {
        net.for_each_operation([](node_t *node) {
            for (const auto pass : {recognize_activation, recognize_layer_norm,
                                    recognize_group_norm, recognize_attention, merge_views})
                if (!node->users.empty()) pass(node);
        });
        nest_concats(net);
        if (options.algorithms == algorithms::fast) net.for_each_operation(fold_upsampling);
    }
    net.for_each_operation(spell_out_padding);
    if (options.fuses) {
        net.for_each_operation(fold_attention_scales);
        fill_epilogues(net);
        merge_projections(net);
    }

    start_chains(net, options.fuses);
    if (options.precision == precision_t::bf16) narrow_to_bf16(net);
    net.for_each_operation(arrange_weights);
    net.sort();
}

void make_runnable(net_t &net) {
    net.for_each_operation([](node_t *node) {
        for (const auto pass : {make_weights_signed, arrange_weights, spell_out_padding})
            pass(node);
    });
    start_chains(net, false);
    net.sort();
}

std::optional<affine_t> affine_of(const node_t *node) {
    if (node == nullptr || !is_float(node->type)) return {};
    if (node->is(algorithm::eltwise_linear))
        return affine_t{node->attributes.alpha, node->attributes.beta};
    if (node->is(algorithm::binary_div))
        if (const std::optional<double> divisor = scalar_of(node->operands[1]))
            return affine_t{1 / *divisor};
    return {};
}

node_t *labelled(node_t *node) {
    node->labels = {label_of(node->op, node->attributes)};
    return node;
}

} // namespace kiln::graph
