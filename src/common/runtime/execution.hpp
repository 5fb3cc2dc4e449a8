// One call of a primitive: its checked arguments, its scratch and its threads.
#pragma once

#include <span>

#include "common/problem/arguments.hpp"
#include "common/tensor/tensor.hpp"
#include "common/tensor/unaligned.hpp"

namespace kiln::impl {

struct argument_t {
    int id;
    char *data; // the first element: offset0 is already added
    const tensor_t *tensor;
};

struct team_t;

// An implementation is not called when all that it would write is empty.
struct execution_t {
    std::span<const argument_t> arguments;
    char *scratch = nullptr;      // aligned to 64 bytes
    const team_t *team = nullptr; // for parallel() alone

    const argument_t *find(int id) const {
        for (const argument_t &argument : arguments)
            if (argument.id == id) return &argument;
        return nullptr;
    }
    // Null for an argument that the primitive does not take.
    template <typename value_t = char>
    value_t *output(int id) const {
        const argument_t *found = find(id);
        return found != nullptr ? reinterpret_cast<value_t *>(found->data) : nullptr;
    }
    template <typename value_t = char>
    const value_t *input(int id) const {
        return output<value_t>(id);
    }
    // One of the scales or zero points that the primitive takes.
    template <typename value_t>
    value_t value(int id, dim_t index = 0) const {
        return read_unaligned<value_t>(input(id), index);
    }
    const tensor_t &tensor(int id) const { return *find(id)->tensor; }
};

} // namespace kiln::impl
