// The kernels that turn staged rows of weights into a panel's steps and sums.
#pragma once

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// A staged row holds `n_block` weights of `type`.
struct pack_conf_t {
    cpu_isa isa;
    data_type_t type, element;
    int v, n_block;
};

struct pack_args_t {
    const char *rows;
    dim_t row_bytes; // from one row to the next
    dim_t count;     // at least 1
    char *to;
};
using pack_kernel_t = kernel_t<pack_args_t>;

// Writes `count` steps, each from v rows. A column of a step has four bytes at most.
pack_kernel_t fetch_step_kernel(const pack_conf_t &conf);
// Adds `count` rows to the s32 row at `to`. A `type` of four bytes stands for four s8 values.
pack_kernel_t fetch_sum_kernel(const pack_conf_t &conf);

} // namespace kiln::impl::x64
