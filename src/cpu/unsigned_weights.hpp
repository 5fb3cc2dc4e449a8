// u8 weights run as s8 weights whose values and zero points are both 128 lower, which leaves every
// sum the same. Packed u8 weights hold the lower values, and others are lowered at each execution.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl {

// For conv_desc_t, matmul_desc_t and inner_product_desc_t.
template <typename desc_t>
plan_t plan_unsigned_weights(desc_t &desc, const attributes_t &attributes);

inline bool is_packed_unsigned(const tensor_t &tensor) {
    return tensor.is_packed() && tensor.type == data_type_t::u8;
}

// A reorder from or to such a tensor.
plan_t plan_unsigned_packing(reorder_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl
