// Sizing: turns a network into a net, given its inputs. Each operator is checked and written in the
// few forms that operation.hpp lists. Arithmetic on sizes comes out as constants.
#pragma once

#include "graph/description.hpp"
#include "graph/net/compose.hpp"

namespace kiln::graph {

// An input whose values decide sizes has at most so many.
constexpr dim_t max_deciding_elements = 64;

void size_network(const description_t &network, std::span<const buffer_t> inputs, net_t &net);

// An operator of the network, with the nodes of its operands.
struct use_t {
    op_t op;
    type_t type;
    const attributes_t &attributes;
    std::vector<node_t *> operands; // null where absent

    node_t *x() const { return operands[0]; }
    // The values of a # operand; none if it is absent.
    dims_t integers(int operand) const;
    std::vector<double> numbers(int operand) const;
    // The attribute `axes`, checked, or else the first `count` axes.
    dims_t axes(dim_t rank, dim_t count) const;
};

// Operators that slide a window or resample: sizing_images.cpp.
node_t *size_convolution(const use_t &use);
node_t *size_pooling(const use_t &use);
node_t *size_adaptive_pooling(const use_t &use);
node_t *size_resize(const use_t &use);

// Operators that only move elements: sizing_moves.cpp.
node_t *size_reshape(const use_t &use); // also flatten, squeeze and unsqueeze
node_t *size_transpose(const use_t &use);
node_t *size_slice(const use_t &use);
node_t *size_expand(const use_t &use);
node_t *size_pad(const use_t &use);

// A `pad` node, whose window attributes have an entry for each axis. Its value may be null.
node_t *padded(node_t *x, const dims_t &before, const dims_t &behind, fill_t fill, node_t *value);

} // namespace kiln::graph
