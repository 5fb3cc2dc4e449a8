// Recognizes GELU, SiLU, hardswish and mish. Exporters write them with their factors in any order,
// but each is c * x * (a * f(p(x)) + b), for a function f and a polynomial p.
#include <array>
#include <cmath>
#include <numbers>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

using enum algorithm;

// The coefficients of 1, x, x^2 and x^3.
using cubic_t = std::array<double, 4>;

std::optional<cubic_t> product_of(const std::optional<cubic_t> &p,
                                  const std::optional<cubic_t> &q) {
    if (!p || !q) return {};
    cubic_t product{};
    for (size_t i = 0; i < 4; ++i)
        for (size_t j = 0; j < 4; ++j) {
            const double term = (*p)[i] * (*q)[j];
            if (i + j < 4) product[i + j] += term;
            if (i + j >= 4 && term != 0) return {};
        }
    return product;
}

// The node as a polynomial in x, if it is one within a few operators.
std::optional<cubic_t> cubic_of(const node_t *node, const node_t *x, int depth = 6) {
    if (node == x) return cubic_t{0, 1};
    if (depth == 0 || (!node->is(op_t::eltwise) && !node->is(op_t::binary))) return {};
    std::optional<cubic_t> p = cubic_of(node->source(), x, depth - 1);
    if (!p) return {};
    if (const std::optional<affine_t> line = affine_of(node)) {
        for (double &coefficient : *p) coefficient *= line->scale;
        (*p)[0] += line->shift;
        return p;
    }
    if (node->is(eltwise_square)) return product_of(p, p);
    if (node->is(eltwise_pow) && node->attributes.alpha == 1 && node->attributes.beta == 3)
        return product_of(p, product_of(p, p));
    if (!node->is(binary_mul) && !node->is(binary_add)) return {};
    const std::optional<cubic_t> q = cubic_of(node->operands[1], x, depth - 1);
    if (!q || node->is(binary_mul)) return product_of(p, q);
    for (size_t i = 0; i < 4; ++i) (*p)[i] += (*q)[i];
    return p;
}

// Equal but for the rounding of constants to this type.
bool is_close(double a, double b, type_t type) {
    const double tolerance = type == type_t::f32 ? 2e-6 : type == type_t::f16 ? 2e-3 : 1e-2;
    return std::abs(a - b) <= tolerance * std::abs(b);
}

// factor * function(x)
struct activation_t {
    algorithm function;
    double factor, alpha = 0, beta = 0;
};

// What x * (outer.scale * f + outer.shift) is.
std::optional<activation_t> activation_of(const node_t *f, affine_t outer, const node_t *x) {
    const node_t *inner = f->source();
    if (f->is(eltwise_tanh) && inner->is(eltwise_soft_relu) && inner->attributes.alpha == 1 &&
        inner->source() == x && outer.shift == 0)
        return activation_t{eltwise_mish, outer.scale};
    const std::optional<cubic_t> found = cubic_of(inner, x);
    if (!found || (*found)[2] != 0) return {};
    const auto [p0, p1, p2, p3] = *found;
    const double alpha = f->attributes.alpha, beta = f->attributes.beta;

    if (p0 == 0 && is_close(outer.shift, outer.scale, f->type)) {
        const double slope = std::sqrt(2 / std::numbers::pi);
        if (f->is(op_t::erf) && p3 == 0 && is_close(p1, 1 / std::numbers::sqrt2, f->type))
            return activation_t{eltwise_gelu_erf, 2 * outer.scale};
        if (f->is(eltwise_tanh) && is_close(p1, slope, f->type) &&
            is_close(p3, 0.044715 * slope, f->type))
            return activation_t{eltwise_gelu_tanh, 2 * outer.scale};
    }
    if (outer.shift != 0 || p3 != 0) return {};
    if (f->is(eltwise_logistic) && p0 == 0) return activation_t{eltwise_swish, outer.scale, p1};
    if (f->is(eltwise_hardsigmoid))
        return activation_t{eltwise_hardswish, outer.scale, alpha * p1, alpha * p0 + beta};
    if (f->is(eltwise_clip) && alpha == 0 && beta > 0 && std::isfinite(beta))
        return activation_t{eltwise_hardswish, outer.scale * beta, p1 / beta, p0 / beta};
    return {};
}

// The factor by which a node multiplies its source, if that is all it does.
std::optional<double> factor_of(const node_t *node) {
    const std::optional<affine_t> line = affine_of(node);
    if (!line || line->shift != 0) return {};
    return line->scale;
}

} // namespace

void recognize_activation(node_t *node) {
    if ((!node->is(op_t::eltwise) && !node->is(op_t::erf)) || !is_float(node->type)) return;
    affine_t outer;
    const node_t *gate = node;
    while (const std::optional<affine_t> line = affine_of(gate->only_user())) {
        outer = {outer.scale * line->scale, outer.shift * line->scale + line->shift};
        gate = gate->only_user();
    }
    node_t *result = gate->only_user();
    if (result == nullptr || !result->is(binary_mul) || result->type != node->type) return;

    node_t *x = other_operand(result, gate);
    double factor = 1;
    std::optional<activation_t> found;
    while (!(found = activation_of(node, outer, x))) {
        const std::optional<double> next = factor_of(x);
        if (!next) return;
        factor *= *next;
        x = x->source();
    }
    if (x->type != result->type) return;
    while (const std::optional<double> next = factor_of(result->only_user())) {
        factor *= *next;
        result = result->only_user();
    }
    factor *= found->factor;
    node_t *whole = labelled(applied(found->function, x, found->alpha, found->beta));
    node->net->replace(result, is_close(factor, 1, node->type)
                                   ? whole
                                   : applied(eltwise_linear, whole, factor, 0));
}

} // namespace kiln::graph
