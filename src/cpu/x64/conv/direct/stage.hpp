// The dense direct algorithm, on the vector or the AMX body. It takes every layer.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

extern const conv_algorithm_t dense_algorithm;

} // namespace kiln::impl::x64
