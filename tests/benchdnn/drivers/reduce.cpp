// --reduction, and --lrn, which reduces a window around each element.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace benchdnn {
namespace {

constexpr const char *reductions =
    "max min sum mul mean norm_lp_max norm_lp_sum norm_lp_power_p_max norm_lp_power_p_sum";

// A reduction keeps its p in alpha and its eps in beta.
void parse_reduction(reader_t &in, problem_t &p) {
    const std::vector<dims_t> shapes = parse_shapes(in, p, 2, 2);
    if (broadcast_dims(shapes[0], shapes[1]) != shapes[0])
        reject("a result whose sizes are the source's or 1", in.descriptor());
    if (volume(shapes[0]) == 0 && volume(shapes[1]) != 0)
        throw unsupported_t("no values have no result");
    std::string name = lower_case(in.flag("alg", "sum"));
    if (name.starts_with("reduction_")) name.erase(0, name.find('_') + 1);
    choice(name, reductions);
    p.algorithm = "reduction_" + name;
    p.alpha = to_float(in.flag("p", "1"));
    p.beta = to_float(in.flag("eps", "0"));
    if (name.starts_with("norm") && !(p.alpha >= 1)) throw unsupported_t("a norm needs p >= 1");
    p.terms = volume(shapes[0]) / std::max<dim_t>(volume(shapes[1]), 1);
    const type_t type = to_type(in.flag("sdt", "f32"));
    range_t &range =
        p.add("src", shapes[0], type, to_format(in.flag("stag", "abx"), shapes[0])).range;
    if (p.terms > long_sum) range.low = 0;
    // A product of many values stays in range only if they are near 1 in size.
    if (name == "mul" && !is_integer(type))
        range = {1 - 0.5 / std::sqrt(double(p.terms)), 1 + 0.5 / std::sqrt(double(p.terms))};
    if (name == "mul" && is_integer(type))
        range = {type == type_t::u8 ? 1. : -1., p.terms > 20 ? 1. : 2., fill_t::ends};
    const type_t result = to_type(in.flag("ddt", "f32"));
    p.add("dst", shapes[1], result, to_format(in.flag("dtag", "any"), shapes[1])).output = true;
    parse_post_ops(in, p, "dst");
}

interval_t norm_of(const problem_t &p, interval_t powers) {
    const auto finish = [&](double total) {
        total = p.algorithm.ends_with("sum") ? total + p.beta : std::max<double>(total, p.beta);
        return p.algorithm.find("power") != std::string::npos
                   ? total
                   : std::pow(total, 1 / double(p.alpha));
    };
    return {finish(powers.low), finish(powers.high)};
}

expected_t reduction_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const values_t &src = r.inputs.at("src");
    const std::string name = p.algorithm.substr(p.algorithm.find('_') + 1);
    enum { max, min, sum, mul, mean }; // and then the norms
    const int kind = int(choice(name, reductions));
    values_t numbers(volume(p.at("dst").dims));
    std::iota(numbers.begin(), numbers.end(), 0);
    const values_t result_of = broadcast(numbers, p.at("dst").dims, p.at("src").dims);
    values_t totals(numbers.size(), kind == max   ? -INFINITY
                                    : kind == min ? INFINITY
                                    : kind == mul ? 1
                                                  : 0),
        sizes(numbers.size());
    for (std::size_t i = 0; i < src.size(); ++i) {
        const auto at = std::size_t(result_of[i]);
        double &total = totals[at];
        const double x = kind > mean ? std::pow(std::abs(src[i]), p.alpha) : src[i];
        total = kind == max   ? std::max(total, x)
                : kind == min ? std::min(total, x)
                : kind == mul ? total * x
                              : total + x;
        sizes[at] += std::abs(x);
    }
    // A power that is not whole goes through a logarithm. Bytes add up exactly.
    const bool is_exact =
        kind <= min || (kind <= mean && size_of(p.at("src").type) == 1 && r.exact);
    const double error =
        is_exact ? 0 : long_sum_error * (kind > mean && p.alpha != std::trunc(p.alpha) ? 2.5 : 1);
    intervals_t results(totals.size());
    for (std::size_t i = 0; i < totals.size(); ++i) {
        interval_t x = kind == mul ? widen(totals[i], is_exact ? 0 : 0x1p-24 * double(p.terms))
                                   : widen(totals[i], 0, error * sizes[i]);
        if (kind == mean) x = {x.low / double(p.terms), x.high / double(p.terms)};
        results[i] = r.step(kind > mean ? norm_of(p, x) : x);
    }
    return {{"dst", r.finish(std::move(results), p.at("dst"))}};
}

