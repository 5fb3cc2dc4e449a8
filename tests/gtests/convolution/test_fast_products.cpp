// The fast methods of multiplying f32, forced on any host, and the switch that opens them.
#include <algorithm>
#include <cmath>

#include "convolution/forward.hpp"

namespace kiln::test {
namespace {

// Pairs gain on both vector widths here, and split products more. Their other work is free.
constexpr impl::x64::tuning_t eager_family{.family = "eager",
                                           .read_cycles = 0,
                                           .copy_cycles = 0,
                                           .item_cycles = 0,
                                           .zmm_transform_cycles = 1000,
                                           .zmm_pair_speedup = 1.5,
                                           .ymm_pair_speedup = 1.5,
                                           .pair_row_columns = 0,
                                           .pair_tile_steps = 0,
                                           .split_round_cycles = 1,
                                           .split_block_cycles = 0,
                                           .triple_cycles = 0,
                                           .tile_waking_cycles = 0,
                                           .least_split_gain = 1};

bool runs_on(const primitive_desc_base &pd, const std::string &family) {
    return std::string(pd.impl_info_str()).starts_with(family);
}

// The largest error of an image of channels, as a share of the largest output of that pixel.
double worst_error(const values_t &got, const values_t &exact, memory::dim channels) {
    const size_t pixels = exact.size() / channels;
    double worst = 0;
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
        double largest = 1e-300, error = 0;
        for (size_t i = pixel; i < exact.size(); i += pixels) {
            largest = std::max<double>(largest, std::abs(exact[i]));
            error = std::isfinite(got[i]) ? std::max(error, std::abs(double(got[i]) - exact[i]))
                                          : HUGE_VAL;
        }
        worst = std::max(worst, error / largest);
    }
    return worst;
}

class fast_products : public convolution {
protected:
    static constexpr double bound = 4e-6;

    static forward_t layer(memory::dim ic, memory::dim oc, memory::dim size) {
        return {.ic = ic, .oc = oc, .size = size, .choice = algorithms::fast};
    }
    static bool splits() { return impl::x64::has_amx(GetParam()); }
    static std::string family() { return splits() ? "jit_split_conv" : "jit_paired_conv"; }

    static void expect_accurate(const forward_t &l, const values_t &input, const values_t &weights,
                                const char *data) {
        ASSERT_TRUE(runs_on(l.describe(), family())) << l;
        EXPECT_LE(worst_error(l.run(input, l.pack(weights)), l.naive(input, weights), l.oc), bound)
            << l << ", " << data;
    }

    // Multiplies the values of each input channel, and its weights, by a factor.
    template <typename factors_t>
    static void rescale(const forward_t &l, values_t &input, values_t &weights,
                        const factors_t &factors_of) {
        const memory::dim pixels = l.size * l.size;
        for (memory::dim c = 0; c < l.ic; ++c) {
            const auto [of_input, of_weights] = factors_of(c);
            for (memory::dim i = 0; i < pixels; ++i) input[c * pixels + i] *= of_input;
            for (memory::dim n = 0; n < l.oc; ++n) weights[n * l.ic + c] *= of_weights;
        }
    }

    made_up_machine_t machine{eager_family};
};
INSTANTIATE_TEST_SUITE_P(isa, fast_products,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_amx),
                         by_isa);

TEST_P(fast_products, are_accurate_at_every_tail) {
    for (const memory::dim ic : {32, 33, 47, 48, 49, 53, 96, 101})
        for (const memory::dim oc : {32, 41, 49, 112}) {
            forward_t l = layer(ic, oc, 1 + (ic + oc) % 6);
            l.stride = 1 + ic % 2;
            expect_accurate(l, draw(l.src_count(), -1, 1), draw(l.weights_count(), -1, 1),
                            "signed");
        }
}

