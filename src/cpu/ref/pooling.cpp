// Pooling and resampling.
#include <cmath>
#include <limits>
#include <optional>

#include "common/problem/taps.hpp"
#include "cpu/ref/functions.hpp"
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

// The lowest finite value: the maximum of a window that holds only padding.
float lowest_of(data_type_t type) {
    if (type == data_type_t::u8) return 0;
    if (type == data_type_t::s8) return INT8_MIN;
    if (type == data_type_t::s32) return INT32_MIN;
    if (type == data_type_t::f16) return -65504;
    return type == data_type_t::bf16 ? -0x1.fep127F : std::numeric_limits<float>::lowest();
}

using window_taps_t = std::array<taps_t, 3>; // of the spatial axes that there are

// Calls visit(the tap's number on each axis, its index in the source).
template <typename visit_t>
void for_each_tap(const window_taps_t &taps, const dims_t &dilations, int spatial, dims_t at,
                  const visit_t &visit) {
    dims_t counts{}, tap{};
    for (int i = 0; i < spatial; ++i) counts[i] = taps[i].count;
    if (std::count(counts.begin(), counts.begin() + spatial, 0) > 0) return;
    do {
        for (int i = 0; i < spatial; ++i) at[2 + i] = taps[i].first + tap[i] * dilations[i];
        visit(tap, at);
    } while (advance(tap, counts, spatial));
}

float pool(const pooling_desc_t &d, const elements_t &src, const dims_t &at) {
    const int spatial = d.src.ndims - 2;
    window_taps_t taps;
    dims_t dilations{};
    double divisor = 1;
    for (int i = 0; i < spatial; ++i) {
        const axis_t &axis = d.axes[3 - spatial + i];
        taps[i] =
            d.is_adaptive ? adaptive_taps(axis, at[2 + i]) : pooling_taps(d.alg, axis, at[2 + i]);
        dilations[i] = axis.dilation;
        divisor *= taps[i].weights[0];
    }
    std::optional<float> largest;
    double total = 0;
    for_each_tap(taps, dilations, spatial, at, [&](const dims_t &, const dims_t &input) {
        const float x = src.load(input);
        largest = larger(largest.value_or(x), x);
        total += x;
    });
    return d.alg == algorithm::pooling_max ? largest.value_or(lowest_of(d.src.type))
                                           : float(total / divisor);
}

float resample(const resampling_desc_t &d, const elements_t &src, const dims_t &at) {
    const int spatial = d.src.ndims - 2;
    window_taps_t taps;
    for (int i = 0; i < spatial; ++i)
        taps[i] = resampling_taps(d.alg, d.axes[3 - spatial + i], at[2 + i]);
    float total = -0.F;
    for_each_tap(taps, {1, 1, 1}, spatial, at, [&](const dims_t &tap, const dims_t &input) {
        float weight = 1;
        for (int i = 0; i < spatial; ++i) weight *= taps[i].weights[tap[i]];
        total += weight * src.load(input);
    });
    return total;
}

template <typename desc_t>
plan_t plan_windows(const char *family, const desc_t &desc, const attributes_t &attributes,
                    float (*value)(const desc_t &, const elements_t &, const dims_t &)) {
    return plan_function(family, arg::dst, [=](const execution_t &execution) {
        const elements_t src(execution, arg::src);
        store_each(execution, attributes, arg::dst,
                   [&](const dims_t &at) { return value(desc, src, at); });
    });
}

} // namespace

plan_t plan_pooling(pooling_desc_t &desc, const attributes_t &attributes) {
    return plan_windows("pooling", desc, attributes, pool);
}

plan_t plan_resampling(resampling_desc_t &desc, const attributes_t &attributes) {
    return plan_windows("resampling", desc, attributes, resample);
}

} // namespace kiln::impl::ref
