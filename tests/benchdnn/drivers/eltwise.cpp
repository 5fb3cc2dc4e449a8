// --eltwise, forward and backward.
#include "../attributes.hpp"
#include "../driver.hpp"
#include "../layout.hpp"
#include "shared.hpp"

#include <cmath>

namespace benchdnn {
namespace {

// These take their derivative from the forward result.
constexpr const char *from_result =
    "relu_dst tanh_dst elu_dst sqrt_dst logistic_dst exp_dst clip_v2_dst";

eltwise_t function_of(const problem_t &p) {
    return {p.algorithm.substr(0, p.algorithm.find("_dst")), p.alpha, p.beta};
}

void parse_eltwise(reader_t &in, problem_t &p) {
    const dims_t dims = parse_shapes(in, p, 1, 1)[0];
    const bool backward = upper_case(in.flag("dir")) == "BWD_D";
    if (backward)
        p.direction = direction_t::backward_data;
    else
        parse_forward(in, p, "FWD_D");
    p.alpha = to_float(in.flag("alpha", "0"));
    p.beta = to_float(in.flag("beta", "0"));
    p.algorithm = algorithm_name(in.flag("alg", "relu"));
    choice(p.algorithm, std::string(eltwise_names) + " " + from_result);
    const type_t type = to_type(in.flag("dt", "f32"));
    const format_t format = to_format(in.flag("tag", "abx"), dims);

    const bool uses_result = backward && among(p.algorithm, from_result);
    range_t &range = p.add(uses_result ? "dst" : "src", dims, type, format).range;
    if (!is_integer(type)) range = {among(p.algorithm, "log sqrt sqrt_dst pow") ? 0.01 : -8, 8};
    if (uses_result) range = {function_of(p).value(range.low), function_of(p).value(range.high)};
    if (backward) p.add("diff_dst", dims, type, format);
    p.add(backward ? "diff_src" : "dst", dims, type, format).output = true;
    if (!backward) parse_post_ops(in, p, "dst");
    parse_in_place(in, p, backward ? "diff_dst" : "src");
}

// Between the slopes on either side, so that at a kink both pass.
interval_t slope_at(const eltwise_t &f, double x) {
    const double step = 1e-7 * std::fmax(std::abs(x), 0.01), y = f.value(x);
    return hull((y - f.value(x - step)) / step, (f.value(x + step) - y) / step);
}

double slope_at_result(const problem_t &p, double y) {
    switch (choice(p.algorithm, from_result)) {
    case 0: return y > 0 ? 1 : p.alpha;
    case 1: return 1 - y * y;
    case 2: return y > 0 ? 1 : y + p.alpha;
    case 3: return 0.5 / y;
    case 4: return y * (1 - y);
    case 5: return y;
    default: return p.alpha < y && y < p.beta;
    }
}

expected_t eltwise_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const eltwise_t function = function_of(p);
    if (p.direction != direction_t::backward_data) {
        intervals_t results = r.dequantized("src");
        for (auto &value : results) value = r.step(function(value));
        return {{"dst", r.finish(std::move(results), p.at("dst"))}};
    }
    const bool uses_result = among(p.algorithm, from_result);
    const values_t &data = r.inputs.at(uses_result ? "dst" : "src"),
                   &gradient = r.inputs.at("diff_dst");
    intervals_t results(data.size());
    for (std::size_t i = 0; i < data.size(); ++i) {
        const interval_t slope =
            uses_result ? slope_at_result(p, data[i]) : slope_at(function, data[i]);
        results[i] = widen(slope, 2e-5, 1e-5) * gradient[i];
    }
    return {{"diff_src", std::move(results)}};
}

void draw_eltwise(sweep_t &s) {
    const dims_t dims = draw_dims(s, s.between(1, 5));
    s.describe(join(dims, 'x'));
    const bool integers = s.pinned("dt") && among(s.flag("dt", ""), "s32 s8 u8");
    const bool backward =
        s.flag("dir", s.word(integers ? "FWD_I" : "FWD_D FWD_I BWD_D")) == "BWD_D";
    const std::string type = s.flag("dt", s.word(backward ? "f32 f32 bf16 f16" : any_type));
    std::string name = s.word(s.chance(0.15) ? from_result : eltwise_names);
    if (among(type, "s32 s8 u8")) name = s.word("relu linear clip");
    if (backward && name == "round") name = "relu";
    name = s.flag("alg", name);

    const strings_t fields = split(draw_eltwise(s, name.substr(0, name.find("_dst"))), ':');
    if (fields.size() > 1) s.flag("alpha", name == "relu_dst" ? s.word("0 0.1") : fields[1]);
    if (fields.size() > 2) s.flag("beta", fields[2]);
    s.flag("tag", draw_tag(s, dims.size()));
    if (s.chance(0.3)) s.flag("inplace", "true");
    if (!backward && s.chance(0.3))
        draw_post_ops(s, {.rank = dims.size(), .dst_type = type, .sum = false, .prelu = false});
}

} // namespace

const driver_t eltwise_driver{"eltwise", parse_eltwise, eltwise_reference, draw_eltwise};

} // namespace benchdnn
