// Short ways to add the common nodes to the net of their operands. Each gives the simplest form,
// which may be the operand itself.
#pragma once

#include "graph/net/net.hpp"

namespace kiln::graph {

node_t *reshaped(node_t *x, const dims_t &dims);
node_t *transposed(node_t *x, const dims_t &axes);
// With two of its axes exchanged.
node_t *swapped(node_t *x, dim_t a, dim_t b);
// With leading axes of size 1 added.
node_t *with_rank(node_t *x, dim_t rank);
node_t *expanded(node_t *x, const dims_t &dims);
// `count` indices of one axis. The step may be negative.
node_t *sliced(node_t *x, dim_t axis, dim_t start, dim_t count, dim_t step = 1);
node_t *gathered(node_t *x, dim_t axis, node_t *indices);
node_t *joined(std::vector<node_t *> parts, dim_t axis);
// A list as a tensor of this rank, whose other axes have size 1.
node_t *along(node_t *list, dim_t axis, dim_t rank);
// The same view of another operand, which may have another type.
node_t *same_view(const node_t &view, node_t *x);

node_t *converted(node_t *x, type_t type);
node_t *applied(algorithm function, node_t *x, double alpha = 0, double beta = 0);
// A float's sum, product or bound with one constant becomes an eltwise function.
node_t *combined(algorithm function, node_t *x, node_t *y);
// Any other operator whose operands broadcast.
node_t *pointwise(op_t op, type_t type, std::vector<node_t *> operands,
                  attributes_t attributes = {});
node_t *reduced(reduction_t reduction, node_t *x, dims_t axes);

node_t *numbers(net_t &net, type_t type, const dims_t &dims, std::span<const double> values);
node_t *scalar(net_t &net, type_t type, double value);
node_t *integers(net_t &net, const dims_t &values);

// The value of a constant of one element.
std::optional<double> scalar_of(const node_t *node);
// Whether a node is absent, or a constant of zeros.
bool is_zero(const node_t *node);

// The sizes that two tensors broadcast to.
dims_t broadcast(const dims_t &a, const dims_t &b);
// Counts a negative axis from the end.
dim_t checked_axis(dim_t axis, dim_t rank);

} // namespace kiln::graph
