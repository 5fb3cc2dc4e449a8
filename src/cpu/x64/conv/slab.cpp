// Cuts the output into slabs.
#include "cpu/x64/conv/slab.hpp"

#include <numeric>

namespace kiln::impl::x64 {

phases_t largest_phases(const forward_problem_t &p) {
    phases_t phases;
    for (int axis = 0; axis < 3; ++axis) {
        phases[axis] = p.phase(axis, 0);
        if (!p.transposed) continue;
        const axis_t &a = p.axes[axis];
        const dim_t common = std::gcd(a.stride, a.dilation);
        phases[axis].taps = div_up(a.kernel, a.stride / common);
        phases[axis].tap_step = a.dilation / common;
    }
    return phases;
}

extents_t slab_grid_t::largest() const {
    extents_t extents{};
    for (int axis = 0; axis < 4; ++axis) extents[axis] = div_up(sizes[axis], parts[axis]);
    return extents;
}

slab_t slab_grid_t::operator[](dim_t index) const {
    slab_t slab;
    for (int axis = 3; axis >= 0; --axis) {
        slab[axis] = {0, sizes[axis]};
        if (parts[axis] == 1) continue;
        slab[axis] = spread(sizes[axis], parts[axis], index % parts[axis]);
        index /= parts[axis];
    }
    return slab;
}

slab_grid_t slab_grid_t::cut(const forward_problem_t &p, dim_t slabs, const extents_t &least) {
    slab_grid_t grid;
    for (int axis = 0; axis < 4; ++axis)
        grid.sizes[axis] = std::max<dim_t>(axis == 0 ? p.mb : p.phase(axis - 1, 0).outputs, 1);
    // What the least extents leave over is cut in a second pass, without them.
    for (const extents_t &floor : {least, extents_t{1, 1, 1, 1}})
        for (int axis = 0; axis < 4; ++axis) {
            const dim_t others = grid.count() / grid.parts[axis];
            const dim_t most = std::max(grid.sizes[axis] / floor[axis], grid.parts[axis]);
            grid.parts[axis] = std::clamp(div_up(slabs, others), grid.parts[axis], most);
        }
    return grid;
}

box_t output_box(const forward_problem_t &p, const slab_t &slab, range_t channels) {
    box_t box;
    for (int axis = 0; axis < 4; ++axis) {
        const bool has_phases = axis > 0 && p.transposed;
        const dim_t step = has_phases ? p.axes[axis - 1].stride : 1;
        const dim_t end = slab[axis].end * step;
        box.origin[axis] = slab[axis].begin * step;
        box.extent[axis] =
            (has_phases ? std::min(end, p.axes[axis - 1].out) : end) - box.origin[axis];
    }
    box.origin[channel_axis] = channels.begin;
    box.extent[channel_axis] = channels.size();
    return box;
}

} // namespace kiln::impl::x64
