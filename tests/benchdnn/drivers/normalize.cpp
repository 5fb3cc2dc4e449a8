// --bnorm, with given statistics, and --softmax.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../geometry.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

// Takes `eps`, the one key whose value is no integer, out of a descriptor.
float cut_epsilon(std::string &text) {
    const std::size_t start = text.find("eps");
    if (start >= text.find('n')) return 0.0625F;
    const std::size_t end =
        std::min(text.find_first_not_of("0123456789.e-", start + 3), text.size());
    const float epsilon = to_float(text.substr(start + 3, end - start - 3));
    text.erase(start, end - start + (end < text.size() && text[end] == '_'));
    return epsilon;
}

void parse_bnorm(reader_t &in, problem_t &p) {
    std::string text = in.descriptor();
    p.alpha = cut_epsilon(text);
    const descriptor_t d(text, "mb ic id ih iw");
    p.name = d.name;
    dims_t dims{0, d.get("ic")};
    for (const char letter : d.axis_letters()) dims.push_back(d.get({'i', letter}));
    dims[0] = parse_batch(in, d);
    parse_forward(in, p, "FWD_D");

    const std::string flags = in.flag("flags");
    const auto has = [&](char flag) { return flags.find(flag) != std::string::npos; };
    if (flags.find_first_not_of("GCHRA") != std::string::npos) reject("letters among GCHR", flags);
    if (!has('G') || has('A'))
        throw unsupported_t(
            "batch normalization is offered with given statistics (G), and no fused add");
    p.fused_relu = has('R');
    const type_t type = to_type(in.flag("dt", "f32"));
    const format_t format = to_format(in.flag("tag", "abx"), dims);
    p.add("src", dims, type, format);
    p.add("mean", {dims[1]}, type_t::f32, row_major(1));
    p.add("variance", {dims[1]}, type_t::f32, row_major(1)).range = {0.1, 4};
    if (has('C')) p.add("scale", {dims[1]}, type_t::f32, row_major(1));
    if (has('H')) p.add("shift", {dims[1]}, type_t::f32, row_major(1));
    p.add("dst", dims, type, format).output = true;
    parse_post_ops(in, p, "dst");
    parse_in_place(in, p, "src");
}

expected_t bnorm_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const dims_t &dims = p.at("src").dims;
    const values_t &src = r.inputs.at("src"), &mean = r.inputs.at("mean"),
                   &variance = r.inputs.at("variance");
    const values_t scale = broadcast(p, r.inputs, "scale", {dims[1]}, 1),
                   shift = broadcast(p, r.inputs, "shift", {dims[1]}, 0);
    const eltwise_t relu("relu", 0, 0);
    const dim_t pixels = volume(dims, 2);
    intervals_t results(src.size());
    for (std::size_t i = 0; i < src.size(); ++i) {
        const std::size_t c = i / pixels % dims[1];
        const double factor = scale[c] / std::sqrt(variance[c] + p.alpha);
        // The mean may be folded into the shift, so the error follows the terms and not their sum.
        const double size =
            (std::abs(src[i]) + std::abs(mean[c])) * std::abs(factor) + std::abs(shift[c]);
        results[i] = widen((src[i] - mean[c]) * factor + shift[c], 0, 0x1p-21 * size);
        if (p.fused_relu) results[i] = relu(results[i]);
    }
    return {{"dst", r.finish(std::move(results), p.at("dst"))}};
}

void draw_bnorm(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(2, 5));
    std::string descriptor = "mb" + std::to_string(dims[0]) + "ic" + std::to_string(dims[1]);
    for (std::size_t d = 2; d < dims.size(); ++d)
        descriptor += std::string{'i', "dhw"[3 - dims.size() + d]} + std::to_string(dims[d]);
    s.describe(descriptor + s.word("eps0.00001 eps0.5"));
    s.flag("dir", "FWD_I");
    s.flag("dt", s.word("f32 f32 bf16 f16 s8"));
    s.flag("tag", draw_tag(s, dims.size()));
    s.flag("flags", s.word("G GC GH GCH GCH GR GCHR"));
    if (s.chance(0.3)) s.flag("inplace", "true");
    if (s.chance(0.3)) s.flag("attr-post-ops", s.word("relu relu:0.1"));
}

