// Split products (microkernel/split_body.hpp) as an algorithm: dense f32 layers on the tiles.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

extern const conv_algorithm_t split_algorithm;

} // namespace kiln::impl::x64
