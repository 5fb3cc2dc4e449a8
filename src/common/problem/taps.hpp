// The inputs that one output of a pooling or resampling reads along one axis. All of this is
// integer arithmetic, so it is exact at any size.
#pragma once

#include "common/problem/descriptors.hpp"

namespace kiln::impl {

// The taps lie a dilation apart, and none is padding.
struct taps_t {
    dim_t first = 0, count = 1;
    // Of a resampling's taps. In a pooling, the first is this axis's factor of the divisor.
    std::array<float, 2> weights = {1, 1};
};

inline taps_t pooling_taps(algorithm alg, const axis_t &axis, dim_t out) {
    const dim_t start = out * axis.stride - axis.pad;
    const bool is_inside = start >= 0 && start + axis.extent() <= axis.in;
    const range_t taps = is_inside ? range_t{0, axis.kernel}
                                   : steps_within(start, axis.dilation, axis.kernel, axis.in);
    const dim_t count = std::max<dim_t>(taps.size(), 0);
    const dim_t divisor =
        alg == algorithm::pooling_avg_exclude_padding ? std::max<dim_t>(count, 1) : axis.kernel;
    return {start + taps.begin * axis.dilation, count, {float(divisor), 0}};
}

inline taps_t adaptive_taps(const axis_t &axis, dim_t out) {
    const dim_t first = out * axis.in / axis.out;
    const dim_t count = div_up((out + 1) * axis.in, axis.out) - first;
    return {first, count, {float(count), 0}};
}

// A position on a pixel has that one tap, so that a neighbour which is not finite stays out.
inline taps_t resampling_taps(algorithm alg, const sampling_t &axis, dim_t out) {
    const dim_t position = std::max<dim_t>(axis.start + out * axis.step, 0);
    const dim_t left = position / axis.divisor, rest = position % axis.divisor;
    if (alg == algorithm::resampling_nearest || rest == 0 || left >= axis.in - 1)
        return {std::min(left, axis.in - 1)};
    const double share = double(rest) / double(axis.divisor);
    return {left, 2, {float(1 - share), float(share)}};
}

} // namespace kiln::impl
