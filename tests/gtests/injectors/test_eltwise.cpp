// Holds each eltwise function to the error bound of docs/post-ops.md, across all floats.
#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "injectors/harness.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using limits = std::numeric_limits<float>;

struct function_t {
    const char *name;
    algorithm alg;
    float alpha, beta;
    double (*exact)(double);
    double relative, absolute;
};

double softplus(double x) { return x > 700 ? x : std::log1p(std::exp(x)); }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double gelu_tanh(double x) {
    return x * logistic(2 * std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x));
}
double gelu_erf(double x) { return x < -40 ? 0 : x * std::erfc(-x / M_SQRT2) / 2; }
double power(double x, double exponent) { return x < 0 ? NAN : std::pow(x, exponent); }
double gate(double x) { return std::clamp(x / 4 + 0.5, 0., 1.); }

constexpr double tiny = 2e-38, rounding = 6e-8;
const std::array<function_t, 26> functions = {{
    {"exp", eltwise_exp, 0, 0, std::exp, 2.5e-7, tiny},
    {"log", eltwise_log, 0, 0, std::log, 2e-7, 0},
    {"tanh", eltwise_tanh, 0, 0, std::tanh, 3e-7, tiny},
    {"logistic", eltwise_logistic, 0, 0, logistic, 3e-7, tiny},
    {"elu", eltwise_elu, 0.5, 0, [](double x) { return x > 0 ? x : std::expm1(x) / 2; }, 2e-7,
     tiny},
    {"swish", eltwise_swish, 2, 0, [](double x) { return x * logistic(2 * x); }, 3e-7, 1e-35},
    {"soft_relu", eltwise_soft_relu, 1, 0, softplus, 4e-7, tiny},
    {"logsigmoid", eltwise_soft_relu, -1, 0, [](double x) { return -softplus(-x); }, 4e-7, tiny},
    {"mish", eltwise_mish, 0, 0, [](double x) { return x * std::tanh(softplus(x)); }, 5e-7, 1e-35},
    {"gelu_tanh", eltwise_gelu_tanh, 0, 0, gelu_tanh, 3e-7, 5e-8},
    {"gelu_erf", eltwise_gelu_erf, 0, 0, gelu_erf, 3e-7, 5e-8},
    {"pow", eltwise_pow, 1, 1.7F, [](double x) { return power(x, 1.7F); }, 1.5e-5, tiny},
    {"pow_negative", eltwise_pow, 1, -0.75, [](double x) { return power(x, -0.75); }, 1.5e-5, tiny},
    {"pow_5", eltwise_pow, -1, 5, [](double x) { return -std::pow(x, 5); }, 5 * 1.2e-7, tiny},
    {"pow_minus_2", eltwise_pow, 1, -2, [](double x) { return 1 / (x * x); }, 2 * 1.2e-7, tiny},
    {"pow_0", eltwise_pow, 3, 0, [](double) { return 3.; }, 0, 0},
    {"sqrt", eltwise_sqrt, 0, 0, std::sqrt, rounding, 0},
    {"square", eltwise_square, 0, 0, [](double x) { return x * x; }, rounding, tiny},
    {"abs", eltwise_abs, 0, 0, std::fabs, 0, 0},
    {"round", eltwise_round, 0, 0, std::nearbyint, 0, 0},
    {"relu", eltwise_relu, 0, 0, [](double x) { return x < 0 ? 0 : x; }, 0, 0},
    {"leaky_relu", eltwise_relu, 0.5, 0, [](double x) { return x < 0 ? x / 2 : x; }, 0, tiny},
    {"clip", eltwise_clip_v2, -1, 6, [](double x) { return std::clamp(x, -1., 6.); }, 0, 0},
    {"linear", eltwise_linear, 0.5, 3, [](double x) { return x / 2 + 3; }, rounding, 0},
    {"hardsigmoid", eltwise_hardsigmoid, 0.25, 0.5, gate, rounding, 0},
    {"hardswish", eltwise_hardswish, 0.25, 0.5, [](double x) { return x * gate(x); }, 1.2e-7, tiny},
}};

// The derivative of x logistic(u(x)), given u and x u'.
double gated_slope(double u, double stretch) {
    return std::abs(u) > 700 ? u > 0 : logistic(u) * (1 + stretch * logistic(-u));
}
double gelu_tanh_slope(double x) {
    const double slope = 2 * std::sqrt(2 / M_PI), square = 0.044715 * x * x;
    return gated_slope(slope * x * (1 + square), slope * x * (1 + 3 * square));
}
double gelu_erf_slope(double x) {
    if (std::abs(x) > 40) return x > 0;
    return std::erfc(-x / M_SQRT2) / 2 + x * std::exp(-x * x / 2) / std::sqrt(2 * M_PI);
}
double mish_slope(double x) {
    if (std::abs(x) > 300) return x > 0;
    return std::tanh(softplus(x)) + x * logistic(x) / std::pow(std::cosh(softplus(x)), 2);
}

