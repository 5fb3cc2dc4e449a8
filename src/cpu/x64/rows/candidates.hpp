// The candidates in which an output depends on a whole axis of the source.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_softmax(softmax_desc_t &desc, const attributes_t &attributes);
plan_t jit_normalization(normalization_desc_t &desc, const attributes_t &attributes);
plan_t jit_reduction(reduction_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
