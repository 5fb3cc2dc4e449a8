// The row of each CPU family. A row marked unmeasured comes from its maker's published figures.
#include "cpu/x64/machine/tuning.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace kiln::impl::x64 {
namespace {

constexpr dim_t kib = 1 << 10, mib = 1 << 20;

constexpr std::array rows{
    tuning_t{},
    // These two are unmeasured.
    tuning_t{.family = "zen2", .l2_bytes = 512 * kib, .last_cache_bytes = 6 * mib},
    tuning_t{.family = "zen3", .l2_bytes = 512 * kib, .last_cache_bytes = 12 * mib},
    // Fitted to benchdnn's times of the seven networks on two cores. Pairs were measured on a
    // Zen 5. On 256-bit vectors they gain 1.1, which readying the rows uses up.
    tuning_t{.family = "zen4",
             .l2_bytes = mib,
             .last_cache_bytes = 12 * mib,
             .zmm_pair_speedup = 1.33,
             .bf16_dot_instructions = 1},
    tuning_t{.family = "zen5",
             .l1_bytes = 48 * kib,
             .l2_bytes = mib,
             .last_cache_bytes = 12 * mib,
             .memory_cycles = 1.0 / 8,
             .zmm_pair_speedup = 1.33,
             .bf16_dot_instructions = 1,
             .sweeps_whole_pixels = true,
             .unfetched_l2s = 2.5,
             .streamed_gradient_pixels = 256},
    // These two are unmeasured. The first serves Cascade Lake and Cooper Lake too.
    tuning_t{.family = "skylake_sp", .l2_bytes = mib},
    tuning_t{.family = "ice_lake",
             .l1_bytes = 48 * kib,
             .l2_bytes = 1280 * kib,
             .last_cache_bytes = 15 * mib},
    // Measured on two cores of an Emerald Rapids. Later Xeons too.
    tuning_t{.family = "sapphire_rapids",
             .l1_bytes = 48 * kib,
             .l2_bytes = 2 * mib,
             .last_cache_bytes = 15 * mib,
             .stream_cycles = 1.0 / 5.5,
             .bf16_dot_instructions = 4,
             .follows_rows = true},
    // Unmeasured. The caches are those of an efficient core, four of which share their L2.
    tuning_t{.family = "intel_hybrid", .l2_bytes = mib, .thread_items = 3},
};

std::string_view family_of(const cpu_model_t &cpu) {
    const auto is_one_of = [&](std::initializer_list<int> models) {
        return std::ranges::count(models, cpu.model) != 0;
    };
    if (cpu.vendor == cpu_model_t::vendor_t::amd) {
        const int series = cpu.model >> 4;
        if (cpu.family == 0x17) return "zen2";
        if (cpu.family == 0x19) return series == 1 || series >= 6 ? "zen4" : "zen3";
        if (cpu.family >= 0x1a) return "zen5";
    }
    if (cpu.vendor != cpu_model_t::vendor_t::intel) return "generic";
    if (cpu.is_hybrid) return "intel_hybrid";
    if (cpu.family == 19) return "sapphire_rapids"; // Diamond Rapids
    if (cpu.family != 6) return "generic";
    if (cpu.model == 0x55) return "skylake_sp";
    if (is_one_of({0x6a, 0x6c})) return "ice_lake";
    return is_one_of({0x8f, 0xcf, 0xad, 0xae}) ? "sapphire_rapids" : "generic";
}

} // namespace

std::span<const tuning_t> all_tunings() { return rows; }

const tuning_t &tuning_of(const cpu_model_t &cpu) {
    return *std::ranges::find(rows, family_of(cpu), &tuning_t::family);
}

} // namespace kiln::impl::x64
