// Where the elements of a tensor lie in its buffer, and what views make of that.
#pragma once

#include <optional>

#include "common/error.hpp"
#include "graph/graph.hpp"

namespace kiln::graph {

using impl::dim_t, impl::is_int8, impl::size_of;
using impl::require, impl::supported, impl::text;

// Sizes, strides or axes.
using dims_t = std::vector<dim_t>;

constexpr bool is_float(type_t type) {
    return type == type_t::f32 || type == type_t::bf16 || type == type_t::f16;
}
constexpr bool is_integer(type_t type) {
    return is_int8(type) || type == type_t::s32 || type == type_t::s64;
}

dim_t elements_of(std::span<const dim_t> dims);
// Throws unless the sizes are within the limits of kiln's tensors.
void require_valid_sizes(std::span<const dim_t> dims);

// For messages, as in "2x3x4".
struct sizes_name_t {
    std::span<const dim_t> dims;
};
std::string name_of(const sizes_name_t &sizes);

// Strides and offset count elements. The stride of an axis of size 1 means nothing.
struct layout_t {
    type_t type = type_t::undef;
    dims_t dims{}, strides{};
    dim_t offset = 0;
};

// An order lists the axes from the outermost in memory to the innermost.
dims_t row_major(size_t rank);
dims_t channels_last(size_t rank);
// Axes of size 1 keep their places.
dims_t order_of(const layout_t &layout);
// The axis of more than one element whose stride is the least, or -1 if there is none.
dim_t innermost_axis(const layout_t &layout);

layout_t dense(type_t type, const dims_t &dims, const dims_t &order);
layout_t dense(type_t type, const dims_t &dims);
// Checks the buffer's sizes and strides.
layout_t layout_of(type_t type, const buffer_t &buffer);

// Whether both have the same elements in the same bytes.
bool coincide(const layout_t &a, const layout_t &b);
// Whether some element has several indices, through a stride of 0.
bool repeats(const layout_t &layout);

// Element i of the result is element axes[i] of the list.
dims_t permuted(const dims_t &list, const dims_t &axes);
// The permutation that undoes this one.
dims_t inverse(const dims_t &axes);

layout_t transposed(const layout_t &layout, const dims_t &axes);
// Empty if axes that are joined do not follow each other in memory.
std::optional<layout_t> reshaped(const layout_t &layout, const dims_t &dims);
// `dims` has the same rank, and differs only where the layout has size 1.
layout_t expanded(layout_t layout, const dims_t &dims);

// A tensor of `dims` broadcasts to `from`, which is reshaped to `to`. These are the sizes that
// broadcast likewise to `to`, if there are any.
std::optional<dims_t> regrouped(const dims_t &dims, const dims_t &from, const dims_t &to);

} // namespace kiln::graph
