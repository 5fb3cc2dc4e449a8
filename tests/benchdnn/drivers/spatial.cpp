// --pool and --resampling: each output is made from a few pixels of its own channel.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

struct tap_t {
    dim_t position;
    double weight;
};
using taps_t = std::vector<tap_t>;

double larger_or_nan(double a, double b) { return a > b || std::isnan(a) ? a : b; }

// Both operations are separable: they are applied along one axis after another.
values_t along_each_axis(const problem_t &p, values_t values,
                         taps_t (*taps_of)(const problem_t &, const axis_t &, dim_t)) {
    const bool maximum = p.algorithm == "pooling_max";
    dims_t dims = p.at("src").dims;
    for (std::size_t d = 2; d < dims.size(); ++d) {
        const axis_t &axis = p.axes[d - 2];
        dims[d] = axis.out;
        const dim_t inner = volume(dims, d + 1);
        values_t next(volume(dims), maximum ? -INFINITY : 0);
        for (dim_t row = 0; row * inner < dim_t(next.size()); ++row)
            for (const tap_t &tap : taps_of(p, axis, row % axis.out)) {
                const double *from =
                    values.data() + (row / axis.out * axis.in + tap.position) * inner;
                double *to = next.data() + row * inner;
                for (dim_t i = 0; i < inner; ++i)
                    to[i] = maximum ? larger_or_nan(to[i], from[i]) : to[i] + tap.weight * from[i];
            }
        values = std::move(next);
    }
    return values;
}

