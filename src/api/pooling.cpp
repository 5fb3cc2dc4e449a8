// The checks of pooling and resampling descriptors.
#include <cmath>
#include <utility>

#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

void check_images(tensor_t &src, tensor_t &dst) {
    require_fixed_tensor(arg::src, src);
    require_fixed_tensor(arg::dst, dst);
    require_rank(arg::src, src, 3, 5);
    require_rank(arg::dst, dst, src.ndims, src.ndims);
    require_same_size("the batch", arg::dst, dst.dims[0], arg::src, src.dims[0]);
    require_same_size("the channel count", arg::dst, dst.dims[1], arg::src, src.dims[1]);
    require(!is_empty(src) || is_empty(dst), "dst is ", shape_of{dst},
            ", but src is empty: ", shape_of{src});
    for (int axis = 2; axis < src.ndims; ++axis)
        require(std::max(src.dims[axis], dst.dims[axis]) <= INT32_MAX,
                "image sizes must be below 2^31, but src is ", shape_of{src}, " and dst ",
                shape_of{dst});
    default_layout(src, dst);
    default_layout(dst, src);
}

// An average without padding would divide by zero.
void require_no_window_in_padding(const axes_t &axes) {
    for (const axis_t &axis : axes) {
        const dim_t extent = axis.extent(), behind = axis.extent(axis.out) - axis.in - axis.pad;
        require(axis.pad < extent && behind < extent,
                "pooling_avg_exclude_padding needs less padding than the window's extent, ", extent,
                ", but has ", std::max(axis.pad, behind));
    }
}

tensor_t scaled(const tensor_t &src, const std::vector<float> &factors) {
    require_fixed_tensor(arg::src, src);
    require(int(factors.size()) == src.ndims - 2, "factors needs ", src.ndims - 2,
            " entries, one for each spatial axis, but has ", factors.size());
    tensor_t dst = src;
    for (size_t i = 0; i < factors.size(); ++i) {
        const double size = double(src.dims[2 + i]) * factors[i];
        require(factors[i] > 0 && size < INT32_MAX,
                "a factor must be positive and give a size below 2^31, but is ", factors[i]);
        dst.dims[2 + i] = dim_t(size);
    }
    return any_tensor(dims_of(dst), dst.type);
}

struct fraction_t {
    dim_t numerator, denominator;
};

// The first convergent of its continued fraction that rounds to `factor`.
fraction_t fraction_of(float factor) {
    fraction_t before{0, 1}, now{1, 0};
    double rest = factor;
    do {
        const double whole = std::floor(rest);
        const auto term = dim_t(whole);
        before = std::exchange(now, {term * now.numerator + before.numerator,
                                     term * now.denominator + before.denominator});
        rest = 1 / (rest - whole);
    } while (float(double(now.numerator) / double(now.denominator)) != factor && rest < 0x1p30);
    return now;
}

sampling_t sampling_of(resampling_coordinates coordinates, dim_t in, dim_t out, fraction_t factor) {
    using enum resampling_coordinates;
    const auto [outputs, inputs] = factor;
    if (out == 1 && (coordinates == align_corners || coordinates == pytorch_half_pixel))
        return {in, 0, 0, 2};
    if (coordinates == align_corners) return {in, 0, 2 * (in - 1), 2 * (out - 1)};
    const dim_t start = coordinates == asymmetric ? 0
                        : coordinates == half_pixel_symmetric
                            ? (in - 1) * outputs - (out - 1) * inputs
                            : inputs - outputs;
    return {in, start, 2 * inputs, 2 * outputs};
}

// What to add to a position so that rounding down gives its pixel. The divisor is even.
dim_t rounding_addend(resampling_rounding rounding, dim_t divisor) {
    using enum resampling_rounding;
    if (rounding == down) return 0;
    return rounding == up ? divisor - 1 : divisor / 2 - dim_t(rounding == half_down);
}

