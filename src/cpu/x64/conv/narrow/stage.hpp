// The direct algorithm for depthwise and other layers whose groups are narrower than a vector.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

extern const conv_algorithm_t narrow_algorithm;

} // namespace kiln::impl::x64
