// Turns a convolution that has others among its post-ops into a chain.
#pragma once

#include "api/dispatch.hpp"
#include "common/problem/chain.hpp"

namespace kiln::impl {

bool has_fused_convolution(const primitive_attr &attr);

// The checks of one convolution, with the attributes and parameters of the request.
using convolution_check_t = void (*)(request_t &, conv_desc_t &);

// `first` is the convolution as the user gave it.
chain_desc_t checked_chain(request_t &request, const conv_desc_t &first, convolution_check_t check);

} // namespace kiln::impl
