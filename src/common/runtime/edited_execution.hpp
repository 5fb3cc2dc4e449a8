// An execution with its own copy of the arguments, for a plan that runs another on other buffers.
#pragma once

#include <algorithm>
#include <vector>

#include "common/problem/attributes.hpp"
#include "common/runtime/execution.hpp"

namespace kiln::impl {

// It allocates nothing, but for a sum of very many tensors.
class edited_execution_t : public execution_t {
public:
    explicit edited_execution_t(const execution_t &given,
                                std::initializer_list<argument_t> more = {})
        : execution_t(given) {
        const size_t count = arguments.size() + more.size();
        if (count > few_.size()) {
            many_.resize(count);
            first_ = many_.data();
        }
        std::ranges::copy(more, std::ranges::copy(arguments, first_).out);
        arguments = {first_, count};
    }
    edited_execution_t(const edited_execution_t &) = delete;
    edited_execution_t &operator=(const edited_execution_t &) = delete;

    argument_t &edit(int id) { return first_[find(id) - first_]; }

private:
    std::array<argument_t, 2 * max_post_ops + 16> few_;
    std::vector<argument_t> many_;
    argument_t *first_ = few_.data();
};

} // namespace kiln::impl