// A small cache cuts the channels into chunks.
TEST_P(fast_products, on_tiles_serve_any_taps_strides_and_groups_with_any_cache) {
    if (!splits()) GTEST_SKIP() << "pairs have one tap";
    constexpr auto transposed = algorithm::deconvolution_direct;
    for (forward_t l :
         {forward_t{.mb = 2, .ic = 100, .oc = 40, .size = 9, .kernel = 3, .padding = 1},
          forward_t{.ic = 70, .oc = 65, .size = 21, .kernel = 4, .stride = 3, .padding = 2},
          forward_t{.groups = 3, .ic = 72, .oc = 36, .size = 7, .kernel = 2},
          forward_t{.mb = 3, .ic = 200, .oc = 64, .size = 5, .stride = 2, .padding = 1},
          forward_t{.mb = 40, .ic = 600, .oc = 64, .size = 1},
          forward_t{.ic = 96, .oc = 64, .size = 6, .kernel = 2, .stride = 3, .alg = transposed},
          forward_t{.ic = 64,
          .oc = 33,
          .size = 7,
          .kernel = 5,
          .stride = 2,
          .padding = 1,
          .alg = transposed}}) {
        l.choice = algorithms::fast;

        const made_up_machine_t large(eager_family, 4096);
        const values_t input = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
        expect_accurate(l, input, weights, "signed");
        const values_t first = l.run(input, l.pack(weights));
        const made_up_machine_t small(eager_family, 64);
        EXPECT_EQ(l.run(input, l.pack(weights)), first) << l;
    }
}

TEST_P(fast_products, are_accurate_in_long_sums_after_a_relu) {
    const forward_t l = layer(4099, 50, 3);
    expect_accurate(l, draw(l.src_count(), 0, 1), draw(l.weights_count(), -1, 1), "positive");
}

TEST_P(fast_products, are_accurate_whatever_the_units_of_a_channel) {
    const forward_t l = layer(192, 64, 4);
    const auto check = [&](const char *data, const auto &factors_of) {
        values_t input = draw(l.src_count(), 0, 1), weights = draw(l.weights_count(), -1, 1);
        rescale(l, input, weights, factors_of);
        expect_accurate(l, input, weights, data);
    };
    check("units from 1/1000 to 1000", [](memory::dim c) {
        const float unit = std::pow(1.9F, float(c * 7 % 21 - 10));
        return std::pair{unit, 1 / unit};
    });
    check("huge values in dead channels", [](memory::dim c) {
        return c % 5 == 0 ? std::pair{1e9F, 0.F} : std::pair{1.F, 1.F};
    });
    check("weights near zero", [](memory::dim c) {
        return std::pair{1.F, c % 3 == 0 ? 1e-30F : 1.F};
    });
    check("weights that meet only zeros", [](memory::dim c) {
        return c % 4 == 0 ? std::pair{0.F, 8.F} : std::pair{1.F, 1.F};
    });
    check("an outlying channel", [](memory::dim c) {
        return std::pair{c == 6 ? 1000.F : 1.F, 1.F};
    });
    check("tiny values", [](memory::dim) { return std::pair{1e-25F, 1e3F}; });
    check("huge values", [](memory::dim) { return std::pair{1e30F, 1e-3F}; });
}

TEST_P(fast_products, let_a_masked_pixel_change_only_its_own_outputs) {
    const forward_t l = layer(100, 48, 5);
    const values_t input = draw(l.src_count(), -1, 1);
    const memory weights = l.pack(draw(l.weights_count(), -1, 1));
    const values_t clean = l.run(input, weights);
    for (const float mask : {-1e9F, 0.F, -INFINITY, NAN}) {
        values_t masked = input;
        for (memory::dim c = 0; c < l.ic; ++c) masked[c * 25 + 12] = mask;
        const values_t got = l.run(masked, weights);
        for (size_t i = 0; i < got.size(); ++i)
            if (i % 25 != 12)
                ASSERT_EQ(got[i], clean[i]) << mask;
            else if (mask == 0)
                ASSERT_EQ(got[i], 0);
            else
                ASSERT_EQ(std::isfinite(got[i]), std::isfinite(mask));
    }
}

