// The formula of each eltwise algorithm.
#include "cpu/x64/injectors/eltwise.hpp"

#include <cmath>
#include <stdexcept>

#include "cpu/x64/injectors/comparison.hpp"
#include "cpu/x64/injectors/transcendental.hpp"

namespace kiln::impl::x64 {

using enum algorithm;

namespace {

constexpr uint32_t sign_bit = 0x80000000;

void absolute(jit_generator &g, const Vmm &to, const Vmm &x) {
    g.vandps(to, x, g.constant_bits(~sign_bit));
}

void multiply(jit_generator &g, const Vmm &x, float factor) {
    if (factor != 1) g.vmulps(x, x, g.constant(factor));
}

void linear(jit_generator &g, const Vmm &to, const Vmm &x, const eltwise_t &function) {
    g.vmulps(to, x, g.constant(function.alpha()));
    g.vaddps(to, to, g.constant(function.beta()));
}

void hardsigmoid(jit_generator &g, const Vmm &to, const Vmm &x, const eltwise_t &function) {
    linear(g, to, x, function);
    emit_at_least(g, to, 0);
    emit_at_most(g, to, 1);
}

void hardswish(jit_generator &g, const Vmm &x, const eltwise_t &function) {
    const auto gate = g.lease_vector();
    linear(g, gate, x, function);
    g.vmaxps(gate, gate, g.constant(0));
    g.vminps(gate, gate, g.constant(1));
    g.vmulps(x, x, gate);
}

void round_to_even(jit_generator &g, const Vmm &x) {
    constexpr uint8_t nearest_even_quietly = 8;
    if (g.is_avx512()) return g.vrndscaleps(x, x, nearest_even_quietly);
    g.vroundps(x, x, nearest_even_quietly);
}

void reciprocal(jit_generator &g, const Vmm &x) {
    const auto one = g.lease_vector();
    g.vmovaps(one, g.constant(1));
    g.vdivps(x, one, x);
}

void one_plus_exp(jit_generator &g, const Vmm &x) {
    emit_exp(g, x);
    g.vaddps(x, x, g.constant(1));
}

void logistic(jit_generator &g, const Vmm &x) {
    g.vxorps(x, x, g.constant_bits(sign_bit));
    one_plus_exp(g, x);
    reciprocal(g, x);
}

void swish(jit_generator &g, const Vmm &x, float alpha) {
    const auto divisor = g.lease_vector();
    g.vmulps(divisor, x, g.constant(-alpha));
    one_plus_exp(g, divisor);
    g.vdivps(x, x, divisor);
}

// (1 + tanh u) / 2 is logistic(2u).
void gelu_tanh(jit_generator &g, const Vmm &x) {
    constexpr double slope = -2 * 0.7978845608028654, cubic = slope * 0.044715;
    const auto divisor = g.lease_vector();
    g.vmulps(divisor, x, g.constant(float(cubic)));
    g.vfmadd213ps(divisor, x, g.constant(float(slope)));
    g.vmulps(divisor, divisor, x);
    one_plus_exp(g, divisor);
    g.vdivps(x, x, divisor);
}

// max(x, 0) - |x| Φ(-|x|)
void gelu_erf(jit_generator &g, const Vmm &x) {
    const auto size = g.lease_vector(), tail = g.lease_vector();
    absolute(g, size, x);
    g.vminps(size, size, g.constant(max_normal_tail));
    emit_normal_tail(g, tail, size);
    emit_at_least(g, x, 0);
    g.vfnmadd231ps(x, size, tail);
}

// h / (h + 1), with h = (e^2x - 1) / 2.
void tanh(jit_generator &g, const Vmm &x) {
    g.vaddps(x, x, x);
    emit_half_expm1(g, x, 20);
    const auto divisor = g.lease_vector();
    g.vaddps(divisor, x, g.constant(1));
    g.vdivps(x, x, divisor);
}

void elu(jit_generator &g, const Vmm &x, float alpha) {
    const auto negative = g.lease_vector();
    g.vmovaps(negative, x);
    emit_half_expm1(g, negative, 0);
    multiply(g, negative, 2 * alpha);
    comparison_t(g, x, predicate_t::less, g.constant(0)).replace(x, negative);
}

// ln(1 + e^z) is max(z, 0) + ln(1 + e^-|z|).
void soft_relu(jit_generator &g, const Vmm &x, float alpha) {
    const auto rest = g.lease_vector();
    g.vmulps(rest, x, g.constant(alpha));
    g.vorps(rest, rest, g.constant_bits(sign_bit));
    emit_exp(g, rest);
    emit_log1p(g, rest);
    if (alpha < 0) g.vminps(x, x, g.constant(0));
    if (alpha >= 0) g.vmaxps(x, x, g.constant(0));
    g.vfmadd231ps(x, rest, g.constant(1 / alpha));
}

// tanh(ln(1 + e)) is n / (n + 2), with n = e (e + 2).
void mish(jit_generator &g, const Vmm &x) {
    const auto n = g.lease_vector();
    g.vminps(n, x, g.constant(20));
    emit_exp(g, n);
    const auto plus_two = g.lease_vector();
    g.vaddps(plus_two, n, g.constant(2));
    g.vmulps(n, n, plus_two);
    g.vaddps(plus_two, n, g.constant(2));
    g.vdivps(n, n, plus_two);
    g.vmulps(x, x, n);
}

void integer_power(jit_generator &g, const Vmm &x, int exponent) {
    if (exponent == 0) return g.vmovaps(x, g.constant(1));
    if (exponent < 0) reciprocal(g, x);
    const auto bits = unsigned(std::abs(exponent));
    const auto base = g.lease_vector();
    g.vmovaps(base, x);
    for (unsigned bit = std::bit_floor(bits) / 2; bit != 0; bit /= 2) {
        g.vmulps(x, x, x);
        if ((bits & bit) != 0) g.vmulps(x, x, base);
    }
}

void power(jit_generator &g, const Vmm &x, float exponent) {
    const bool is_whole = exponent == std::trunc(exponent);
    if (is_whole && std::abs(exponent) < 0x1p24F) return integer_power(g, x, int(exponent));
    if (exponent == 0.5F) return g.vsqrtps(x, x);
    if (is_whole) absolute(g, x, x); // so large a float is even
    emit_log(g, x);
    multiply(g, x, exponent);
    emit_exp(g, x);
}

void emit_one(jit_generator &g, const eltwise_t &function, const Vmm &x) {
    const float alpha = function.alpha();
    switch (function.alg) {
    case eltwise_relu: return emit_leaky_relu(g, x, g.constant(alpha));
    case eltwise_abs: return absolute(g, x, x);
    case eltwise_square: return g.vmulps(x, x, x);
    case eltwise_sqrt: return g.vsqrtps(x, x);
    case eltwise_round: return round_to_even(g, x);
    case eltwise_linear: return linear(g, x, x, function);
    case eltwise_hardsigmoid: return hardsigmoid(g, x, x, function);
    case eltwise_hardswish: return hardswish(g, x, function);
    case eltwise_exp: return emit_exp(g, x);
    case eltwise_log: return emit_log(g, x);
    case eltwise_logistic: return logistic(g, x);
    case eltwise_swish: return swish(g, x, alpha);
    case eltwise_gelu_tanh: return gelu_tanh(g, x);
    case eltwise_gelu_erf: return gelu_erf(g, x);
    case eltwise_tanh: return tanh(g, x);
    case eltwise_elu: return elu(g, x, alpha);
    case eltwise_soft_relu: return soft_relu(g, x, alpha);
    case eltwise_mish: return mish(g, x);
    case eltwise_pow: power(g, x, function.beta()); return multiply(g, x, alpha);
    default: throw std::logic_error("not an eltwise algorithm");
    }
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

bool is_long(const eltwise_t &function) {
    switch (function.alg) {
    case eltwise_relu:
    case eltwise_clip:
    case eltwise_abs:
    case eltwise_square:
    case eltwise_sqrt:
    case eltwise_round:
    case eltwise_linear:
    case eltwise_hardsigmoid:
    case eltwise_hardswish: return false;
    default: return true;
    }
}

int eltwise_registers(const eltwise_t &function) { return is_long(function) ? 4 : 1; }

void emit_eltwise(jit_generator &g, const eltwise_t &function, std::span<const Vmm> vectors) {
    const bool is_relu = function.alg == eltwise_relu && function.alpha() == 0;
    if (!is_relu && function.alg != eltwise_clip) {
        for (const Vmm &x : vectors) emit_one(g, function, x);
        return;
    }
    const auto bound = g.lease_vector();
    if (is_relu) g.zero(bound);
    if (!is_relu) g.vmovaps(bound, g.constant(function.alpha()));
    for (const Vmm &x : vectors) g.vmaxps(x, bound, x);
    if (is_relu) return;
    g.vmovaps(bound, g.constant(function.beta()));
    for (const Vmm &x : vectors) g.vminps(x, bound, x);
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
