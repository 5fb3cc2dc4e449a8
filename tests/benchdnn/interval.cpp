// Interval arithmetic, and the elementwise and binary operations on intervals.
#include "interval.hpp"

#include "text.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

// What an approximation of a transcendental function is allowed.
constexpr double relative_error = 1e-5, absolute_error = 1e-6;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double bound(double x, double low, double high) { return std::min(std::max(x, low), high); }
interval_t truth(bool always, bool possibly) { return {double(always), double(possibly)}; }

} // namespace

interval_t hull(interval_t a, interval_t b) {
    if (a.unspecified() || b.unspecified()) return NAN;
    return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

interval_t widen(interval_t x, double relative, double absolute) {
    return {x.low * (x.low < 0 ? 1 + relative : 1 - relative) - absolute,
            x.high * (x.high < 0 ? 1 - relative : 1 + relative) + absolute};
}

interval_t operator+(interval_t a, interval_t b) { return {a.low + b.low, a.high + b.high}; }

interval_t operator*(interval_t a, interval_t b) {
    return hull(hull(a.low * b.low, a.low * b.high), hull(a.high * b.low, a.high * b.high));
}

interval_t rounded(interval_t x) { return {float(x.low), float(x.high)}; }
interval_t fusable(interval_t x) { return hull(x, rounded(x)); }

const char *const eltwise_names =
    "relu abs square sqrt round clip clip_v2 linear hardsigmoid hardswish exp log tanh logistic "
    "elu swish soft_relu mish gelu_erf gelu_tanh pow";

// clang-format off
enum class eltwise_t::kind_t {
    relu, abs, square, sqrt, round, clip, clip_v2, linear, hardsigmoid, hardswish, exp, log, tanh,
    logistic, elu, swish, soft_relu, mish, gelu_erf, gelu_tanh, pow
};
// clang-format on

eltwise_t::eltwise_t(const std::string &name, float alpha, float beta)
    : kind_(kind_t(choice(name, eltwise_names))), alpha_(alpha), beta_(beta) {}

double eltwise_t::value(double x) const {
    switch (kind_) {
    case kind_t::relu: return x > 0 ? x : alpha_ * x;
    case kind_t::abs: return std::abs(x);
    case kind_t::square: return x * x;
    case kind_t::sqrt: return std::sqrt(x);
    case kind_t::round: return std::nearbyint(x);
    case kind_t::clip:
    case kind_t::clip_v2: return bound(x, alpha_, beta_);
    case kind_t::linear: return alpha_ * x + beta_;
    case kind_t::hardsigmoid: return bound(alpha_ * x + beta_, 0, 1);
    case kind_t::hardswish: return x * bound(alpha_ * x + beta_, 0, 1);
    case kind_t::exp: return std::exp(x);
    case kind_t::log: return std::log(x);
    case kind_t::tanh: return std::tanh(x);
    case kind_t::logistic: return logistic(x);
    case kind_t::elu: return x > 0 ? x : alpha_ * std::expm1(x);
    case kind_t::swish: return x * logistic(alpha_ * x);
    case kind_t::soft_relu: return softplus(alpha_ * x) / alpha_;
    case kind_t::mish: return x * std::tanh(softplus(x));
    case kind_t::gelu_erf: return x / 2 * std::erfc(-x / M_SQRT2);
    case kind_t::gelu_tanh: return x * logistic(std::sqrt(8 / M_PI) * (x + 0.044715 * x * x * x));
    case kind_t::pow: return alpha_ * std::pow(x, beta_);
    }
    return NAN;
}

// Each function is monotonic on either side of this point.
double eltwise_t::turning_point() const {
    switch (kind_) {
    case kind_t::swish: return -1.278465 / alpha_;
    case kind_t::mish: return -1.192431;
    case kind_t::gelu_erf: return -0.751792;
    case kind_t::gelu_tanh: return -0.752461;
    default: return 0;
    }
}

interval_t eltwise_t::operator()(interval_t x) const {
    if (x.unspecified()) return x;
    if (kind_ >= kind_t::linear && kind_ <= kind_t::hardswish) {
        const interval_t line = rounded(fusable(x * alpha_) + beta_);
        if (kind_ == kind_t::linear || line.unspecified()) return line;
        const interval_t gate{bound(line.low, 0, 1), bound(line.high, 0, 1)};
        return kind_ == kind_t::hardsigmoid ? gate : rounded(x * gate);
    }
    interval_t y = value(x.low);
    if (x.high != x.low) y = hull(y, value(x.high));
    if (const double turn = turning_point(); x.low < turn && turn < x.high) {
        if (kind_ == kind_t::pow && beta_ < 0) return NAN; // a pole
        y = hull(y, value(turn));
    }
    return rounded(kind_ < kind_t::exp ? y : widen(y, relative_error, absolute_error));
}

const char *const binary_names = "add sub mul div min max ge gt le lt eq ne";

enum class binary_t::kind_t { add, sub, mul, div, min, max, ge, gt, le, lt, eq, ne };

binary_t::binary_t(const std::string &name) : kind_(kind_t(choice(name, binary_names))) {}

interval_t binary_t::operator()(interval_t a, interval_t b) const {
    if (a.unspecified() || b.unspecified()) return NAN;
    const bool equal = a.low == b.high && a.high == b.low;
    const bool apart = a.high < b.low || a.low > b.high;
    switch (kind_) {
    case kind_t::add: return rounded(a + b);
    case kind_t::sub: return rounded(a + b * -1);
    case kind_t::mul: return rounded(a * b);
    case kind_t::div:
        if (b.low <= 0 && b.high >= 0) return NAN;
        return rounded(
            hull(hull(a.low / b.low, a.low / b.high), hull(a.high / b.low, a.high / b.high)));
    case kind_t::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case kind_t::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case kind_t::ge: return truth(a.low >= b.high, a.high >= b.low);
    case kind_t::gt: return truth(a.low > b.high, a.high > b.low);
    case kind_t::le: return truth(a.high <= b.low, a.low <= b.high);
    case kind_t::lt: return truth(a.high < b.low, a.low < b.high);
    case kind_t::eq: return truth(equal, !apart);
    case kind_t::ne: return truth(apart, !equal);
    }
    return NAN;
}

} // namespace benchdnn
