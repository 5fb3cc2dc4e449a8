// The backward passes: their values on every ISA, their threading and their scratch.
#include <gtest/gtest.h>
#include <omp.h>

#include <cmath>
#include <numeric>

#include "cpu/x64/machine/cpu_isa.hpp"
#include "emulator/emulator.hpp"
#include "isa_test.hpp"
#include "training/layer.hpp"

namespace kiln::test {
namespace {

const window_t same_3{20, 3, 1, 0, 1, 1};

// Layers that take each kind of product and each split among threads.
std::vector<layer_t> typical_layers() {
    return {{4, 1, 16, 32, {same_3, same_3}},
            {4, 40, 1, 1, {same_3, same_3}},
            {4, 8, 4, 4, {same_3, same_3}},
            {4, 1, 3, 24, {{40, 7, 2, 0, 3, 3}, {40, 7, 2, 0, 3, 3}}},
            {2, 1, 700, 20, {{300}}},
            {1, 1, 1024, 260, {{260}}},
            {2, 35, 1, 1, {{9, 7, 1, 0, 3, 3}, {12, 5, 2, 1, 4, 4}}},
            {1, 1, 20, 700, {{300}}},
            {2, 2, 24, 17, {{41, 4, 2, 0, 1, 1}, same_3}, true}};
}

void expect_exact_gradients(const layer_t &l, std::mt19937 &random) {
    const floats_t src = small_integers(l.src_dims(), random),
                   diff_dst = small_integers(l.dst_dims(), random);
    const gradients_t got = l.backward_weights(src, diff_dst),
                      exact = l.naive_backward_weights(src, diff_dst);
    EXPECT_TRUE(got.weights == rounded(exact.weights, l.gradient)) << l.name();
    EXPECT_TRUE(got.bias == rounded(exact.bias, l.gradient)) << l.name();
}

double dot(const floats_t &a, const floats_t &b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// <conv(x, w), y> = <x, backward_data(y, w)> = <w, backward_weights(x, y)>
void expect_adjoint(const layer_t &l, std::mt19937 &random) {
    const floats_t x = small_integers(l.src_dims(), random),
                   y = small_integers(l.dst_dims(), random);
    const floats_t w = small_integers(l.weights_dims(), random);
    const double forward = dot(l.forward(x, w), y);
    EXPECT_EQ(dot(x, l.backward_data(y, w)), forward) << l.name();
    EXPECT_EQ(dot(w, l.backward_weights(x, y).weights), forward) << l.name();
}

class training : public isa_test_t {
protected:
    // The dot products differ from their base ISA only in bf16.
    static type main_type() { return impl::x64::has_bf16(GetParam()) ? type::bf16 : type::f32; }

    // Each emulated vector instruction traps, so large layers would take minutes.
    static bool is_affordable(const layer_t &l) {
        if (emulator::is_native(cpu_isa::avx512_core_bf16) ||
            GetParam() != cpu_isa::avx512_core_bf16)
            return true;
        double products = double(l.mb * l.groups * l.ic * l.oc);
        for (const window_t &w : l.windows) products *= double(w.narrow() * w.kernel);
        return products < 3e5;
    }

    static std::vector<layer_t> layers() {
        std::vector<layer_t> all = typical_layers();
        all.push_back({2, 1, 17, 18, {{7, 3, 1, 0, 1, 1}, {5, 3, 1, 0, 1, 1}}});
        std::erase_if(all, [](const layer_t &l) { return !is_affordable(l); });
        for (layer_t &l : all) l.data = main_type();
        return all;
    }

    std::mt19937 random{1};
};

TEST_P(training, gradients_of_random_layers_are_exact) {
    for (int i = 0; i < 150; ++i) {
        layer_t l = random_layer(random);
        l.data = main_type() == type::bf16
                     ? type::bf16
                     : std::array{type::f32, type::f32, type::bf16, type::f16}[i % 4];
        l.gradient = i % 3 == 0 ? l.data : type::f32;
        if (!is_affordable(l)) continue;
        EXPECT_TRUE(std::string(l.backward_weights_desc().impl_info_str())
                        .starts_with("jit_conv_backward_weights:"));
        expect_exact_gradients(l, random);
    }
}

TEST_P(training, any_split_among_threads_is_exact) {
    for (layer_t l : layers())
        for (const int threads : {1, 3, 8}) {
            l.threads = threads;
            expect_exact_gradients(l, random);
        }
}

TEST_P(training, a_dense_layer_runs_on_the_best_instructions) {
    layer_t l = typical_layers().front();
    l.data = main_type();
    EXPECT_EQ(l.backward_weights_desc().impl_info_str(),
              "jit_conv_backward_weights:" + isa_name(GetParam()));
}

TEST_P(training, a_window_too_large_to_stage_is_exact) {
    layer_t l{1, 1, 48, 2, {{9000, 3, 2, 4000, 5, 5}}};
    l.data = main_type();
    l.src_layout = layout_t::plain;
    expect_exact_gradients(l, random);
}

TEST_P(training, an_empty_batch_gives_zeros) {
    for (layer_t l : layers()) {
        l.mb = 0;
        expect_exact_gradients(l, random);
    }
}

TEST_P(training, a_nan_reaches_only_the_taps_that_meet_it) {
    layer_t l{1, 1, 19, 21, {{5, 3, 1, 0, 1, 1}, {7, 3, 1, 0, 1, 1}}};
    l.data = main_type();
    floats_t src = small_integers(l.src_dims(), random);
    const floats_t diff_dst = small_integers(l.dst_dims(), random);
    src.back() = NAN;
    const floats_t got = l.backward_weights(src, diff_dst).weights,
                   exact = l.naive_backward_weights(src, diff_dst).weights;
    for (size_t i = 0; i < got.size(); ++i)
        ASSERT_EQ(std::isnan(got[i]), std::isnan(exact[i])) << i;
}

TEST_P(training, gradients_are_the_same_bits_in_every_run) {
    for (layer_t l : layers()) {
        l.threads = 4;
        const floats_t src = fractions(l.src_dims(), random),
                       diff_dst = fractions(l.dst_dims(), random);
        const gradients_t first = l.backward_weights(src, diff_dst);
        for (int run = 0; run < 2; ++run)
            EXPECT_TRUE(l.backward_weights(src, diff_dst) == first) << l.name();
    }
}

// Nested regions get a team of one.
TEST_P(training, gradients_are_the_same_inside_a_parallel_region) {
    for (layer_t l : layers()) {
        l.threads = 4;
        const floats_t src = fractions(l.src_dims(), random),
                       diff_dst = fractions(l.dst_dims(), random);
        const gradients_t outside = l.backward_weights(src, diff_dst);
#pragma omp parallel num_threads(2)
        EXPECT_TRUE(l.backward_weights(src, diff_dst) == outside) << l.name();
    }
}

TEST_P(training, scratch_does_not_grow_with_the_batch) {
    for (layer_t l : typical_layers())
        for (const layout_t layout : {layout_t::any, layout_t::plain}) {
            l.data = main_type();
            l.src_layout = l.dst_layout = l.weights_layout = layout;
            l.threads = 16;
            l.mb = 1;
            const size_t bytes = l.backward_weights_desc().scratchpad_desc().get_size();
            l.mb = 4096;
            EXPECT_EQ(l.backward_weights_desc().scratchpad_desc().get_size(), bytes) << l.name();
        }
}

TEST_P(training, the_three_directions_are_adjoint) {
    for (int i = 0; i < 40; ++i) expect_adjoint(random_layer(random), random);
}

// Backward-data then has few columns. The second reduction is long enough to be cut into chunks.
TEST_P(training, layers_with_few_input_channels_are_adjoint) {
    for (const memory::dim ic : {1, 2, 3, 4, 7}) {
        expect_adjoint({2, 1, ic, 20, {{11, 5, 2, 0, 2, 2}, same_3}}, random);
        expect_adjoint({1, 1, ic, 16388, {{10}}}, random);
    }
}

INSTANTIATE_TEST_SUITE_P(isa, training,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_bf16, cpu_isa::avx512_core_amx),
                         by_isa);

// ctest runs this again with OMP_NUM_THREADS=4 and OMP_THREAD_LIMIT=2.
TEST(backward_weights, finishes_on_a_smaller_team_than_it_planned_for) {
    std::mt19937 random(1);
    for (layer_t l : typical_layers()) {
        l.threads = omp_get_max_threads();
        expect_exact_gradients(l, random);
    }
}

} // namespace
} // namespace kiln::test