constexpr double slope_error = 2e-6;
const std::array<function_t, 10> derivatives = {{
    {"exp", eltwise_exp, 0, 0, std::exp, 2.5e-7, tiny},
    {"log", eltwise_log, 0, 0, [](double x) { return 1 / x; }, rounding, tiny},
    {"tanh", eltwise_tanh, 0, 0, [](double x) { return std::pow(std::cosh(x), -2); }, 0,
     slope_error},
    {"logistic", eltwise_logistic, 0, 0, [](double x) { return logistic(x) * logistic(-x); }, 0,
     slope_error},
    {"elu", eltwise_elu, 0.5, 0, [](double x) { return x > 0 ? 1 : std::exp(x) / 2; }, 0,
     slope_error},
    {"swish", eltwise_swish, 2, 0, [](double x) { return gated_slope(2 * x, 2 * x); }, 0,
     slope_error},
    {"soft_relu", eltwise_soft_relu, 1, 0, logistic, 0, slope_error},
    {"mish", eltwise_mish, 0, 0, mish_slope, 0, slope_error},
    {"gelu_tanh", eltwise_gelu_tanh, 0, 0, gelu_tanh_slope, 0, slope_error},
    {"gelu_erf", eltwise_gelu_erf, 0, 0, gelu_erf_slope, 0, slope_error},
}};

// More vectors than a long function takes at once, and a prime number of them.
constexpr int long_tile = 11;

// Floats of all sizes, more of those where the functions bend, and the special ones.
std::vector<float> arguments() {
    std::vector<float> all = {
        0.F,           -0.F,           limits::infinity(),  -limits::infinity(),
        limits::max(), -limits::max(), limits::quiet_NaN(), 1.F};
    for (uint64_t bits = 1; bits >> 32 == 0; bits += 16411)
        all.push_back(std::bit_cast<float>(uint32_t(bits)));
    for (int i = -100000; i < 100000; ++i) all.push_back(float(i) * std::abs(float(i)) * 1.07e-8F);
    all.resize(round_up(dim_t(all.size()), 16 * long_tile));
    return all;
}

// In tiles of `rows` vectors, or in the epilogue's own loop if that is 0.
std::vector<float> evaluate(cpu_isa isa, const step_t &step, const std::vector<float> &x,
                            int rows) {
    test_kernel_t::conf_t conf{isa, rows, 1, vector_lanes(isa), {}};
    conf.epilogue.steps[conf.epilogue.length++] = step;
    const auto kernel = fetch_kernel<test_kernel_t>(conf);
    std::vector<float> y(x.size());
    const epilogue_values_t values{reinterpret_cast<char *>(y.data()), {}};
    std::vector<dim_t> offsets(rows == 0 ? long_tile : rows);
    for (dim_t at = 0; at < dim_t(x.size());) {
        for (dim_t &offset : offsets) offset = std::exchange(at, at + vector_lanes(isa));
        kernel({&x[offsets[0]], &values, offsets.data(), dim_t(offsets.size()), 0, 0});
    }
    return y;
}

// The error as a share of the bound. A result may overflow where the bound reaches that far.
double share_of_bound(const function_t &f, float x, float y) {
    const double exact = f.exact(x), bound = f.relative * std::abs(exact) + f.absolute;
    if (std::isnan(exact) || std::isnan(y))
        return std::isnan(exact) == std::isnan(y) ? 0 : INFINITY;
    if (std::isinf(exact) || y == exact) return y == exact ? 0 : INFINITY;
    if (std::isinf(y)) return y == float(exact * (1 + f.relative)) ? 0 : INFINITY;
    return std::abs(y - exact) / bound;
}

void check(step_t::kind_t kind, const function_t &f, const std::vector<float> &x) {
    const std::vector<cpu_isa> isas = native_isas();
    const step_t step{kind, make_eltwise(f.alg, f.alpha, f.beta), {}, {}};
    const std::vector<float> y = evaluate(isas.front(), step, x, 1);
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < x.size(); ++i)
        if (const double share = share_of_bound(f, x[i], y[i]); share > worst)
            worst = share, at = i;
    EXPECT_LE(worst, 1) << f.name << "(" << x[at] << ") = " << y[at];
    for (const cpu_isa isa : {isas.front(), isas.back()})
        for (const int rows : {0, long_tile}) {
            const std::vector<float> other = evaluate(isa, step, x, rows);
            EXPECT_EQ(std::memcmp(y.data(), other.data(), y.size() * sizeof(float)), 0)
                << implementation_name(f.name, isa) << " in tiles of " << rows;
        }
}

TEST(eltwise_injector, keeps_its_error_bounds_and_gives_the_same_bits_on_every_isa) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    const std::vector<float> x = arguments();
    for (const function_t &f : functions) check(step_t::kind_t::eltwise, f, x);
}

TEST(eltwise_injector, keeps_the_error_bounds_of_its_derivatives) {
    if (native_isas().empty()) GTEST_SKIP() << "the host lacks AVX2";
    const std::vector<float> x = arguments();
    for (const function_t &f : derivatives) check(step_t::kind_t::derivative, f, x);
}

} // namespace
} // namespace kiln::impl::x64
