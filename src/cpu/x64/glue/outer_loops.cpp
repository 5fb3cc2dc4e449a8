// A pass is an execution of its own, on a copy of the arguments.
#include "cpu/x64/glue/outer_loops.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::impl::x64 {

dim_t outer_loops_t::passes() const {
    return std::accumulate(extents.begin(), extents.end(), dim_t(1), std::multiplies());
}

void outer_loops_t::for_each(const execution_t &execution, range_t items, dim_t boxes,
                             const std::function<void(const execution_t &, range_t)> &visit) const {
    if (moved.empty()) return visit(execution, items);
    std::vector<argument_t> arguments;
    for (dim_t pass = items.begin / boxes; pass * boxes < items.end; ++pass) {
        arguments.assign(execution.arguments.begin(), execution.arguments.end());
        for (const moved_t &tensor : moved) {
            char *&data = std::ranges::find(arguments, tensor.argument, &argument_t::id)->data;
            data += tensor.start;
            dim_t rest = pass;
            for (size_t loop = 0; loop < extents.size(); rest /= extents[loop++])
                data += rest % extents[loop] * tensor.strides[loop];
        }
        execution_t of_pass = execution;
        of_pass.arguments = arguments;
        visit(of_pass, {std::max<dim_t>(items.begin - pass * boxes, 0),
                        std::min(items.end - pass * boxes, boxes)});
    }
}

} // namespace kiln::impl::x64
