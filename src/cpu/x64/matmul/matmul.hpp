// Matmul and inner product, as convolutions.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_matmul(matmul_desc_t &desc, const attributes_t &attributes);
plan_t jit_inner_product(inner_product_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
