// --softmax.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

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
    const double error = long_sum_error;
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

const driver_t softmax_driver{"softmax", parse_softmax, softmax_reference, draw_softmax};

} // namespace benchdnn
