// The steps that the drivers' references share.
#include "reference.hpp"

#include "text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace benchdnn {
namespace {

double wrap_s32(double value) { return std::int32_t(dim_t(value)); }

bool is_bare_s32(const problem_t &p) {
    const bool lone_sum = p.post_ops.size() == 1 && p.post_ops[0].kind == post_op_t::sum &&
                          p.post_ops[0].alpha == 1 && p.post_ops[0].zero_point == 0 &&
                          p.at("dst").initial == type_t::s32;
    for (const char *name : {"bia", "scales.src", "scales.wei", "scales.dst", "zero_points.dst"})
        if (p.find(name)) return false;
    return p.at("dst").type == type_t::s32 && (p.post_ops.empty() || lone_sum);
}

// What a product may lose, as a share of the largest, when --attr-fpmath lets f32 be narrowed.
double narrowing_error(const problem_t &p) {
    if (p.fpmath == "strict" || p.at("src").type != type_t::f32) return 0;
    return among(p.fpmath, "f16 tf32") ? 0x1p-11 : 0x1p-8;
}

// Whether the library may take an algorithm that rounds differently from the direct one.
bool may_be_fast(const problem_t &p) {
    const char *variable = std::getenv("KILN_ALGORITHMS");
    const std::string choice =
        p.algorithms.empty() && variable ? lower_case(variable) : p.algorithms;
    return p.algorithm == "wino" || choice == "fast" ||
           (p.algorithm == "auto" && choice != "direct");
}

// Spreads a bias or the weights' scales over the destination.
values_t per_channel(const reference_t &r, const std::string &name, std::size_t channel_axis,
                     double absent) {
    const dims_t &to = r.problem.at("dst").dims;
    const tensor_t *tensor = r.problem.find(name);
    if (!tensor || r.problem.driver == "matmul")
        return broadcast(r.problem, r.inputs, name, to, absent);

    dims_t channels(to.size(), 1), whole = tensor->dims;
    channels[channel_axis] = to[channel_axis];
    if (name != "bia") {
        const dims_t &weights = r.problem.at("wei").dims;
        std::copy_n(weights.begin(), weights.size() > r.problem.at("src").dims.size() ? 2 : 1,
                    whole.begin());
    }
    return broadcast(broadcast(r.inputs.at(name), tensor->dims, whole), channels, to);
}

void apply_post_op(const reference_t &r, std::size_t index, const tensor_t &dst, intervals_t &x) {
    const post_op_t &op = r.problem.post_ops[index];
    const auto argument = [&](const std::string &name) {
        return broadcast(r.problem, r.inputs, name + "." + std::to_string(index), dst.dims, 0);
    };
    if (op.kind == post_op_t::sum) {
        const values_t &old = r.inputs.at(dst.name);
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = r.step(x[i] + fusable(rounded(old[i] - op.zero_point) * op.alpha));
    } else if (op.kind == post_op_t::eltwise) {
        const eltwise_t function(op.algorithm, op.alpha, op.beta);
        for (auto &value : x) value = r.step(function(value));
    } else if (op.kind == post_op_t::prelu) {
        const values_t slope = argument("slope");
        for (std::size_t i = 0; i < x.size(); ++i) {
            const interval_t below{x[i].low, std::min(x[i].high, 0.0)};
            const interval_t above{std::max(x[i].low, 0.0), x[i].high};
            if (x[i].low < 0)
                x[i] = r.step(x[i].high > 0 ? hull(below * slope[i], above) : below * slope[i]);
        }
    } else if (op.algorithm == "select") {
        const values_t other = argument("operand"), condition = argument("condition");
        for (std::size_t i = 0; i < x.size(); ++i)
            if (condition[i] == 0) x[i] = other[i];
    } else {
        const binary_t function(op.algorithm);
        const values_t other = argument("operand");
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = r.step(function(x[i], other[i]));
    }
}

} // namespace

interval_t reference_t::step(interval_t x) const {
    return exact ? rounded(x) : rounded(widen(x, 0x1p-22));
}

values_t reference_t::centred(const std::string &name) const {
    values_t values = inputs.at(name);
    if (!problem.find("zero_points." + name)) return values;
    const values_t zero =
        broadcast(problem, inputs, "zero_points." + name, problem.at(name).dims, 0);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] -= zero[i];
    return values;
}

