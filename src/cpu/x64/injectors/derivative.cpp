// Each derivative is composed of forward functions. At a kink it takes oneDNN's value.
#include "cpu/x64/injectors/derivative.hpp"

#include <algorithm>
#include <stdexcept>

#include "cpu/x64/injectors/transcendental.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using enum predicate_t;

// Beyond this, logistic and its slope are constant in f32. Clipping there avoids ∞ × 0.
constexpr float max_logit = 100;

class derivative_t {
public:
    derivative_t(const eltwise_t &function, const group_t &x)
        : alpha_(function.alpha()), beta_(function.beta()), x_(x), given_(x.spare()) {
        given_.set(x);
    }

    void emit(algorithm alg) const {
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
        case eltwise_tanh_use_dst_for_bwd: return subtract_square_from(1);
        case eltwise_logistic: apply(eltwise_logistic); [[fallthrough]];
        case eltwise_logistic_use_dst_for_bwd: return subtract_square_from(x_);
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
            apply(eltwise_clip, -max_logit, max_logit);
            given_.set(x_);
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
    void apply(algorithm alg, float alpha = 0, float beta = 0) const {
        emit_eltwise(make_eltwise(alg, alpha, beta), x_);
    }
    void linear(float slope, float offset) const { apply(eltwise_linear, slope, offset); }
    void multiply(float factor) const { x_.multiply(x_, factor); }
    void set(float value) const { x_.set(value); }

    void subtract_square_from(group_operand_t term) const {
        x_.each(term,
                [&](int i, const Operand &y) { x_.generator().vfnmadd213ps(x_[i], x_[i], y); });
    }

    void set_where(predicate_t predicate, float bound, float value) const {
        x_.set_where(given_, predicate, bound, value);
    }

    // `value` above `low`, until the given value is `beyond` `high`; else zero.
    void set_between(float low, predicate_t beyond, float high, float value) const {
        x_.set_or_zero(given_, greater, low, value);
        set_where(beyond, high, 0);
    }

    // From here on the conditions are on αx + β.
    void take_gate() const { emit_eltwise(make_eltwise(eltwise_linear, alpha_, beta_), given_); }

    void hardswish() const {
        take_gate();
        linear(2 * alpha_, beta_);
        set_where(less_equal, 0, 0);
        set_where(greater_equal, 1, 1);
    }

    // The derivative of x v, with v = logistic(u), is v + v (1 - v) x u'. `x_` holds u, and
    // `given_` x u'.
    void logistic_gate() const {
        apply(eltwise_logistic);
        given_.subtract_product(given_, x_);
        x_.add_product(x_, given_);
    }

    void gelu_tanh() const {
        constexpr double slope = 2 * 0.7978845608028654, cubic = slope * 0.044715;
        given_.at_most(20);
        given_.at_least(-20);
        const auto odd_cubic = [&](const group_t &to, double leading) {
            const group_t factor = x_.spare();
            factor.multiply(given_, float(leading));
            factor.multiply_add(given_, float(slope));
            to.multiply(given_, factor);
        };
        odd_cubic(x_, cubic);
        odd_cubic(given_, 3 * cubic);
        logistic_gate();
    }

    // Φ(x) + x φ(x). That is t = Φ(-|x|) - |x| φ(x) below zero, and 1 - t above.
    void gelu_erf() const {
        const group_t size = x_.spare();
        size.absolute(x_);
        size.at_most(max_normal_tail);
        emit_normal_tail(x_, size);
        const group_t density = x_.spare();
        density.multiply(size, -0.5F);
        density.multiply_add(size, -0.918938533F); // -ln √(2π)
        emit_exp(density);
        x_.subtract_product(size, density);
        size.set(1);
        size.subtract(size, x_);
        x_.set_where(given_, greater, 0, size);
    }

    // With e = e^x and n = e (e + 2), it is (n + 4 x e (e + 1) / (n + 2)) / (n + 2).
    void mish() const {
        given_.at_most(20);
        given_.at_least(-max_logit);
        x_.set(given_);
        emit_exp(x_);
        const group_t term = x_.spare(), divisor = x_.spare();
        term.set(x_);
        term.add_product(x_, x_);
        x_.add(x_, term);
        divisor.add(x_, 2);
        term.divide(term, divisor);
        term.multiply(term, given_);
        x_.add_product(term, 4);
        x_.divide(x_, divisor);
    }

    float alpha_, beta_;
    const group_t &x_;
    group_t given_;
};

} // namespace

int spare_groups_of_derivative(const eltwise_t &function) {
    return 1 + std::max(spare_groups(function), 1);
}

void emit_derivative(const eltwise_t &function, const group_t &x) {
    derivative_t(function, x).emit(function.alg);
}

} // namespace kiln::impl::x64
