// --bnorm, --lnorm and --gnorm, which differ in the values that share their statistics.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

constexpr float usual_epsilon = 0.0625F;

std::size_t scaled_axis(const problem_t &p) {
    return p.driver == "lnorm" ? p.at("src").dims.size() - 1 : 1;
}

// The sizes of the statistics, with as many axes as the source.
dims_t sets_of(const problem_t &p) {
    dims_t sets = p.at("src").dims;
    if (p.driver == "lnorm") {
        sets.back() = 1;
        return sets;
    }
    std::fill(sets.begin() + 2, sets.end(), 1);
    if (p.driver == "bnorm") sets[0] = 1;
    if (p.driver == "gnorm") sets[1] = p.groups;
    return sets;
}

// `statistics` are their sizes as an argument. `letters` are the flags that the driver takes.
void parse_normalization(reader_t &in, problem_t &p, const dims_t &dims, const dims_t &statistics,
                         const std::string &letters) {
    parse_forward(in, p, "FWD_D");
    const std::string flags = in.flag("flags");
    const auto has = [&](char flag) { return flags.find(flag) != std::string::npos; };
    if (flags.find_first_not_of(letters) != std::string::npos)
        reject("letters among " + letters, flags);
    p.fused_relu = has('R') || has('A');
    p.is_rms = has('M');
    const bool is_layer = p.driver == "lnorm";
    const auto types = to_types(in.flag("dt", "f32"), 2);
    const strings_t tags = split(in.flag("tag", "abx"), ':');
    if (tags.empty() || tags.size() > 2) reject("one or two tags", in.flag("tag"));
    // A mean that is far from zero tells a wrong one from the right one.
    tensor_t &src = p.add("src", dims, types[0], to_format(tags.front(), dims));
    if (!is_integer(src.type) && !has('G')) src.range = {1, 3};
    if (has('A')) p.add("src1", dims, types[0], p.at("src").format);
    const type_t scale_type = is_layer ? to_type(in.flag("ss_dt", "f32")) : type_t::f32;
    if (has('C')) p.add("scale", {dims[scaled_axis(p)]}, scale_type, row_major(1));
    if (has('H')) p.add("shift", {dims[scaled_axis(p)]}, scale_type, row_major(1));
    p.add("dst", dims, types[1], to_format(tags.back(), dims)).output = true;
    if (p.driver != "bnorm") parse_scales(in, p);
    parse_post_ops(in, p, "dst");
    parse_in_place(in, p, "src");

    const std::string tag = is_layer ? in.flag("stat_tag", "any") : "abx";
    const format_t format = to_format(tag == "undef" ? "any" : tag, statistics);
    if (!has('G')) p.terms = volume(dims) / std::max<dim_t>(volume(statistics), 1);
    if (!has('G') && p.direction == direction_t::inference) return;
    if (!has('G') && volume(dims) == 0) throw unsupported_t("no values have no statistics");
    if (!p.is_rms) p.add("mean", statistics, type_t::f32, format).output = !has('G');
    tensor_t &variance = p.add("variance", statistics, type_t::f32, format);
    variance.output = !has('G');
    variance.range = {0.1, 4};
}

void parse_bnorm(reader_t &in, problem_t &p) {
    std::string text = in.descriptor();
    p.alpha = cut_real(text, "eps", usual_epsilon);
    const dims_t dims = parse_image(in, p, {text, "mb ic id ih iw"});
    parse_normalization(in, p, dims, {dims[1]}, "GCHRA");
}

void parse_gnorm(reader_t &in, problem_t &p) {
    std::string text = in.descriptor();
    p.alpha = cut_real(text, "eps", usual_epsilon);
    const descriptor_t d(text, "g mb ic id ih iw");
    p.groups = d.get("g", 1);
    if (d.get("ic") % p.groups != 0) reject("groups that divide the channels", in.descriptor());
    const dims_t dims = parse_image(in, p, d);
    parse_normalization(in, p, dims, {dims[0], p.groups}, "GCH");
}

void parse_lnorm(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    if (dims.size() < 2 || dims.size() > 5) reject("2 to 5 dimensions", in.descriptor());
    p.alpha = usual_epsilon;
    parse_normalization(in, p, dims, {dims.begin(), dims.end() - 1}, "GCHM");
}

// The number of each element's statistics.
dims_t set_of_each(const problem_t &p) {
    const dims_t &dims = p.at("src").dims, sets = sets_of(p);
    dims_t numbers(volume(dims));
    for (dim_t i = 0; i < dim_t(numbers.size()); ++i)
        for (dim_t d = dim_t(dims.size()) - 1, rest = i, step = 1; d >= 0;
             rest /= dims[d], step *= sets[d--])
            numbers[i] += rest % dims[d] * sets[d] / dims[d] * step;
    return numbers;
}

