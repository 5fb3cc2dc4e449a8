// Packed weights outside the problem that they were packed for, and problems with nothing in them.
#include "api/fixtures.hpp"

namespace kiln::test {
namespace {

using enum algorithm;

bool is_generated(const primitive_desc_base &pd) {
    return std::string(pd.impl_info_str()).starts_with("jit");
}

class packed_weights : public testing::Test {
protected:
    void SetUp() override {
        if (!is_generated(layer_.describe())) GTEST_SKIP() << "the portable path packs nothing";
    }

    desc packed_for(algorithm alg) const {
        layer_t layer = layer_;
        layer.alg = alg;
        return layer.describe().weights_desc();
    }

    layer_t layer_{.weights = {{48, 32, 3, 3}, f32, tag::any}};
    // Small integers, so that any order of summation gives the same result.
    const std::vector<float> values_{1, -2, 3, 0, 2, -1, -3, 2, 1, 1, -2};
};

TEST_F(packed_weights, reorder_to_any_other_packing) {
    const std::array packings{packed_for(convolution_direct), packed_for(convolution_winograd)};
    for (const desc &from : packings)
        for (const desc &to : packings) {
            const memory given = holding(from, values_), repacked = random_memory(to);
            const reorder::primitive_desc pd(given, repacked);
            EXPECT_TRUE(is_generated(pd)) << pd.impl_info_str();
            for (const int share : {2, 0, 1})
                reorder(pd).execute_share({{KILN_ARG_SRC, given}, {KILN_ARG_DST, repacked}}, share,
                                          3);
            EXPECT_TRUE(bytes_of(repacked) == bytes_of(holding(to, values_)));
        }
}

TEST_F(packed_weights, reorder_to_a_blocked_layout_with_padding) {
    layer_.weights = {{40, 32, 3, 3}, f32, tag::any};
    layer_.bias = {};
    layer_.dst = {{2, 40, 20, 20}, f32, tag::any};
    const memory given = holding(packed_for(convolution_direct), values_);
    const memory blocked({{40, 32, 3, 3}, f32, tag::OIhw16i16o}, cpu);
    const reorder::primitive_desc pd(given, blocked);
    EXPECT_TRUE(is_generated(pd)) << pd.impl_info_str();
    reorder(pd).execute(on, given, blocked);
    EXPECT_EQ(values_of(blocked), values_of(given));
}

TEST_F(packed_weights, of_the_forward_pass_serve_backward_data) {
    for (const memory::dims &sizes : {memory::dims{1, 48, 32, 3, 3}, {16, 3, 2, 3, 3}}) {
        layer_.weights = {sizes, f32, tag::any};
        const auto forward = layer_.describe();
        const auto gradient = [&](const desc &weights) {
            const convolution_backward_data::primitive_desc pd(cpu, convolution_direct, layer_.src,
                                                               weights, layer_.dst, {1, 1}, {1, 1},
                                                               {1, 1}, forward);
            EXPECT_TRUE(is_generated(pd)) << pd.impl_info_str();
            const memory result(layer_.src, cpu);
            primitive(pd).execute(on,
                                  {{KILN_ARG_DIFF_DST, holding(layer_.dst, {2, -1, 0, 1, 3, 1, 4})},
                                   {KILN_ARG_WEIGHTS, holding(weights, values_)},
                                   {KILN_ARG_DIFF_SRC, result}});
            return values_of(result);
        };
        EXPECT_TRUE(gradient(forward.weights_desc()) == gradient({sizes, f32, tag::goihw}));
    }
}

TEST_F(packed_weights, for_winograd_take_an_empty_batch_or_image) {
    layer_.weights = packed_for(convolution_winograd);
    layer_.padding = {0, 0};
    for (const algorithm alg : {convolution_winograd, convolution_auto})
        for (const auto &[mb, height] : {std::pair{0, 20}, {2, 2}}) {
            layer_.alg = alg;
            layer_.src = {{mb, 32, height, 20}, f32, tag::nchw};
            layer_.dst = {{mb, 48, height - 2, 18}, f32, tag::nchw};
            const auto pd = layer_.describe();
            EXPECT_EQ(pd.get_algorithm(), convolution_winograd);
            EXPECT_NO_THROW(primitive(pd).execute(on, arguments_for(pd)));
        }
}

TEST(empty_reduction, leaves_the_bias_in_a_matmul_of_run_time_sizes) {
    const desc open({KILN_RUNTIME_DIM_VAL, KILN_RUNTIME_DIM_VAL}, f32, tag::ab);
    const desc one({1, 1}, f32, tag::ab);
    const memory dst = holding({{2, 2}, f32, tag::ab}, {1});
    matmul(matmul::primitive_desc(cpu, open, open, one, open))
        .execute(on, {{KILN_ARG_SRC, memory({{2, 0}, f32, tag::ab}, cpu)},
                      {KILN_ARG_WEIGHTS, memory({{0, 2}, f32, tag::ab}, cpu)},
                      {KILN_ARG_BIAS, holding(one, {7})},
                      {KILN_ARG_DST, dst}});
    EXPECT_EQ(values_of(dst), std::vector<float>(4, 7));
}

} // namespace
} // namespace kiln::test
