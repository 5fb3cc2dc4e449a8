// What holds of a convolution across sizes, batches and teams, and which body takes it.
#include <cmath>
#include <cstring>

#include "convolution/forward.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"

namespace kiln::test {
namespace {

// Dense, pointwise, a first layer, few outputs, depthwise, narrow groups, and transposed.
std::vector<forward_t> kinds_of_layer(memory::data_type type) {
    std::vector<forward_t> layers{
        {.ic = 33, .oc = 70, .size = 9, .kernel = 3, .padding = 1},
        {.ic = 130, .oc = 100, .size = 7},
        {.ic = 3, .oc = 32, .size = 20, .kernel = 7, .stride = 2, .padding = 3},
        {.ic = 32, .oc = 3, .size = 12, .kernel = 3, .padding = 1},
        {.groups = 40, .size = 14, .kernel = 3, .padding = 1},
        {.groups = 8, .ic = 4, .oc = 4, .size = 10, .kernel = 3, .padding = 1},
        {.ic = 40,
         .oc = 20,
         .size = 5,
         .kernel = 4,
         .stride = 2,
         .padding = 1,
         .alg = algorithm::deconvolution_direct}};
    for (forward_t &l : layers) {
        l.src = type;
        l.weights = type == u8 ? s8 : type;
        l.has_zero_point = type == u8;
    }
    return layers;
}

bool are_same_bits(const float *a, const values_t &b) {
    return std::memcmp(static_cast<const void *>(a), b.data(), b.size() * sizeof(float)) == 0;
}

TEST_P(convolution, an_image_gives_the_same_bits_in_any_batch_on_any_team) {
    for (const auto type : {f32, bf16})
        for (forward_t l : kinds_of_layer(type)) {
            if (traps(type)) l.size = 3;
            if (!l.is_transposed() && random() % 2 == 0) l.alg = algorithm::convolution_auto;
            l.threads = 1;
            const values_t image = draw(l.src_count(), -1, 1);
            const memory packed = l.pack(draw(l.weights_count(), -1, 1));
            const values_t alone = l.run(image, packed);
            for (const auto &[mb, threads] : {std::pair{1, 7}, {3, 2}}) {
                l.mb = mb;
                l.threads = threads;
                values_t batch = draw(l.src_count(), -1, 1);
                std::copy(image.begin(), image.end(), batch.end() - std::ssize(image));
                EXPECT_TRUE(
                    are_same_bits(l.run(batch, packed).data() + (mb - 1) * alone.size(), alone))
                    << l;
            }
        }
}

TEST_P(convolution, new_sizes_need_no_new_code_and_no_new_packing) {
    for (const auto type : {f32, bf16, u8})
        for (forward_t l : kinds_of_layer(type)) {
            const memory::desc packed = l.describe().weights_desc();
            // The size has a say in the algorithm and its staging, so a few sizes pass before all
            // kernels exist.
            for (const memory::dim size : {2, 7, 12, 30, 100, 300}) {
                l.size = size;
                const primitive warm(l.describe());
            }
            const size_t generated = impl::x64::cache_statistics().generated;
            for (int round = 0; round < 10; ++round) {
                l.mb = 1 + memory::dim(random() % 9);
                l.size = 2 + memory::dim(random() % 300);
                l.threads = 1 + int(random() % 64);
                EXPECT_EQ(l.describe().weights_desc(), packed) << l;
                const primitive created(l.describe());
                ASSERT_EQ(impl::x64::cache_statistics().generated, generated) << l;
            }
        }
}

TEST_P(convolution, scratch_is_sized_by_the_tile_and_not_by_the_image) {
    for (const auto type : {f32, bf16, u8})
        for (forward_t l : kinds_of_layer(type)) {
            l.mb = 64;
            l.size = 4000;
            EXPECT_LT(l.describe().scratchpad_desc().get_size(), 8U << 20) << l;
        }
}

TEST_P(convolution, a_nan_reaches_only_the_outputs_whose_window_holds_it) {
    for (const auto type : {f32, bf16})
        for (forward_t l : kinds_of_layer(type)) {
            l.size = traps(type) ? 4 : 7;
            values_t input(l.src_count(), 1);
            input[(l.ic - 1) * l.size * l.size + l.size] = NAN;
            const values_t weights(l.weights_count(), 1);
            const values_t got = l.run(input, l.pack(weights)), expected = l.naive(input, weights);
            const auto agree = [](float a, float b) {
                return std::isnan(b) ? std::isnan(a) : a == b;
            };
            EXPECT_TRUE(std::ranges::equal(got, expected, agree)) << l;
        }
}

TEST(large_kernel, spreads_a_point_into_a_square_with_little_scratch) {
    const forward_t l{.size = 256, .kernel = 51, .padding = 25};
    values_t input(l.src_count()), square(l.src_count());
    input[100 * l.size + 200] = 1;
    for (memory::dim h = 75; h <= 125; ++h) std::fill_n(square.begin() + h * l.size + 175, 51, 1.F);
    EXPECT_EQ(l.run(input, l.pack(values_t(l.weights_count(), 1))), square);

    const forward_t large{.size = 2048, .kernel = 51, .padding = 25};
    EXPECT_LT(large.describe().scratchpad_desc().get_size(), 4U << 20);
}

class tiles : public convolution {};
INSTANTIATE_TEST_SUITE_P(amx, tiles, testing::Values(cpu_isa::avx512_core_amx));

TEST_P(tiles, take_the_layers_that_can_fill_them) {
    const auto name_of = [](forward_t l, memory::data_type type) {
        l.src = type;
        l.weights = type == u8 ? s8 : type;
        return std::string(l.describe().impl_info_str());
    };
    for (const auto type : {u8, bf16})
        for (const auto alg : {algorithm::convolution_direct, algorithm::convolution_auto}) {
            for (const memory::dim ic : {3, 64, 2048})
                for (const memory::dim kernel : {ic == 3 ? 7 : 1, 3})
                    for (const memory::dim size : {7, 224}) {
                        const forward_t l{.ic = ic,
                                          .oc = 64,
                                          .size = size,
                                          .kernel = kernel,
                                          .padding = kernel / 2,
                                          .alg = alg};
                        EXPECT_EQ(name_of(l, type), "jit_conv:avx512_core_amx") << l;
                    }
            EXPECT_EQ(name_of({.ic = 2, .oc = 64, .size = 56, .alg = alg}, type),
                      "jit_conv:avx512_core_bf16");
        }
}

} // namespace
} // namespace kiln::test
