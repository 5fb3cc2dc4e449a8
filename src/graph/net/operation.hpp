// An operator whose sizes are known.
#pragma once

#include "graph/net/layout.hpp"

namespace kiln::graph {

enum class role_t { input, constant, operation, output };

// Sizing leaves fewer operators than a network may have, each in one form:
// - No # operands are left, axes are not negative, and a window's lists are full.
// - Operands that broadcast have the result's rank, and so have those of matmul and attention.
// - The views are reshape, transpose, expand, and slice with steps above 0.
// - layer_norm and rms_norm run along the last axis, and `reduce` keeps its axes.
struct operation_t {
    op_t op = op_t::cast;
    type_t type = type_t::undef;
    dims_t dims{};
    attributes_t attributes{};
    dims_t starts{}, steps{};    // of a slice, for each axis
    std::vector<float> scales{}; // of a resize, for each spatial axis; maybe none

    dim_t rank() const { return std::ssize(dims); }
    dim_t elements() const { return elements_of(dims); }
};

constexpr bool is_view(op_t op) {
    return op == op_t::reshape || op == op_t::transpose || op == op_t::slice || op == op_t::expand;
}

constexpr bool is_comparison(algorithm function) {
    return function >= algorithm::binary_ge && function <= algorithm::binary_ne;
}

// What a view makes of its operand's layout. Empty for a reshape that needs a copy.
inline std::optional<layout_t> viewed(const operation_t &view, layout_t layout) {
    if (view.op == op_t::reshape) return reshaped(layout, view.dims);
    if (view.op == op_t::transpose) return transposed(layout, view.attributes.axes);
    if (view.op == op_t::expand) return expanded(std::move(layout), view.dims);
    for (size_t axis = 0; axis < view.dims.size(); ++axis) {
        layout.offset += view.starts[axis] * layout.strides[axis];
        layout.strides[axis] *= view.steps[axis];
    }
    layout.dims = view.dims;
    return layout;
}

} // namespace kiln::graph
