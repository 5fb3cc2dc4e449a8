// The formula of each eltwise algorithm.
#include "cpu/x64/injectors/eltwise.hpp"

#include <cmath>
#include <stdexcept>

#include "cpu/x64/injectors/transcendental.hpp"

namespace kiln::impl::x64 {

using enum algorithm;

namespace {

void scale(const group_t &x, float factor) {
    if (factor != 1) x.multiply(x, factor);
}

void linear(const group_t &to, const group_t &x, const eltwise_t &function) {
    to.multiply(x, function.alpha());
    to.add(to, function.beta());
}

void clip(const group_t &x, float low, float high) {
    x.at_least(low);
    x.at_most(high);
}

void relu(const group_t &x, float slope) {
    if (slope == 0) return x.at_least(0);
    for (const Vmm &v : x) emit_leaky_relu(x.generator(), v, x.generator().constant(slope));
}

void hardswish(const group_t &x, const eltwise_t &function) {
    const group_t gate = x.spare();
    linear(gate, x, function);
    gate.maximum(gate, 0);
    gate.minimum(gate, 1);
    x.multiply(x, gate);
}

void round_to_even(const group_t &x) {
    constexpr uint8_t nearest_even_quietly = 8;
    jit_generator &g = x.generator();
    for (const Vmm &v : x)
        if (g.is_avx512())
            g.vrndscaleps(v, v, nearest_even_quietly);
        else
            g.vroundps(v, v, nearest_even_quietly);
}

void square_root(const group_t &x) {
    for (const Vmm &v : x) x.generator().vsqrtps(v, v);
}

void reciprocal(const group_t &x) {
    const group_t one = x.spare();
    one.set(1);
    x.divide(one, x);
}

void one_plus_exp(const group_t &x) {
    emit_exp(x);
    x.add(x, 1);
}

void logistic(const group_t &x) {
    x.each(-0.F, [&](int i, const Operand &sign) { x.generator().vxorps(x[i], x[i], sign); });
    one_plus_exp(x);
    reciprocal(x);
}

void swish(const group_t &x, float alpha) {
    const group_t divisor = x.spare();
    divisor.multiply(x, -alpha);
    one_plus_exp(divisor);
    x.divide(x, divisor);
}

// (1 + tanh u) / 2 is logistic(2u).
void gelu_tanh(const group_t &x) {
    constexpr double slope = -2 * 0.7978845608028654, cubic = slope * 0.044715;
    const group_t divisor = x.spare();
    divisor.multiply(x, float(cubic));
    divisor.multiply_add(x, float(slope));
    divisor.multiply(divisor, x);
    one_plus_exp(divisor);
    x.divide(x, divisor);
}

// max(x, 0) - |x| Φ(-|x|)
void gelu_erf(const group_t &x) {
    const group_t size = x.spare(), tail = x.spare();
    if (jit_generator &g = x.generator(); g.is_avx512()) {
        constexpr uint8_t smaller_magnitude = 0b1010;
        size.each(max_normal_tail, [&](int i, const Operand &limit) {
            g.vrangeps(size[i], x[i], limit, smaller_magnitude);
        });
    } else {
        size.absolute(x);
        size.minimum(size, max_normal_tail);
    }
    emit_normal_tail(tail, size);
    x.at_least(0);
    x.subtract_product(size, tail);
}

// h / (h + 1), with h = (e^2x - 1) / 2.
void tanh(const group_t &x) {
    x.add(x, x);
    emit_half_expm1(x, 20);
    const group_t divisor = x.spare();
    divisor.add(x, 1);
    x.divide(x, divisor);
}

void elu(const group_t &x, float alpha) {
    const group_t negative = x.spare();
    negative.set(x);
    emit_half_expm1(negative, 0);
    scale(negative, 2 * alpha);
    x.set_where(x, predicate_t::less, 0, negative);
}

// ln(1 + e^z) is max(z, 0) + ln(1 + e^-|z|).
void soft_relu(const group_t &x, float alpha) {
    const group_t rest = x.spare();
    rest.multiply(x, alpha);
    x.each(-0.F, [&](int i, const Operand &sign) { x.generator().vorps(rest[i], rest[i], sign); });
    emit_exp(rest);
    emit_log1p(rest);
    if (alpha < 0) x.minimum(x, 0);
    if (alpha >= 0) x.maximum(x, 0);
    x.add_product(rest, 1 / alpha);
}

// tanh(ln(1 + e)) is n / (n + 2), with n = e (e + 2).
void mish(const group_t &x) {
    const group_t n = x.spare();
    n.minimum(x, 20);
    emit_exp(n);
    const group_t plus_two = x.spare();
    plus_two.add(n, 2);
    n.multiply(n, plus_two);
    plus_two.add(n, 2);
    n.divide(n, plus_two);
    x.multiply(x, n);
}

void integer_power(const group_t &x, int exponent) {
    if (exponent == 0) return x.set(1);
    if (exponent < 0) reciprocal(x);
    const auto bits = unsigned(std::abs(exponent));
    const group_t base = x.spare();
    if (!std::has_single_bit(bits)) base.set(x);
    for (unsigned bit = std::bit_floor(bits) / 2; bit != 0; bit /= 2) {
        x.multiply(x, x);
        if ((bits & bit) != 0) x.multiply(x, base);
    }
}

void power(const group_t &x, float exponent) {
    const bool is_whole = exponent == std::trunc(exponent);
    if (is_whole && std::abs(exponent) < 0x1p24F) return integer_power(x, int(exponent));
    if (exponent == 0.5F) return square_root(x);
    if (is_whole) x.absolute(x); // so large a float is even
    emit_log(x);
    scale(x, exponent);
    emit_exp(x);
}

// With an estimate q of x^(-1/4) and d = 1 - x q^4, it is q^3 (1 - d)^(-3/4).
void inverse_three_quarters(const group_t &x) {
    jit_generator &g = x.generator();
    const auto estimate_inverse_root = [&](const group_t &to, const group_t &of) {
        for (int i = 0; i < x.size(); ++i)
            g.is_avx512() ? g.vrsqrt14ps(to[i], of[i]) : g.vrsqrtps(to[i], of[i]);
    };
    x.at_most(0x1p120F);
    const group_t q = x.spare(), square = x.spare();
    estimate_inverse_root(square, x);
    estimate_inverse_root(q, square);
    q.multiply(q, square);
    square.multiply(q, q);
    q.multiply(q, square);
    x.multiply(x, square);
    x.multiply_add(square, -1); // -d
    square.set(21.F / 32);
    square.multiply_add(x, -0.75F);
    square.multiply_add(x, 1);
    x.multiply(q, square);
}

algorithm forward_algorithm(algorithm alg) {
    switch (alg) {
    case eltwise_relu_use_dst_for_bwd: return eltwise_relu;
    case eltwise_tanh_use_dst_for_bwd: return eltwise_tanh;
    case eltwise_elu_use_dst_for_bwd: return eltwise_elu;
    case eltwise_sqrt_use_dst_for_bwd: return eltwise_sqrt;
    case eltwise_logistic_use_dst_for_bwd: return eltwise_logistic;
    case eltwise_exp_use_dst_for_bwd: return eltwise_exp;
    case eltwise_clip_v2_use_dst_for_bwd:
    case eltwise_clip_v2: return eltwise_clip;
    default: return alg;
    }
}

} // namespace

eltwise_t make_eltwise(algorithm alg, float alpha, float beta) {
    return {forward_algorithm(alg), std::bit_cast<uint32_t>(alpha), std::bit_cast<uint32_t>(beta)};
}

int spare_groups(const eltwise_t &function) {
    if (function.alg == usual_lrn_power) return 2;
    switch (function.alg) {
    case eltwise_hardswish: return 1;
    case eltwise_exp:
    case eltwise_logistic:
    case eltwise_tanh: return 2;
    case eltwise_swish:
    case eltwise_gelu_tanh:
    case eltwise_elu:
    case eltwise_soft_relu:
    case eltwise_mish: return 3;
    case eltwise_gelu_erf:
    case eltwise_log:
    case eltwise_pow: return 4;
    default: return 0;
    }
}

void emit_eltwise(const eltwise_t &function, const group_t &x) {
    if (function.alg == usual_lrn_power) return inverse_three_quarters(x);
    const float alpha = function.alpha();
    switch (function.alg) {
    case eltwise_relu: return relu(x, alpha);
    case eltwise_clip: return clip(x, alpha, function.beta());
    case eltwise_abs: return x.absolute(x);
    case eltwise_square: return x.multiply(x, x);
    case eltwise_sqrt: return square_root(x);
    case eltwise_round: return round_to_even(x);
    case eltwise_linear: return linear(x, x, function);
    case eltwise_hardsigmoid: linear(x, x, function); return clip(x, 0, 1);
    case eltwise_hardswish: return hardswish(x, function);
    case eltwise_exp: return emit_exp(x);
    case eltwise_log: return emit_log(x);
    case eltwise_logistic: return logistic(x);
    case eltwise_swish: return swish(x, alpha);
    case eltwise_gelu_tanh: return gelu_tanh(x);
    case eltwise_gelu_erf: return gelu_erf(x);
    case eltwise_tanh: return tanh(x);
    case eltwise_elu: return elu(x, alpha);
    case eltwise_soft_relu: return soft_relu(x, alpha);
    case eltwise_mish: return mish(x);
    case eltwise_pow: power(x, function.beta()); return scale(x, alpha);
    default: throw std::logic_error("not an eltwise algorithm");
    }
}

void emit_leaky_relu(jit_generator &g, const Vmm &x, const Operand &slope) {
    if (g.is_avx512()) {
        const auto is_negative = g.lease_mask();
        g.vpmovd2m(is_negative, x);
        return g.vmulps(x | is_negative, x, slope);
    }
    const auto scaled = g.lease_vector();
    g.vmulps(scaled, x, slope);
    g.vblendvps(x, x, scaled, x);
}

} // namespace kiln::impl::x64
