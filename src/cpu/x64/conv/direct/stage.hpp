// The algorithms that take every tap of a dense layer, on the vector or the AMX body.
#pragma once

#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

// It takes every layer.
extern const conv_algorithm_t dense_algorithm;
// Paired products, for f32 layers of one tap.
extern const conv_algorithm_t paired_algorithm;

} // namespace kiln::impl::x64
