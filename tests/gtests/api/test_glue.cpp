// The glue primitives on values that sweeps do not draw, and on teams of different sizes.
#include "api/glue.hpp"

namespace kiln::test {
namespace {

TEST(glue, softmax_gives_masked_and_distant_logits_no_weight) {
    under_each_glue_isa([] {
        for (const memory::dim length : {5, 67}) { // across vectors, and along the lanes
            std::vector<float> logits(length, -unbounded), expected(length, 0);
            logits[0] = -3e38F;
            logits[1] = logits[length - 1] = -1e30F;
            expected[1] = expected[length - 1] = 0.5F;
            const desc row({1, length}, f32, tag::nc);
            const softmax_forward::primitive_desc pd(cpu, inference, algorithm::softmax_accurate,
                                                     row, row, 1);
            EXPECT_EQ(forward_values(pd, logits), expected);
        }
    });
}

TEST(glue, shuffle_transposes_an_axis) {
    under_each_glue_isa([] {
        const desc row({1, 6}, f32, tag::nc);
        const shuffle_forward::primitive_desc pd(cpu, inference, row, row, 1, 3);
        EXPECT_EQ(forward_values(pd, {0, 1, 2, 3, 4, 5}), (floats{0, 3, 1, 4, 2, 5}));
        EXPECT_EQ(pd.get_group_size(), 3);
        EXPECT_TRUE(is_invalid({"group_size must divide", "6", "4"}, [&] {
            shuffle_forward::primitive_desc(cpu, inference, row, row, 1, 4);
        }));
    });
}

TEST(glue, prelu_scales_what_is_negative) {
    under_each_glue_isa([] {
        const desc matrix({2, 2}, f32, tag::nc);
        const prelu_forward::primitive_desc pd(cpu, inference, matrix, {{1, 2}, bf16, tag::any},
                                               matrix);
        const arguments slopes{{KILN_ARG_WEIGHTS, holding(pd.weights_desc(), {0.5F, -2})}};
        EXPECT_EQ(forward_values(pd, {-4, 3, 1, -3}, slopes), (floats{-2, 3, 1, 6}));
    });
}

// The threads cut the rows, so that pixels fall into other tiles.
TEST(glue, results_do_not_depend_on_the_team) {
    const auto describe = [](const primitive_attr &attr) {
        const desc small({1, 48, 1, 501}, f32, tag::nhwc), large({1, 48, 3, 1003}, f32, tag::nhwc);
        return std::vector<primitive_desc_base>{
            resampling_forward::primitive_desc(cpu, inference, algorithm::resampling_linear, small,
                                               large, attr),
            pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_avg_exclude_padding,
                                            large, small, {2, 2}, {3, 3}, {0, 0}, {0, 0}, {0, 0},
                                            attr),
            softmax_forward::primitive_desc(cpu, inference, algorithm::softmax_accurate, large,
                                            large, 3, attr),
            eltwise_forward::primitive_desc(cpu, inference, algorithm::eltwise_gelu_erf, large,
                                            large, attr)};
    };
    under_each_glue_isa([&] {
        primitive_attr one, many;
        one.set_max_threads(1);
        many.set_max_threads(7);
        const auto alone = describe(one), together = describe(many);
        for (size_t i = 0; i < alone.size(); ++i) {
            const std::vector<float> src = values_of(random_memory(alone[i].src_desc(0)));
            EXPECT_TRUE(forward_values(alone[i], src) == forward_values(together[i], src))
                << alone[i].impl_info_str();
        }
    });
}

} // namespace
} // namespace kiln::test
