// The kernel that applies quantization terms to a dense f32 tile, in place.
#pragma once

#include "cpu/x64/copy/quantization.hpp"
#include "cpu/x64/cpu_isa.hpp"
#include "cpu/x64/kernel_cache.hpp"

namespace kiln::impl::x64 {

struct tile_conf_t {
    cpu_isa isa;
    terms_t uniform_terms, staged_terms;
};

struct tile_args_t {
    float *tile;
    dim_t count;                                  // is rounded up to whole vectors
    std::array<const float *, term_count> staged; // a tile for each; the sum's has the old values
    const term_values_t *uniform;
    float sum_scale, sum_zero_point;
};

kernel_t<tile_args_t> fetch_tile_kernel(const tile_conf_t &conf);

} // namespace kiln::impl::x64
