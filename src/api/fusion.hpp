// Convolutions as post-ops of another, beyond the public depthwise one.
#pragma once

#include "common/types.hpp"
#include "kiln/attributes.hpp"

namespace kiln::impl {

// As post_ops::append_dw, for a 1x1 convolution to so many channels. Its weights and bias are
// passed as KILN_ARG_ATTR_MULTIPLE_POST_OP(index) | KILN_ARG_WEIGHTS and | KILN_ARG_BIAS.
void append_pointwise(post_ops &ops, data_type_t weights, data_type_t bias, data_type_t dst,
                      dim_t channels);

// Whether a depthwise convolution and its neighbours run faster as one chain than one by one.
// `between_bytes` is the largest tensor that lies between two of them, with all its images, and
// `weights_bytes` is the sum of their weights. Pointwise convolutions alone, as in an MLP, are
// bound by their products, and a chain makes them slower.
bool fusion_pays(dim_t between_bytes, dim_t weights_bytes, int threads);

} // namespace kiln::impl