void check_resampling(request_t &request, resampling_desc_t &d, const resampling_rule &rule) {
    require_forward(d.prop);
    require_algorithm(d.alg, {algorithm::resampling_nearest, algorithm::resampling_linear});
    check_images(d.src, d.dst);
    require(unsigned(rule.coordinates) <= unsigned(resampling_coordinates::asymmetric) &&
                unsigned(rule.rounding) <= unsigned(resampling_rounding::up),
            "a rule must hold enumerators, but has ", int(rule.coordinates), " and ",
            int(rule.rounding));
    const int spatial = d.src.ndims - 2;
    require(rule.factors.empty() || int(rule.factors.size()) == spatial,
            "a rule needs no factors or ", spatial, ", one for each spatial axis, but has ",
            rule.factors.size());
    request.accept({.post_ops = all_post_ops()}, d.dst);
    request.parameters.prop = d.prop;
    for (int i = 0; i < spatial; ++i) {
        const dim_t in = std::max<dim_t>(d.src.dims[2 + i], 1), out = d.dst.dims[2 + i];
        request.parameters.factors.push_back(float(out) / float(in));
        if (out == 0) continue;
        fraction_t factor{out, in};
        if (!rule.factors.empty()) {
            const float given = rule.factors[i];
            require(given >= 0x1p-24F && given <= 0x1p24F,
                    "a rule's factor must be from 2^-24 to 2^24, but is ", given);
            require(std::abs(double(in) * given - double(out)) <= 1 + double(out) * 0x1p-23,
                    "a factor of ", given, " does not take size ", in, " to ", out);
            factor = fraction_of(given);
        }
        sampling_t &axis = d.axes[3 - spatial + i] = sampling_of(rule.coordinates, in, out, factor);
        if (d.alg == algorithm::resampling_nearest)
            axis.start += rounding_addend(rule.rounding, axis.divisor);
    }
}

void check_pooling(request_t &request, pooling_desc_t &d) {
    using enum algorithm;
    require_forward(d.prop);
    require_algorithm(d.alg,
                      {pooling_max, pooling_avg_include_padding, pooling_avg_exclude_padding});
    check_images(d.src, d.dst);
    request.accept({.post_ops = post_ops_without_sum()}, d.dst);
    request.parameters.prop = d.prop;
}

} // namespace

pooling_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm, const memory::desc &src_desc,
    const memory::desc &dst_desc, const memory::dims &strides, const memory::dims &kernel,
    const memory::dims &dilation, const memory::dims &padding_l, const memory::dims &padding_r,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::pooling, attr, allow_empty, [&](request_t &request) {
        pooling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get(), {}};
        check_pooling(request, d);
        d.axes = checked_axes({kernel, strides, dilation, padding_l, padding_r}, d.src, d.dst,
                              slides_over_t::src);
        if (d.alg == algorithm::pooling_avg_exclude_padding) require_no_window_in_padding(d.axes);
        request.parameters = {d.prop, kernel, strides, dilation, padding_l, padding_r};
        return d;
    });
}

pooling_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                algorithm aalgorithm, const memory::desc &src_desc,
                                                const memory::desc &dst_desc,
                                                const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::pooling, attr, allow_empty, [&](request_t &request) {
        pooling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get(), {}};
        check_pooling(request, d);
        for (int i = 2; i < d.src.ndims; ++i) {
            const dim_t in = d.src.dims[i], out = d.dst.dims[i];
            // Even windows are those of an ordinary pooling. Of uneven ones, this is the longest.
            const bool is_even = out == 0 || in % out == 0;
            const dim_t kernel = out == 0 || in == 0 ? 1 : div_up(in, out) + dim_t(!is_even);
            d.axes[5 - d.src.ndims + i - 2] = {
                .in = in, .out = out, .kernel = kernel, .stride = kernel};
            d.is_adaptive |= !is_even;
        }
        return d;
    });
}

resampling_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                   algorithm aalgorithm,
                                                   const std::vector<float> &factors,
                                                   const memory::desc &src_desc,
                                                   const memory::desc &dst_desc,
                                                   const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::resampling, attr, allow_empty, [&](request_t &request) {
        resampling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get()};
        if (d.dst.is_absent()) d.dst = scaled(d.src, factors);
        check_resampling(request, d, {});
        return d;
    });
}

resampling_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                   algorithm aalgorithm,
                                                   const memory::desc &src_desc,
                                                   const memory::desc &dst_desc,
                                                   const resampling_rule &rule,
                                                   const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::resampling, attr, allow_empty, [&](request_t &request) {
        resampling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get()};
        check_resampling(request, d, rule);
        return d;
    });
}

} // namespace kiln
