// Merges in place, in one pass.
#include "common/tensor/joint_axes.hpp"

#include <algorithm>

namespace kiln::impl {
namespace {

bool runs_on(const joint_axis_t &inner, const joint_axis_t &outer) {
    if (inner.stays_apart || outer.stays_apart) return false;
    const auto follows = [&](dim_t in, dim_t out) { return out == in * inner.size; };
    return inner.size == 1 || outer.size == 1 ||
           std::ranges::equal(inner.strides, outer.strides, follows);
}

} // namespace

std::vector<joint_axis_t> merged_axes(std::vector<joint_axis_t> axes) {
    size_t kept = 0;
    for (size_t i = 0; i < axes.size(); ++i) {
        joint_axis_t &axis = axes[i];
        if (kept == 0 || !runs_on(axes[kept - 1], axis)) {
            axis.first = int(i);
            std::swap(axes[kept++], axis);
            continue;
        }
        joint_axis_t &inner = axes[kept - 1];
        if (inner.size == 1) inner.strides.swap(axis.strides);
        inner.size *= axis.size;
        ++inner.count;
    }
    axes.resize(kept);
    return axes;
}

} // namespace kiln::impl
