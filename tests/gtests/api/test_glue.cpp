// The glue primitives on values that sweeps do not draw, and on teams of different sizes.
#include "api/child.hpp"
#include "api/glue.hpp"
#include "api/jobs.hpp"

namespace kiln::test {
namespace {

TEST(glue, softmax_gives_masked_and_distant_logits_no_weight) {
    under_each_glue_isa([] {
        for (const memory::dim length :
             {5, 67, 70000}) { // across vectors, along them, and in parts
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

TEST(glue, softmax_is_accurate_on_any_length) {
    under_each_glue_isa([] {
        for (const memory::dims &sizes :
             {memory::dims{1024, 8}, {30000, 8}, {65536, 1}, {1 << 20, 1}}) {
            const desc data(sizes, f32, tag::ab);
            const softmax_forward::primitive_desc pd(cpu, inference, algorithm::softmax_accurate,
                                                     data, data, 0);
            floats logits(2 * sizes[1], 0), expected(logits.size());
            std::fill_n(logits.begin(), sizes[1], -2.3F);
            const double half_total = (1 + std::exp(double(-2.3F))) / 2 * double(sizes[0]);
            std::ranges::transform(logits, expected.begin(),
                                   [&](double x) { return float(std::exp(x) / half_total); });
            EXPECT_TRUE(are_near(forward_values(pd, logits), expected, 5e-6)) << sizes[0];
        }
    });
}

TEST(glue, scratch_does_not_grow_with_a_long_axis) {
    primitive_attr two;
    two.set_max_threads(2);
    const auto scratch_of = [](const primitive_desc_base &pd) {
        return pd.query_s64(query::memory_consumption_s64);
    };
    for (const tag layout : {tag::ab, tag::ba}) {
        const desc data({4 << 20, 2}, f32, layout);
        EXPECT_LT(scratch_of(softmax_forward::primitive_desc(
                      cpu, inference, algorithm::softmax_accurate, data, data, 0, two)),
                  256 << 10);
    }
    EXPECT_LT(scratch_of(pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_max,
                                                         {{1, 40, 5000, 5000}, f32, tag::nchw},
                                                         {{1, 40, 1, 1}, f32, tag::nchw}, two)),
              256 << 10);
}

TEST(glue, long_signals_are_cheap_to_create) {
    in_new_process([] {
        cap_memory(size_t(64) << 20);
        for (const memory::dim channels : {1, 32}) {
            const desc src({1, channels, 60'000'000}, f32, tag::nwc),
                dst({1, channels, 30'000'000}, f32, tag::nwc);
            EXPECT_NO_THROW(pooling_forward(
                {cpu, inference, algorithm::pooling_max, src, dst, {2}, {2}, {0}, {0}, {0}}));
            EXPECT_NO_THROW(
                resampling_forward({cpu, inference, algorithm::resampling_linear, src, dst}));
        }
    });
}

TEST(glue, one_long_sum_wakes_the_team_and_small_work_does_not) {
    if (get_effective_cpu_isa() < cpu_isa::avx2)
        GTEST_SKIP() << "the portable path shares only whole results";
    primitive_attr attr;
    attr.set_max_threads(16);
    const auto threads_of = [](const primitive_desc_base &pd) {
        pool_t pool;
        pool.threads = 16;
        primitive(pd).execute(pool.as_stream(), arguments_for(pd));
        return pool.most_jobs;
    };
    for (const auto &[side, threads] : {std::pair{512, 16}, {20, 0}}) {
        const desc image({1, 3, side, side}, f32, tag::nhwc), pixel({1, 3, 1, 1}, f32, tag::nhwc),
            row({1, side * side}, f32, tag::nc);
        EXPECT_EQ(threads_of(pooling_forward::primitive_desc(
                      cpu, inference, algorithm::pooling_avg_exclude_padding, image, pixel, attr)),
                  threads);
        EXPECT_EQ(threads_of(softmax_forward::primitive_desc(
                      cpu, inference, algorithm::softmax_accurate, row, row, 1, attr)),
                  threads);
    }
}

TEST(glue, a_sum_of_scale_zero_does_not_read_the_destination) {
    post_ops nothing;
    nothing.append_sum(0);
    primitive_attr attr;
    attr.set_post_ops(nothing);
    const desc data({1, 1, 3}, f32, tag::ncw), one({1, 1, 1}, f32, tag::ncw);
    under_each_glue_isa([&] {
        for (const primitive_desc_base &pd : std::vector<primitive_desc_base>{
                 reorder::primitive_desc(cpu, data, cpu, data, attr),
                 binary::primitive_desc(cpu, algorithm::binary_mul, data, one, data, attr),
                 matmul::primitive_desc(cpu, {{1, 3, 1}, f32, tag::abc}, one,
                                        {{1, 3, 1}, f32, tag::abc}, attr),
                 convolution_forward::primitive_desc(cpu, inference, algorithm::convolution_direct,
                                                     data, one, data, {1}, {0}, {0}, attr)}) {
            const memory dst = holding(pd.dst_desc(), {NAN, unbounded}), unit = holding(one, {1});
            primitive(pd).execute(on, {{KILN_ARG_SRC, holding(pd.src_desc(), {1, 2, 3})},
                                       {KILN_ARG_SRC_1, unit},
                                       {KILN_ARG_WEIGHTS, unit},
                                       {KILN_ARG_DST, dst}});
            EXPECT_EQ(values_of(dst), (floats{1, 2, 3})) << pd.impl_info_str();
        }
    });
}

TEST(glue, the_maximum_and_minimum_keep_nan_on_either_side) {
    under_each_glue_isa([] {
        const desc data({3}, f32, tag::a);
        const auto with = [&](algorithm alg) {
            return forward_values(binary::primitive_desc(cpu, alg, data, data, data), {NAN, 1, 2},
                                  {{KILN_ARG_SRC_1, holding(data, {1, NAN, -unbounded})}});
        };
        EXPECT_TRUE(are_near(with(algorithm::binary_max), {NAN, NAN, 2}));
        EXPECT_TRUE(are_near(with(algorithm::binary_min), {NAN, NAN, -unbounded}));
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
        const desc image({1, 6, 150, 150}, f32, tag::nhwc),
            planes({1, 6, 150, 150}, f32, tag::nchw), row({1, 200001}, f32, tag::nc);
        constexpr auto plain = normalization_flags::none;
        return std::vector<primitive_desc_base>{
            pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_avg_exclude_padding,
                                            image, {{1, 6, 1, 1}, f32, tag::nhwc}, attr),
            softmax_forward::primitive_desc(cpu, inference, algorithm::softmax_accurate, row, row,
                                            1, attr),
            group_normalization_forward::primitive_desc(cpu, inference, image, image, 2, 1, plain,
                                                        attr),
            group_normalization_forward::primitive_desc(cpu, inference, planes, planes, 3, 1, plain,
                                                        attr),
            layer_normalization_forward::primitive_desc(cpu, inference, planes, planes, 1, plain,
                                                        attr),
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
