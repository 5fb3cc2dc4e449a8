// Sums of very many pixels or taps: their accuracy, and what backward-weights costs to create.
#include <gtest/gtest.h>

#include <cmath>

#include "api/child.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"
#include "isa_test.hpp"
#include "training/layer.hpp"

namespace kiln::test {
namespace {

// One row of `width` pixels stands for all images of the batch, so a long sum takes little memory.
struct repeated_layer_t {
    memory::dim groups, ic, oc, kernel;
    memory::dim stride = 1; // above 1, of a deconvolution
    memory::dim mb = 1, width = 1000;
    type data = type::f32;
    int threads = 2;

    memory::dim dst_width() const {
        return stride > 1 ? (width - 1) * stride + kernel : width - kernel + 1;
    }

    memory::desc images(memory::dim channels, memory::dim pixels) const {
        return {{mb, groups * channels, pixels}, data, memory::dims{0, 1, groups * channels}};
    }

    primitive_desc describe(const engine &cpu) const {
        const memory::desc src = images(ic, width), dst = images(oc, dst_width());
        const memory::desc weights({groups, oc, ic, kernel}, type::f32, memory::format_tag::any);
        const memory::desc bias({groups * oc}, type::f32, memory::format_tag::a);
        primitive_attr attr;
        attr.set_max_threads(threads);
        if (stride > 1)
            return deconvolution_backward_weights::primitive_desc(
                cpu, algorithm::deconvolution_direct, src, weights, bias, dst, {stride}, {0}, {0},
                {}, attr);
        return convolution_backward_weights::primitive_desc(
            cpu, algorithm::convolution_direct, src, weights, bias, dst, {1}, {0}, {0}, {}, attr);
    }

    // With a src of ones and a diff_dst of `value`.
    gradients_t gradients(float value) const {
        const engine cpu(engine::kind::cpu, 0);
        const stream on(cpu);
        const primitive_desc pd = describe(cpu);
        const auto filled = [&](const memory::desc &as, float with) {
            const memory::dims row{as.get_dims()[1] * as.get_dims()[2]};
            floats_t values(row[0], with);
            memory all(as, cpu);
            const memory from({row, type::f32, memory::format_tag::a}, cpu, values.data());
            const memory to({row, data, memory::format_tag::a}, cpu, all.get_data_handle());
            reorder(from, to).execute(on, from, to);
            return all;
        };
        gradients_t got{floats_t(groups * oc * ic * kernel), floats_t(groups * oc)};
        primitive(pd).execute(
            on, {{KILN_ARG_SRC, filled(pd.src_desc(), 1)},
                 {KILN_ARG_DIFF_DST, filled(pd.diff_dst_desc(), value)},
                 {KILN_ARG_DIFF_WEIGHTS, {pd.diff_weights_desc(0), cpu, got.weights.data()}},
                 {KILN_ARG_DIFF_BIAS, {pd.diff_weights_desc(1), cpu, got.bias.data()}}});
        return got;
    }

