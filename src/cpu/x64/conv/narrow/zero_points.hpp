// The zero points of one slab as the narrow kernel takes them. Over the valid taps, modulo 2³²:
//   Σ (a − za)(w − zw) = Σ a·w − zw · Σ a − Σ za · (w − zw)
#pragma once

#include "cpu/x64/conv/narrow/conf.hpp"

namespace kiln::impl::x64 {

// `weights` are the packed panels of these groups. Any tables go to the thread's scratch.
narrow_zero_points_t prepare_zero_points(const narrow_conf_t &conf,
                                         const stage_operands_t &operands, range_t groups,
                                         const char *weights);

} // namespace kiln::impl::x64
