// Convolution, deconvolution and their backward-data with fewer multiplications.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

// Takes what asks for Winograd, and convolution_auto where Winograd is the faster.
plan_t jit_winograd(conv_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
