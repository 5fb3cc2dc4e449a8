// The planar algorithm, for layers with few channels: its lanes hold neighbouring pixels.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

extern const conv_algorithm_t planar_algorithm;

} // namespace kiln::impl::x64
