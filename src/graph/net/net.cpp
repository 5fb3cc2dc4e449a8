#include "graph/net/net.hpp"

#include <algorithm>
#include <utility>

namespace kiln::graph {
namespace {

bool is_constant_or_absent(const node_t *node) { return node == nullptr || node->constant; }

} // namespace

node_t *net_t::make(role_t role, operation_t operation, std::vector<node_t *> operands) {
    require_valid_sizes(operation.dims);
    node_t &node = nodes_.emplace_back();
    static_cast<operation_t &>(node) = std::move(operation);
    node.net = this;
    node.role = role;
    node.operands = std::move(operands);
    for (node_t *operand : node.operands)
        if (operand != nullptr) operand->users.push_back(&node);
    return &node;
}

node_t *net_t::input(int index, type_t type, dims_t dims) {
    node_t *node = make(role_t::input, {.type = type, .dims = std::move(dims)}, {});
    node->index = index;
    return node;
}

node_t *net_t::constant(constant_ptr constant) {
    const operation_t &operation = constant->operation();
    node_t *node = make(role_t::constant, {.type = operation.type, .dims = operation.dims}, {});
    node->constant = std::move(constant);
    return node;
}

node_t *net_t::add_unfolded(operation_t operation, std::vector<node_t *> operands) {
    node_t *node = make(role_t::operation, std::move(operation), std::move(operands));
    if (origin != absent) node->origins = {origin};
    return node;
}

node_t *net_t::add(operation_t operation, std::vector<node_t *> operands) {
    node_t *node = add_unfolded(std::move(operation), std::move(operands));
    if (!node->is(op_t::dequantize) && std::ranges::all_of(node->operands, is_constant_or_absent))
        make_constant(node);
    return node;
}

void net_t::output(node_t *value) {
    node_t *node = make(role_t::output, {.type = value->type, .dims = value->dims}, {value});
    node->index = int(outputs_.size());
    outputs_.push_back(node);
}

void net_t::make_constant(node_t *node) {
    std::vector<constant_ptr> constants;
    constants.reserve(node->operands.size());
    for (node_t *operand : std::exchange(node->operands, {})) {
        constants.push_back(operand != nullptr ? operand->constant : nullptr);
        release(node, operand, nullptr);
    }
    node->constant = pool_.derived(*node, std::move(constants));
    node->role = role_t::constant;
}

bool net_t::fold(node_t *node) {
    if (node->role == role_t::operation &&
        std::ranges::all_of(node->operands, is_constant_or_absent))
        make_constant(node);
    return node->role == role_t::constant;
}

void net_t::release(node_t *user, node_t *operand, node_t *heir) {
    if (operand == nullptr) return;
    operand->users.erase(std::ranges::find(operand->users, user));
    if (!operand->users.empty() || operand->role != role_t::operation) return;
    if (heir != nullptr && !operand->is_view())
        heir->origins.insert(heir->origins.end(), operand->origins.begin(), operand->origins.end());
    for (node_t *next : std::exchange(operand->operands, {})) release(operand, next, heir);
}

void net_t::replace(node_t *old, node_t *with) {
    if (old == with) return;
    node_t *heir = with;
    while (heir->is_view()) heir = heir->source();
    for (node_t *user : std::vector(old->users)) {
        *std::ranges::find(user->operands, old) = with;
        with->users.push_back(user);
        release(user, old, heir);
    }
}

void net_t::set_operand(node_t *node, int place, node_t *operand) {
    if (operand != nullptr) operand->users.push_back(node);
    release(node, std::exchange(node->operands[place], operand), node);
}

int net_t::attach(node_t *node, node_t *operand) {
    node->operands.push_back(operand);
    operand->users.push_back(node);
    return int(node->operands.size() - 1);
}

const std::vector<node_t *> &net_t::sort() {
    for (node_t &node : nodes_) {
        node.position = -1;
        node.users.clear();
    }
    order_.clear();
    std::vector<std::pair<node_t *, size_t>> path; // each node with the operands already visited
    for (node_t *output : outputs_) {
        path.emplace_back(output, 0);
        while (!path.empty()) {
            node_t *node = path.back().first;
            if (const size_t next = path.back().second++; next < node->operands.size()) {
                node_t *operand = node->operands[next];
                if (operand != nullptr && operand->position < 0) path.emplace_back(operand, 0);
                continue;
            }
            node->position = int(order_.size());
            order_.push_back(node);
            for (node_t *operand : node->operands)
                if (operand != nullptr) operand->users.push_back(node);
            path.pop_back();
        }
    }
    return order_;
}

} // namespace kiln::graph