TEST_P(fast_products, give_the_same_bits_at_any_batch_and_team) {
    forward_t l = layer(1500, 100, 3);
    l.mb = 3;
    l.threads = 7;
    l.runs_jobs_in_turn = true;
    const values_t input = draw(l.src_count(), -1, 1);
    const memory weights = l.pack(draw(l.weights_count(), -1, 1));
    values_t all = l.run(input, weights);
    l.mb = l.threads = 1;
    const values_t first = l.run(input, weights);
    all.resize(first.size());
    EXPECT_EQ(first, all);
}

TEST_P(fast_products, have_packed_weights_that_unpack_exactly) {
    const forward_t l = layer(70, 53, 2);
    const values_t weights = draw(l.weights_count(), -1, 1);
    const memory packed = l.pack(weights);
    values_t unpacked(weights.size());
    const memory plain({packed.get_desc().get_dims(), f32, memory::dims{}}, packed.get_engine(),
                       unpacked.data());
    reorder(packed, plain).execute(stream(packed.get_engine()), packed, plain);
    EXPECT_EQ(unpacked, weights);
}

TEST_P(fast_products, follow_the_switch) {
    forward_t l = layer(128, 128, 14);
    const auto is_fast = [&](algorithm alg, algorithms choice) {
        l.alg = alg;
        l.choice = choice;
        return runs_on(l.describe(), family());
    };
    EXPECT_FALSE(is_fast(algorithm::convolution_direct, algorithms::undef));
    EXPECT_TRUE(is_fast(algorithm::convolution_direct, algorithms::fast));
    EXPECT_FALSE(is_fast(algorithm::deconvolution_direct, algorithms::undef));
    EXPECT_TRUE(is_fast(algorithm::deconvolution_direct, algorithms::fast));
    EXPECT_FALSE(is_fast(algorithm::convolution_auto, algorithms::direct));
    EXPECT_TRUE(is_fast(algorithm::convolution_auto, algorithms::undef));

    // That descriptor calls its algorithm direct, so one that asks for it takes the same weights.
    l.packed = l.describe().weights_desc();
    EXPECT_TRUE(is_fast(algorithm::convolution_direct, algorithms::undef));
    EXPECT_FALSE(is_fast(algorithm::convolution_direct, algorithms::direct));
    const values_t input = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
    EXPECT_LE(worst_error(l.run(input, l.pack(weights)), l.naive(input, weights), l.oc), bound);
}

TEST_P(fast_products, serve_a_matmul_of_any_number_of_rows) {
    const engine cpu(engine::kind::cpu, 0);
    const auto packing = [&](memory::dim rows, algorithms choice) {
        primitive_attr attr;
        attr.set_algorithms(choice);
        using tag = memory::format_tag;
        return matmul::primitive_desc(cpu, {{rows, 128}, f32, tag::ab}, {{128, 256}, f32, tag::any},
                                      {{rows, 256}, f32, tag::ab}, attr)
            .weights_desc();
    };
    EXPECT_NE(packing(200, algorithms::fast), packing(200, algorithms::undef));
    EXPECT_EQ(packing(200, algorithms::fast), packing(1, algorithms::fast));
}

TEST_P(convolution, rounds_f32_to_bf16_only_where_that_is_allowed_and_faster) {
    static constexpr impl::x64::tuning_t quick{.bf16_dot_instructions = 1},
        slow{.bf16_dot_instructions = 4};
    // In bf16 both the values and the weights are 1.
    forward_t l{.ic = 32, .oc = 32, .size = 4};
    const values_t input(l.src_count(), 1.001F), weights(l.weights_count(), 1.001F);
    const auto rounds = [&](const impl::x64::tuning_t &family, fpmath_mode mode) {
        const made_up_machine_t machine(family);
        l.fpmath = mode;
        const float sum = l.run(input, l.pack(weights)).back();
        EXPECT_NEAR(sum, 32, 0.07);
        return sum == 32;
    };
    EXPECT_FALSE(rounds(quick, fpmath_mode::strict));
    EXPECT_FALSE(rounds(quick, fpmath_mode::tf32));
    EXPECT_EQ(rounds(quick, fpmath_mode::bf16), impl::x64::has_bf16(GetParam()));
    EXPECT_EQ(rounds(slow, fpmath_mode::any), impl::x64::has_amx(GetParam()));
}

} // namespace
} // namespace kiln::test
