// Sees tensors of any rank and layout as stacks of matrices whose rows are as long as can be.
#pragma once

#include "cpu/x64/injectors/links.hpp"

namespace kiln::impl::x64 {

// The tensors that some links read.
std::vector<tensor_t *> operands_of(std::vector<link_t> &links);

// Splits the axes of `dst` and of `sources`, which broadcast to it, at their blocks, orders them as
// they lie in `dst` and merges those that every tensor allows. All get five axes: the innermost
// stands as channels and the next as width. Declines where more than five remain.
void arrange(tensor_t &dst, std::vector<tensor_t *> sources);

// The same, but `axis` is left whole. It stands as channels if it lies innermost and has at least
// `min_channels`, or has blocks; else as width. Returns which.
int arrange_around(int axis, dim_t min_channels, tensor_t &dst, std::vector<tensor_t *> sources);

} // namespace kiln::impl::x64
