// The windows of pooling and the coordinates of resampling.
#include <numeric>

#include "api/glue.hpp"

namespace kiln::test {
namespace {

desc signal(memory::dim length, memory::dim channels = 1, tag layout = tag::ncw) {
    return {{1, channels, length}, f32, layout};
}

floats ramp(memory::dim length) {
    floats values(length);
    std::iota(values.begin(), values.end(), 0.F);
    return values;
}

// On a ramp, a resampling gives the positions that it reads.
floats positions(algorithm alg, memory::dim in, memory::dim out, const resampling_rule &rule = {}) {
    return forward_values(
        resampling_forward::primitive_desc(cpu, inference, alg, signal(in), signal(out), rule),
        ramp(in));
}

TEST(windows, resampling_follows_each_rule_for_coordinates) {
    using enum resampling_coordinates;
    under_each_glue_isa([] {
        constexpr auto linear = algorithm::resampling_linear;
        EXPECT_EQ(positions(linear, 2, 4), (floats{0, 0.25, 0.75, 1}));
        EXPECT_EQ(positions(linear, 2, 4, {asymmetric}), (floats{0, 0.5, 1, 1}));
        EXPECT_EQ(positions(linear, 4, 5, {align_corners}), (floats{0, 0.75, 1.5, 2.25, 3}));
        EXPECT_EQ(positions(linear, 4, 1, {half_pixel}), floats{1.5});
        EXPECT_EQ(positions(linear, 4, 1, {pytorch_half_pixel}), floats{0});
        EXPECT_EQ(positions(linear, 4, 1, {align_corners}), floats{0});
        EXPECT_EQ(positions(linear, 5, 2, {.factors = {0.5F}}), (floats{0.5, 2.5}));
        EXPECT_EQ(positions(linear, 5, 2, {.coordinates = half_pixel_symmetric, .factors = {0.5F}}),
                  (floats{1, 3}));
    });
}

TEST(windows, nearest_resampling_rounds_as_asked) {
    using enum resampling_rounding;
    under_each_glue_isa([] {
        constexpr auto nearest = algorithm::resampling_nearest;
        constexpr auto rule = resampling_coordinates::align_corners; // 0, 0.75, 1.5, 2.25, 3
        EXPECT_EQ(positions(nearest, 4, 5, {rule, half_up}), (floats{0, 1, 2, 2, 3}));
        EXPECT_EQ(positions(nearest, 4, 5, {rule, half_down}), (floats{0, 1, 1, 2, 3}));
        EXPECT_EQ(positions(nearest, 4, 5, {rule, down}), (floats{0, 0, 1, 2, 3}));
        EXPECT_EQ(positions(nearest, 4, 5, {rule, up}), (floats{0, 1, 2, 3, 3}));
        // 11 / 1.1f is just below 10.
        EXPECT_EQ(
            positions(nearest, 15, 16, {resampling_coordinates::asymmetric, down, {1.1F}})[11], 10);
    });
}

TEST(windows, resampling_refuses_factors_that_do_not_fit) {
    const auto with = [](const floats &factors) {
        return [=] { positions(algorithm::resampling_nearest, 10, 20, {.factors = factors}); };
    };
    EXPECT_TRUE(is_invalid({"factor of 3", "10 to 20"}, with({3})));
    EXPECT_TRUE(is_invalid({"factor must be", "nan"}, with({NAN})));
    EXPECT_TRUE(is_invalid({"one for each spatial axis", "has 2"}, with({2, 2})));
}

TEST(windows, a_factor_sizes_the_result_without_rounding_the_product) {
    const resampling_forward::primitive_desc pd(cpu, inference, algorithm::resampling_nearest,
                                                floats{0.7F}, signal(10));
    EXPECT_EQ(pd.dst_desc().get_dims()[2], 6);
}

TEST(windows, resampling_is_exact_on_long_signals) {
    constexpr memory::dim in = 441000, out = 160000, odd = 1234567;
    floats nearest(out);
    for (memory::dim i = 0; i < out; ++i) {
        const memory::dim index = (2 * i + 1) * in / (2 * out);
        nearest[i] = float(index);
    }
    under_each_glue_isa([&] {
        EXPECT_TRUE(are_near(positions(algorithm::resampling_nearest, in, out), nearest, 0));
        const resampling_forward::primitive_desc same(cpu, inference, algorithm::resampling_linear,
                                                      signal(odd), signal(odd));
        EXPECT_TRUE(are_near(forward_values(same, {0, 1}), {0, 1}, 0));
    });
}

TEST(windows, max_pooling_keeps_nan_and_infinity) {
    const floats src{-5, NAN, -2, -3, -unbounded, -unbounded, NAN, 1};
    under_each_glue_isa([&] {
        for (const auto &[channels, layout] :
             {std::pair{1, tag::ncw}, {3, tag::nwc}, {40, tag::nwc}}) {
            const auto pooled = [&, in = signal(64, channels, layout)](
                                    const desc &out, memory::dim kernel, memory::dim behind) {
                return forward_values(
                    pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_max, in, out,
                                                    {2}, {kernel}, {0}, {0}, {behind}),
                    src);
            };
            EXPECT_TRUE(
                are_near(pooled(signal(32, channels, layout), 2, 0), {NAN, -2, -unbounded, NAN}));
            EXPECT_TRUE(are_near(pooled(signal(1, channels, layout), 64, 0), {NAN}));
            EXPECT_EQ(pooled(signal(33, channels, layout), 2, 2).back(),
                      std::numeric_limits<float>::lowest()); // all padding
        }
    });
}

TEST(windows, averages_are_accurate_on_any_length) {
    under_each_glue_isa([] {
        const auto averages = [](const memory::dims &in, const memory::dims &out,
                                 const floats &values) {
            return forward_values(pooling_forward::primitive_desc(
                                      cpu, inference, algorithm::pooling_avg_exclude_padding,
                                      {in, f32, tag::nhwc}, {out, f32, tag::nhwc}),
                                  values);
        };
        EXPECT_TRUE(are_near(averages({1, 1, 2048, 2048}, {1, 1, 1, 1}, {0.1F}), {0.1F}, 1e-5));
        EXPECT_TRUE(are_near(averages({1, 3, 500, 500}, {1, 3, 1, 1}, {0.1F}), {0.1F}, 1e-5));
        EXPECT_TRUE(are_near(averages({1, 1, 1, 400000}, {1, 1, 1, 2}, {0.1F}), {0.1F}, 1e-5));
        EXPECT_TRUE(are_near(averages({1, 1, 400000, 1}, {1, 1, 2, 1}, {0.1F}), {0.1F}, 1e-5));
        EXPECT_TRUE(are_near(averages({1, 1, 1, 4000}, {1, 1, 1, 2}, {unbounded, 1}), {unbounded}));
    });
    // More ones than an f32 can count.
    const desc ones({1, 1, 5000, 5000}, bf16, tag::nchw);
    std::vector<uint16_t> bits(ones.get_size() / 2, 0x3f80);
    const memory mean({{1, 1, 1, 1}, f32, tag::nchw}, cpu);
    pooling_forward({cpu, inference, algorithm::pooling_avg_include_padding, ones, mean.get_desc()})
        .execute(on, {{KILN_ARG_SRC, memory(ones, cpu, bits.data())}, {KILN_ARG_DST, mean}});
    EXPECT_EQ(values_of(mean), floats{1});
}

TEST(windows, adaptive_pooling_takes_the_windows_of_pytorch) {
    under_each_glue_isa([] {
        const auto pooled = [](algorithm alg, const memory::dims &in, const memory::dims &out) {
            const desc src({1, 1, in[0], in[1]}, f32, tag::nchw),
                dst({1, 1, out[0], out[1]}, f32, tag::any);
            return forward_values(pooling_forward::primitive_desc(cpu, inference, alg, src, dst),
                                  ramp(in[0] * in[1]));
        };
        constexpr auto average = algorithm::pooling_avg_exclude_padding;
        EXPECT_EQ(pooled(average, {1, 5}, {1, 3}), (floats{0.5, 2, 3.5}));
        EXPECT_EQ(pooled(average, {2, 2}, {3, 1}), (floats{0.5, 1.5, 2.5}));
        EXPECT_EQ(pooled(average, {2, 4}, {1, 2}), (floats{2.5, 4.5}));
        EXPECT_EQ(pooled(algorithm::pooling_max, {5, 2}, {3, 1}), (floats{3, 7, 9}));
    });
}

} // namespace
} // namespace kiln::test
