// Slabs: the cache-sized pieces of the output that threads work on.
#pragma once

#include "common/problem/forward_problem.hpp"

namespace kiln::impl::x64 {

// Ranges of images, and on each spatial axis of the outputs j of every phase.
using slab_t = std::array<range_t, 4>;
using extents_t = std::array<dim_t, 4>;
using phases_t = std::array<phase_t, 3>;
using tap_ranges_t = std::array<range_t, 3>;

inline dim_t volume(const extents_t &e) { return e[0] * e[1] * e[2] * e[3]; }
inline dim_t volume(const tap_ranges_t &t) { return t[0].size() * t[1].size() * t[2].size(); }
inline extents_t extents_of(const slab_t &s) {
    return {s[0].size(), s[1].size(), s[2].size(), s[3].size()};
}

// The last axis that has more than one output, or the width.
inline int innermost_axis(const extents_t &e) {
    for (int axis = 3; axis >= 0; --axis)
        if (e[axis] > 1) return axis;
    return 3;
}

// As split(), but with the larger parts spread out, so that runs of parts are even too.
constexpr range_t spread(dim_t items, dim_t parts, dim_t part) {
    const dim_t size = items / parts, larger = items % parts;
    return {part * size + part * larger / parts, (part + 1) * size + (part + 1) * larger / parts};
}

// Phases as large as any of the problem's, in outputs and in taps.
phases_t largest_phases(const forward_problem_t &p);

struct slab_grid_t {
    extents_t sizes{}, parts{1, 1, 1, 1};

    dim_t count() const { return volume(parts); }
    extents_t largest() const;
    slab_t operator[](dim_t index) const;

    // About `slabs` of them, cut on the outermost axes that keep at least the extents `least`.
    static slab_grid_t cut(const forward_problem_t &p, dim_t slabs, const extents_t &least);
};

// The grid of work of every algorithm. An item is one slab by one block of panels; items that
// follow each other share their block.
struct work_grid_t {
    int threads = 1;
    slab_grid_t slabs;
    dim_t panel_blocks = 1;
    dim_t item_units = 1;  // above 1, another thread may take over a part of an item
    bool evens_out = true; // threads that finish early take work from the others

    dim_t items() const { return slabs.count() * panel_blocks; }
    slab_t slab_of(dim_t item) const { return slabs[item % slabs.count()]; }
    range_t block_of(dim_t item, dim_t panels) const {
        return spread(panels, panel_blocks, item / slabs.count());
    }
};

// The outputs of all phases of a slab.
box_t output_box(const forward_problem_t &p, const slab_t &slab, range_t channels);

// Calls visit(phases, part) for each phase that has outputs in the slab.
template <typename visit_t>
void for_each_phase(const forward_problem_t &p, slab_t slab, const visit_t &visit) {
    const slab_t whole = slab;
    phases_t phases;
    const auto enter = [&](int axis, dim_t index) {
        phases[axis] = p.phase(axis, index);
        slab[axis + 1].end = std::min(whole[axis + 1].end, phases[axis].outputs);
        return !slab[axis + 1].empty();
    };
    for (dim_t d = 0; d < p.phases(0) && enter(0, d); ++d)
        for (dim_t h = 0; h < p.phases(1) && enter(1, h); ++h)
            for (dim_t w = 0; w < p.phases(2) && enter(2, w); ++w) visit(phases, slab);
}

} // namespace kiln::impl::x64