// Values that are not finite come from windows without a pixel, whose result is unspecified.
intervals_t within(const values_t &values, double relative, double absolute) {
    intervals_t results(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        results[i] = std::isinf(values[i]) ? NAN : widen(values[i], relative, absolute);
    return results;
}

void parse_pool(reader_t &in, problem_t &p) {
    const descriptor_t d(in.descriptor(), std::string("mb ic ") + window_keys);
    p.name = d.name;
    p.axes = d.windows(false);
    const dim_t channels = d.get("ic"), mb = parse_batch(in, d);
    const dims_t src = with_axes({mb, channels}, p.axes, &axis_t::in),
                 dst = with_axes({mb, channels}, p.axes, &axis_t::out);
    parse_forward(in, p, "FWD_D");
    const char *algorithms[] = {"pooling_max", "avg_p", "avg_np"};
    p.algorithm = algorithms[choice(lower_case(in.flag("alg", "max")),
                                    "max avg_p avg_np pooling_max "
                                    "pooling_avg_include_padding pooling_avg_exclude_padding") %
                             3];
    const auto types = to_types(in.flag("dt", "f32"), 2);
    p.add("src", src, types[0], to_format(in.flag("tag", "abx"), src));
    p.add("dst", dst, types[1], to_format(in.flag("dtag", "any"), dst)).output = true;
    if (p.algorithm != "pooling_max")
        for (const axis_t &axis : p.axes)
            p.terms = std::min<dim_t>(p.terms * axis.kernel, INT32_MAX);
    if (p.terms > long_sum) p.at("src").range.low = 0;
    parse_post_ops(in, p, "dst");
}

taps_t window_taps(const problem_t &p, const axis_t &a, dim_t output) {
    taps_t taps;
    for (dim_t k = 0; k < a.kernel; ++k)
        if (const dim_t at = output * a.stride - a.left + k * (a.dilation + 1);
            at >= 0 && at < a.in)
            taps.push_back({at, 0});
    for (tap_t &tap : taps)
        tap.weight = 1 / double(p.algorithm == "avg_p" ? a.kernel : dim_t(taps.size()));
    if (taps.empty() && p.algorithm == "avg_np" && a.in > 0) taps.push_back({0, NAN}); // 0 / 0
    return taps;
}

expected_t pool_reference(const reference_t &r) {
    const values_t &src = r.inputs.at("src");
    const problem_t &p = r.problem;
    const values_t pooled = along_each_axis(p, src, window_taps);
    const double error = p.algorithm == "pooling_max" ? 0 : 0x1p-21 * largest_magnitude(src);
    intervals_t results = within(pooled, p.terms > long_sum ? long_sum_error : 0, error);
    if (!std::ranges::all_of(src, [](double value) { return std::isfinite(value); })) {
        const values_t of_ones = along_each_axis(p, values_t(src.size(), 1), window_taps);
        for (std::size_t i = 0; i < pooled.size(); ++i)
            if (std::isfinite(of_ones[i]) && !std::isfinite(pooled[i]))
                results[i] = std::isnan(pooled[i]) ? interval_t::nan() : pooled[i];
    }
    return {{"dst", r.finish(std::move(results), p.at("dst"))}};
}

std::string draw_batch_and_channels(sweep_t &s) {
    const dim_t mb = s.between(1, 3);
    return describe_image({mb, s.channels(100)});
}

void draw_layouts_and_post_ops(sweep_t &s, std::size_t rank, const std::string &dst_type,
                               bool sum) {
    s.flag("tag", draw_tag(s, rank));
    if (s.chance(0.25)) s.flag("dtag", draw_tag(s, rank));
    if (s.chance(0.4))
        draw_post_ops(s, {.rank = rank, .dst_type = dst_type, .sum = sum, .prelu = false});
}

void draw_pool(sweep_t &s) {
    std::vector<axis_t> axes(s.one_of({1, 2, 2, 2, 3}));
    const bool global = s.chance(0.12);
    for (axis_t &a : axes) {
        do {
            a = draw_axis(s, axes.size() == 1 ? 80 : axes.size() == 2 ? 18 : 7);
        } while (a.left >= a.extent() || a.right >= a.extent());
        if (global) a = {.in = a.in, .kernel = a.in};
    }
    s.describe(draw_batch_and_channels(s) + describe(axes));
    s.flag("dir", "FWD_I");
    s.flag("alg", s.word("max avg_p avg_np"));
    const std::string types =
        s.flag("dt", s.word(s.chance(0.8) ? glue_type : "u8:f32 s8:u8 u8:s8 f32:s8 s8:f16"));
    draw_layouts_and_post_ops(s, axes.size() + 2, split(types, ':').back(), false);
}

void parse_resampling(reader_t &in, problem_t &p) {
    const descriptor_t d(in.descriptor(), "mb ic id ih iw od oh ow");
    p.name = d.name;
    for (const char letter : d.axis_letters()) {
        p.axes.push_back({.in = d.get({'i', letter}), .out = d.get({'o', letter})});
        if (p.axes.back().in == 0) reject("an image that is not empty", in.descriptor());
    }
    if (p.axes.empty()) throw std::invalid_argument("the descriptor needs iw, ih or id");
    const dim_t channels = d.get("ic"), mb = parse_batch(in, d);
    const dims_t src = with_axes({mb, channels}, p.axes, &axis_t::in),
                 dst = with_axes({mb, channels}, p.axes, &axis_t::out);
    parse_forward(in, p, "FWD_D");
    const bool linear = choice(lower_case(in.flag("alg", "nearest")),
                               "nearest linear resampling_nearest resampling_linear") %
                        2;
    p.algorithm = linear ? "resampling_linear" : "resampling_nearest";
    p.terms = linear ? 1 << p.axes.size() : 1;
    const type_t src_type = to_type(in.flag("sdt", "f32")),
                 dst_type = to_type(in.flag("ddt", "f32"));
    p.add("src", src, src_type, to_format(in.flag("tag", "abx"), src));
    p.add("dst", dst, dst_type, to_format(in.flag("dtag", "any"), dst)).output = true;
    parse_post_ops(in, p, "dst");
}

// Pixels are cells, sampled at their centres.
taps_t resampling_taps(const problem_t &p, const axis_t &a, dim_t output) {
    if (p.algorithm == "resampling_nearest") return {{(2 * output + 1) * a.in / (2 * a.out), 1}};
    const dim_t unit = 2 * a.out; // of a pixel, in which every position is an integer
    const dim_t at = std::clamp<dim_t>((2 * output + 1) * a.in - a.out, 0, (a.in - 1) * unit);
    const double share = double(at % unit) / double(unit);
    return {{at / unit, 1 - share}, {at / unit + (at % unit != 0), share}};
}

expected_t resampling_reference(const reference_t &r) {
    const values_t &src = r.inputs.at("src");
    double error = 0; // unless results are exact, mostly that of a position held in f32
    if (r.problem.algorithm == "resampling_linear")
        for (const axis_t &axis : r.problem.axes)
            error += double(r.exact ? 2 : axis.in + 2) * 0x1p-22 * largest_magnitude(src);
    const values_t resampled = along_each_axis(r.problem, src, resampling_taps);
    return {{"dst", r.finish(within(resampled, 0, error), r.problem.at("dst"))}};
}

void draw_resampling(sweep_t &s) {
    const dim_t spatial = s.one_of({1, 2, 2, 2, 3}), largest = spatial == 1   ? 60
                                                               : spatial == 2 ? 20
                                                                              : 5;
    std::string descriptor = draw_batch_and_channels(s);
    for (dim_t d = 3 - spatial; d < 3; ++d) {
        const dim_t in = s.between(1, largest),
                    out = s.chance(0.3) ? 2 * in : s.between(1, 2 * largest);
        descriptor += std::string{'_', 'i', "dhw"[d]} + std::to_string(in) +
                      std::string{'o', "dhw"[d]} + std::to_string(out);
    }
    s.describe(descriptor);
    s.flag("dir", "FWD_I");
    s.flag("alg", s.word("nearest linear"));
    const std::string type = s.flag("sdt", s.word(glue_type));
    draw_layouts_and_post_ops(s, spatial + 2,
                              s.flag("ddt", s.chance(0.7) ? type : s.word(glue_type)), true);
}

} // namespace

const driver_t pool_driver{"pool", parse_pool, pool_reference, draw_pool};
const driver_t resampling_driver{"resampling", parse_resampling, resampling_reference,
                                 draw_resampling};

} // namespace benchdnn