intervals_t reference_t::dequantized(const std::string &name) const {
    const values_t values = centred(name);
    const values_t scales = broadcast(problem, inputs, "scales." + name, problem.at(name).dims, 1);
    intervals_t results(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
        results[i] = fusable(fusable(values[i]) * scales[i]);
    return results;
}

intervals_t reference_t::accumulated(const values_t &sums, const values_t &a,
                                     const values_t &b) const {
    intervals_t results(sums.size());
    if (is_integer(problem.at("src").type)) {
        std::transform(sums.begin(), sums.end(), results.begin(), wrap_s32);
        return results;
    }
    // With data of either sign, partial sums grow as the root of the number of terms, and so does
    // the sum of their rounding errors. A lost or doubled term is still far outside this.
    const double product = largest_magnitude(a) * largest_magnitude(b);
    const auto terms = double(problem.terms);
    double error = (terms + 8) * 0x1p-22 * product;
    if (may_be_fast(problem))
        error += 2e-4 * std::max(largest_magnitude(sums), product * std::sqrt(terms) / 3);
    double relative = 0;
    if (exact && problem.direction == direction_t::backward_weights && problem.terms > long_sum) {
        relative = long_sum_error;
        error = 0x1p-20 * product;
    }
    // The roundings of operands are independent, and twice the root is eleven deviations of them.
    error += std::min(terms, 2 * std::sqrt(terms)) * narrowing_error(problem) * product;
    for (std::size_t i = 0; i < sums.size(); ++i) results[i] = widen(sums[i], relative, error);
    return results;
}

intervals_t reference_t::finish_products(intervals_t x, std::size_t channel_axis) const {
    const tensor_t &dst = problem.at("dst");
    if (exact && is_integer(problem.at("src").type) && is_bare_s32(problem)) {
        if (dst.initial) {
            const values_t &old = inputs.at("dst");
            for (std::size_t i = 0; i < x.size(); ++i) x[i] = wrap_s32(x[i].low + old[i]);
        }
        return x;
    }
    for (auto &value : x) value = step(value);
    if (problem.find("scales.src") || problem.find("scales.wei")) {
        const values_t source = broadcast(problem, inputs, "scales.src", dst.dims, 1);
        const values_t weights = per_channel(*this, "scales.wei", channel_axis, 1);
        const bool by_row = problem.find("scales.src") && problem.at("scales.src").mask != 0;
        for (std::size_t i = 0; i < x.size(); ++i)
            x[i] = by_row ? step(step(x[i] * source[i]) * weights[i])
                          : step(x[i] * step(source[i] * weights[i]));
    }
    if (problem.find("bia")) {
        const values_t bias = per_channel(*this, "bia", channel_axis, 0);
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = step(x[i] + bias[i]);
    }
    return finish(std::move(x), dst);
}

intervals_t reference_t::finish(intervals_t x, const tensor_t &dst) const {
    for (std::size_t index = 0; index < problem.post_ops.size(); ++index)
        apply_post_op(*this, index, dst, x);
    if (problem.find("scales.dst")) {
        const values_t scales = broadcast(problem, inputs, "scales.dst", dst.dims, 1);
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = step(x[i] * step(1 / scales[i]));
    }
    if (problem.find("zero_points.dst")) {
        const values_t zero = broadcast(problem, inputs, "zero_points.dst", dst.dims, 0);
        for (std::size_t i = 0; i < x.size(); ++i) x[i] = step(x[i] + rounded(zero[i]));
    }
    return x;
}

interval_t stored_as(type_t type, interval_t x) {
    if (x.unspecified()) return x;
    if (x.is_nan()) return is_integer(type) ? NAN : x;
    // Denormals may be flushed, and an s32 made from an f32 stops at the largest f32 it holds.
    if (std::abs(x.low) < 0x1p-126 || std::abs(x.high) < 0x1p-126) x = hull(x, 0);
    if (type == type_t::s32 && x.low >= 0x1p31) x.low = 2147483520;
    return {round_to(type, x.low), round_to(type, x.high)};
}

} // namespace benchdnn
