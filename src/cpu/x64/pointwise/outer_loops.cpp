// A pass is an execution of its own, on a copy of the arguments.
#include "cpu/x64/pointwise/outer_loops.hpp"

#include <algorithm>
#include <numeric>

#include "common/runtime/edited_execution.hpp"

namespace kiln::impl::x64 {

dim_t outer_loops_t::passes() const {
    return std::accumulate(extents.begin(), extents.end(), dim_t(1), std::multiplies());
}

void outer_loops_t::for_each(const execution_t &execution, range_t items, dim_t boxes,
                             const std::function<void(const execution_t &, range_t)> &visit) const {
    if (moved.empty()) return visit(execution, items);
    for (dim_t pass = items.begin / boxes; pass * boxes < items.end; ++pass) {
        edited_execution_t of_pass(execution);
        for (const moved_t &tensor : moved) {
            char *&data = of_pass.edit(tensor.argument).data;
            data += tensor.start;
            dim_t rest = pass;
            for (size_t loop = 0; loop < extents.size(); rest /= extents[loop++])
                data += rest % extents[loop] * tensor.strides[loop];
        }
        visit(of_pass, {std::max<dim_t>(items.begin - pass * boxes, 0),
                        std::min(items.end - pass * boxes, boxes)});
    }
}

} // namespace kiln::impl::x64
