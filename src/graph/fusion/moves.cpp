// Passes that save copies: of views, of padded images, and of the sources of concats.
#include <algorithm>

#include "common/arithmetic.hpp"
#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

// The element of an axis that stands at `index`, which may lie outside it.
dim_t filled_from(dim_t index, dim_t size, fill_t fill) {
    if (fill == fill_t::edge || size == 1) return std::clamp<dim_t>(index, 0, size - 1);
    const dim_t period = fill == fill_t::wrap ? size : 2 * (size - 1);
    index -= impl::floor_div(index, period) * period;
    return index < size ? index : period - index;
}

node_t *border_of(const node_t &pad, node_t *x, dim_t axis, dim_t first, dim_t count) {
    if (pad.attributes.fill == fill_t::constant) {
        dims_t dims = x->dims;
        dims[axis] = count;
        node_t *value = pad.operands[1];
        return expanded(value != nullptr ? value : scalar(*x->net, x->type, 0), dims);
    }
    dims_t indices(count);
    for (dim_t i = 0; i < count; ++i)
        indices[i] = filled_from(first + i, x->dims[axis], pad.attributes.fill);
    node_t *list = integers(*x->net, indices);
    return gathered(x, axis, list);
}

} // namespace

void merge_views(node_t *node) {
    if (!node->is_rearrangement() || !node->source()->is(node->op)) return;
    node->net->replace(node, node->is(op_t::reshape)
                                 ? reshaped(node->source(), node->dims)
                                 : transposed(node->source(), node->attributes.axes));
}

void fold_padding(node_t *node) {
    if (!node->is(op_t::convolution) || !node->source()->is(op_t::pad)) return;
    const node_t &pad = *node->source();
    attributes_t &window = node->attributes;
    const bool has_padding =
        std::ranges::max(window.pads_begin) > 0 || std::ranges::max(window.pads_end) > 0;
    const bool fill_suits =
        pad.attributes.fill == fill_t::constant ? pad.operands[1] == nullptr : !has_padding;
    if (!fill_suits || pad.source()->elements() == 0 || pad.dims[0] != pad.source()->dims[0] ||
        pad.dims[1] != pad.source()->dims[1])
        return;
    window.fill = pad.attributes.fill;
    for (size_t i = 0; i < window.kernel.size(); ++i) {
        window.pads_begin[i] += pad.attributes.pads_begin[2 + i];
        window.pads_end[i] += pad.attributes.pads_end[2 + i];
    }
    node->labels.insert(node->labels.begin(), "pad");
    node->net->set_operand(node, slot::src, pad.source());
}

void spell_out_padding(node_t *node) {
    if (!node->is(op_t::pad)) return;
    net_t &net = *node->net;
    node_t *x = node->source();
    net.origin = node->origins.empty() ? absent : node->origins[0];
    for (dim_t axis = node->rank(); axis-- > 0;) {
        const dim_t before = node->attributes.pads_begin[axis];
        const dim_t behind = node->attributes.pads_end[axis];
        if (before == 0 && behind == 0) continue;
        x = joined({border_of(*node, x, axis, -before, before), x,
                    border_of(*node, x, axis, x->dims[axis], behind)},
                   axis);
        x->labels = {"pad"};
    }
    net.origin = absent;
    net.replace(node, x);
}

void nest_concats(net_t &net) {
    std::vector<std::pair<node_t *, std::vector<node_t *>>> seen; // each with its parts as given
    net.for_each_operation([&](node_t *node) {
        if (!node->is(op_t::concat)) return;
        const std::vector<node_t *> parts = node->operands;
        for (size_t i = seen.size(); i-- > 0;) {
            const auto &[inner, first] = seen[i];
            if (inner->attributes.axis != node->attributes.axis || first.size() >= parts.size() ||
                !std::equal(first.begin(), first.end(), parts.begin()))
                continue;
            for (size_t place = 0; place < first.size(); ++place)
                net.set_operand(node, int(place), place == 0 ? inner : nullptr);
            std::erase(node->operands, nullptr);
            break;
        }
        seen.emplace_back(node, parts);
    });
}

} // namespace kiln::graph
