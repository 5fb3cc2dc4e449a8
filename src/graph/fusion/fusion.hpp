// Fusion: the passes that rewrite a sized net into the nodes that run. fusion.cpp has their order.
#pragma once

#include "graph/net/compose.hpp"

namespace kiln::graph {

// Afterwards the net is sorted, and planning takes each of its nodes as it is.
void fuse(net_t &net, const options_t &options);

// Only the passes without which planning cannot take a net. They fold nothing.
void make_runnable(net_t &net);

// Each of these rewrites one node, if it is of the kind that the pass is for.

// moves.cpp
void merge_views(node_t *node);
void fold_padding(node_t *node);
// A `pad` that no convolution took becomes a concat of its source and its borders.
void spell_out_padding(node_t *node);

// upsampling.cpp: a convolution takes in the repetition of pixels before it.
void fold_upsampling(node_t *node);

// int8.cpp: moves `dequantize` behind what can work on the integers, and into products.
void keep_int8(node_t *node);
// The primitives multiply by s8, so u8 weights and their zero points move down by 128.
void make_weights_signed(node_t *node);

// Operators that reach the graph in pieces: activations.cpp, normalizations.cpp and attention.cpp.
void recognize_activation(node_t *node);
void recognize_layer_norm(node_t *node);
void recognize_group_norm(node_t *node);
void recognize_attention(node_t *node);
// attention.cpp: a factor of the queries or keys becomes one of the scores.
void fold_attention_scales(node_t *node);

// These see the whole net.

// moves.cpp: a concat that begins with all parts of another takes that one in their place.
void nest_concats(net_t &net);
// epilogues.cpp: gives nodes the pointwise operators that follow them.
void fill_epilogues(net_t &net);
// siblings.cpp: the projections of attention become one product.
void merge_projections(net_t &net);
// epilogues.cpp: each pointwise operator that is left starts a chain, which others may then join.
void start_chains(net_t &net, bool lets_others_join);
// precision.cpp: gives f32 products bf16 operands.
void narrow_to_bf16(net_t &net);

// Whether a node runs as a primitive that works in f32, and can store any type.
bool takes_epilogue(const node_t &node);

// x * scale + shift.
struct affine_t {
    double scale = 1, shift = 0;
};
// What a node does to its source, if that is a linear function or a division by one constant.
std::optional<affine_t> affine_of(const node_t *node);

// The operand of a binary node beside this one.
inline node_t *other_operand(const node_t *user, const node_t *operand) {
    return user->operands[user->operands[0] == operand ? 1 : 0];
}

// Names a node that a pass has made, in reports.
node_t *labelled(node_t *node);

} // namespace kiln::graph
