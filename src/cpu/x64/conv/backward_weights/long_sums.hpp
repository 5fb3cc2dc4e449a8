// Keeps f32 sums accurate at any length. The kernels add a round of blocks to the sums. After each
// round these are carried over to a second array, and keep only what that addition rounded off.
#pragma once

#include "cpu/x64/conv/backward_weights/products.hpp"

namespace kiln::impl::x64::backward_weights {

// The blocks of pixels in a round.
dim_t round_blocks(const conf_t &conf);

// These touch the job's rows and panels. `carried` is laid out like the sums.
void start_carrying(const conf_t &conf, const job_t &job, float *carried);
void carry(const conf_t &conf, const job_t &job, float *carried);
// Leaves the totals in the sums.
void finish_carrying(const conf_t &conf, const job_t &job, const float *carried);

} // namespace kiln::impl::x64::backward_weights