void parse_softmax(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    parse_forward(in, p, "FWD_D");
    const std::string algorithm = lower_case(in.flag("alg", "softmax"));
    p.algorithm = choice(algorithm, "softmax logsoftmax softmax_accurate softmax_log") % 2
                      ? "logsoftmax"
                      : "softmax";
    p.axis =
        int(to_integer(in.flag("axis", dims.size() > 1 ? "1" : "0"), 0, dim_t(dims.size()) - 1));
    p.terms = dims[p.axis];
    add_source_and_result(in, p, dims, "any");
    // Far enough from zero that exp overflows unless the largest value is taken off first.
    if (!is_integer(p.at("src").type)) p.at("src").range = {90, 102};
    parse_scales(in, p);
    parse_post_ops(in, p, "dst");
    parse_in_place(in, p, "src");
}

expected_t softmax_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const values_t &src = r.inputs.at("src");
    const dims_t &dims = p.at("src").dims;
    const dim_t length = dims[p.axis], inner = volume(dims, p.axis + 1);
    const double scale = p.find("scales.src") ? r.inputs.at("scales.src")[0] : 1;
    const double error = 1e-5 + 0x1p-23 * std::sqrt(double(length));
    intervals_t results(src.size());
    for (dim_t row = 0; row * length < dim_t(src.size()); ++row) {
        const dim_t first = row / inner * inner * length + row % inner,
                    end = first + length * inner;
        double largest = -INFINITY, sum = 0;
        for (dim_t i = first; i < end; i += inner) largest = std::max(largest, src[i]);
        for (dim_t i = first; i < end; i += inner) sum += std::exp(src[i] - largest);
        for (dim_t i = first; i < end; i += inner) {
            const double logarithm = src[i] - largest - std::log(sum);
            results[i] = (p.algorithm == "softmax" ? widen(std::exp(logarithm), error, 1e-37)
                                                   : widen(logarithm, 1e-6, error)) *
                         scale;
        }
    }
    return {{"dst", r.finish(std::move(results), p.at("dst"))}};
}

void draw_softmax(sweep_t &s) {
    const dim_t lowest_rank = s.pinned("axis") ? to_integer(s.flag("axis", ""), 0, 4) + 1 : 1;
    const dims_t dims = draw_dims(s, s.between(lowest_rank, 5));
    s.describe(join(dims, 'x'));
    s.flag("dir", "FWD_I");
    s.flag("alg", s.word("softmax logsoftmax"));
    s.flag("axis", std::to_string(s.between(0, dim_t(dims.size()) - 1)));
    const std::string src = s.flag("sdt", s.word(glue_type)),
                      tag = s.flag("stag", draw_tag(s, dims.size()));
    const std::string dst = s.flag("ddt", s.chance(0.6) ? src : s.word(glue_type));
    const bool same_layout = s.flag("dtag", s.chance(0.5)   ? tag
                                            : s.chance(0.6) ? "any"
                                                            : draw_tag(s, dims.size())) == tag;
    if (src == dst && same_layout && s.chance(0.5)) s.flag("inplace", "true");
    if (among(dst, "s8 u8"))
        s.flag("attr-scales", s.word("dst:common:0.008 src:common+dst:common:0.004"));
    if (s.chance(0.3))
        draw_post_ops(s, {.rank = dims.size(), .dst_type = dst, .sum = false, .prelu = false});
}

} // namespace

const driver_t bnorm_driver{"bnorm", parse_bnorm, bnorm_reference, draw_bnorm};
const driver_t softmax_driver{"softmax", parse_softmax, softmax_reference, draw_softmax};

} // namespace benchdnn
