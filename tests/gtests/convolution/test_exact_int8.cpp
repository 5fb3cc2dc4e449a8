// int8 sums are the true sums on every ISA, for any data.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "convolution/forward.hpp"

namespace kiln::test {
namespace {

forward_t quantized(forward_t layer, memory::data_type src = u8) {
    layer.src = src;
    layer.weights = s8;
    layer.dst = s32;
    return layer;
}

values_t result_of_constants(const forward_t &l, float input, float weight) {
    return l.run(values_t(l.src_count(), input), l.pack(values_t(l.weights_count(), weight)));
}

values_t whole(values_t values) {
    for (float &value : values) value = std::floor(value);
    return values;
}

TEST_P(convolution, extreme_products_do_not_saturate) {
    EXPECT_EQ(result_of_constants(quantized({.ic = 4}), 255, 127), values_t{129540});
    EXPECT_EQ(result_of_constants(quantized({.ic = 3, .size = 5, .kernel = 5}, s8), 1, 1),
              values_t{75});
    const forward_t deep = quantized({.ic = 512, .oc = 40, .size = 3, .kernel = 3});
    EXPECT_EQ(result_of_constants(deep, 255, -128), values_t(40, 255 * -128 * 512 * 9));
}

// Without VNNI, a pair of weights that is larger than 128 is split in two.
TEST_P(convolution, a_lone_pair_of_large_weights_is_exact) {
    const forward_t l = quantized({.ic = 64, .oc = 40, .size = 3});
    const values_t input(l.src_count(), 255);
    const std::vector<std::pair<float, float>> pairs{
        {64, 64}, {64, 65}, {-64, -64}, {-65, -64}, {127, 127}, {-128, -128}, {127, -128}};
    for (const auto &[first, second] : pairs) {
        values_t weights(l.weights_count(), 1);
        const size_t at = random() % weights.size() / 2 * 2;
        weights[at] = first;
        weights[at + 1] = second;
        EXPECT_EQ(l.run(input, l.pack(weights)), l.naive(input, weights)) << first << " " << second;
    }
}

TEST_P(convolution, weights_of_any_spread_are_exact_with_each_calls_zero_point) {
    const std::vector<forward_t> layers{
        {.ic = 3, .oc = 24, .size = 7, .kernel = 5, .stride = 2, .padding = 2},
        {.groups = 2, .ic = 23, .oc = 35, .size = 4, .kernel = 3, .padding = 1},
        {.ic = 32, .oc = 200, .size = 3},
        {.ic = 20,
         .oc = 18,
         .size = 3,
         .kernel = 4,
         .stride = 2,
         .padding = 1,
         .alg = algorithm::deconvolution_direct}};
    for (const float spread : {20.F, 33.F, 38.F, 100.F})
        for (forward_t l : layers) {
            l = quantized(l, random() % 2 == 0 ? u8 : s8);
            l.has_zero_point = true;
            const values_t input = whole(l.src == u8 ? draw(l.src_count(), 0, 255.9F)
                                                     : draw(l.src_count(), -128, 127.9F));
            values_t weights(l.weights_count());
            for (float &weight : weights)
                weight = std::clamp(std::round(std::normal_distribution(0.F, spread)(random)),
                                    -128.F, 127.F);
            const memory packed = l.pack(weights);
            for (const int32_t zero_point : {3, 7})
                EXPECT_EQ(l.run(input, packed, zero_point), l.naive(input, weights, zero_point))
                    << l;
        }
}

// Benchmarks often skip the reorder. The values mean nothing then, but each output is written.
TEST_P(convolution, packed_weights_that_were_never_filled_are_safe_to_run) {
    const forward_t l = quantized({.ic = 64, .oc = 64, .size = 3, .kernel = 3, .padding = 1});
    const memory packed = l.pack(values_t(l.weights_count()));
    const values_t zeros(l.src_count());
    for (const uint32_t limit : {2U, 40U, 150U, 1000U, UINT32_MAX}) {
        for (size_t i = 0; i < packed.get_desc().get_size() / 4; ++i)
            packed.map_data<uint32_t>()[i] = random() % 2 * limit;
        EXPECT_EQ(l.run(zeros, packed), zeros);
    }
}

} // namespace
} // namespace kiln::test
