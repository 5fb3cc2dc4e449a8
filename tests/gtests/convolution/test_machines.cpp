// Plans and runs convolutions on made-up machines.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "convolution/forward.hpp"
#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::test {
namespace {

using impl::x64::all_tunings;
using impl::x64::tuning_t;

// One layer for each algorithm, and those whose sums are long enough to be cut into chunks.
std::vector<forward_t> layers_of_every_algorithm() {
    constexpr auto any = algorithm::convolution_auto;
    return {{.ic = 256, .oc = 64, .size = 7, .kernel = 3, .padding = 1, .alg = any},
            {.ic = 24, .oc = 40, .size = 30, .kernel = 3, .padding = 1, .alg = any},
            {.ic = 130, .oc = 200, .size = 14, .alg = any},
            {.ic = 9000, .oc = 4, .size = 3},
            {.groups = 70, .size = 40, .kernel = 3, .padding = 1},
            {.groups = 8, .ic = 4, .oc = 4, .size = 17, .kernel = 3, .stride = 2, .padding = 1},
            {.ic = 200,
             .oc = 20,
             .size = 5,
             .kernel = 4,
             .stride = 2,
             .padding = 1,
             .alg = algorithm::deconvolution_direct}};
}

class machines : public convolution {};
INSTANTIATE_TEST_SUITE_P(isa, machines, testing::Values(cpu_isa::avx2, cpu_isa::avx512_core),
                         by_isa);

// The pool runs its jobs one after another, so that a team of any size costs nothing.
TEST_P(machines, of_one_family_give_the_same_bits_with_any_caches_and_team) {
    for (forward_t l : layers_of_every_algorithm()) {
        const values_t input = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
        const values_t exact = l.naive(input, weights);
        for (const tuning_t &family : all_tunings()) {
            values_t first;
            for (const auto &[l2_kib, threads] :
                 {std::pair{256, 1}, {1280, 7}, {2048, 256}, {4096, 64}}) {
                const made_up_machine_t machine(family, l2_kib);
                l.threads = threads;
                l.runs_jobs_in_turn = true;
                const values_t got = l.run(input, l.pack(weights));
                if (first.empty()) first = got;
                ASSERT_EQ(got, first) << l << ", " << family.family << ", L2 of " << l2_kib;
            }
            for (size_t i = 0; i < exact.size(); ++i)
                ASSERT_NEAR(first[i], exact[i], 2e-3) << l << ", " << family.family;
        }
    }
}

TEST_P(machines, of_one_family_choose_the_same_packing_with_any_caches) {
    for (const tuning_t &family : all_tunings())
        for (const memory::dim channels : {16, 64, 256, 512})
            for (const memory::dim size : {7, 14, 56}) {
                const forward_t l{.ic = channels,
                                  .oc = channels,
                                  .size = size,
                                  .kernel = 3,
                                  .padding = 1,
                                  .alg = algorithm::convolution_auto};
                std::optional<memory::desc> first;
                for (const memory::dim l2_kib : {256, 1280, 2048, 4096}) {
                    const made_up_machine_t machine(family, l2_kib);
                    const memory::desc packed = l.describe().weights_desc();
                    EXPECT_EQ(packed, first.value_or(packed)) << l << ", " << family.family;
                    first = packed;
                }
            }
}

TEST_P(machines, all_cores_of_a_hybrid_chip_give_the_same_bits) {
    const tuning_t &family = impl::x64::tuning_of(
        {.vendor = impl::x64::cpu_model_t::vendor_t::intel, .family = 6, .is_hybrid = true});
    const forward_t l{.ic = 512,
                      .oc = 512,
                      .size = 7,
                      .kernel = 3,
                      .padding = 1,
                      .alg = algorithm::convolution_auto};
    const values_t input = draw(l.src_count(), -1, 1), weights = draw(l.weights_count(), -1, 1);
    const auto result_with = [&](memory::dim l2_kib) {
        const made_up_machine_t machine(family, l2_kib);
        return l.run(input, l.pack(weights));
    };
    const values_t first = result_with(1280);
    for (const memory::dim l2_kib : {2048, 4096})
        EXPECT_TRUE(result_with(l2_kib) == first) << l2_kib;
}

TEST_P(machines, wake_only_the_threads_that_small_work_repays) {
    for (forward_t l : {forward_t{.ic = 16, .oc = 16, .size = 14},
                        forward_t{.groups = 16, .size = 14, .kernel = 3, .padding = 1},
                        forward_t{.ic = 16,
                        .oc = 16,
                        .size = 4,
                        .kernel = 3,
                        .padding = 1,
                        .alg = algorithm::convolution_winograd}}) {
        l.threads = 64;
        l.runs_jobs_in_turn = true;
        l.run(values_t(l.src_count()), l.pack(values_t(l.weights_count())));
        EXPECT_LE(l.most_jobs, 2) << l;
        l.size = 200;
        l.run(values_t(l.src_count()), l.pack(values_t(l.weights_count())));
        EXPECT_GT(l.most_jobs, 32) << l;
    }
}

TEST(families, are_told_apart_by_cpuid) {
    using enum impl::x64::cpu_model_t::vendor_t;
    const auto family = [](const impl::x64::cpu_model_t &cpu) { return tuning_of(cpu).family; };
    EXPECT_STREQ(family({amd, 0x17, 0x31}), "zen2");
    EXPECT_STREQ(family({amd, 0x19, 0x01}), "zen3");
    EXPECT_STREQ(family({amd, 0x19, 0x50}), "zen3");
    EXPECT_STREQ(family({amd, 0x19, 0x11}), "zen4");
    EXPECT_STREQ(family({amd, 0x19, 0x61}), "zen4");
    EXPECT_STREQ(family({amd, 0x1a, 0x02}), "zen5");
    EXPECT_STREQ(family({intel, 6, 0x55}), "skylake_sp");
    EXPECT_STREQ(family({intel, 6, 0x6a}), "ice_lake");
    EXPECT_STREQ(family({intel, 6, 0xcf}), "sapphire_rapids");
    EXPECT_STREQ(family({intel, 6, 0x97, true}), "intel_hybrid");
    EXPECT_STREQ(family({intel, 6, 0x3c}), "generic");
    EXPECT_STREQ(family({other, 0x19, 0x11}), "generic");
}

TEST(caches, that_cores_share_count_as_shared) {
    const std::filesystem::path cpu = testing::TempDir() + "kiln_cpu" + std::to_string(getpid());
    const auto write = [&](const std::string &name, const char *line) {
        create_directories((cpu / name).parent_path());
        std::ofstream(cpu / name) << line << "\n";
    };
    const auto describe = [&](const std::string &index, const char *level, const char *type,
                              const char *size, const char *cpus) {
        write("cache/" + index + "/level", level);
        write("cache/" + index + "/type", type);
        write("cache/" + index + "/size", size);
        write("cache/" + index + "/shared_cpu_map", cpus);
    };
    EXPECT_EQ(impl::x64::cache_bytes_per_core(cpu, 2), std::nullopt);
    describe("index0", "1", "Instruction", "64K", "00000000,00010000");
    describe("index1", "1", "Data", "32K", "00000000,00010000");
    describe("index2", "2", "Unified", "4096K", "00000000,000f0000");
    write("topology/thread_siblings", "00000000,00010000");
    EXPECT_EQ(impl::x64::cache_bytes_per_core(cpu, 1), 32 << 10);
    EXPECT_EQ(impl::x64::cache_bytes_per_core(cpu, 2), 1 << 20);
    describe("index2", "2", "Unified", "2048K", "00000001,00000001");
    write("topology/thread_siblings", "00000001,00000001");
    EXPECT_EQ(impl::x64::cache_bytes_per_core(cpu, 2), 2 << 20);
    remove_all(cpu);
}

} // namespace
} // namespace kiln::test
