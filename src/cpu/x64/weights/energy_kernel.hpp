// Measures pixels. The energy of one is the sum over its channels of (value * channel's scale)².
#pragma once

#include <array>

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// The bits of a positive float or a NaN. They order as the values do, with NaN above infinity.
using energy_t = uint32_t;

// The least and the largest energies so far, each in any of four places.
struct energy_extremes_t {
    std::array<energy_t, 4> least{UINT32_MAX, UINT32_MAX, UINT32_MAX, UINT32_MAX}, largest{};
};

struct energy_args_t {
    const char *from;
    dim_t pixels, pixel_bytes;
    const char *scales; // f32
    energy_t *to;
    energy_extremes_t *extremes;
};

// A pixel's energy does not depend on its place in the call. A pixel of zeros gets a tiny one.
kernel_t<energy_args_t> fetch_energy_kernel(cpu_isa isa, data_type_t type, dim_t channels);

} // namespace kiln::impl::x64
