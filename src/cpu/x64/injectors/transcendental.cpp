// Range reductions and minimax polynomials, whose coefficients are listed highest power first.
#include "cpu/x64/injectors/transcendental.hpp"

#include <limits>
#include <numbers>

#include "cpu/x64/injectors/comparison.hpp"

namespace kiln::impl::x64 {
namespace {

using limits = std::numeric_limits<float>;

constexpr int mantissa_bits = 23;
constexpr float ln2 = std::numbers::ln2_v<float>, ln2_rest = float(std::numbers::ln2 - ln2);

// to = scale * polynomial(x), for a scale that is a power of two.
void polynomial(jit_generator &g, const Vmm &to, const Vmm &x,
                std::initializer_list<float> coefficients, float scale = 1) {
    g.vmovaps(to, g.constant(scale * *coefficients.begin()));
    for (const float *next = coefficients.begin() + 1; next != coefficients.end(); ++next)
        g.vfmadd213ps(to, x, g.constant(scale * *next));
}

// Splits x into n ln 2 + r, leaves r in x and returns 2^(n - 1). Unlike 2^n, that is finite
// wherever e^x is. It is zero for n = -126 and infinite for n = 129.
lease_t<Vmm> split_exponent(jit_generator &g, const Vmm &x, float lowest, float highest) {
    emit_at_most(g, x, highest);
    emit_at_least(g, x, lowest);
    // Adding this rounds to an integer, whose low bits are the biased exponent.
    const Address rounder = g.constant(0x1.8p23F + 126);
    auto power = g.lease_vector();
    const auto n = g.lease_vector();
    g.vmovaps(power, rounder);
    g.vfmadd231ps(power, x, g.constant(std::numbers::log2e_v<float>));
    g.vsubps(n, power, rounder);
    g.vfnmadd231ps(x, n, g.constant(ln2));
    g.vfnmadd231ps(x, n, g.constant(ln2_rest));
    g.vpslld(power, power, mantissa_bits);
    return power;
}

// Splits a positive x into 2^e m with m in [√½, √2): `e` as a float, and m - 1 in `f`. Scales a
// denormal x.
void split_mantissa(jit_generator &g, const Vmm &x, const Vmm &e, const Vmm &f) {
    const auto correction = g.lease_vector();
    {
        const comparison_t is_denormal(g, x, predicate_t::less, g.constant(limits::min()));
        g.vmulps(f, x, g.constant(0x1p23F));
        is_denormal.replace(x, f);
        is_denormal.value_or_zero(correction, g.constant(23));
    }
    g.vpsubd(e, x, g.constant(std::numbers::sqrt2_v<float> / 2));
    g.vpsrad(e, e, mantissa_bits);
    g.vpslld(f, e, mantissa_bits);
    g.vpsubd(f, x, f);
    g.vsubps(f, f, g.constant(1));
    g.vcvtdq2ps(e, e);
    g.vsubps(e, e, correction);
}

} // namespace

// vminps and vmaxps give their second operand for NaN.
void emit_at_most(jit_generator &g, const Vmm &x, float limit) {
    const auto bound = g.lease_vector();
    g.vmovaps(bound, g.constant(limit));
    g.vminps(x, bound, x);
}

void emit_at_least(jit_generator &g, const Vmm &x, float limit) {
    const auto bound = g.lease_vector();
    g.vmovaps(bound, g.constant(limit));
    g.vmaxps(x, bound, x);
}

void emit_exp(jit_generator &g, const Vmm &x) {
    const auto half_power = split_exponent(g, x, -87.3F, 89.4F);
    const auto twice = g.lease_vector();
    polynomial(g, twice, x, {0.00831250753F, 0.0418902747F, 0.166671157F, 0.499992311F, 1, 1}, 2);
    g.vmulps(x, twice, half_power);
}

void emit_half_expm1(jit_generator &g, const Vmm &x, float limit) {
    const auto half_power = split_exponent(g, x, -20, limit);
    const auto term = g.lease_vector();
    polynomial(g, term, x,
               {0.00138825178F, 0.00836653821F, 0.0416672006F, 0.166665435F, 0.49999997F});
    g.vmulps(term, term, x);
    g.vfmadd231ps(x, term, x);
    g.vsubps(term, half_power, g.constant(0.5F));
    g.vfmadd213ps(x, half_power, term);
}

void emit_log(jit_generator &g, const Vmm &x) {
    const auto e = g.lease_vector(), f = g.lease_vector();
    split_mantissa(g, x, e, f);
    const auto term = g.lease_vector();
    polynomial(g, term, f,
               {0.0873257369F, -0.143069103F, 0.149184257F, -0.165706038F, 0.199620441F,
                -0.250017524F, 0.333339512F, -0.499999911F});
    g.vmulps(term, term, f);
    g.vfmadd231ps(f, term, f);
    g.vfmadd231ps(f, e, g.constant(ln2));

    const Address zero = g.constant(0);
    comparison_t(g, x, predicate_t::less, zero).replace(f, g.constant(limits::quiet_NaN()));
    comparison_t(g, x, predicate_t::equal, zero).replace(f, g.constant(-limits::infinity()));
    comparison_t(g, x, predicate_t::less, g.constant(limits::infinity())).replace(x, f);
}

void emit_log1p(jit_generator &g, const Vmm &x) {
    const auto ratio = g.lease_vector();
    polynomial(g, ratio, x,
               {0.00536481244F, -0.0300657433F, 0.079204455F, -0.137537956F, 0.191536516F,
                -0.248571634F, 0.33321324F, -0.499996483F, 1});
    g.vmulps(x, x, ratio);
}

void emit_normal_tail(jit_generator &g, const Vmm &to, const Vmm &x) {
    polynomial(g, to, x,
               {-1.61846231e-06F, 2.33852588e-05F, -0.000111800298F, -0.000132878951F,
                0.00493996684F, -0.0364135243F, -0.318291992F, -0.797885895F, -ln2});
    emit_exp(g, to);
}

} // namespace kiln::impl::x64
