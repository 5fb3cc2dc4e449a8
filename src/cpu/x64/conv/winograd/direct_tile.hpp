// The direct algorithm for one tile of floats, from the taps that every panel starts with.
#pragma once

#include "cpu/x64/conv/winograd/source.hpp"

namespace kiln::impl::x64::winograd {

class direct_tile_worker_t {
public:
    // Makes the kernel that widens pixels to f32.
    static kernel_t<forward_args_t> fetch_gather(const conf_t &conf);

    direct_tile_worker_t(const conf_t &conf, const kernel_t<forward_args_t> &gather, char *scratch);

    // Writes the sums of the tile's outputs that lie within the image, row by row, as the inverse
    // transform does. `taps` is the strip's first weight.
    void compute(const tile_place_t &place, const slab_source_t &source,
                 const reduction_kernel_t &multiply, const char *taps, char *to) const;

private:
    void gather(const tile_place_t &place, const slab_source_t &source) const;

    const conf_t &conf_;
    const geometry_t &g_;
    const kernel_t<forward_args_t> &gather_;
    char *inputs_, *sums_;
    row_t *rows_;
    std::array<dim_t, 3> input_bytes_{}; // from one gathered input to the next, on each axis
};

} // namespace kiln::impl::x64::winograd
