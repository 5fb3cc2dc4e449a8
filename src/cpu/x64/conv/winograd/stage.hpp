// Winograd's algorithm, which takes fewer multiplications on transformed tiles of the image.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

extern const conv_algorithm_t winograd_algorithm;

} // namespace kiln::impl::x64
