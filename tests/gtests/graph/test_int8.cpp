// Quantized networks stay in int8, and give the same bytes on every ISA.

#include "harness.hpp"
#include "isa_test.hpp"

namespace kiln::graph::test {
namespace {

// Rounding moves a few values by one step, and later layers spread that.
constexpr double few_steps = 0.01;

value_t int8_convolution(builder_t &b, value_t x, const dims_t &weights, dim_t groups = 1,
                         type_t type = s8) {
    const value_t bias =
        b.add(op_t::dequantize, {b.uniform({weights[0]}, -500, 500, s32), b.number(1e-3)});
    return b.add(op_t::convolution, {x, b.int8_weights(weights, 0, type), bias},
                 {.groups = groups, .padding = padding_t::same_upper});
}

// As ONNX Runtime's quantizer writes them, with a ReLU hidden in the range of the next tensor.
void small_classifier(builder_t &b, type_t type) {
    const int lowest = type == u8 ? 0 : -128;
    const auto rounded = [&](value_t x, double scale, int zero) {
        return b.rounded(x, scale, lowest + zero, type);
    };
    value_t x =
        rounded(int8_convolution(b, rounded(b.input(f32), 0.008, 127), {32, 3, 3, 3}), 0.01, 0);
    x = b.add(op_t::pooling, {x}, {.algorithm = pooling_max, .kernel = {2}, .strides = {2}});
    x = rounded(x, 0.01, 0);
    value_t y = b.unary(eltwise_clip, int8_convolution(b, x, {32, 1, 3, 3}, 32), 0, 1.5F);
    y = rounded(int8_convolution(b, rounded(y, 0.007, 3), {32, 32, 1, 1}, 1, u8), 0.012, 101);
    x = rounded(b.unary(eltwise_relu, b.binary(binary_add, x, y)), 0.013, 0);
    y = rounded(int8_convolution(b, x, {16, 32, 3, 3}), 0.02, 120);
    const value_t z = rounded(int8_convolution(b, x, {8, 32, 1, 1}), 0.03, 110);
    x = rounded(b.add(op_t::concat, {y, z}, {.axis = 1}), 0.02, 120);
    b.output(
        b.add(op_t::quantize, {x, b.number(0.02), b.scalar(type, lowest + 120)}, {.type = type}));
    x = rounded(b.reshape(rounded(b.mean(x, {2, 3}), 0.011, 125), {0, -1}), 0.011, 125);
    b.output(b.add(op_t::matmul, {x, b.transpose(b.int8_weights({40, 24}, 0), {})}));
}

void dynamic_linear(builder_t &b) {
    const value_t x = b.input(f32), scale = b.add(op_t::dynamic_scale, {x});
    const value_t zero = b.add(op_t::dynamic_zero_point, {x});
    const value_t bytes = b.add(op_t::quantize, {x, scale, zero}, {.type = u8});
    value_t y = b.add(op_t::integer_matmul, {bytes, b.uniform({48, 20}, 0, 256, u8), zero,
                                             b.uniform({20}, 100, 150, u8)});
    y = b.binary(binary_mul, b.add(op_t::cast, {y}, {.type = f32}),
                 b.binary(binary_mul, scale, b.uniform({20})));
    b.output(b.binary(binary_add, y, b.uniform({20})));
}

TEST(int8, tensors_stay_quantized_from_layer_to_layer) {
    const tensors_t inputs{drawn({2, 3, 12, 10})};
    for (const type_t type : {u8, s8}) {
        const recipe_t recipe = [&](builder_t &b) { small_classifier(b, type); };
        report_t report;
        const tensors_t got = model_t(recipe).run(inputs, {}, &report);
        EXPECT_TRUE(agree(got, model_t(recipe, {.fuses = false}).run(inputs), few_steps));
        ASSERT_EQ(report.steps.size(), 10U) << steps_of(report);
        for (const report_step_t &step : std::span(report.steps).first(9))
            EXPECT_TRUE(step.result.starts_with(text(type))) << step.what << ": " << step.result;
    }
}

TEST(int8, a_lone_add_is_one_pass) {
    std::mt19937 random(1);
    const tensors_t inputs{drawn(random, u8, {3, 100}), drawn(random, s8, {3, 100})};
    const recipe_t recipe = [](builder_t &b) {
        const value_t x =
            b.add(op_t::dequantize, {b.input(u8), b.number(0.013), b.scalar(u8, 100)});
        const value_t y = b.add(op_t::dequantize, {b.input(s8), b.number(0.007), b.scalar(s8, -9)});
        b.output(b.add(op_t::quantize,
                       {b.binary(binary_add, x, y), b.number(0.0171), b.scalar(u8, 77)},
                       {.type = u8}));
    };
    EXPECT_TRUE(fuses_to("dequantize + add + quantize", inputs, recipe, 1e-3));
}

TEST(int8, a_matmul_of_two_activations_multiplies_integers) {
    EXPECT_TRUE(fuses_to("quantize | quantize | quantize | matmul",
                         {drawn({2, 9, 30}), drawn({2, 7, 30})}, [](builder_t &b) {
                             const value_t x = b.rounded(b.input(f32), 0.009, 120),
                                           y = b.rounded(b.input(f32), 0.008, 131);
                             b.output(b.add(op_t::matmul, {x, b.transpose(y, {0, 2, 1})}));
                         }));
}

TEST(int8, dynamic_quantization_scales_in_the_epilogue) {
    const tensors_t inputs{drawn({2, 5, 48})};
    report_t report;
    const tensors_t got = model_t(dynamic_linear).run(inputs, {}, &report);
    EXPECT_EQ(report.steps.back().what, "integer_matmul + cast + mul + add");
    EXPECT_TRUE(agree(got, model_t(dynamic_linear, {.fuses = false}).run(inputs)));
}

class int8_isa_t : public kiln::test::isa_test_t {};

TEST_P(int8_isa_t, gives_the_bytes_of_avx2) {
    const auto results = [] {
        tensors_t all = model_t(dynamic_linear).run({drawn({2, 5, 48})});
        for (const type_t type : {u8, s8})
            for (tensor_t &output : model_t([&](builder_t &b) {
                                        small_classifier(b, type);
                                    }).run({drawn({1, 3, 16, 16})}))
                all.push_back(std::move(output));
        return all;
    };
    const tensors_t got = results();
    set_max_cpu_isa(cpu_isa::avx2);
    EXPECT_TRUE(agree(got, results(), 0));
}

INSTANTIATE_TEST_SUITE_P(int8, int8_isa_t,
                         testing::Values(cpu_isa::avx2_vnni, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_vnni, cpu_isa::avx512_core_amx),
                         kiln::test::by_isa);

} // namespace
} // namespace kiln::graph::test
