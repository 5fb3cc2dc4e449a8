// A network as its front end gave it, before any size is known.
#pragma once

#include "graph/graph.hpp"
#include "graph/net/constants.hpp"

namespace kiln::graph {

struct described_t {
    role_t role = role_t::operation;
    type_t type = type_t::undef;
    op_t op = op_t::cast;
    std::vector<value_t> operands{}; // as many as the operator can take, some maybe absent
    attributes_t attributes{};
    std::string name{};
    constant_ptr constant{};
    int input = 0; // an input's number

    bool is_needed = false;     // by some output
    bool decides_sizes = false; // its values reach a # operand
};

struct description_t {
    std::vector<described_t> values;
    std::vector<value_t> inputs, outputs;

    // Sets is_needed and decides_sizes.
    void mark_uses();
};

// What holds for an operator at all sizes.
struct op_traits_t {
    const char *name;
    // A letter for each operand: t is a tensor, and s a list that decides sizes. Capitals may be
    // left out. A + repeats the letter before it.
    std::string_view operands;
};
op_traits_t traits_of(op_t op);

// An operator's name in reports: that of its function, where `algorithm` chooses one.
std::string label_of(op_t op, const attributes_t &attributes);

// Throws `cause` again, with the operator in front of its text.
[[noreturn]] void blame(const described_t &culprit, const error &cause);

} // namespace kiln::graph
