// The error bound of Winograd's floats under every scheme, and the guard against outliers.
#include <algorithm>

#include "convolution/winograd_layers.hpp"

namespace kiln::test {
namespace {

struct operands_t {
    const char *name;
    values_t input, weights;
};

// Calls change(value, channel) on the input, and on the weights. The layer has one group and image.
template <typename change_t>
void for_inputs(const forward_t &l, operands_t &data, const change_t &change) {
    for (memory::dim i = 0; i < l.src_count(); ++i) change(data.input[i], i / l.area(l.size));
}
template <typename change_t>
void for_weights(const forward_t &l, operands_t &data, const change_t &change) {
    for (memory::dim i = 0; i < l.weights_count(); ++i)
        change(data.weights[i], i / l.area(l.kernel) % l.ic);
}

// Channel 0 has the smallest values, and so the largest weights.
operands_t in_unlike_units(const forward_t &l, operands_t data) {
    const auto unit = [](memory::dim channel) {
        return std::pow(3.F, float(channel * 5 % 19 - 9));
    };
    data.name = "unlike units";
    for_inputs(l, data, [&](float &value, memory::dim channel) { value *= unit(channel); });
    for_weights(l, data, [&](float &value, memory::dim channel) { value /= unit(channel); });
    return data;
}

// Some channels have large values and next to no weights, and others no values.
operands_t with_dead_channels(const forward_t &l, operands_t data) {
    data.name = "dead channels";
    for_inputs(l, data, [](float &value, memory::dim c) {
        value *= c % 4 == 1 ? 1e6F : c % 4 == 2 ? 0 : 1;
    });
    for_weights(l, data, [](float &value, memory::dim c) {
        value *= c % 8 == 1 ? 0 : c % 8 == 5 ? 1e-30F : 1;
    });
    return data;
}

// Smooth, sparse activations whose pixels differ in size, and weights with heavy tails.
operands_t like_a_network(const forward_t &l, std::mt19937 &random) {
    std::normal_distribution<float> normal;
    values_t sizes(l.area(l.size));
    for (float &size : sizes) size = std::exp(normal(random));
    operands_t data{"like a network", values_t(l.src_count()), values_t(l.weights_count())};
    float smooth = 0;
    for (size_t i = 0; i < data.input.size(); ++i) {
        smooth = 0.8F * smooth + 0.6F * normal(random);
        data.input[i] = std::max(smooth - 0.3F, 0.F) * sizes[i % sizes.size()];
    }
    for (float &weight : data.weights) weight = 0.02F * std::pow(normal(random), 3.F) - 0.002F;
    return data;
}

TEST_P(winograd, floats_stay_within_the_documented_bound) {
    if (GetParam() == cpu_isa::avx512_core_vnni) GTEST_SKIP() << "floats run as on avx512_core";
    for (const memory::dim ic : {1, 19, 1024}) {
        // The ISAs sum in the same order, so one of them takes the long sums.
        if (ic > 100 && GetParam() != cpu_isa::avx2) continue;
        for (const forward_t &kind :
             of_all_kinds(three_by_three(ic, ic > 100 ? 2 : 21, ic > 100 ? 8 : 11))) {
            const auto drawn = [&](const char *name, float least_input, float least_weight) {
                return operands_t{name, draw(kind.src_count(), least_input, 1),
                                  draw(kind.weights_count(), least_weight, 1)};
            };
            std::vector all{drawn("signed", -1, -1), drawn("positive", 0, 0)};
            if (ic == 19)
                all.insert(all.end(),
                           {in_unlike_units(kind, drawn("", 0, -1)),
                            with_dead_channels(kind, all[0]), like_a_network(kind, random)});
            const std::vector<forward_t> layers = under_all_schemes(kind);
            for (const operands_t &data : all) {
                const values_t exact = kind.naive(data.input, data.weights);
                for (const forward_t &l : layers)
                    EXPECT_LE(relative_error(l.run(data.input, l.pack(data.weights)), exact),
                              winograd_bound)
                        << l << variant_of(l) << ", " << data.name;
            }
        }
    }
}

// Outputs that read no changed input keep their bound. The others are finite where the sum is.
void expect_contained(const forward_t &l, const memory &packed, const values_t &input,
                      const values_t &clean, const values_t &changed, const std::string &what) {
    values_t got = l.run(input, packed), others = clean;
    size_t readers = 0, misjudged = 0;
    for (size_t i = 0; i < got.size(); ++i) {
        if (changed[i] == clean[i]) continue;
        ++readers;
        if (std::isfinite(changed[i]) != std::isfinite(got[i]) ||
            std::isinf(changed[i]) != std::isinf(got[i]))
            ++misjudged;
        got[i] = others[i] = 0;
    }
    ASSERT_GT(readers, 0U) << l << what;
    EXPECT_EQ(misjudged, 0U) << l << variant_of(l) << what;
    EXPECT_LE(relative_error(got, others), winograd_bound) << l << variant_of(l) << what;
}

TEST_P(winograd, an_outlier_changes_only_the_outputs_that_read_it) {
    if (GetParam() == cpu_isa::avx512_core_vnni) GTEST_SKIP() << "floats run as on avx512_core";
    for (const forward_t &kind : of_all_kinds(three_by_three(19, 5, 13))) {
        const operands_t plain{"", draw(kind.src_count(), 0.5F, 1.5F),
                               draw(kind.weights_count(), -1, 1)};
        const operands_t data = in_unlike_units(kind, plain);
        const values_t clean = kind.naive(data.input, data.weights);
        const std::vector<forward_t> layers = under_all_schemes(kind);
        std::vector<memory> packed;
        packed.reserve(layers.size());
        for (const forward_t &l : layers) packed.push_back(l.pack(data.weights));

        int round = 0;
        for (const float factor : {-5.F, 14.F, 60.F, 300.F, -9999.F, -1e9F, 1e30F, INFINITY, NAN}) {
            // In turn all channels of a pixel, and only the one with the smallest units.
            const memory::dim channels = ++round % 2 == 0 ? 1 : kind.ic,
                              pixels = kind.area(kind.size);
            const auto pixel = memory::dim(random() % pixels);
            values_t input = data.input;
            for (memory::dim c = 0; c < channels; ++c) input[c * pixels + pixel] *= factor;
            const values_t changed = kind.naive(input, data.weights);
            for (size_t i = 0; i < layers.size(); ++i)
                expect_contained(layers[i], packed[i], input, clean, changed,
                                 ", factor " + std::to_string(factor));
        }
    }
}

TEST_P(winograd, a_masked_tail_leaves_the_earlier_steps_of_a_causal_layer_alone) {
    forward_t l = three_by_three(256, 2, 1000);
    l.is_line = true;
    l.padding = 2;
    const values_t data = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
    const values_t clean = l.naive(data, weights);
    for (const float mask : {-1e9F, NAN}) {
        values_t input = data;
        for (memory::dim c = 1; c <= l.ic; ++c) std::fill_n(&input[c * l.size - 3], 3, mask);
        expect_contained(l, l.pack(weights), input, clean, l.naive(input, weights), "");
    }
}

TEST_P(winograd, outputs_that_read_only_zeros_or_padding_are_zero) {
    for (const auto type : {f32, bf16}) {
        forward_t kind = three_by_three(16, 70, 12);
        kind.src = kind.weights = type;
        kind.padding = 4;
        values_t input(kind.src_count(), -0x1p30F);
        const values_t weights = draw(kind.weights_count(), 0.5F, 1);
        for (const bool has_hole : {false, true}) {
            for (memory::dim i = 0; has_hole && i < kind.src_count(); ++i)
                if (i % kind.size > 4 && i % kind.size < 9) input[i] = 0;
            const values_t exact = kind.naive(input, weights);
            for (const forward_t &l : under_all_schemes(kind)) {
                const values_t got = l.run(input, l.pack(weights));
                for (size_t i = 0; i < got.size(); ++i)
                    ASSERT_NEAR(got[i], exact[i], -0.01 * exact[i])
                        << l << variant_of(l) << ", output " << i;
            }
        }
    }
}

// Large teams cut panels into strips and images into other slabs, and small caches cut the sums.
TEST_P(winograd, bits_follow_from_neither_team_nor_caches_nor_storing_the_transform) {
    static constexpr impl::x64::tuning_t eager_team{
        .family = "eager team", .team_cycles = 1, .team_thread_cycles = 0};
    for (forward_t kind : of_all_kinds(three_by_three(40, 128, 13))) {
        kind.runs_jobs_in_turn = true;
        values_t input = draw(kind.src_count(), -1, 1);
        for (const float outlier : {50.F, 100.F, 200.F, 1e6F})
            input[random() % input.size()] = outlier;
        const values_t weights = draw(kind.weights_count(), -1, 1);
        values_t first;
        for (const form_t form : {form_t::stored, form_t::unstored}) {
            forward_t l = under_all_schemes(kind, form).front();
            const memory packed = l.pack(weights);
            for (const auto &[l2_kib, threads] : {std::pair{2048, 1}, {64, 3}, {1024, 64}}) {
                const made_up_machine_t machine(eager_team, l2_kib);
                l.threads = threads;
                const values_t got = l.run(input, packed);
                if (first.empty()) first = got;
                ASSERT_EQ(got, first) << l << variant_of(l) << ", L2 of " << l2_kib;
            }
        }
    }
}

} // namespace
} // namespace kiln::test
