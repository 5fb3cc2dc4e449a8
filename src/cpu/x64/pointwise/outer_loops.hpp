// The loops that do not fit on the five axes of a view. Each pass moves the arguments.
#pragma once

#include <functional>
#include <vector>

#include "common/runtime/execution.hpp"

namespace kiln::impl::x64 {

struct outer_loops_t {
    struct moved_t {
        int argument;
        dim_t start;                // in bytes, as are the strides
        std::vector<dim_t> strides; // one a loop
    };
    std::vector<dim_t> extents; // innermost first
    std::vector<moved_t> moved;

    dim_t passes() const;

    // `items` counts the boxes of all passes, `boxes` to each. Calls visit(execution, boxes) for
    // each pass that has some of them.
    void for_each(const execution_t &execution, range_t items, dim_t boxes,
                  const std::function<void(const execution_t &, range_t)> &visit) const;
};

} // namespace kiln::impl::x64
