// Drawn layers on made-up machines. The pool runs its jobs in turn, so the first job takes over
// units of the others' items, from the back.
#include "convolution/forward.hpp"

namespace kiln::test {
namespace {

forward_t drawn_layer(std::mt19937 &random) {
    const auto among = [&](std::initializer_list<memory::dim> values) {
        return values.begin()[random() % values.size()];
    };
    forward_t l{.groups = among({1, 1, 1, 2, 3}),
                .ic = among({1, 2, 3, 4, 6, 8, 13, 16, 40, 130, 300}),
                .oc = among({1, 3, 8, 11, 16, 24, 32, 70, 200, 400}),
                .size = among({1, 3, 6, 7, 12, 19}),
                .kernel = among({1, 1, 3, 3, 5}),
                .stride = among({1, 1, 1, 2}),
                .choice = random() % 2 == 0 ? algorithms::fast : algorithms::direct,
                .runs_jobs_in_turn = true,
                .dilation = among({1, 1, 1, 2}),
                .is_line = random() % 4 == 0};
    l.padding = l.kernel / 2 * l.dilation;
    if (l.is_line) l.size *= l.size;
    if (random() % 4 == 0) l.alg = algorithm::deconvolution_direct;
    l.src = std::array{f32, f32, bf16, u8}[random() % 4];
    l.weights = l.src == u8 ? s8 : l.src;
    l.has_zero_point = l.src == u8;
    return l;
}

class drawn : public convolution {};
INSTANTIATE_TEST_SUITE_P(isa, drawn,
                         testing::Values(cpu_isa::avx2, cpu_isa::avx512_core,
                                         cpu_isa::avx512_core_bf16),
                         by_isa);

TEST_P(drawn, layers_give_the_same_bits_whoever_runs_their_units) {
    static constexpr impl::x64::tuning_t eager{.family = "eager",
                                               .zmm_pair_speedup = 2,
                                               .ymm_pair_speedup = 2,
                                               .team_cycles = 1,
                                               .team_thread_cycles = 0,
                                               .unit_cycles = 1};
    for (int round = 0; round < 150; ++round) {
        forward_t l = drawn_layer(random);
        if (traps(l.src)) continue;
        values_t image = draw(l.src_count(), 0, 100);
        if (random() % 2 == 0) image[random() % image.size()] = 1e6F;
        const values_t weights = draw(l.weights_count(), -100, 100);
        values_t alone;
        memory packed;
        for (const auto &[mb, threads, l2_kib] :
             {std::array{1, 1, 1024}, {1, 2, 256}, {3, 3, 2048}, {2, 16, 1024}}) {
            const made_up_machine_t machine(eager, l2_kib);
            l.mb = mb;
            l.threads = threads;
            if (alone.empty()) alone = l.run(image, packed = l.pack(weights), 3);
            values_t batch = draw(l.src_count(), 0, 100);
            std::ranges::copy(image, batch.end() - std::ssize(image));
            const values_t all = l.run(batch, packed, 3);
            EXPECT_TRUE(std::equal(alone.begin(), alone.end(), all.end() - std::ssize(alone))) << l;
        }
    }
}

} // namespace
} // namespace kiln::test
