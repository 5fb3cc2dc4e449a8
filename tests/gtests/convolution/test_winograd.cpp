// Every pair of Winograd schemes against a naive sum, and the rules that choose the algorithm.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "api/state.hpp"
#include "convolution/forward.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/weights/scheme.hpp"

namespace kiln::test {
namespace {

namespace schemes = impl::x64::winograd;

class winograd : public convolution {};

INSTANTIATE_TEST_SUITE_P(isa, winograd,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_vnni),
                         by_isa);

forward_t three_by_three(memory::dim ic, memory::dim oc, memory::dim size) {
    return {.ic = ic,
            .oc = oc,
            .size = size,
            .kernel = 3,
            .padding = 1,
            .alg = algorithm::convolution_winograd};
}

forward_t in_int8(forward_t l, memory::data_type src = u8) {
    l.src = src;
    l.weights = s8;
    l.dst = s32;
    l.has_zero_point = true;
    return l;
}

// These sizes at stride 1, at stride 2 and transposed, with weights packed for each
// pair of schemes.
std::vector<forward_t> under_all_schemes(const forward_t &sizes) {
    std::vector<forward_t> kinds(3, sizes), layers;
    kinds[1].stride = 2;
    kinds[2].alg = algorithm::deconvolution_winograd;
    if (sizes.weights != s8) {
        kinds[2].kernel = 4;
        kinds[2].stride = 2;
        kinds[2].size = (sizes.size + 1) / 2;
    }
    for (forward_t l : kinds) {
        impl::forward_problem_t p;
        p.src.type = l.src;
        p.transposed = l.is_transposed();
        p.axes[1].kernel = l.kernel;
        p.axes[1].stride = l.stride;
        p.axes[1].pad = l.padding;
        impl::tensor_t packed = *l.describe().weights_desc().get();
        for (const auto height : schemes::schemes_for(p, 1))
            for (const auto width : schemes::schemes_for(p, 1)) {
                packed.packing.winograd.schemes = {int(height), int(width)};
                packed.packing.winograd.rows = schemes::weight_rows({height, width}).back() + 1;
                l.packed = impl::api_t::wrap(packed);
                layers.push_back(l);
            }
    }
    EXPECT_EQ(layers.size(), 12U);
    return layers;
}

// The largest error over the largest output.
float relative_error(const values_t &got, const values_t &expected) {
    float error = 0, largest = 0;
    for (size_t i = 0; i < got.size(); ++i) {
        if (std::isnan(got[i])) return INFINITY;
        error = std::max(error, std::abs(got[i] - expected[i]));
        largest = std::max(largest, std::abs(expected[i]));
    }
    return error / largest;
}

TEST_P(winograd, floats_stay_within_the_documented_bound) {
    if (GetParam() == cpu_isa::avx512_core_vnni) GTEST_SKIP() << "floats run as on avx512_core";
    for (const memory::dim ic : {1, 19, 1024})
        for (const forward_t &l : under_all_schemes(three_by_three(ic, ic > 100 ? 3 : 21, 11)))
            for (const auto &[least_input, least_weight] :
                 {std::pair{-1.F, -1.F}, {0, -1}, {0, 0}}) {
                const values_t input = draw(l.src_count(), least_input, 1);
                const values_t weights = draw(l.weights_count(), least_weight, 1);
                const float e =
                    relative_error(l.run(input, l.pack(weights)), l.naive(input, weights));
                EXPECT_LE(e, 2e-5) << l;
            }
}

TEST_P(winograd, int8_is_exact_for_any_zero_point) {
    if (traps(u8)) GTEST_SKIP() << "emulated products are too slow for so many layers";
    for (const auto type : {u8, s8}) {
        forward_t sizes = in_int8(three_by_three(37, 19, 9), type);
        sizes.groups = 2;
        sizes.padding = type == u8 ? 1 : 2;
        const float least = type == u8 ? 0 : -128;
        for (const forward_t &l : under_all_schemes(sizes)) {
            values_t input = draw(l.src_count(), least, least + 255);
            values_t weights = draw(l.weights_count(), -128, 127);
            for (float &value : input) value = std::round(value);
            for (float &value : weights) value = std::round(value);
            const memory packed = l.pack(weights);
            for (const int32_t zero_point : {0, 101, -300})
                EXPECT_EQ(l.run(input, packed, zero_point), l.naive(input, weights, zero_point))
                    << l << ", zero point " << zero_point;
        }
    }
}

// All channels are alike, so that nothing cancels: equal values make the largest sums, and mixed
// ones the largest transforms.
TEST_P(winograd, int8_is_exact_at_the_extremes) {
    if (traps(u8)) GTEST_SKIP() << "emulated products are too slow for so many channels";
    constexpr memory::dim channels = 1000;
    for (const forward_t &l : under_all_schemes(in_int8(three_by_three(channels, 1, 10)))) {
        forward_t one = l;
        one.ic = 1;
        for (int round = 0; round < 8; ++round) {
            const auto ends = [&](memory::dim count, int bit, float low, float high) {
                values_t values(count);
                for (float &value : values)
                    value = (round < 4 ? round >> bit : random()) % 2 == 0 ? low : high;
                return values;
            };
            const values_t plane = ends(one.src_count(), 0, 0, 255);
            const values_t taps = ends(one.weights_count(), 1, -128, 127);
            values_t input, weights, expected = one.naive(plane, taps);
            for (memory::dim c = 0; c < channels; ++c) {
                input.insert(input.end(), plane.begin(), plane.end());
                weights.insert(weights.end(), taps.begin(), taps.end());
            }
            for (float &value : expected) value *= channels;
            EXPECT_EQ(l.run(input, l.pack(weights)), expected) << l << ", round " << round;
        }
    }
}

TEST_P(winograd, auto_gives_the_same_bits_in_any_batch_on_any_team) {
    for (forward_t l : {three_by_three(48, 80, 7), three_by_three(40, 70, 30)}) {
        l.alg = algorithm::convolution_auto;
        l.threads = 1;
        ASSERT_EQ(l.describe().get_algorithm(), algorithm::convolution_winograd);
        const values_t image = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
        const values_t alone = l.run(image, l.pack(weights));
        for (const auto &[mb, threads] : {std::pair{1, 7}, {3, 2}, {40, 3}}) {
            l.mb = mb;
            l.threads = threads;
            values_t batch(l.src_count(), 1);
            std::copy(image.begin(), image.end(), batch.end() - std::ssize(image));
            const values_t all = l.run(batch, l.pack(weights));
            EXPECT_TRUE(std::equal(alone.begin(), alone.end(), all.end() - std::ssize(alone))) << l;
        }
    }
}

TEST_P(winograd, packed_weights_fix_the_algorithm_and_the_code_for_any_size) {
    forward_t l = three_by_three(32, 24, 40);
    const values_t weights = draw(l.weights_count(), -1, 1);
    const memory packed = l.pack(weights);
    l.packed = packed.get_desc();
    l.alg = algorithm::convolution_auto;
    const primitive first(l.describe());
    for (const memory::dim size : {1, 2, 5, 13}) {
        l.size = size;
        const size_t generated = impl::x64::cache_statistics().generated;
        const primitive created(l.describe());
        EXPECT_EQ(impl::x64::cache_statistics().generated, generated) << l;
        EXPECT_EQ(l.describe().get_algorithm(), algorithm::convolution_winograd);
        const values_t input = draw(l.src_count(), -1, 1);
        EXPECT_LE(relative_error(l.run(input, packed), l.naive(input, weights)), 2e-5) << l;
    }
    l.mb = 64;
    l.size = 4000;
    EXPECT_LT(l.describe().scratchpad_desc().get_size(), 8U << 20);
}

TEST_P(winograd, each_algorithm_refuses_the_others_packed_weights) {
    forward_t fast = three_by_three(64, 64, 28), direct = fast;
    direct.alg = algorithm::convolution_direct;
    const memory::desc for_fast = fast.describe().weights_desc();
    fast.packed = direct.describe().weights_desc();
    direct.packed = for_fast;
    EXPECT_THROW(fast.describe(), error);
    EXPECT_THROW(direct.describe(), error);
    fast.alg = algorithm::convolution_auto;
    EXPECT_EQ(fast.describe().get_algorithm(), algorithm::convolution_direct);
}

TEST_P(winograd, auto_takes_it_only_where_it_saves_time) {
    const auto chosen = [](forward_t l, algorithm alg = algorithm::convolution_auto) {
        l.alg = alg;
        return l.describe().get_algorithm();
    };
    using enum algorithm;
    EXPECT_EQ(chosen(three_by_three(128, 128, 56)), convolution_winograd);
    EXPECT_EQ(chosen(in_int8(three_by_three(256, 256, 56))), convolution_winograd);
    EXPECT_EQ(chosen(three_by_three(128, 128, 56), convolution_direct), convolution_direct);
    EXPECT_EQ(chosen(three_by_three(3, 64, 224)), convolution_direct);
    EXPECT_EQ(chosen(three_by_three(64, 2, 56)), convolution_direct);
    EXPECT_EQ(chosen(three_by_three(512, 512, 1)), convolution_direct);
}

} // namespace
} // namespace kiln::test
