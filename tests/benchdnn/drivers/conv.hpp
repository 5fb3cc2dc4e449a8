// The reference for convolution and deconvolution.
#pragma once

#include "../reference.hpp"

namespace benchdnn {

expected_t conv_reference(const reference_t &reference);

} // namespace benchdnn
