// The net: a network at one set of sizes, as nodes that fusion rewrites and planning reads.
#pragma once

#include <deque>

#include "graph/net/constants.hpp"

namespace kiln::graph {

class net_t;

// One function in a node's epilogue. It works on the node's f32 results before they are stored.
struct link_t {
    algorithm function = algorithm::undef;
    float alpha = 0, beta = 0;
    // Places among the node's operands, or -1. An eltwise_relu with an operand takes its slopes
    // from there.
    int operand = -1, condition = -1;
};

// The places of operands. Those of the links follow them.
namespace slot {
constexpr int src = 0;
// Products: convolution, deconvolution and matmul. All but the weights are lists, with one value
// for each output channel, or for scales and zero points maybe one for all.
constexpr int weights = 1, bias = 2, scales = 3, src_zero_point = 4, weights_zero_points = 5;
constexpr int of_products = 6;
// Normalizations, quantize and dequantize.
constexpr int scale = 1, shift = 2, zero_point = 2;
// Attention.
constexpr int keys = 1, values = 2, mask = 3;
} // namespace slot

// An operation and its result. A `cast` with an epilogue is a chain of pointwise functions.
struct node_t : operation_t {
    net_t *net = nullptr;
    role_t role = role_t::operation;
    int index = 0; // the number of an input or output
    constant_ptr constant;

    std::vector<node_t *> operands; // null where absent
    std::vector<node_t *> users;    // once for each of their operands that this is
    std::vector<link_t> epilogue;

    std::vector<value_t> origins;    // the network's operators whose work it does
    std::vector<std::string> labels; // what reports call that work
    int position = -1;               // in net_t::order()

    bool is(op_t wanted) const { return role == role_t::operation && op == wanted; }
    bool is(algorithm function) const {
        return (is(op_t::eltwise) || is(op_t::binary)) && attributes.algorithm == function;
    }
    bool is_view() const { return role == role_t::operation && graph::is_view(op); }
    // A view that has each element of its operand once.
    bool is_rearrangement() const { return is(op_t::reshape) || is(op_t::transpose); }
    bool is_product() const {
        return is(op_t::convolution) || is(op_t::deconvolution) || is(op_t::matmul);
    }
    // The axis of a product's or a normalization's channels.
    dim_t channel_axis() const {
        return is(op_t::matmul) || is(op_t::layer_norm) || is(op_t::rms_norm) ? rank() - 1 : 1;
    }
    node_t *source() const { return operands[0]; }
    node_t *only_user() const { return users.size() == 1 ? users[0] : nullptr; }
};

class net_t {
public:
    explicit net_t(constant_pool_t &pool) : pool_(pool) {}
    net_t(const net_t &) = delete;
    net_t &operator=(const net_t &) = delete;

    node_t *input(int index, type_t type, dims_t dims);
    node_t *constant(constant_ptr constant);
    node_t *literal(const array_t &values) { return constant(pool_.literal(values)); }
    // An operation on constants is a constant, except `dequantize`, which int8 products look for.
    node_t *add(operation_t operation, std::vector<node_t *> operands);
    // The same, but always a node that runs.
    node_t *add_unfolded(operation_t operation, std::vector<node_t *> operands);
    void output(node_t *value);

    // Turns a node into a constant if it follows from constants alone. Says whether it is one.
    bool fold(node_t *node);

    // These two remove the nodes that lose their last user, and pass on their origins.
    void replace(node_t *old, node_t *with);
    void set_operand(node_t *node, int place, node_t *operand);
    // Appends an operand, and gives its place.
    int attach(node_t *node, node_t *operand);

    // The nodes that the outputs need, each after its operands. Others stop counting as users.
    const std::vector<node_t *> &sort();
    const std::vector<node_t *> &order() const { return order_; }
    const std::vector<node_t *> &outputs() const { return outputs_; }

    // Calls rewrite(node) for each operation of sort() that is still in use at its turn.
    template <typename rewrite_t>
    void for_each_operation(const rewrite_t &rewrite) {
        for (node_t *node : sort())
            if (node->role == role_t::operation && !node->users.empty()) rewrite(node);
    }

    // The operator of the network that new nodes stem from, if any.
    value_t origin = absent;

private:
    node_t *make(role_t role, operation_t operation, std::vector<node_t *> operands);
    void make_constant(node_t *node);
    void release(node_t *user, node_t *operand, node_t *heir);

    constant_pool_t &pool_;
    std::deque<node_t> nodes_;
    std::vector<node_t *> outputs_, order_;
};

} // namespace kiln::graph