    void expect_accurate(float value) const {
        const gradients_t got = gradients(value);
        const double each = double(rounded({value}, data)[0]) * double(mb);
        const double weight = each * double(stride > 1 ? width : dst_width());
        const double bias = each * double(dst_width());
        for (const float sum : got.weights) ASSERT_NEAR(sum / weight, 1, 1e-5) << groups << ic;
        for (const float sum : got.bias) ASSERT_NEAR(sum / bias, 1, 1e-5) << groups << ic;
    }
};

class long_sums : public isa_test_t {};

TEST_P(long_sums, gradients_are_accurate_over_tens_of_millions_of_pixels) {
    const bool has_pairs = impl::x64::has_bf16(GetParam());
    if (has_pairs) {
        // Each emulated instruction traps, so this is only as long as it takes to carry twice.
        const memory::dim mb = emulator::is_native(GetParam()) ? 20'000 : 70;
        return repeated_layer_t{1, 16, 16, 1, 1, mb, 1000, type::bf16, 1}.expect_accurate(0.1F);
    }
    // Outer, folded, grouped and depthwise products.
    for (repeated_layer_t l :
         {repeated_layer_t{1, 3, 5, 1}, {1, 2, 3, 3}, {3, 2, 2, 1}, {5, 1, 1, 3}}) {
        l.mb = 20'000;
        l.expect_accurate(0.1F);
        l.data = type::bf16;
        l.mb = 4'000;
        l.expect_accurate(0.1F);
    }
    repeated_layer_t{1, 1, 1, 1, 1, 50'000, 999, type::f32, 1}.expect_accurate(1);
}

TEST_P(long_sums, a_deconvolution_with_a_large_stride_has_an_accurate_bias) {
    repeated_layer_t{1, 2, 3, 1, 1000, 3}.expect_accurate(0.1F);
}

TEST_P(long_sums, an_infinite_sum_stays_infinite) {
    const gradients_t got = repeated_layer_t{1, 3, 5, 1, 1, 200}.gradients(INFINITY);
    EXPECT_EQ(got.weights, floats_t(15, INFINITY));
    EXPECT_EQ(got.bias, floats_t(5, INFINITY));
}

// Each thread carries the sums of its own rows and panels.
TEST_P(long_sums, any_split_of_the_channels_is_exact) {
    if (GetParam() == cpu_isa::avx512_core_bf16 && !emulator::is_native(GetParam()))
        GTEST_SKIP() << "emulating this many products would take minutes";
    std::vector<repeated_layer_t> layers{{2, 17, 33, 1, 1, 70, 1000, type::bf16, 1}};
    if (emulator::is_native(GetParam()))
        for (const auto &[groups, ic, oc] : {std::array{1, 600, 300}, {3, 250, 270}, {70, 1, 1}})
            layers.push_back({groups, ic, oc, 2, 1, 34, 1001, type::bf16, 2});
    for (const repeated_layer_t &l : layers) {
        const gradients_t got = l.gradients(1);
        EXPECT_EQ(got.weights, floats_t(got.weights.size(), float(l.mb * 1000)));
    }
}

INSTANTIATE_TEST_SUITE_P(isa, long_sums,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_bf16, cpu_isa::avx512_core_amx),
                         by_isa);

class portable_long_sums : public isa_test_t {};

TEST_P(portable_long_sums, gradients_are_accurate) {
    repeated_layer_t{1, 1, 1, 1, 1, 100}.expect_accurate(0.1F);
}

// One f32 accumulator would be off by 1e-4.
TEST_P(portable_long_sums, forward_products_are_accurate) {
    constexpr memory::dim depth = 100'000;
    const engine cpu(engine::kind::cpu, 0);
    floats_t ones(depth, 1), tenths(depth, 0.1F);
    const auto of = [](const memory::dims &sizes) {
        return memory::desc(sizes, type::f32, memory::dims{});
    };
    const memory::desc row = of({1, depth}), signal = of({1, 1, depth});
    const std::array<primitive_desc, 3> products{
        matmul::primitive_desc(cpu, row, of({depth, 1}), of({1, 1})),
        inner_product_forward::primitive_desc(cpu, prop_kind::forward, row, row, of({1, 1})),
        convolution_forward::primitive_desc(cpu, prop_kind::forward, algorithm::convolution_direct,
                                            signal, signal, of({1, 1, 1}), {1}, {0}, {0})};
    for (const primitive_desc &pd : products) {
        float sum = 0;
        primitive(pd).execute(stream(cpu),
                              {{KILN_ARG_SRC, {pd.src_desc(), cpu, ones.data()}},
                               {KILN_ARG_WEIGHTS, {pd.weights_desc(), cpu, tenths.data()}},
                               {KILN_ARG_DST, {pd.dst_desc(), cpu, &sum}}});
        EXPECT_NEAR(sum / (0.1 * depth), 1, 1e-6) << pd.impl_info_str();
    }
}

INSTANTIATE_TEST_SUITE_P(isa, portable_long_sums, testing::Values(cpu_isa::sse41), by_isa);

TEST(backward_weights, creation_takes_no_memory_for_each_tap) {
    in_new_process([] {
        cap_memory(32 << 20);
        const engine cpu(engine::kind::cpu, 0);
        for (const memory::dim groups : {1, 16})
            for (const memory::dim channels : {1, 9}) {
                const repeated_layer_t l{groups, channels, channels, 15'000'000, 1, 1, 30'000'000};
                EXPECT_NO_THROW(primitive(l.describe(cpu)));
            }
    });
}

} // namespace
} // namespace kiln::test
