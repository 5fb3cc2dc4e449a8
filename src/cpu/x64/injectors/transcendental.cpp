// Range reductions and minimax polynomials, whose coefficients are listed highest power first.
#include "cpu/x64/injectors/transcendental.hpp"

#include <limits>
#include <numbers>

namespace kiln::impl::x64 {
namespace {

using limits = std::numeric_limits<float>;

constexpr int mantissa_bits = 23;
constexpr float ln2 = std::numbers::ln2_v<float>, ln2_rest = float(std::numbers::ln2 - ln2);

// to = scale * polynomial(x), for a scale that is a power of two.
void polynomial(const group_t &to, const group_t &x, std::initializer_list<float> coefficients,
                float scale = 1) {
    to.set(scale * *coefficients.begin());
    for (const float *next = coefficients.begin() + 1; next != coefficients.end(); ++next)
        to.multiply_add(x, scale * *next);
}

// Adding this rounds to an integer n, and leaves the biased exponent of 2^(n - 1) in the low bits.
constexpr float rounder = 0x1.8p23F + 126;

void move_to_exponent(const group_t &rounded) {
    for (const Vmm &v : rounded) rounded.generator().vpslld(v, v, mantissa_bits);
}

// Splits x into n ln 2 + r, leaves r in x and returns 2^(n - 1). Unlike 2^n, that is finite
// wherever e^x is. It is zero for n = -126 and infinite for n = 129.
group_t split_exponent(const group_t &x) {
    group_t power = x.spare();
    const group_t n = x.spare();
    power.set(rounder);
    power.add_product(x, std::numbers::log2e_v<float>);
    n.subtract(power, rounder);
    x.subtract_product(n, ln2);
    x.subtract_product(n, ln2_rest);
    move_to_exponent(power);
    return power;
}

// Splits a positive x into 2^e m with m in [√½, √2): `e` as a float, and m - 1 in `f`. If x is
// denormal, it is scaled first.
void split_mantissa(const group_t &x, const group_t &e, const group_t &f) {
    jit_generator &g = x.generator();
    const group_t correction = x.spare();
    for (int i = 0; i < x.size(); ++i) {
        const comparison_t is_denormal(g, x[i], predicate_t::less, g.constant(limits::min()));
        g.vmulps(f[i], x[i], g.constant(0x1p23F));
        is_denormal.replace(x[i], f[i]);
        is_denormal.value_or_zero(correction[i], g.constant(23));
    }
    for (int i = 0; i < x.size(); ++i) {
        g.vpsubd(e[i], x[i], g.constant(std::numbers::sqrt2_v<float> / 2));
        g.vpsrad(e[i], e[i], mantissa_bits);
        g.vpslld(f[i], e[i], mantissa_bits);
        g.vpsubd(f[i], x[i], f[i]);
        g.vcvtdq2ps(e[i], e[i]);
    }
    f.subtract(f, 1);
    e.subtract(e, correction);
}

// 2^x for x up to 0, which needs no reduction by ln 2. It is zero from -125.5 down. AVX-512 gets
// the same bits from fewer instructions.
void power_of_two(const group_t &x) {
    jit_generator &g = x.generator();
    const auto of_fraction = [](const group_t &to, const group_t &fraction, float scale) {
        polynomial(to, fraction,
                   {0.00133002363F, 0.00966974534F, 0.0555056036F, 0.240222812F, ln2, 1}, scale);
    };
    if (g.is_avx512()) {
        constexpr uint8_t from_nearest_integer = 8;
        const group_t fraction = x.spare(), term = x.spare();
        for (int i = 0; i < x.size(); ++i) g.vreduceps(fraction[i], x[i], from_nearest_integer);
        x.subtract(x, fraction);
        of_fraction(term, fraction, 1);
        x.each(-126.F, [&](int i, const Operand &lowest) {
            const auto is_normal = g.lease_mask();
            g.vcmpps(is_normal, x[i], lowest, uint8_t(predicate_t::greater));
            g.vscalefps(x[i] | is_normal | g.T_z, term[i], x[i]);
        });
        return;
    }
    x.at_least(-126);
    const group_t half_power = x.spare(), term = x.spare();
    half_power.add(x, rounder);
    term.subtract(half_power, rounder);
    x.subtract(x, term);
    move_to_exponent(half_power);
    of_fraction(term, x, 2);
    x.multiply(term, half_power);
}

} // namespace

void emit_exp(const group_t &x) {
    x.at_most(89.4F);
    x.at_least(-87.3F);
    const group_t half_power = split_exponent(x);
    const group_t twice = x.spare();
    polynomial(twice, x, {0.00831250753F, 0.0418902747F, 0.166671157F, 0.499992311F, 1, 1}, 2);
    x.multiply(twice, half_power);
}

void emit_half_expm1(const group_t &x, float limit) {
    x.at_most(limit);
    x.at_least(-20);
    const group_t half_power = split_exponent(x);
    const group_t term = x.spare();
    polynomial(term, x, {0.00138825178F, 0.00836653821F, 0.0416672006F, 0.166665435F, 0.49999997F});
    term.multiply(term, x);
    x.add_product(term, x);
    term.subtract(half_power, 0.5F);
    x.multiply_add(half_power, term);
}

void emit_log(const group_t &x) {
    const group_t e = x.spare(), f = x.spare();
    split_mantissa(x, e, f);
    const group_t term = x.spare();
    polynomial(term, f,
               {0.0873257369F, -0.143069103F, 0.149184257F, -0.165706038F, 0.199620441F,
                -0.250017524F, 0.333339512F, -0.499999911F});
    term.multiply(term, f);
    f.add_product(term, f);
    f.add_product(e, ln2);

    f.set_where(x, predicate_t::less, 0, limits::quiet_NaN());
    f.set_where(x, predicate_t::equal, 0, -limits::infinity());
    x.set_where(x, predicate_t::less, limits::infinity(), f);
}

void emit_log1p(const group_t &x) {
    const group_t ratio = x.spare();
    polynomial(ratio, x,
               {0.00536481244F, -0.0300657433F, 0.079204455F, -0.137537956F, 0.191536516F,
                -0.248571634F, 0.33321324F, -0.499996483F, 1});
    x.multiply(x, ratio);
}

void emit_normal_tail(const group_t &to, const group_t &x) {
    polynomial(to, x,
               {-2.33494757e-06F, 3.37377969e-05F, -0.000161293734F, -0.000191703803F,
                0.00712686544F, -0.0525336117F, -0.459198266F, -1.151106F, -1});
    power_of_two(to);
}

} // namespace kiln::impl::x64
