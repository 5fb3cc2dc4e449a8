// Sees tensors of any rank and layout as stacks of matrices whose rows are as long as can be.
#pragma once

#include "cpu/x64/injectors/links.hpp"
#include "cpu/x64/pointwise/outer_loops.hpp"

namespace kiln::impl::x64 {

// A destination, and then sources that broadcast to it.
using tensors_t = std::vector<bound_tensor_t *>;

// `dst`, and the tensors that some links read.
tensors_t tensors_of(bound_tensor_t &dst, std::vector<link_t> &links);

// Whether a tensor has blocks other than one of channels. `arrange` then takes a region at a time,
// and nothing zeroes the destination's padding.
bool has_unusual_blocks(const tensors_t &tensors);

struct tensor_region_t {
    dims_t origin, sizes;
};

// Regions that cover the destination. If there are unusual blocks, each region has whole ones or
// lies within one.
std::vector<tensor_region_t> regions_of(const tensors_t &tensors);

// Splits the axes of a region at the tensors' blocks, orders them as they lie in the destination
// and merges those that every tensor allows. All tensors get five axes: the innermost stands as
// channels and the next as width. Returns the loops that remain.
outer_loops_t arrange(const tensors_t &tensors, const tensor_region_t &region);

struct arrangement_t {
    outer_loops_t outer;
    int axis;
};

// The same for whole tensors, but `axis` is not split. It stands as channels if it lies innermost
// and has at least `min_channels`, or has blocks; else as width.
arrangement_t arrange_around(int axis, dim_t min_channels, const tensors_t &tensors);

// A loop over all tensors.
struct tensor_loop_t {
    dim_t extent = 1;
    std::vector<dim_t> strides; // one a tensor, in elements
    bool has_blocks = false;    // it is the channels, which some tensor does not space evenly
};

// The loops of a matrix, and those around it, innermost first.
struct reduced_loops_t {
    tensor_loop_t slots, values; // the innermost that is kept, and the innermost that is reduced
    bool slots_are_rows;
    std::vector<tensor_loop_t> kept, reduced;
};

// Splits and merges the axes as `arrange` does, but in the order of the first tensor, which here is
// the source. `reduced_axes` has a bit for each. `slot_axis`, unless it is -1, stays whole and
// gives the slots.
reduced_loops_t arrange_reduced(const tensors_t &tensors, int reduced_axes, int slot_axis);

} // namespace kiln::impl::x64
