// Precision bf16. Products and attention take bf16 operands. A tensor is stored in bf16 if it feeds
// one of them, or comes from a convolution. The rest stay f32: outputs, and so the running sum of a
// transformer, which only normalizations read.
#include <map>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

// How many of a node's first operands are multiplied with each other.
size_t factors_of(const node_t &node) {
    return node.is(op_t::attention) ? 3 : node.is_product() ? 2 : 0;
}

// What the users of a tensor, also through its views and concats, ask of its type.
struct demands_t {
    bool bf16 = false, f32 = false;
};

demands_t demands_on(const node_t &node, const std::vector<demands_t> &known) {
    demands_t demands;
    for (const node_t *user : node.users) {
        const demands_t &theirs = known[user->position];
        if (user->is_view() || user->is(op_t::concat)) {
            demands = {demands.bf16 || theirs.bf16, demands.f32 || theirs.f32};
            continue;
        }
        demands.f32 |= !takes_epilogue(*user) && !user->is(op_t::attention);
        // The first link's operand follows the node's own.
        size_t own = user->operands.size();
        for (const link_t &link : user->epilogue)
            if (link.operand >= 0) own = std::min(own, size_t(link.operand));
        for (size_t place = 0; place < own; ++place) {
            if (user->operands[place] != &node) continue;
            demands.bf16 |= place < factors_of(*user);
            demands.f32 |= place > 0 && place >= factors_of(*user);
        }
    }
    return demands;
}

} // namespace

void narrow_to_bf16(net_t &net) {
    const std::vector<node_t *> &order = net.sort();
    std::vector<demands_t> demands(order.size());
    for (size_t at = order.size(); at-- > 0;) demands[at] = demands_on(*order[at], demands);

    std::map<node_t *, node_t *> copies;
    for (node_t *node : order) {
        if (node->is_view()) node->type = node->source()->type;
        const demands_t &wanted = demands[node->position];
        const bool is_convolution = node->is(op_t::convolution) || node->is(op_t::deconvolution);
        const bool can_store =
            takes_epilogue(*node) || node->is(op_t::attention) || node->is(op_t::concat);
        if (node->type == type_t::f32 && can_store && (wanted.bf16 || is_convolution) &&
            !wanted.f32)
            node->type = type_t::bf16;
        for (size_t place = 0; place < factors_of(*node); ++place) {
            node_t *factor = node->operands[place];
            if (factor->type != type_t::f32) continue;
            node_t *&copy = copies[factor];
            if (copy == nullptr) copy = converted(factor, type_t::bf16);
            net.set_operand(node, int(place), copy);
        }
    }
}

} // namespace kiln::graph
