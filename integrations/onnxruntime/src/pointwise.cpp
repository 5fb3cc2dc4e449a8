// Translators of the operators that work element by element.
#include <limits>

#include "translation.hpp"

namespace kiln::onnx {
namespace {

using enum algorithm;

void apply(node_t &node, algorithm function, float alpha = 0, float beta = 0) {
    node.gives(node.eltwise(function, node.floats(0), alpha, beta));
}

template <op_t op>
void unary(node_t &node) {
    node.gives(node.add(op, {node.floats(0)}));
}

// Of any number of inputs, from left to right.
value_t folded(node_t &node, algorithm function) {
    value_t result = node.numbers(0);
    for (size_t i = 1; i < node.inputs(); i++)
        result = node.binary(function, result, node.numbers(i));
    return result;
}

template <algorithm function>
void arithmetic(node_t &node) {
    node.gives(folded(node, function));
}

// Comparisons, and logic on booleans of 0 and 1. Neither can overflow, so any type will do.
template <algorithm function>
void logic(node_t &node) {
    node.gives(node.binary(function, node.any(0), node.any(1)));
}

void compare_with_zero(node_t &node, algorithm function) {
    node.gives(node.binary(function, node.any(0), node.number(0, node.any(0))));
}

void mean(node_t &node) {
    const value_t sum = folded(node, binary_add);
    node.gives(node.binary(binary_div, sum, node.number(double(node.inputs()), sum)));
}

void negate(node_t &node) {
    const value_t x = node.numbers(0);
    node.gives(node.binary(binary_mul, x, node.number(-1, x)));
}

void power(node_t &node) {
    const value_t base = node.floats(0);
    node.gives(node.add(op_t::power, {base, node.cast(node.numbers(1), node.type(0))}));
}

void modulo(node_t &node) {
    supported(node.integer("fmod", 0) == 0, "kiln lacks fmod");
    node.gives(node.add(op_t::remainder, {node.numbers(0), node.numbers(1)}));
}

void clip(node_t &node) {
    const auto is_fixed = [&](size_t input) { return !node.has(input) || node.is_constant(input); };
    if (node.type(0) == type_t::f32 && is_fixed(1) && is_fixed(2)) {
        constexpr float infinity = std::numeric_limits<float>::infinity();
        const float most = node.has(2) ? node.constant_floats(2).at(0) : infinity;
        const float least = node.has(1) ? node.constant_floats(1).at(0) : -infinity;
        return apply(node, eltwise_clip, std::min(least, most), most);
    }
    value_t x = node.any(0);
    if (node.has(1)) x = node.binary(binary_max, x, node.any(1));
    if (node.has(2)) x = node.binary(binary_min, x, node.any(2));
    node.gives(x);
}

void selu(node_t &node) {
    const value_t elu = node.eltwise(eltwise_elu, node.floats(0), node.real("alpha", 1.67326319F));
    node.gives(node.binary(binary_mul, elu, node.number(node.real("gamma", 1.05070102F), elu)));
}

void gelu(node_t &node) {
    apply(node, node.word("approximate", "none") == "tanh" ? eltwise_gelu_tanh : eltwise_gelu_erf);
}

void cast(node_t &node) {
    // These are for 8-bit floats.
    node.ignore({"saturate", "round_mode"});
    const auto to = ONNXTensorElementDataType(node.integer("to", 0));
    if (to == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL) return compare_with_zero(node, binary_ne);
    const type_t type = type_from(to);
    supported(!impl::is_int8(type) || type == node.type(0) || node.is_boolean(0),
              "kiln would saturate the type ", type, ", where ONNX wraps around");
    node.gives(node.cast(node.any(0), type));
}

} // namespace

translators_t pointwise_translators() {
    return {
        {"Abs", [](node_t &n) { apply(n, eltwise_abs); }},
        {"Elu", [](node_t &n) { apply(n, eltwise_elu, n.real("alpha", 1)); }},
        {"Exp", [](node_t &n) { apply(n, eltwise_exp); }},
        {"HardSigmoid",
         [](node_t &n) {
             apply(n, eltwise_hardsigmoid, n.real("alpha", .2F), n.real("beta", .5F));
         }},
        {"HardSwish", [](node_t &n) { apply(n, eltwise_hardswish, 1.F / 6, .5F); }},
        {"LeakyRelu", [](node_t &n) { apply(n, eltwise_relu, n.real("alpha", .01F)); }},
        {"Log", [](node_t &n) { apply(n, eltwise_log); }},
        {"Mish", [](node_t &n) { apply(n, eltwise_mish); }},
        {"Reciprocal", [](node_t &n) { apply(n, eltwise_pow, 1, -1); }},
        {"Relu", [](node_t &n) { apply(n, eltwise_relu); }},
        {"Round", [](node_t &n) { apply(n, eltwise_round); }},
        {"Sigmoid", [](node_t &n) { apply(n, eltwise_logistic); }},
        {"Softplus", [](node_t &n) { apply(n, eltwise_soft_relu, 1); }},
        {"Sqrt", [](node_t &n) { apply(n, eltwise_sqrt); }},
        {"Swish", [](node_t &n) { apply(n, eltwise_swish, n.real("alpha", 1)); }},
        {"Tanh", [](node_t &n) { apply(n, eltwise_tanh); }},
        {"Gelu", gelu},
        {"com.microsoft.Gelu", gelu},
        {"Selu", selu},
        {"Clip", clip},
        {"Neg", negate},
        {"Erf", unary<op_t::erf>},
        {"Floor", unary<op_t::floor>},
        {"Ceil", unary<op_t::ceil>},
        {"Sin", unary<op_t::sin>},
        {"Cos", unary<op_t::cos>},
        {"PRelu",
         [](node_t &n) {
             n.gives(n.add(op_t::prelu, {n.floats(0), n.floats(1)}));
         }},
        {"Add", arithmetic<binary_add>},
        {"Sub", arithmetic<binary_sub>},
        {"Mul", arithmetic<binary_mul>},
        {"Div", arithmetic<binary_div>},
        {"Sum", arithmetic<binary_add>},
        {"Max", arithmetic<binary_max>},
        {"Min", arithmetic<binary_min>},
        {"Mean", mean},
        {"Pow", power},
        {"Mod", modulo},
        {"Equal", logic<binary_eq>},
        {"Greater", logic<binary_gt>},
        {"GreaterOrEqual", logic<binary_ge>},
        {"Less", logic<binary_lt>},
        {"LessOrEqual", logic<binary_le>},
        {"And", logic<binary_mul>},
        {"Or", logic<binary_max>},
        {"Xor", logic<binary_ne>},
        {"Not", [](node_t &n) { compare_with_zero(n, binary_eq); }},
        {"IsNaN", [](node_t &n) { n.gives(n.binary(binary_ne, n.floats(0), n.floats(0))); }},
        {"Where",
         [](node_t &n) {
             n.gives(n.add(op_t::select, {n.any(0), n.any(1), n.any(2)}));
         }},
        {"Cast", cast},
    };
}

} // namespace kiln::onnx
