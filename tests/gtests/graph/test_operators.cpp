// The operators' results on values worked out by hand, and their refusals.
#include <cmath>

#include "harness.hpp"

namespace kiln::graph::test {
namespace {

// Applies an operator to x and to further operands, once with x as an input and once as a constant.
testing::AssertionResult gives(const tensor_t &expected, op_t op, const tensor_t &x,
                               const tensors_t &others = {}, const attributes_t &attributes = {}) {
    for (const bool is_constant : {false, true}) {
        const model_t model([&](builder_t &b) {
            std::vector operands{is_constant ? b.borrow(x.layout.type, x.buffer())
                                             : b.input(x.layout.type)};
            for (const tensor_t &other : others)
                operands.push_back(b.copy(other.layout.type, other.buffer()));
            b.output(b.add(op, operands, attributes));
        });
        const tensors_t got = model.run(is_constant ? tensors_t{} : tensors_t{x});
        if (testing::AssertionResult result = agree(got, {expected}, 1e-6); !result)
            return result << (is_constant ? " as a constant: " : ": ")
                          << testing::PrintToString(got[0].numbers());
    }
    return testing::AssertionSuccess();
}

tensor_t list(type_t type, const std::vector<double> &numbers) {
    return {type, {std::ssize(numbers)}, numbers};
}
tensor_t line(const std::vector<double> &numbers) {
    return {f32, {1, 1, std::ssize(numbers)}, numbers};
}

TEST(operators, integers_keep_their_own_arithmetic) {
    const tensor_t x = list(s64, {7, -7, 7, -7}), y = list(s64, {2, 2, -2, 0});
    EXPECT_TRUE(gives(list(s64, {3, -3, -3, 0}), op_t::binary, x, {y}, {.algorithm = binary_div}));
    EXPECT_TRUE(gives(list(s64, {3, -4, -4, 0}), op_t::floor_divide, x, {y}));
    EXPECT_TRUE(gives(list(s64, {1, 1, -1, 0}), op_t::remainder, x, {y}));
    EXPECT_TRUE(gives(list(u8, {44}), op_t::binary, list(u8, {200}), {list(u8, {100})},
                      {.algorithm = binary_add}));
    EXPECT_TRUE(gives(list(u8, {0, 1}), op_t::binary, list(s32, {0x1p24, 0x1p24 + 1}),
                      {list(s32, {0x1p24})}, {.algorithm = binary_gt}));
    EXPECT_TRUE(gives(list(s32, {1, -1}), op_t::cast, list(f32, {1.9, -1.9}), {}, {.type = s32}));
    EXPECT_TRUE(gives(list(s64, {2401}), op_t::reduce, x, {},
                      {.reduction = reduction_t::product, .keeps_axes = true}));
    EXPECT_TRUE(gives(list(s64, {9, 6, 3}), op_t::range, {s64, {}, {9}},
                      {{s64, {}, {1}}, {s64, {}, {-3}}}));
}

TEST(operators, rare_functions_follow_their_definitions) {
    const tensor_t x = list(f32, {-1.5, 0.5});
    EXPECT_TRUE(gives(list(f32, {-2, 0}), op_t::floor, x));
    EXPECT_TRUE(gives(list(f32, {-1, 1}), op_t::ceil, x));
    EXPECT_TRUE(gives(list(f32, {std::sin(-1.5), std::sin(0.5)}), op_t::sin, x));
    EXPECT_TRUE(gives(list(f32, {std::cos(-1.5), std::cos(0.5)}), op_t::cos, x));
    EXPECT_TRUE(gives(list(f32, {0.5, 0.5}), op_t::remainder, x, {list(f32, {2})}));
    EXPECT_TRUE(gives(list(f32, {2.25, 0.125}), op_t::power, x, {list(f32, {2, 3})}));
}

TEST(operators, slices_gathers_and_pads_pick_the_right_elements) {
    const tensor_t x(f32, {2, 3}, {1, 2, 3, 4, 5, 6});
    EXPECT_TRUE(gives({f32, {2, 2}, {3, 1, 6, 4}}, op_t::slice, x,
                      {list(s64, {99}), list(s64, {-99}), list(s64, {-2})}, {.axes = {-1}}));
    EXPECT_TRUE(gives({f32, {0, 3}}, op_t::slice, x, {list(s64, {2}), list(s64, {1})}));
    EXPECT_TRUE(gives({f32, {2, 1, 2}, {3, 1, 6, 4}}, op_t::gather, x, {{s32, {1, 2}, {-1, 0}}},
                      {.axis = 1}));
    const auto padded = [](fill_t fill, const std::vector<double> &expected) {
        return gives(list(f32, expected), op_t::pad, list(f32, {1, 2, 3, 4}),
                     {list(s64, {4, -1}), list(f32, {9})}, {.fill = fill});
    };
    EXPECT_TRUE(padded(fill_t::constant, {9, 9, 9, 9, 1, 2, 3}));
    EXPECT_TRUE(padded(fill_t::reflect, {1, 2, 3, 2, 1, 2, 3}));
    EXPECT_TRUE(padded(fill_t::edge, {1, 1, 1, 1, 1, 2, 3}));
    EXPECT_TRUE(padded(fill_t::wrap, {3, 1, 2, 3, 1, 2, 3}));
}

TEST(operators, windows_pad_and_round_as_their_attributes_say) {
    const tensor_t x = line({1, 2, 3, 4}), taps = line({1, 10});
    EXPECT_TRUE(gives(line({21, 32, 43, 4}), op_t::convolution, x, {taps},
                      {.padding = padding_t::same_upper}));
    EXPECT_TRUE(gives(line({10, 21, 32, 43}), op_t::convolution, x, {taps},
                      {.padding = padding_t::same_lower}));
    EXPECT_TRUE(gives(line({10, 2, 20, 3, 30, 4, 40, 0}), op_t::deconvolution, x, {taps},
                      {.strides = {2}, .pads_begin = {1}, .output_padding = {1}}));
    // The last window has a pixel, a zero of padding, and a place beyond that.
    EXPECT_TRUE(gives(line({1, 3, 2}), op_t::pooling, x, {},
                      {.algorithm = pooling_avg_include_padding,
                       .kernel = {3},
                       .strides = {2},
                       .pads_begin = {1},
                       .pads_end = {1},
                       .rounds_up = true}));
    EXPECT_TRUE(gives(line({2, 3, 4}), op_t::adaptive_pooling, x, {list(s64, {3})},
                      {.algorithm = pooling_max}));
    EXPECT_TRUE(
        gives({f32, {3, 2}, {1, 2, 2, 3, 3, 4}}, op_t::resize, {f32, {2, 2}, {1, 2, 3, 4}},
              {list(s64, {3, 2})},
              {.algorithm = resampling_linear, .coordinates = coordinates_t::align_corners}));
}

TEST(operators, products_take_vectors_and_zero_points) {
    const tensor_t matrix(f32, {2, 2}, {1, 2, 3, 4}), vector = list(f32, {1, 10});
    EXPECT_TRUE(gives(list(f32, {21, 43}), op_t::matmul, matrix, {vector}));
    EXPECT_TRUE(gives(list(f32, {31, 42}), op_t::matmul, vector, {matrix}));
    EXPECT_TRUE(gives({f32, {}, {101}}, op_t::matmul, vector, {vector}));
    EXPECT_TRUE(gives({f32, {1, 2}, {0, 0}}, op_t::matmul, {f32, {1, 0}}, {{f32, {0, 2}}}));
    EXPECT_TRUE(gives({s32, {1, 2}, {250 * 254 - 5 * 254, -250 * 2 - 5 * 5}}, op_t::integer_matmul,
                      {u8, {1, 2}, {255, 0}},
                      {{u8, {2, 2}, {255, 0, 255, 7}}, list(u8, {5}), list(u8, {1, 2})}));
    EXPECT_TRUE(gives({f32, {2, 2}, {1, 2, 2, 3}}, op_t::attention, {f32, {2, 2}, {0, 0, 0, 0}},
                      {matrix, matrix}, {.is_causal = true}));
}

TEST(operators, quantize_rounds_ties_before_it_adds_the_zero_point) {
    EXPECT_TRUE(gives(list(u8, {1, 3, 0, 255}), op_t::quantize, list(f32, {1.5, 4.5, -9, 1e4}),
                      {list(f32, {3}), list(u8, {1})}, {.type = u8}));
    EXPECT_TRUE(gives({f32, {2, 2}, {0, 2, 15, 18}}, op_t::dequantize, {s8, {2, 2}, {1, 2, 3, 4}},
                      {list(f32, {2, 3}), list(s8, {1, -2})}));
    EXPECT_TRUE(gives({f32, {}, {2}}, op_t::dynamic_scale, list(f32, {-110, 400})));
    EXPECT_TRUE(gives({u8, {}, {55}}, op_t::dynamic_zero_point, list(f32, {-110, 400})));
    EXPECT_TRUE(gives({f32, {}, {1}}, op_t::dynamic_scale, list(f32, {0, 0})));
}

TEST(operators, a_refusal_names_the_operator_and_the_cause) {
    const auto running = [](op_t op, const tensors_t &inputs, const attributes_t &attributes = {}) {
        return [=] {
            model_t([&](builder_t &b) {
                std::vector<value_t> operands;
                for (const tensor_t &input : inputs) operands.push_back(b.input(input.layout.type));
                b.output(b.add(op, operands, attributes, "stem"));
            }).run(inputs);
        };
    };
    const tensor_t image = drawn({1, 3, 2, 2});
    EXPECT_TRUE(fails_with("matmul 'stem': operand 1 is needed", running(op_t::matmul, {image})));
    EXPECT_TRUE(fails_with("'stem': x of 1x3x2x2 does not fit weights of 4x2x1x1",
                           running(op_t::convolution, {image, drawn({4, 2, 1, 1})})));
    EXPECT_TRUE(fails_with("too small for a kernel of 3x3",
                           running(op_t::convolution, {image, drawn({4, 3, 3, 3})})));
    EXPECT_TRUE(fails_with("1x3x2x2 and 3 do not broadcast",
                           running(op_t::binary, {image, drawn({3})}, {.algorithm = binary_add})));
    EXPECT_TRUE(fails_with("1x3x2x2 cannot become 5x-1",
                           running(op_t::reshape, {image, list(s64, {5, -1})})));
    EXPECT_TRUE(fails_with("at most 64 elements", running(op_t::reshape, {image, {s64, {65}}})));
    EXPECT_TRUE(fails_with("has no axis 4", running(op_t::softmax, {image}, {.axis = 4})));
    EXPECT_TRUE(fails_with("index 3 is outside an axis of size 3",
                           running(op_t::gather, {image, list(s64, {0, 3})}, {.axis = 1})));
    EXPECT_TRUE(fails_with("pooling 'stem': ", running(op_t::pooling, {image},
                                                       {.algorithm = binary_add, .kernel = {2}})));
}

} // namespace
} // namespace kiln::graph::test
