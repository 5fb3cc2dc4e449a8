// Chooses the slabs, the blocks of panels and the chunks of a dense convolution.
#pragma once

#include "cpu/x64/conv/direct/conf.hpp"

namespace kiln::impl::x64 {

// Sets the grid and the blocking. Sums keep their order on any machine of one family.
void choose_blocking(jit_conv_conf_t &conf, const machine_t &machine);

} // namespace kiln::impl::x64