void draw_reduction(sweep_t &s) {
    const dims_t src = draw_dims(s, s.between(1, 5));
    dims_t dst = src;
    for (dim_t &size : dst)
        if (size > 0 && s.chance(0.5)) size = 1;
    s.describe(join(src, 'x') + ":" + join(dst, 'x'));
    s.flag("alg", s.word(reductions));
    s.flag("p", s.word("1 2 2 3 1.5"));
    s.flag("eps", s.word("0 0.5"));
    const std::string type = s.flag("sdt", s.word(any_type));
    const std::string result = s.flag("ddt", s.chance(0.5)   ? "f32"
                                             : s.chance(0.5) ? type
                                                             : s.word(any_type));
    s.flag("stag", draw_tag(s, src.size()));
    if (s.chance(0.4)) s.flag("dtag", draw_tag(s, src.size()));
    if (s.chance(0.3)) draw_post_ops(s, {.rank = src.size(), .dst_type = result});
}

void parse_lrn(reader_t &in, problem_t &p) {
    std::string text = in.descriptor();
    p.alpha = cut_real(text, "alpha", 1.F / 8192);
    p.beta = cut_real(text, "beta", 0.75F);
    p.k = cut_real(text, "k", 1);
    const descriptor_t d(text, "mb ic id ih iw ls");
    p.local_size = d.get("ls", 5);
    if (p.local_size == 0) reject("a window that is not empty", in.descriptor());
    const dims_t dims = parse_image(in, p, d);
    parse_forward(in, p, "FWD_D");
    p.algorithm = choice(lower_case(in.flag("alg", "across")), "across within")
                      ? "lrn_within_channel"
                      : "lrn_across_channels";
    const type_t type = to_type(in.flag("dt", "f32"));
    if (is_integer(type)) throw unsupported_t("--lrn takes floating-point tensors");
    const format_t format = to_format(in.flag("tag", "abx"), dims);
    p.add("src", dims, type, format).range = {-100, 100}; // so large that the usual alpha matters
    p.add("dst", dims, type, format).output = true;
}

expected_t lrn_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const dims_t &dims = p.at("src").dims;
    const values_t &src = r.inputs.at("src");
    values_t means = src;
    for (double &value : means) value *= value;
    const bool is_across = p.algorithm == "lrn_across_channels";
    const dim_t reach = (p.local_size - 1) / 2;
    for (std::size_t d = is_across ? 1 : 2; d < (is_across ? 2 : dims.size()); ++d) {
        const dim_t inner = volume(dims, d + 1);
        values_t next(means.size());
        for (dim_t i = 0; i < dim_t(means.size()); ++i) {
            const dim_t at = i / inner % dims[d];
            for (dim_t step = -std::min(reach, at); step <= std::min(reach, dims[d] - 1 - at);
                 ++step)
                next[i] += means[i + step * inner] / double(p.local_size);
        }
        means = std::move(next);
    }
    intervals_t results(src.size());
    for (std::size_t i = 0; i < src.size(); ++i)
        results[i] = widen(src[i] * std::pow(p.k + p.alpha * means[i], -p.beta), long_sum_error);
    return {{"dst", results}};
}

void draw_lrn(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(2, 5));
    s.describe(describe_image(dims) +
               s.word("ls5 ls5 ls3 ls1 ls4 ls9k2 ls3alpha0.1beta0.5 ls7beta1 ls41"));
    s.flag("dir", "FWD_I");
    s.flag("alg", s.word("across across within"));
    s.flag("dt", s.word("f32 f32 bf16 f16"));
    s.flag("tag", draw_tag(s, dims.size()));
}

} // namespace

const driver_t reduction_driver{"reduction", parse_reduction, reduction_reference, draw_reduction};
const driver_t lrn_driver{"lrn", parse_lrn, lrn_reference, draw_lrn};

} // namespace benchdnn