expected_t normalization_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const dims_t &dims = p.at("src").dims;
    const values_t &src = r.inputs.at("src");
    const dims_t set = set_of_each(p);
    const bool is_given = r.inputs.contains("variance");
    values_t mean(volume(sets_of(p))), variance = is_given ? r.inputs.at("variance") : mean;
    if (r.inputs.contains("mean")) mean = r.inputs.at("mean");
    if (!is_given) {
        for (std::size_t i = 0; i < src.size() && !p.is_rms; ++i)
            mean[set[i]] += src[i] / double(p.terms);
        for (std::size_t i = 0; i < src.size(); ++i)
            variance[set[i]] += std::pow(src[i] - mean[set[i]], 2) / double(p.terms);
    }
    const double error = is_given ? 0 : long_sum_error / 2; // of the statistics, in deviations

    const dim_t channels = dims[scaled_axis(p)], inner = volume(dims, scaled_axis(p) + 1);
    const values_t scale = broadcast(p, r.inputs, "scale", {channels}, 1),
                   shift = broadcast(p, r.inputs, "shift", {channels}, 0);
    const eltwise_t relu("relu", 0, 0);
    const values_t *addends = p.find("src1") ? &r.inputs.at("src1") : nullptr;
    const double src_scale = p.find("scales.src") ? r.inputs.at("scales.src")[0] : 1;
    intervals_t results(src.size());
    for (std::size_t i = 0; i < src.size(); ++i) {
        const std::size_t c = i / inner % channels;
        const double factor = scale[c] / std::sqrt(variance[set[i]] + p.alpha),
                     centre = mean[set[i]];
        const double scaled = (src[i] - centre) * factor;
        // The mean may be folded into the shift, so the error follows the terms and not their sum.
        const double size =
            (std::abs(src[i]) + std::abs(centre)) * std::abs(factor) + std::abs(shift[c]);
        results[i] = widen(scaled + shift[c], 0,
                           0x1p-21 * size + error * (std::abs(scaled) + std::abs(scale[c])));
        if (addends) results[i] = r.step(results[i] + (*addends)[i]);
        if (p.fused_relu) results[i] = relu(results[i]);
        results[i] = r.step(results[i] * src_scale);
    }
    expected_t expected{{"dst", r.finish(std::move(results), p.at("dst"))}};
    for (std::size_t i = 0; i < mean.size() && !is_given && p.find("variance"); ++i) {
        if (!p.is_rms)
            expected["mean"].push_back(widen(mean[i], 0x1p-22, error * std::sqrt(variance[i])));
        expected["variance"].push_back(widen(variance[i], 2 * error, 1e-12 * mean[i] * mean[i]));
    }
    return expected;
}

// `own_flags` lists the endings of --flags.
void draw_normalization(sweep_t &s, std::size_t rank, const std::string &own_flags,
                        bool takes_attributes) {
    s.flag("dir", s.word("FWD_I FWD_I FWD_D"));
    const std::string src = s.word(glue_type), tag = draw_tag(s, rank);
    const std::string types = s.flag("dt", s.chance(0.7) ? src : src + ":" + s.word(glue_type));
    const bool same_layout =
        s.flag("tag", s.chance(0.75) ? tag : tag + ":" + draw_tag(s, rank)) == tag;
    std::string flags = s.word("- - C H CH CH CH G GC GCH");
    flags += s.word(own_flags);
    std::erase(flags, '-');
    s.flag("flags", flags);
    if (types == src && same_layout && s.chance(0.3)) {
        s.flag("inplace", "true");
    } else if (takes_attributes && s.chance(0.4)) {
        draw_post_ops(s, {.rank = rank, .dst_type = split(types, ':').back()});
    }
    if (takes_attributes && s.chance(0.3))
        s.flag("attr-scales", s.word("dst:common:0.03 src:common+dst:common:0.02"));
}

void draw_bnorm(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(2, 5));
    s.describe(describe_image(dims) + s.word("eps0.00001 eps0.5"));
    draw_normalization(s, dims.size(), "- - - R A", false);
    if (s.chance(0.3)) s.flag("attr-post-ops", s.word("relu relu:0.1"));
}

void draw_gnorm(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(2, 5));
    dim_t groups = s.chance(0.2) ? dims[1] : s.between(1, dims[1]);
    while (dims[1] % groups != 0) --groups;
    s.describe("g" + std::to_string(groups) + describe_image(dims) + s.word("eps0.00001 eps0.5"));
    draw_normalization(s, dims.size(), "-", true);
}

void draw_lnorm(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(2, 5));
    s.describe(join(dims, 'x'));
    if (s.chance(0.6)) s.flag("tag", "abx");
    draw_normalization(s, dims.size(), "- - M", true);
    s.flag("stat_tag", s.word("any abx axb"));
    s.flag("ss_dt", s.word("f32 f32 bf16 f16"));
}

} // namespace

const driver_t bnorm_driver{"bnorm", parse_bnorm, normalization_reference, draw_bnorm};
const driver_t lnorm_driver{"lnorm", parse_lnorm, normalization_reference, draw_lnorm};
const driver_t gnorm_driver{"gnorm", parse_gnorm, normalization_reference, draw_gnorm};

} // namespace benchdnn
