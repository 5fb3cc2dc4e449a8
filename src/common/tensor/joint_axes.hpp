// Axes that several tensors share, and the one way to merge them into fewer and longer ones.
#pragma once

#include <vector>

#include "common/types.hpp"

namespace kiln::impl {

struct joint_axis_t {
    dim_t size = 1;
    std::vector<dim_t> strides{}; // one for each tensor; 0 broadcasts
    bool stays_apart = false;     // it merges with no other
    // Its place in the list that was merged, and how many of that list's axes it stands for.
    int first = 0, count = 1;
};

// Takes the axes innermost first. One merges into the axis before it if every tensor runs on from
// the end of that axis, as it always does where either has size 1.
std::vector<joint_axis_t> merged_axes(std::vector<joint_axis_t> axes);

} // namespace kiln::impl
