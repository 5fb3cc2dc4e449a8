// Plain C++ for what no primitive does: integer arithmetic, gather and a few rare functions. It
// also works out small constants, for which generating a kernel would take longer.
#pragma once

#include "common/problem/plan.hpp"
#include "graph/net/operation.hpp"

namespace kiln::graph {

// Whether make_portable takes this operator: a pointwise one, gather or reduce.
bool has_portable_form(op_t op);

// Its arguments are the operands and then the result, in this order, with their offsets added.
std::unique_ptr<impl::executor_t> make_portable(const operation_t &operation,
                                                const std::vector<layout_t> &operands,
                                                const layout_t &result);

} // namespace kiln::graph
