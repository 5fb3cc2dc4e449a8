// Dense convolution, deconvolution and their backward-data on the vector or the AMX body.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

// Takes any forward_problem_t.
plan_t jit_convolution(conv_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
