// Each algorithm by its definition. Transcendentals are computed in f64 and rounded once.
#include "cpu/ref/functions.hpp"

#include <cmath>
#include <numbers>

namespace kiln::impl::ref {
namespace {

using enum algorithm;

constexpr double gelu_cubic = 0.044715;
constexpr double inverse_sqrt_2pi = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); }
double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
// (1 + tanh(u)) / 2 is logistic(2u), which does not cancel. This is 2u.
double gelu_argument(double x) { return 4 * inverse_sqrt_2pi * x * (1 + gelu_cubic * x * x); }
float clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

double derivative(algorithm alg, double x, double alpha, double beta) {
    switch (alg) {
    case eltwise_relu:
    case eltwise_relu_use_dst_for_bwd: return x > 0 ? 1 : alpha;
    case eltwise_tanh: return std::pow(std::cosh(x), -2);
    case eltwise_tanh_use_dst_for_bwd: return 1 - x * x;
    case eltwise_elu: return x > 0 ? 1 : alpha * std::exp(x);
    case eltwise_elu_use_dst_for_bwd: return x > 0 ? 1 : x + alpha;
    case eltwise_square: return 2 * x;
    case eltwise_abs: return x > 0 ? 1 : x < 0 ? -1 : 0;
    case eltwise_sqrt: return 0.5 / std::sqrt(x);
    case eltwise_sqrt_use_dst_for_bwd: return 0.5 / x;
    case eltwise_linear: return alpha;
    case eltwise_soft_relu: return logistic(alpha * x);
    case eltwise_logistic: return logistic(x) * logistic(-x);
    case eltwise_logistic_use_dst_for_bwd: return x * (1 - x);
    case eltwise_exp: return std::exp(x);
    case eltwise_exp_use_dst_for_bwd: return x;
    case eltwise_log: return 1 / x;
    case eltwise_clip: return x > alpha && x <= beta ? 1 : 0;
    case eltwise_clip_v2:
    case eltwise_clip_v2_use_dst_for_bwd: return x > alpha && x < beta ? 1 : 0;
    case eltwise_pow: return beta == 0 ? 0 : alpha * beta * std::pow(x, beta - 1);
    case eltwise_swish: return logistic(alpha * x) * (1 + alpha * x * logistic(-alpha * x));
    case eltwise_gelu_erf: return normal_cdf(x) + x * inverse_sqrt_2pi * std::exp(-x * x / 2);
    case eltwise_gelu_tanh: {
        const double u = gelu_argument(x),
                     slope = 4 * inverse_sqrt_2pi * (1 + 3 * gelu_cubic * x * x);
        return logistic(u) * (1 + x * slope * logistic(-u));
    }
    case eltwise_mish:
        return std::tanh(softplus(x)) + x * logistic(x) * std::pow(std::cosh(softplus(x)), -2);
    default: {
        const float line = float(alpha) * float(x) + float(beta);
        if (alg == eltwise_hardsigmoid) return line > 0 && line < 1 ? alpha : 0;
        return line <= 0 ? 0 : line >= 1 ? 1 : 2 * alpha * x + beta; // hardswish
    }
    }
}

} // namespace

float eltwise(algorithm alg, float x, float alpha, float beta) {
    const double wide = x;
    switch (alg) {
    case eltwise_relu:
    case eltwise_relu_use_dst_for_bwd: return x < 0 ? (alpha == 0 ? 0 : alpha * x) : x;
    case eltwise_tanh:
    case eltwise_tanh_use_dst_for_bwd: return float(std::tanh(wide));
    case eltwise_elu:
    case eltwise_elu_use_dst_for_bwd: return x > 0 ? x : float(alpha * std::expm1(wide));
    case eltwise_square: return x * x;
    case eltwise_abs: return std::abs(x);
    case eltwise_sqrt:
    case eltwise_sqrt_use_dst_for_bwd: return std::sqrt(x);
    case eltwise_linear: return alpha * x + beta;
    case eltwise_soft_relu: return float(softplus(alpha * wide) / alpha);
    case eltwise_hardsigmoid: return clamp(alpha * x + beta, 0, 1);
    case eltwise_hardswish: return x * clamp(alpha * x + beta, 0, 1);
    case eltwise_logistic:
    case eltwise_logistic_use_dst_for_bwd: return float(logistic(x));
    case eltwise_exp:
    case eltwise_exp_use_dst_for_bwd: return float(std::exp(wide));
    case eltwise_gelu_tanh: return float(x * logistic(gelu_argument(x)));
    case eltwise_gelu_erf: return float(x * normal_cdf(x));
    case eltwise_swish: return float(x * logistic(alpha * wide));
    case eltwise_mish: return float(x * std::tanh(softplus(x)));
    case eltwise_log: return float(std::log(wide));
    case eltwise_pow: return float(alpha * std::pow(wide, double(beta)));
    case eltwise_round: return std::nearbyint(x);
    default: return clamp(x, alpha, beta); // the three clips
    }
}

float eltwise_gradient(algorithm alg, float diff_dst, float data, float alpha, float beta) {
    return float(diff_dst * derivative(alg, data, alpha, beta));
}

float binary(algorithm alg, float x, float y, float condition) {
    switch (alg) {
    case binary_add: return x + y;
    case binary_sub: return x - y;
    case binary_mul: return x * y;
    case binary_div: return x / y;
    case binary_max: return larger(x, y);
    case binary_min: return smaller(x, y);
    case binary_ge: return float(x >= y);
    case binary_gt: return float(x > y);
    case binary_le: return float(x <= y);
    case binary_lt: return float(x < y);
    case binary_eq: return float(x == y);
    case binary_ne: return float(x != y);
    default: return condition != 0 ? x : y; // select
    }
}

} // namespace kiln::impl::ref
