// The gradients of the weights and the bias of a convolution or deconvolution.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_conv_backward_weights(conv_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
