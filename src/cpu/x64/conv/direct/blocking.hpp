// Chooses the slabs, the blocks of panels and the chunks of a dense convolution.
#pragma once

#include "cpu/x64/conv/direct/conf.hpp"

namespace kiln::impl::x64 {

// None of it changes the order in which a sum is taken.
blocking_t choose_blocking(const jit_conv_conf_t &conf, const machine_t &machine);

} // namespace kiln::impl::x64
