// Reorders on generated code.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

// Between strided tensors, blocked or not, or between one and packed weights.
plan_t jit_reorder(reorder_desc_t &desc, const attributes_t &attributes);
// Its part for packed weights.
plan_t jit_packing_reorder(reorder_desc_t &desc, const attributes_t &attributes);

// The threads that are worth waking for a reorder of `items` pieces.
int reorder_threads(const reorder_desc_t &desc, const attributes_t &attributes, dim_t items);

} // namespace kiln::impl::x64
