// Depthwise and other convolutions whose groups are narrower than a vector: forward, deconvolution
// and backward-data.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_narrow_convolution(conv_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
