// Whether a layer runs faster with pixels in its lanes than with channels, and on which packing.
#pragma once

#include "cpu/x64/conv/planar/conf.hpp"

namespace kiln::impl::x64 {

// Whether the pixels of a line lie side by side.
inline bool has_planes(const view_t &view) { return view.strides[width_axis] <= 1; }

// For one image, on one thread.
double planar_cycles(const planar_conf_t &conf);

// Why another algorithm does better, or null.
const char *planar_refusal(const layer_t &layer, const machine_t &machine);

// The size of the image has a say in the refusal, and must have none in the packing. So this is
// that of the algorithm which would otherwise run, unless the layer is planar at every size.
packing_t planar_packing(const layer_t &layer, const machine_t &machine);

} // namespace kiln::impl::x64
