// Normalizations and reductions: their arguments, and values that sweeps do not draw.
#include <numeric>

#include "api/glue.hpp"

namespace kiln::test {
namespace {

using flags_t = normalization_flags;
constexpr auto training = prop_kind::forward_training;

arguments statistics_for(const primitive_desc_base &pd) {
    return {{KILN_ARG_MEAN, memory(pd.dst_desc(1), cpu)},
            {KILN_ARG_VARIANCE, memory(pd.dst_desc(2), cpu)}};
}

TEST(statistics, each_normalization_spans_its_own_axes) {
    under_each_glue_isa([] {
        const desc data({2, 2, 2}, f32, tag::abc);
        const floats src{0, 2, 4, 6, 0, 2, 8, 14};
        const auto check = [&](const primitive_desc_base &pd, const floats &means,
                               const floats &variances) {
            const arguments args = statistics_for(pd);
            EXPECT_TRUE(are_near({forward_values(pd, src, args)[0]},
                                 {-means[0] / std::sqrt(variances[0] + 3)}));
            EXPECT_EQ(values_of(args.at(KILN_ARG_MEAN)), means);
            EXPECT_EQ(values_of(args.at(KILN_ARG_VARIANCE)), variances);
        };
        check(layer_normalization_forward::primitive_desc(cpu, training, data, data, 3,
                                                          flags_t::none),
              {1, 5, 1, 11}, {1, 1, 1, 9});
        check(group_normalization_forward::primitive_desc(cpu, training, data, data, 1, 3,
                                                          flags_t::none),
              {3, 6}, {5, 30});
        check(batch_normalization_forward::primitive_desc(cpu, training, data, data, 3,
                                                          flags_t::none),
              {1, 8}, {1, 14});
        const layer_normalization_forward::primitive_desc rms(cpu, inference, data, data, 0,
                                                              flags_t::rms_norm);
        EXPECT_TRUE(are_near(forward_values(rms, {1, 7}), {0.2F, 1.4F}));
    });
}

TEST(statistics, variances_are_accurate_when_the_mean_is_a_thousand_deviations) {
    const floats src{1001.3F, 998.9F, 1000.4F, 999.1F, 1000.7F};
    const double mean = std::accumulate(src.begin(), src.end(), 0.) / 5;
    double variance = 0;
    for (const float x : src) variance += (x - mean) * (x - mean) / 5;
    under_each_glue_isa([&] {
        for (const tag layout : {tag::ncw, tag::nwc, tag::nCw8c})
            for (const memory::dim length : {35, 20005}) {
                const desc data({2, 6, length}, f32, layout);
                for (const primitive_desc_base &pd : std::vector<primitive_desc_base>{
                         layer_normalization_forward::primitive_desc(cpu, training, data, data, 0,
                                                                     flags_t::none),
                         group_normalization_forward::primitive_desc(cpu, training, data, data, 2,
                                                                     0, flags_t::none),
                         batch_normalization_forward::primitive_desc(cpu, training, data, data, 0,
                                                                     flags_t::none)}) {
                    const arguments args = statistics_for(pd);
                    forward_values(pd, src, args);
                    EXPECT_TRUE(
                        are_near(values_of(args.at(KILN_ARG_VARIANCE)), {float(variance)}, 5e-6))
                        << pd.impl_info_str();
                    EXPECT_TRUE(are_near(values_of(args.at(KILN_ARG_MEAN)), {float(mean)}, 2e-7));
                }
            }
    });
}

TEST(statistics, are_arguments_only_if_they_are_given_or_trained) {
    const desc data({5, 3, 8}, f32, tag::bac), statistics({5, 3}, f32, tag::ba);
    const auto describe = [&](prop_kind prop, flags_t flags) {
        return layer_normalization_forward::primitive_desc(cpu, prop, data, data, bf16, 0, flags);
    };
    EXPECT_TRUE(describe(inference, flags_t::none).variance_desc().is_zero());
    EXPECT_EQ(describe(training, flags_t::none).dst_desc(2), statistics);
    EXPECT_TRUE(describe(training, flags_t::none).src_desc(2).is_zero());
    EXPECT_EQ(describe(inference, flags_t::use_global_stats).src_desc(1), statistics);
    EXPECT_TRUE(describe(training, flags_t::rms_norm).mean_desc().is_zero());
    EXPECT_EQ(describe(inference, flags_t::use_scale).weights_desc(), desc({8}, bf16, tag::a));
    EXPECT_TRUE(is_invalid({"flags", "8"}, [&] { describe(inference, flags_t::fuse_norm_relu); }));
    EXPECT_TRUE(is_invalid({"groups must divide", "3", "2"}, [&] {
        group_normalization_forward::primitive_desc(cpu, inference, data, data, 2, 0,
                                                    flags_t::none);
    }));
}

TEST(statistics, reductions_follow_their_formulas) {
    using enum algorithm;
    under_each_glue_isa([] {
        const auto reduced = [](algorithm alg, float p = 0, float eps = 0) {
            const reduction::primitive_desc pd(cpu, alg, {{2, 2}, f32, tag::ab},
                                               {{2, 1}, f32, tag::any}, p, eps);
            return forward_values(pd, {3, -4, NAN, 1});
        };
        EXPECT_TRUE(are_near(reduced(reduction_max), {3, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_min), {-4, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_mul), {-12, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_mean), {-0.5, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_norm_lp_max, 2, 1), {5, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_norm_lp_sum, 2, 11), {6, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_norm_lp_power_p_max, 1, 9), {9, NAN}));
        EXPECT_TRUE(are_near(reduced(reduction_norm_lp_power_p_sum, 3, 9), {100, NAN}));
        EXPECT_TRUE(is_invalid({"p must be", "0.5"}, [&] { reduced(reduction_norm_lp_max, 0.5); }));
    });
}

TEST(statistics, lrn_counts_what_lies_outside_as_zeros) {
    under_each_glue_isa([] {
        const desc row({1, 3}, f32, tag::nc);
        const lrn_forward::primitive_desc pd(cpu, inference, algorithm::lrn_across_channels, row,
                                             row, 3, 3, 1, 2);
        EXPECT_TRUE(are_near(forward_values(pd, {1, 2, 3}), {1.F / 7, 2.F / 16, 3.F / 15}));
        EXPECT_EQ(pd.get_local_size(), 3);
        EXPECT_EQ(pd.get_k(), 2);
    });
}

} // namespace
} // namespace kiln::test
