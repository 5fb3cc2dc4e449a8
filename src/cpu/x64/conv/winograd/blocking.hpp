// Cuts the work of a variant into items, by estimates of the cycles of the busiest thread.
#pragma once

#include "cpu/x64/conv/winograd/geometry.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64::winograd {

// Where the products find the transformed weights. The sums are the same in each case.
enum class weights_place_t {
    stored,  // in the packed weights
    held,    // in the thread's scratch, which keeps those of a block for all of its slabs
    passing, // there too, but only one chunk, which stays in L2 and is made anew for each slab
};

// A strip is the columns of a panel that are multiplied together: all of them, unless the threads
// would then lack work. The grid's blocks are ranges of strips, and its slabs are boxes of grains.
struct blocking_t {
    work_grid_t grid{};
    extents_t grain{1, 1, 1, 1}; // in tiles
    int strip_columns = 0;
    weights_place_t place = weights_place_t::stored;
    chunks_t chunks{};
    double cycles = 0;

    dim_t group_strips(const geometry_t &g) const { return div_up(g.packing.n, strip_columns); }
    dim_t strips(const geometry_t &g) const { return g.packing.groups * group_strips(g); }
    dim_t block_strips(const geometry_t &g) const { return div_up(strips(g), grid.panel_blocks); }
    dim_t strip_bytes() const { return dim_t(strip_columns) * 4; } // of one step, or of sums

    // These count tiles.
    slab_t slab_of(const geometry_t &g, dim_t item) const;
    extents_t largest_slab(const geometry_t &g) const;
};

struct blocking_limits_t {
    bool packs = false;         // the taps, at every execution
    bool stages_output = false; // so a slab's outputs must leave no gaps
    dim_t most_images = 1;      // in a slab
};

blocking_t choose_blocking(const geometry_t &g, const machine_t &machine,
                           const blocking_limits_t &limits);

// No blocking on one thread takes fewer cycles.
double least_cycles(const geometry_t &g, const machine_t &machine);

} // namespace kiln::impl::x64::winograd
