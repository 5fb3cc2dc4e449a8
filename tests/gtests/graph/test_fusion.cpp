// Which steps the common forms of networks become.
#include <cmath>

#include "harness.hpp"

namespace kiln::graph::test {
namespace {

const attributes_t same{.padding = padding_t::same_upper};

TEST(fusion, a_residual_block_is_its_convolutions) {
    EXPECT_TRUE(
        fuses_to("convolution | pad + convolution + batch_norm + relu | convolution + batch_norm + "
                 "add + relu",
                 {drawn({2, 3, 9, 9})}, [](builder_t &b) {
                     const value_t x = b.convolution(b.input(f32), {24, 3, 3, 3});
                     value_t y = b.add(op_t::pad, {x, b.integers({1, 2, 1, 0})}, {.axes = {2, 3}});
                     y = b.unary(eltwise_relu, b.batch_norm(b.convolution(y, {20, 24, 3, 3}), 20));
                     y = b.batch_norm(b.convolution(y, {24, 20, 1, 1}), 24);
                     b.output(b.unary(eltwise_relu, b.binary(binary_add, x, y)));
                 }));
}

TEST(fusion, mirrored_padding_joins_a_convolution) {
    for (const fill_t fill : {fill_t::reflect, fill_t::edge, fill_t::wrap})
        EXPECT_TRUE(fuses_to("pad + convolution", {drawn({1, 5, 30})}, [&](builder_t &b) {
            const value_t x =
                b.add(op_t::pad, {b.input(f32), b.integers({4, 2})}, {.axes = {-1}, .fill = fill});
            b.output(b.convolution(x, {7, 5, 7}));
        }));
}

TEST(fusion, repeated_pixels_join_a_convolution) {
    const auto upsampled = [](rounding_t rounding, const dims_t &sizes) {
        return [=](builder_t &b) {
            const value_t x = b.add(op_t::resize, {b.input(f32), b.integers(sizes)},
                                    {.algorithm = resampling_nearest,
                                     .coordinates = coordinates_t::asymmetric,
                                     .rounding = rounding});
            b.output(b.batch_norm(
                b.convolution(x, {6, 4, 3, 4}, {.pads_begin = {1, 0}, .pads_end = {1, 3}}), 6));
        };
    };
    const tensors_t inputs{drawn({2, 4, 5, 3})};
    EXPECT_TRUE(fuses_to("resize + convolution + batch_norm", inputs,
                         upsampled(rounding_t::down, {10, 9})));
    EXPECT_TRUE(
        fuses_to("resize | convolution + batch_norm", inputs, upsampled(rounding_t::up, {10, 9})));
    EXPECT_TRUE(fuses_to("resize | convolution + batch_norm", inputs,
                         upsampled(rounding_t::down, {10, 7})));
}

TEST(fusion, large_inverted_residuals_run_in_bands) {
    const recipe_t recipe = [](builder_t &b) {
        const value_t x = b.convolution(b.input(f32), {16, 3, 3, 3});
        value_t y = b.unary(eltwise_relu, b.convolution(x, {96, 16, 1, 1}));
        y = b.convolution(y, {96, 1, 3, 3}, {.groups = 96, .padding = padding_t::same_upper});
        y = b.convolution(b.unary(eltwise_clip, y, 0, 1), {16, 96, 1, 1});
        b.output(b.mean(b.binary(binary_add, x, y), {3}));
    };
    const tensors_t inputs{drawn({1, 3, 130, 120})};
    report_t report;
    const tensors_t got = model_t(recipe).run(inputs, {.count = 2}, &report);
    EXPECT_EQ(steps_of(report),
              "convolution | convolution + relu + convolution + clip + convolution + add | reduce");
    EXPECT_TRUE(agree(got, model_t(recipe, {.fuses = false}).run(inputs)));
    EXPECT_EQ(model_t(recipe).report({drawn({1, 3, 8, 8})}).steps.size(), 5U);
}

TEST(fusion, batch_norm_folds_into_a_grouped_deconvolution) {
    EXPECT_TRUE(fuses_to("deconvolution + batch_norm", {drawn({1, 6, 5, 4})}, [](builder_t &b) {
        const value_t y = b.add(op_t::deconvolution, {b.input(f32), b.uniform({6, 4, 3, 3})},
                                {.groups = 2, .strides = {2}, .output_padding = {1}});
        b.output(b.batch_norm(y, 8));
    }));
}

TEST(fusion, activations_are_recognized_in_any_order_of_their_factors) {
    using form_t = std::function<value_t(builder_t &, value_t)>;
    const auto times = [](builder_t &b, value_t x, double factor) {
        return b.binary(binary_mul, b.number(factor), x);
    };
    const auto plus = [](builder_t &b, value_t x, double term) {
        return b.binary(binary_add, x, b.number(term));
    };
    const auto erf_gate = [&](builder_t &b, value_t x, double divisor = std::sqrt(2)) {
        return plus(b, b.add(op_t::erf, {b.binary(binary_div, x, b.number(divisor))}), 1);
    };
    const std::vector<std::pair<std::string, form_t>> forms{
        {"gelu_erf",
         [&](builder_t &b, value_t x) {
             return times(b, b.binary(binary_mul, x, erf_gate(b, x)), 0.5);
         }},
        {"gelu_erf",
         [&](builder_t &b, value_t x) {
             return b.binary(binary_mul, times(b, x, 0.5), erf_gate(b, x));
         }},
        {"gelu_erf",
         [&](builder_t &b, value_t x) {
             return b.binary(binary_mul, times(b, erf_gate(b, x), 0.5), x);
         }},
        {"div | erf | add + mul",
         [&](builder_t &b, value_t x) { return b.binary(binary_mul, erf_gate(b, x, 1.4), x); }},
        {"gelu_tanh",
         [&](builder_t &b, value_t x) {
             const value_t cube = b.add(op_t::power, {x, b.number(3)});
             const value_t inner =
                 times(b, b.binary(binary_add, x, times(b, cube, 0.044715)), 0.7978845608);
             return b.binary(binary_mul, times(b, x, 0.5),
                             plus(b, b.unary(eltwise_tanh, inner), 1));
         }},
        {"swish",
         [&](builder_t &b, value_t x) {
             return b.binary(binary_mul, x, b.unary(eltwise_logistic, times(b, x, 1.702)));
         }},
        {"hardswish",
         [&](builder_t &b, value_t x) {
             const value_t gate = b.unary(eltwise_clip, plus(b, x, 3), 0, 6);
             return b.binary(binary_div, b.binary(binary_mul, x, gate), b.number(6));
         }},
        {"mish", [&](builder_t &b, value_t x) {
             return b.binary(binary_mul, x,
                             b.unary(eltwise_tanh, b.unary(eltwise_soft_relu, x, 1)));
         }}};
    std::vector<double> ramp(200);
    for (size_t i = 0; i < ramp.size(); ++i) ramp[i] = double(i) / 20 - 5;
    for (const auto &form : forms)
        EXPECT_TRUE(fuses_to(form.first, {{f32, {200}, ramp}},
                             [&](builder_t &b) { b.output(form.second(b, b.input(f32))); }));
}

TEST(fusion, layer_norm_is_recognized_along_any_axes) {
    const std::vector<std::pair<std::string, dims_t>> cases{{"layer_norm + mul + add", {3}},
                                                            {"layer_norm | mul + add", {1, 2, 3}},
                                                            {"layer_norm + mul + add", {1}},
                                                            {"group_norm + mul + add", {2, 3}}};
    for (const auto &one : cases)
        EXPECT_TRUE(fuses_to(one.first, {drawn({2, 6, 5, 20})}, [&](builder_t &b) {
            const value_t x = b.input(f32),
                          centred = b.binary(binary_sub, x, b.mean(x, one.second));
            const value_t variance = b.mean(b.add(op_t::power, {centred, b.number(2)}), one.second);
            value_t y = b.unary(eltwise_sqrt, b.binary(binary_add, variance, b.number(0.1)));
            y = b.binary(binary_mul, b.uniform({20}), b.binary(binary_div, centred, y));
            b.output(b.binary(binary_add, y, b.uniform({20})));
        }));
    EXPECT_TRUE(fuses_to("rms_norm", {drawn({7, 40})}, [](builder_t &b) {
        const value_t x = b.input(f32), power = b.mean(b.binary(binary_mul, x, x), {-1});
        b.output(b.binary(binary_mul, x, b.unary(eltwise_pow, power, 1, -0.5)));
    }));
}

TEST(fusion, group_norm_is_recognized_between_its_reshapes) {
    EXPECT_TRUE(fuses_to("convolution | group_norm + mul + swish | convolution",
                         {drawn({2, 4, 6, 5})}, [](builder_t &b) {
                             const value_t x = b.convolution(b.input(f32), {12, 4, 1, 1});
                             value_t y =
                                 b.add(op_t::group_norm,
                                       {b.reshape(x, {0, 3, -1}), b.uniform({3}), b.uniform({3})},
                                       {.epsilon = 1e-3F, .groups = 0});
                             y = b.add(op_t::reshape, {y, b.add(op_t::shape, {x})});
                             y = b.binary(binary_mul, y, b.uniform({12, 1, 1}));
                             y = b.binary(binary_mul, y, b.unary(eltwise_logistic, y));
                             b.output(b.convolution(y, {4, 12, 3, 3}));
                         }));
}

TEST(fusion, a_normalization_keeps_its_scale_its_shift_and_its_name) {
    EXPECT_TRUE(fuses_to("group_norm + relu", {drawn({2, 4, 9})}, [](builder_t &b) {
        const value_t y = b.add(op_t::group_norm, {b.input(f32), b.uniform({4}), b.uniform({4})});
        b.output(b.unary(eltwise_relu, y));
    }));
}

TEST(fusion, a_transformer_layer_copies_nothing) {
    EXPECT_TRUE(
        fuses_to("layer_norm | matmul + add | attention | matmul + add + add",
                 {drawn({2, 19, 32}), drawn({2, 1, 1, 19})}, [](builder_t &b) {
                     const value_t x = b.input(f32), mask = b.input(f32);
                     value_t all = b.add(op_t::layer_norm, {x, b.uniform({32}), b.uniform({32})},
                                         {.axis = -1});
                     all = b.reshape(b.linear(b.reshape(all, {-1, 32}), 32, 96), {2, -1, 3, 4, 8});
                     all = b.transpose(all, {2, 0, 3, 1, 4});
                     const auto part = [&](int index) {
                         return b.add(op_t::gather, {all, b.scalar(s64, index)});
                     };
                     const value_t queries = b.binary(binary_mul, part(0), b.number(0.6));
                     value_t y = b.add(op_t::matmul, {queries, b.transpose(part(1), {0, 1, 3, 2})});
                     y = b.binary(binary_add, mask, b.binary(binary_div, y, b.number(3)));
                     y = b.add(op_t::matmul, {b.add(op_t::softmax, {y}, {.axis = -1}), part(2)});
                     y = b.linear(b.reshape(b.transpose(y, {0, 2, 1, 3}), {-1, 32}), 32, 32);
                     b.output(b.binary(binary_add, x, b.reshape(y, {2, -1, 32})));
                 }));
}

TEST(fusion, projections_are_one_product_and_guards_against_masked_rows_go) {
    const tensors_t inputs{drawn({3, 16}), {f32, {3, 1}, {0, -INFINITY, 0}}};
    EXPECT_TRUE(fuses_to(
        "matmul + add + matmul + add + matmul + add | attention", inputs, [](builder_t &b) {
            const value_t x = b.input(f32), mask = b.input(f32);
            const auto heads = [&](double factor) {
                const value_t y = b.binary(binary_mul, b.linear(x, 16, 24), b.number(factor));
                return b.transpose(b.reshape(y, {3, 2, 12}), {1, 0, 2});
            };
            const value_t queries = heads(0.3), keys = b.transpose(heads(1), {0, 2, 1});
            value_t y = b.binary(binary_add, b.add(op_t::matmul, {queries, keys}), mask);
            y = b.add(op_t::softmax, {y}, {.axis = -1});
            y = b.add(op_t::select, {b.binary(binary_ne, y, y), b.number(0), y});
            b.output(b.add(op_t::matmul, {y, heads(1)}));
        }));
}

TEST(fusion, epilogues_reach_through_transposes) {
    EXPECT_TRUE(
        fuses_to("convolution | convolution | matmul + add + mul + add | convolution",
                 {drawn({1, 3, 8, 7})}, [](builder_t &b) {
                     const value_t x = b.convolution(b.input(f32), {16, 3, 1, 1});
                     value_t y = b.convolution(x, {16, 1, 7, 7},
                                               {.groups = 16, .pads_begin = {3}, .pads_end = {3}});
                     y = b.transpose(b.linear(b.transpose(y, {0, 2, 3, 1}), 16, 16), {0, 3, 1, 2});
                     y = b.binary(binary_add, b.binary(binary_mul, b.uniform({16, 1, 1}), y), x);
                     b.output(b.convolution(y, {2, 16, 1, 1}));
                 }));
}

TEST(fusion, the_sources_of_concats_are_written_in_place) {
    EXPECT_TRUE(fuses_to(
        "convolution | convolution | convolution | convolution | convolution",
        {drawn({2, 3, 6, 6})}, [](builder_t &b) {
            std::vector<value_t> features{b.convolution(b.input(f32), {8, 3, 3, 3}, same)};
            for (dim_t channels = 8; channels <= 32; channels += 8)
                features.push_back(b.convolution(b.add(op_t::concat, features, {.axis = 1}),
                                                 {8, channels, 3, 3}, same));
            b.output(features.back());
        }));
}

TEST(fusion, arithmetic_on_constants_and_sizes_takes_no_step) {
    EXPECT_TRUE(fuses_to("convolution", {drawn({1, 64, 20})}, [](builder_t &b) {
        const value_t x = b.input(f32), direction = b.uniform({32, 64, 3});
        const value_t length =
            b.add(op_t::reduce, {direction},
                  {.axes = {0, 1}, .reduction = reduction_t::norm_l2, .keeps_axes = true});
        const value_t y = b.add(op_t::convolution, {x, b.binary(binary_div, direction, length)});
        const value_t width = b.add(op_t::gather, {b.add(op_t::shape, {y}), b.integers({-1})});
        const value_t half = b.binary(binary_div, width, b.scalar(s64, 2));
        b.output(b.add(op_t::reshape, {y, b.add(op_t::concat, {b.integers({-1, 2}), half})}));
    }));
}

TEST(fusion, precision_bf16_narrows_what_lies_between_products) {
    const recipe_t recipe = [](builder_t &b) {
        const value_t x = b.unary(eltwise_relu, b.convolution(b.input(f32), {32, 32, 3, 3}));
        b.output(b.linear(b.transpose(x, {0, 2, 3, 1}), 32, 16));
    };
    const tensors_t inputs{drawn({1, 32, 8, 8})}, exact = model_t(recipe).run(inputs);
    report_t report;
    const tensors_t got =
        model_t(recipe, {.precision = precision_t::bf16}).run(inputs, {}, &report);
    ASSERT_EQ(steps_of(report), "cast | convolution + relu | matmul + add");
    EXPECT_EQ(report.steps[1].result, "bf16 1x32x6x6");
    EXPECT_TRUE(agree(got, exact, 1e-2));
    EXPECT_FALSE(agree(got, exact, 1e-4));
}

} // namespace
} // namespace kiln::graph::test
