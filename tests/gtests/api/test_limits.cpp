// Sizes at and beyond the limits, under a cap on memory.
#include <array>
#include <random>

#include "child.hpp"
#include "drawn_problems.hpp"
#include "fixtures.hpp"

namespace kiln::test {
namespace {

constexpr memory::dim two_to(int power) { return memory::dim(1) << power; }

TEST(limits, sizes_that_overflow_are_refused_at_once) {
    in_new_process([] {
        cap_memory(16 << 20);
        const auto dense = [](const memory::dims &sizes) { return desc(sizes, f32, tag::any); };
        EXPECT_TRUE(is_invalid({"too large"}, [&] { dense({two_to(32), two_to(32)}); }));
        EXPECT_TRUE(is_invalid({"too large"}, [&] { dense({INT64_MAX, 0, INT64_MAX}); }));
        EXPECT_TRUE(is_invalid({"too large"}, [] {
            return desc({two_to(20), 2}, f32, memory::dims{two_to(44), 1});
        }));
        EXPECT_TRUE(is_invalid({"too large"}, [] {
            return desc({two_to(46), 1, 1, 1}, f32, tag::nChw16c);
        }));
        EXPECT_TRUE(is_invalid({"too large"}, [] {
            const desc half({two_to(48)}, u8, tag::a);
            return concat::primitive_desc(cpu, 0, {half, half});
        }));
        EXPECT_TRUE(is_invalid({"image of src"}, [&] {
            layer_t{.src = dense({2, 32, 20, two_to(31)})}.describe();
        }));
        EXPECT_TRUE(is_invalid({"below 2^31"}, [&] {
            return resampling_forward::primitive_desc(cpu, inference, algorithm::resampling_nearest,
                                                      dense({1, 1, 1}), dense({1, 1, two_to(31)}));
        }));
    });
}

TEST(limits, hold_for_the_strides_of_an_empty_tensor) {
    constexpr memory::dim huge = memory::dim(1) << 33;
    EXPECT_TRUE(is_invalid({"too large"}, [] { desc({0, huge}, f32, memory::dims{1, huge}); }));
    EXPECT_EQ(desc({0, huge}, f32, memory::dims{huge, 1}).get_size(), 0U);
}

TEST(limits, an_inner_product_over_an_empty_image_gives_its_bias) {
    const desc src({2, 3, 0}, f32, tag::any), weights({4, 3, 0}, f32, tag::any);
    const desc bias({4}, f32, tag::a), dst({2, 4}, f32, tag::ab);
    const memory result = holding(dst, {7});
    inner_product_forward({cpu, inference, src, weights, bias, dst})
        .execute(on, {{KILN_ARG_BIAS, holding(bias, {5})}, {KILN_ARG_DST, result}});
    EXPECT_EQ(values_of(result), std::vector<float>(8, 5));
}

TEST(limits, an_image_without_rows_can_leave_the_algorithm_open) {
    const layer_t layer{.src = {{2, 32, 0, 20}, f32, tag::any},
                        .dst = {{2, 48, 0, 20}, f32, tag::any},
                        .alg = algorithm::convolution_auto};
    EXPECT_EQ(layer.describe().get_algorithm(), algorithm::convolution_direct);
}

TEST(limits, a_reorder_takes_one_sum) {
    post_ops sums;
    sums.append_sum();
    sums.append_sum();
    primitive_attr attr;
    attr.set_post_ops(sums);
    const desc list({8}, f32, tag::a);
    EXPECT_TRUE(is_not_offered({"one sum", "given 2"}, [&] {
        return reorder::primitive_desc(cpu, list, cpu, list, attr);
    }));
}

TEST(limits, drawn_problems_are_refused_or_agree_with_the_portable_path) {
    in_new_process([] {
        cap_memory(size_t(1) << 30);
        std::mt19937 random(9);
        std::array<int, 3> reached{};
        for (int draw = 0; draw < 3000; ++draw) {
            std::array<uint8_t, 200> bytes{};
            for (uint8_t &byte : bytes) byte = uint8_t(random());
            const trial_t trial = try_drawn_problem(bytes);
            EXPECT_EQ(trial.complaint, "") << "draw " << draw;
            ++reached[trial.reached];
        }
        for (const int count : reached) EXPECT_GT(count, 100);
    });
}

} // namespace
} // namespace kiln::test
