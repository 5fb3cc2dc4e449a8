// Scaled dot-product attention on generated code.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_attention(attention_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
