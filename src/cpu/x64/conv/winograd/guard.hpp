// The guard against outliers. A transform spreads the rounding errors of a tile's largest pixel
// over all of its outputs, and a NaN too. So each pixel is measured, with its channels weighed as
// the weights weigh them, and a tile goes to the direct algorithm if one of its pixels is not
// finite, or far larger than all that one of its outputs reads. Only its own pixels have a say.
#pragma once

#include "cpu/x64/conv/winograd/source.hpp"

namespace kiln::impl::x64::winograd {

class guard_t {
public:
    guard_t(const conf_t &conf, const kernel_t<energy_args_t> &measure, char *scratch);

    // Finds the direct tiles of a slab, for the panels that have these channel scales.
    void inspect(const slab_t &slab, const slab_source_t &source, const char *channel_scales);
    std::span<const direct_tile_t> direct_tiles() const { return {tiles_, count_}; } // in order

private:
    struct extremes_t {
        energy_t least = UINT32_MAX, largest = 0;
    };
    // Some of a tile's inputs on each axis, and where its first input's energy is, or would be.
    struct inputs_t {
        dim_t first;
        tap_ranges_t ranges;
    };

    extremes_t measure(const slab_source_t &source, const char *channel_scales) const;
    extremes_t extremes_of(const inputs_t &inputs) const;
    bool is_sound(const tile_place_t &place) const;
    energy_t weakest_window(const tile_place_t &place, const inputs_t &valid) const;

    const conf_t &conf_;
    const std::array<tiling_t, 3> &tilings_;
    const kernel_t<energy_args_t> &measure_;
    energy_t *energies_;
    direct_tile_t *tiles_;
    size_t count_ = 0;
    point_t origin_{}, strides_{}; // of the energies
};

} // namespace kiln::impl::x64::winograd
