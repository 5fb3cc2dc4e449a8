// The kernel that applies quantization terms to tiles that are dense and in the same order.
#pragma once

#include "cpu/x64/copy/quantization.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// The inputs are numbered as the terms that they supply, and the source comes last.
constexpr int source_input = term_count, tile_inputs = term_count + 1;

struct tile_conf_t {
    cpu_isa isa;
    terms_t uniform_terms;
    std::array<data_type_t, tile_inputs> inputs; // undef where there is none
    data_type_t output;
};

struct tile_input_t {
    const char *data;
    dim_t step; // bytes from one vector to the next; 0 repeats the first
};

struct tile_args_t {
    std::array<tile_input_t, tile_inputs> inputs; // the sum's has the old values
    char *output;
    dim_t count;
    const term_values_t *uniform;
    float sum_scale, sum_zero_point;
};

kernel_t<tile_args_t> fetch_tile_kernel(const tile_conf_t &conf);

} // namespace kiln::impl::x64
