// The sizes of units and parts.
#include "cpu/x64/rows/phases.hpp"

#include <numeric>

namespace kiln::impl::x64 {
namespace {

// These bound the scratch, and the merging that each thread repeats in the second phase.
constexpr dim_t max_unit_slots = 1024, max_parts = 128;
// A smaller part does not repay its merging.
constexpr dim_t least_part_elements = 16384;
// Nor does a shorter one repay its totals, which the second phase reads from other cores.
constexpr dim_t least_part_length = 256;

// It may depend on neither the threads nor the batch, which only rows can hold.
dim_t part_length_of(const workload_t &load, slots_t slots) {
    const dim_t beside = slots == slots_t::rows ? 1 : std::min(load.slots, max_unit_slots);
    const dim_t shortest =
        std::max({div_up(load.length, max_parts), least_part_elements / beside, least_part_length});
    const dim_t block = slots == slots_t::rows ? block_of_a_row : block_of_a_column;
    const dim_t parts = div_up(load.length, round_up(shortest, block));
    return round_up(div_up(load.length, parts), block);
}

dim_t unit_slots_of(const workload_t &load, slots_t slots, dim_t parts, int threads) {
    const bool are_rows = slots == slots_t::rows;
    if (!are_rows && load.slots < min_unfolded_columns) return load.slots;
    dim_t step = std::lcm(load.group, dim_t(are_rows ? rows_together : 16));
    const dim_t most = are_rows ? std::clamp<dim_t>(load.largest / load.length, 1, max_unit_slots)
                                : max_unit_slots;
    // Long rows fill the kernel's tile on their own.
    if (step > (are_rows && load.length < 4 * block_of_a_row ? max_unit_slots : most))
        step = load.group;
    const dim_t steps = div_up(load.slots, step);
    dim_t units = div_up(steps, std::max<dim_t>(most / step, 1));
    const dim_t most_units = are_rows ? steps : std::min(steps, load.slots / min_unfolded_columns);
    const auto is_even = [&] {
        const dim_t items = load.runs * units * parts;
        return items % threads == 0 || items >= 8 * dim_t(threads);
    };
    while (units < most_units && !is_even()) ++units;
    return std::min(div_up(steps, units) * step, load.slots);
}

} // namespace

phases_t::phases_t(const workload_t &workload, slots_t slots, int max_threads,
                   scratchpad_t &scratchpad)
    : threads_(threads_for_elements(workload.work, max_threads)), slots_(workload.slots),
      length_(workload.length), part_length_(part_length_of(workload, slots)),
      parts_(div_up(length_, part_length_)) {
    unit_slots_ = unit_slots_of(workload, slots, parts_, threads_);
    units_of_a_run_ = div_up(slots_, unit_slots_);
    units_ = workload.runs * units_of_a_run_;
    totals_ = scratchpad.book<double>(2 * totals_size(), threads_);
    if (parts_ > 1 && units_ < 3 * dim_t(threads_) && units_ % threads_ != 0)
        partials_ = scratchpad.book<double>(items() * (totals_size() + 1));
}

} // namespace kiln::impl::x64
