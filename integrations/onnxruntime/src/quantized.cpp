// Translators of the quantized operators. Each QLinear one is spelt as its float twin between
// `dequantize` and `quantize`, which the graph folds back into int8 primitives.
#include "translation.hpp"

namespace kiln::onnx {
namespace {

// A list of one number stands for the whole tensor, whatever the axis.
value_t parameter(node_t &node, size_t input) {
    supported(!node.has(input) || node.rank(input) <= 1, "it quantizes by blocks or by batch");
    const bool is_one = node.has(input) && node.size(input, 0) == 1;
    return is_one ? node.add(op_t::squeeze, {node.any(input)}) : node.any(input);
}

value_t scale_at(node_t &node, size_t input) {
    supported(node.type(input) == type_t::f32, "its scale has the type ", node.type(input));
    return parameter(node, input);
}

// The tensor at `input`, with its scale and zero point at `scale` and the next place.
value_t dequantized(node_t &node, size_t input, size_t scale, int64_t axis = 0) {
    const type_t type = node.type(input);
    supported(impl::is_int8(type) || type == type_t::s32, "kiln lacks it for the type ", type);
    return node.add(op_t::dequantize,
                    {node.any(input), scale_at(node, scale), parameter(node, scale + 1)},
                    {.axis = axis});
}

value_t dequantized(node_t &node, size_t input) { return dequantized(node, input, input + 1); }

// The scale and zero point of the result are at `scale` and the next place.
void give_quantized(node_t &node, value_t x, size_t scale, int64_t axis = 0) {
    node.gives(node.add(op_t::quantize, {x, scale_at(node, scale), parameter(node, scale + 1)},
                        {.type = node.result_type(), .axis = axis}));
}

// An s32 bias is in units of the product of the scales at inputs 1 and 4.
value_t bias_at(node_t &node, size_t input) {
    if (!node.has(input)) return absent;
    const value_t unit = node.binary(algorithm::binary_mul, scale_at(node, 1), scale_at(node, 4));
    return node.add(op_t::dequantize, {node.any(input), unit}, {.axis = -1});
}

void quantize_linear(node_t &node) {
    node.ignore({"saturate", "output_dtype"});
    supported(node.integer("block_size", 0) == 0, "it quantizes by blocks");
    supported(node.integer("precision", 0) <= 1, "it divides in a type of its own");
    supported(node.type(0) == type_t::f32, "kiln lacks it for the type ", node.type(0));
    give_quantized(node, node.any(0), 1, node.integer("axis", 1));
}

void dequantize_linear(node_t &node) {
    node.ignore({"output_dtype"});
    supported(node.integer("block_size", 0) == 0, "it quantizes by blocks");
    node.gives(dequantized(node, 0, 1, node.integer("axis", 1)));
}

void quantize_dynamically(node_t &node) {
    const value_t x = node.floats(0);
    const value_t scale = node.add(op_t::dynamic_scale, {x});
    const value_t zero_point = node.add(op_t::dynamic_zero_point, {x});
    node.gives(node.add(op_t::quantize, {x, scale, zero_point}, {.type = type_t::u8}));
    node.gives(scale, 1);
    node.gives(zero_point, 2);
}

void matmul_integer(node_t &node) {
    supported(!node.has(2) || node.rank(2) == 0 || node.dims(2) == integers_t{1},
              "it has a zero point for each row");
    node.gives(node.add(op_t::integer_matmul,
                        {node.any(0), node.any(1), parameter(node, 2), parameter(node, 3)}));
}

void qlinear_conv(node_t &node) {
    const int64_t rank = std::max(node.rank(0), node.rank(3));
    give_quantized(
        node, convolve(node, dequantized(node, 0), dequantized(node, 3), bias_at(node, 8), rank),
        6);
}

void qlinear_matmul(node_t &node) {
    const value_t a = dequantized(node, 0, 1, -2), b = dequantized(node, 3, 4, -1);
    give_quantized(node, node.add(op_t::matmul, {a, b}), 6, -2);
}

void qgemm(node_t &node) {
    supported(node.real("alpha", 1) == 1, "it has an alpha");
    const bool is_transposed = node.integer("transB", 0) != 0;
    value_t b = dequantized(node, 3, 4, is_transposed ? 0 : 1);
    if (is_transposed) b = node.add(op_t::transpose, {b});
    value_t result = gemm_product(node, dequantized(node, 0), b);
    if (node.has(6)) result = node.binary(algorithm::binary_add, result, bias_at(node, 6));
    node.has(7) ? give_quantized(node, result, 7) : node.gives(result);
}

template <algorithm function>
void qlinear_binary(node_t &node) {
    give_quantized(node, node.binary(function, dequantized(node, 0), dequantized(node, 3)), 6);
}

void qlinear_function(node_t &node, algorithm function, float alpha) {
    give_quantized(node, node.eltwise(function, dequantized(node, 0), alpha), 3);
}

void qlinear_softmax(node_t &node) {
    const int64_t opset = node.integer("opset", 13);
    give_quantized(node, softmax_of(node, dequantized(node, 0), algorithm::softmax_accurate, opset),
                   3);
}

value_t dequantized_image(node_t &node) {
    supported(node.integer("channels_last", 0) == 0, "its channels are last");
    return dequantized(node, 0);
}

void qlinear_global_average(node_t &node) {
    give_quantized(node, pool_globally(node, dequantized_image(node), graph::reduction_t::mean), 3);
}

void qlinear_concat(node_t &node) {
    std::vector<value_t> parts;
    for (size_t input = 2; input < node.inputs(); input += 3)
        parts.push_back(dequantized(node, input));
    give_quantized(node, node.add(op_t::concat, parts, {.axis = node.integer("axis", 0)}), 0);
}

} // namespace

translators_t quantized_translators() {
    return {
        {"QuantizeLinear", quantize_linear},
        {"DequantizeLinear", dequantize_linear},
        {"DynamicQuantizeLinear", quantize_dynamically},
        {"MatMulInteger", matmul_integer},
        {"QLinearConv", qlinear_conv},
        {"QLinearMatMul", qlinear_matmul},
        {"com.microsoft.QuantizeLinear", quantize_linear},
        {"com.microsoft.DequantizeLinear", dequantize_linear},
        {"com.microsoft.QGemm", qgemm},
        {"com.microsoft.QLinearAdd", qlinear_binary<algorithm::binary_add>},
        {"com.microsoft.QLinearMul", qlinear_binary<algorithm::binary_mul>},
        {"com.microsoft.QLinearSigmoid",
         [](node_t &n) { qlinear_function(n, algorithm::eltwise_logistic, 0); }},
        {"com.microsoft.QLinearLeakyRelu",
         [](node_t &n) { qlinear_function(n, algorithm::eltwise_relu, n.real("alpha", .01F)); }},
        {"com.microsoft.QLinearSoftmax", qlinear_softmax},
        {"com.microsoft.QLinearAveragePool",
         [](node_t &n) { give_quantized(n, pool_average(n, dequantized_image(n)), 3); }},
        {"com.microsoft.QLinearGlobalAveragePool", qlinear_global_average},
        {"com.microsoft.QLinearConcat", qlinear_concat},
    };
}

} // namespace kiln::onnx
