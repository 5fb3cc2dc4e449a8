// The softmax of a panel, a block of keys at a time. Each query keeps its largest score so far, and
// the total of its shares. Where a block brings a larger score, all that was summed before shrinks.
#pragma once

#include "cpu/x64/attention/conf.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"

namespace kiln::impl::x64::attention {

// Every matrix is dense, with the panel's columns.
struct shares_args_t {
    float *scores; // are destroyed; there is room for an even number of rows
    const float *mask;
    const float *last_keys;  // the last row that each query sees, or null for all
    char *shares;            // in the products' form, padded to whole steps; may be `scores`
    dim_t keys;              // at least 1
    float *largest, *totals; // are updated
    float *shrinkage;        // the factor for the sums of the earlier blocks
    float scale;
    int32_t unused = 0;
};

// With few queries, all lanes belong to one query and get the same largest score.
kernel_t<shares_args_t> fetch_shares_kernel(const conf_t &conf, int vectors);

struct sums_args_t {
    float *sums;
    const float *factors, *more;
    dim_t rows; // at least 1
};

struct softmax_kernels_t {
    softmax_kernels_t() = default;
    softmax_kernels_t(const conf_t &conf, int vectors);

    kernel_t<shares_args_t> shares;
    kernel_t<sums_args_t> add;    // sums = sums * factors + more
    kernel_t<sums_args_t> divide; // sums = factors == 0 ? 0 : sums / factors
};

} // namespace kiln::impl::x64::attention
