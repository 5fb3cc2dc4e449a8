// Reorders on generated code.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// Between strided tensors, blocked or not, or between one and packed weights.
plan_t jit_reorder(reorder_desc_t &desc, const attributes_t &attributes);
// The same as a part of another plan, which has chosen the ISA.
plan_t nested_reorder(cpu_isa isa, reorder_desc_t &desc, const attributes_t &attributes);
// Their part for packed weights.
plan_t jit_packing_reorder(cpu_isa isa, reorder_desc_t &desc, const attributes_t &attributes);

// The threads that are worth waking for a reorder of `items` pieces.
int reorder_threads(const reorder_desc_t &desc, const attributes_t &attributes, dim_t items);

} // namespace kiln::impl::x64
