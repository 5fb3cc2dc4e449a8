// A program in the making: its steps, whose tensors have places but no addresses yet.
#pragma once

#include "api/dispatch.hpp"
#include "graph/net/net.hpp"
#include "graph/program/memory.hpp"

namespace kiln::graph {

// Memory that holds tensors. That of role `operation` lies in the arena.
struct storage_t : lifetime_t {
    role_t role = role_t::operation;
    int index = 0;     // of an input or output
    array_ptr values;  // of a constant
    dim_t readers = 0; // the uses of its tensors that have no step yet
};

struct place_t {
    storage_t *storage = nullptr; // null: the tensor is absent
    layout_t layout{};
};

struct packed_t;

// Constant weights that a step takes packed.
struct weights_use_t {
    int id; // the KILN_ARG_ number
    const node_t *product;
    std::string layer{}; // as in packed_t
    std::shared_ptr<const packed_t> packed{};
};

// What the weights' budget leaves to a step.
struct weights_terms_t {
    float max_growth = std::numeric_limits<float>::infinity();
    const memory::desc *form = nullptr; // if set, the step has to take this packing
};

struct draft_t {
    const node_t *node = nullptr;
    std::vector<const node_t *> followers{}; // that run in bands with it
    bool is_copy = false; // it only moves an operand of the node to where it must lie
    layout_t result{};
    std::vector<std::pair<int, place_t>> arguments{}; // by KILN_ARG_ number
    std::vector<weights_use_t> weights{};

    // A step is portable, or else a primitive. One with weights to pack is chosen later.
    std::unique_ptr<impl::executor_t> portable{};
    std::function<primitive_desc_base(const weights_terms_t &)> describe{};
    primitive_desc_base chosen{};
};

struct settings_t {
    int threads = 1;
    kiln::algorithms algorithms = kiln::algorithms::direct;
    bool packs_weights = false;
    bool shares_places = true; // false: each result gets new memory, and is copied from there
};

// A node, with a place for each operand that its step reads as it is.
struct layer_t {
    const node_t *node;
    std::vector<place_t> operands;
};

// bands.cpp. The convolutions that run as one step with this node, it among them; or none.
std::vector<const node_t *> banded_around(const node_t &node, int threads);

// drafts.cpp. A step is one layer, or several that run in bands to a dense channels-last result.
draft_t draft_step(std::span<const layer_t> layers, const place_t &result,
                   const settings_t &settings);
draft_t draft_copy(const node_t &node, const place_t &from, const place_t &to,
                   const settings_t &settings);
// Whether the step reads this operand as a dense list.
bool reads_as_list(const node_t &node, size_t place);
// Whether it packs this operand, and so needs no place for it.
bool packs(const node_t &node, size_t place, const settings_t &settings);
// Whether it may write its result over this operand.
bool may_overwrite(const node_t &node, size_t place);

// The descriptor of a layout, without its offset.
memory::desc desc_of(const layout_t &layout);
const engine &the_cpu();

// An error that a node caused. The graph adds the front end's name for the operator.
struct node_error_t : error {
    node_error_t(const error &cause, value_t origin) : error(cause), origin(origin) {}
    value_t origin;
};

template <typename work_t>
auto working_on(const node_t &node, const work_t &work) {
    try {
        return work();
    } catch (const error &cause) {
        if (node.origins.empty()) throw;
        throw node_error_t(cause, std::ranges::min(node.origins));
    }
}

// The layouts of a call's inputs and outputs.
struct interface_t {
    std::vector<layout_t> inputs, outputs;
};

struct plan_t {
    std::deque<storage_t> storages;
    std::vector<draft_t> drafts;
};
// placement.cpp: gives each node of a sorted net its place and its steps.
plan_t plan(const net_t &net, const interface_t &interface, const settings_t &settings);

} // namespace kiln::graph
