// Winograd's exact int8 under every scheme, and the choice of the algorithm and its variant.
#include <algorithm>

#include "convolution/winograd_layers.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"

namespace kiln::test {
namespace {

forward_t in_int8(forward_t l, memory::data_type src = u8) {
    l.src = src;
    l.weights = s8;
    l.dst = s32;
    l.has_zero_point = true;
    return l;
}

std::vector<forward_t> in_all_variants(const forward_t &sizes) {
    std::vector<forward_t> layers;
    for (const forward_t &kind : of_all_kinds(sizes))
        for (const forward_t &l : under_all_schemes(kind)) layers.push_back(l);
    return layers;
}

TEST_P(winograd, int8_is_exact_for_any_zero_point) {
    if (traps(u8)) GTEST_SKIP() << "emulated products are too slow for so many layers";
    for (const auto type : {u8, s8}) {
        forward_t sizes = in_int8(three_by_three(37, 19, 7), type);
        sizes.groups = 2;
        sizes.padding = type == u8 ? 1 : 2;
        const float least = type == u8 ? 0 : -128;
        for (const forward_t &l : in_all_variants(sizes)) {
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
    for (const forward_t &l : in_all_variants(in_int8(three_by_three(channels, 1, 10)))) {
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
    for (forward_t l : {three_by_three(48, 80, 14), three_by_three(40, 70, 30)}) {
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
        EXPECT_LE(relative_error(l.run(input, packed), l.naive(input, weights)), winograd_bound)
            << l;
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

TEST_P(winograd, packed_weights_keep_to_the_cap_on_their_growth) {
    forward_t l = three_by_three(128, 128, 64);
    l.alg = algorithm::convolution_auto;
    const auto growth = [&] {
        return float(l.describe().weights_desc().get_size()) / float(l.weights_count() * 4);
    };
    EXPECT_GT(growth(), 4);
    for (const float cap : {4.F, 2.F, 1.1F, 1.F}) {
        l.most_growth = cap;
        EXPECT_LE(growth(), cap);
        EXPECT_EQ(l.describe().get_algorithm(),
                  cap > 1 ? algorithm::convolution_winograd : algorithm::convolution_direct);
    }
    l.alg = algorithm::convolution_winograd;
    EXPECT_THROW(l.describe(), error);
}

TEST_P(winograd, pairs_its_products_only_on_a_family_that_gains_by_it) {
    static constexpr impl::x64::tuning_t idle_adders{
        .family = "idle adders", .zmm_pair_speedup = 1.42, .ymm_pair_speedup = 2};
    const forward_t floats = three_by_three(384, 384, 56);
    const auto pairs = [](const impl::x64::tuning_t &family, const forward_t &l) {
        const made_up_machine_t machine(family);
        return variant_of(l).ends_with("paired");
    };
    EXPECT_TRUE(pairs(idle_adders, floats));
    EXPECT_EQ(pairs(idle_adders, in_int8(floats)), GetParam() == cpu_isa::avx512_core_vnni);
    EXPECT_FALSE(pairs(impl::x64::all_tunings()[0], floats));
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
    for (const memory::dim taps : {3, 7, 11}) {
        const forward_t line{
            .ic = 128, .oc = 128, .size = 2000, .kernel = taps, .dilation = 3, .is_line = true};
        EXPECT_EQ(chosen(line), convolution_winograd);
    }
    EXPECT_EQ(chosen(three_by_three(3, 64, 224)), convolution_direct);
    EXPECT_EQ(chosen(three_by_three(64, 2, 56)), convolution_direct);
    EXPECT_EQ(chosen(three_by_three(512, 512, 1)), convolution_direct);
}

} // namespace
} // namespace kiln::test
