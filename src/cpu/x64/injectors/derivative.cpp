// Each derivative is composed of forward functions. At a kink it takes oneDNN's value.
#include "cpu/x64/injectors/derivative.hpp"

#include <stdexcept>

#include "cpu/x64/injectors/comparison.hpp"
#include "cpu/x64/injectors/transcendental.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using enum predicate_t;

class derivative_t {
public:
    derivative_t(jit_generator &g, const eltwise_t &function, const Vmm &x)
        : g_(g), alpha_(function.alpha()), beta_(function.beta()), x_(x), given_(g.lease_vector()) {
        g.vmovaps(given_, x);
    }

    void emit(algorithm alg) {
        switch (alg) {
        case eltwise_relu:
        case eltwise_relu_use_dst_for_bwd: set(alpha_); return set_where(greater, 0, 1);
        case eltwise_elu:
            apply(eltwise_exp);
            multiply(alpha_);
            return set_where(greater, 0, 1);
        case eltwise_elu_use_dst_for_bwd: linear(1, alpha_); return set_where(greater, 0, 1);
        case eltwise_abs:
            set(0);
            set_where(greater, 0, 1);
            return set_where(less, 0, -1);
        case eltwise_clip: return set_between(alpha_, greater, beta_, 1);
        case eltwise_clip_v2:
        case eltwise_clip_v2_use_dst_for_bwd: return set_between(alpha_, greater_equal, beta_, 1);
        case eltwise_linear: return set(alpha_);
        case eltwise_square: return multiply(2);
        case eltwise_tanh: apply(eltwise_tanh); [[fallthrough]];
        case eltwise_tanh_use_dst_for_bwd: return g_.vfnmadd213ps(x_, x_, g_.constant(1));
        case eltwise_logistic: apply(eltwise_logistic); [[fallthrough]];
        case eltwise_logistic_use_dst_for_bwd: return g_.vfnmadd213ps(x_, x_, x_);
        case eltwise_sqrt: apply(eltwise_sqrt); [[fallthrough]];
        case eltwise_sqrt_use_dst_for_bwd: return apply(eltwise_pow, 0.5, -1);
        case eltwise_exp: return apply(eltwise_exp);
        case eltwise_exp_use_dst_for_bwd: return;
        case eltwise_log: return apply(eltwise_pow, 1, -1);
        case eltwise_pow:
            return beta_ == 0 ? set(0) : apply(eltwise_pow, alpha_ * beta_, beta_ - 1);
        case eltwise_soft_relu: multiply(alpha_); return apply(eltwise_logistic);
        case eltwise_swish:
            multiply(alpha_);
            g_.vmovaps(given_, x_);
            return logistic_gate();
        case eltwise_gelu_tanh: return gelu_tanh();
        case eltwise_gelu_erf: return gelu_erf();
        case eltwise_mish: return mish();
        case eltwise_hardsigmoid: take_gate(); return set_between(0, greater_equal, 1, alpha_);
        case eltwise_hardswish: return hardswish();
        default: throw std::logic_error("the algorithm has no derivative");
        }
    }

private:
    void apply(algorithm alg, float alpha = 0, float beta = 0) {
        emit_eltwise(g_, make_eltwise(alg, alpha, beta), {&x_, 1});
    }
    void linear(float slope, float offset) { apply(eltwise_linear, slope, offset); }
    void multiply(float factor) { g_.vmulps(x_, x_, g_.constant(factor)); }
    void set(float value) { g_.vmovaps(x_, g_.constant(value)); }

    void set_where(predicate_t predicate, float bound, float value) {
        comparison_t(g_, given_, predicate, g_.constant(bound)).replace(x_, g_.constant(value));
    }

    // `value` above `low`, until the given value is `beyond` `high`; else zero.
    void set_between(float low, predicate_t beyond, float high, float value) {
        comparison_t(g_, given_, greater, g_.constant(low)).value_or_zero(x_, g_.constant(value));
        set_where(beyond, high, 0);
    }

    // From here on the conditions are on αx + β.
    void take_gate() {
        g_.vmulps(given_, given_, g_.constant(alpha_));
        g_.vaddps(given_, given_, g_.constant(beta_));
    }

    void hardswish() {
        take_gate();
        linear(2 * alpha_, beta_);
        set_where(less_equal, 0, 0);
        set_where(greater_equal, 1, 1);
    }

    // The derivative of x v, with v = logistic(u), is v + v (1 - v) x u'. `x_` holds u, and
    // `given_` x u'.
    void logistic_gate() {
        apply(eltwise_logistic);
        g_.vfnmadd231ps(given_, given_, x_);
        g_.vfmadd231ps(x_, x_, given_);
    }

    void gelu_tanh() {
        constexpr double slope = 2 * 0.7978845608028654, cubic = slope * 0.044715;
        emit_at_most(g_, given_, 20);
        emit_at_least(g_, given_, -20);
        const auto factor = g_.lease_vector();
        const auto odd_cubic = [&](const Vmm &to, double leading) {
            g_.vmulps(factor, given_, g_.constant(float(leading)));
            g_.vfmadd213ps(factor, given_, g_.constant(float(slope)));
            g_.vmulps(to, given_, factor);
        };
        odd_cubic(x_, cubic);
        odd_cubic(given_, 3 * cubic);
        logistic_gate();
    }

    // Φ(x) + x φ(x). That is t = Φ(-|x|) - |x| φ(x) below zero, and 1 - t above.
    void gelu_erf() {
        const auto size = g_.lease_vector(), density = g_.lease_vector();
        g_.vandps(size, x_, g_.constant_bits(0x7fffffff));
        emit_at_most(g_, size, max_normal_tail);
        emit_normal_tail(g_, x_, size);
        g_.vmulps(density, size, g_.constant(-0.5));
        g_.vfmadd213ps(density, size, g_.constant(-0.918938533F)); // -ln √(2π)
        emit_exp(g_, density);
        g_.vfnmadd231ps(x_, size, density);
        g_.vmovaps(size, g_.constant(1));
        g_.vsubps(size, size, x_);
        comparison_t(g_, given_, greater, g_.constant(0)).replace(x_, size);
    }

    // With e = e^x and n = e (e + 2), it is (n + 4 x e (e + 1) / (n + 2)) / (n + 2).
    void mish() {
        emit_at_most(g_, given_, 20);
        g_.vmovaps(x_, given_);
        emit_exp(g_, x_);
        const auto term = g_.lease_vector(), divisor = g_.lease_vector();
        g_.vmovaps(term, x_);
        g_.vfmadd231ps(term, x_, x_);
        g_.vaddps(x_, x_, term);
        g_.vaddps(divisor, x_, g_.constant(2));
        g_.vdivps(term, term, divisor);
        g_.vmulps(term, term, given_);
        g_.vfmadd231ps(x_, term, g_.constant(4));
        g_.vdivps(x_, x_, divisor);
    }

    jit_generator &g_;
    float alpha_, beta_;
    const Vmm &x_;
    lease_t<Vmm> given_;
};

} // namespace

void emit_derivative(jit_generator &g, const eltwise_t &function, const Vmm &x) {
    derivative_t(g, function, x).emit(function.alg);
}

} // namespace kiln::impl::x64
