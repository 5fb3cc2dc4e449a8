// The candidates in which an output reads a window of source pixels.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_pooling(pooling_desc_t &desc, const attributes_t &attributes);
plan_t jit_resampling(resampling_desc_t &desc, const attributes_t &attributes);
plan_t jit_lrn(lrn_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
