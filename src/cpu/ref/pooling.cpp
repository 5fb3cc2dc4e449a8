// Pooling and resampling.
#include <cmath>
#include <limits>

#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

// The lowest finite value, where a maximum starts.
float lowest_of(data_type_t type) {
    if (type == data_type_t::u8) return 0;
    if (type == data_type_t::s8) return INT8_MIN;
    if (type == data_type_t::s32) return INT32_MIN;
    if (type == data_type_t::f16) return -65504;
    return type == data_type_t::bf16 ? -0x1.fep127F : std::numeric_limits<float>::lowest();
}

float pool(const pooling_desc_t &d, const elements_t &src, const dims_t &at) {
    const int spatial = d.src.ndims - 2;
    const axis_t *const axes = &d.axes[3 - spatial];
    dims_t kernel{}, tap{}, input = at;
    for (int i = 0; i < spatial; ++i) kernel[i] = axes[i].kernel;

    float largest = lowest_of(d.src.type);
    double total = 0, counted = 0;
    do {
        bool inside = true;
        for (int i = 0; i < spatial; ++i) {
            input[2 + i] = at[2 + i] * axes[i].stride - axes[i].pad + tap[i] * axes[i].dilation;
            inside &= input[2 + i] >= 0 && input[2 + i] < axes[i].in;
        }
        if (inside || d.alg == algorithm::pooling_avg_include_padding) ++counted;
        if (!inside) continue;
        const float x = src.load(input);
        largest = std::max(largest, x);
        total += x;
    } while (advance(tap, kernel, spatial));
    if (d.alg == algorithm::pooling_max) return largest;
    return counted == 0 ? 0 : float(total / counted);
}

float resample(const resampling_desc_t &d, const elements_t &src, const dims_t &at) {
    const int spatial = d.src.ndims - 2;
    const bool linear = d.alg == algorithm::resampling_linear;
    float total = 0;
    for (int corner = 0; corner < (linear ? 1 << spatial : 1); ++corner) {
        dims_t input = at;
        float weight = 1;
        for (int axis = 2; axis < d.src.ndims; ++axis) {
            const float position =
                (float(at[axis]) + 0.5F) * float(d.src.dims[axis]) / float(d.dst.dims[axis]) - 0.5F;
            const float before = linear ? std::floor(position) : std::round(position);
            const int after = corner >> (axis - 2) & 1;
            input[axis] = std::clamp<dim_t>(dim_t(before) + after, 0, d.src.dims[axis] - 1);
            if (linear) weight *= after != 0 ? position - before : 1 - (position - before);
        }
        if (weight != 0) total += weight * src.load(input);
    }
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
