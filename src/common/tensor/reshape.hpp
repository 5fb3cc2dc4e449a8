// Other ways to see a tensor's bytes: a box of it, other sizes, or its axes in another order.
#pragma once

#include "common/tensor/layout.hpp"

namespace kiln::impl {

// Each checks its arguments.
tensor_t submemory(const tensor_t &tensor, sizes_t dims, sizes_t offsets);
tensor_t reshape(const tensor_t &tensor, sizes_t dims);
// Axis i becomes axis permutation[i].
tensor_t permute_axes(const tensor_t &tensor, std::span<const int> permutation);

} // namespace kiln::impl
