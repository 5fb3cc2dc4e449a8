// All that planning may know of the machine. A descriptor captures it once.
#pragma once

#include <optional>

#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

struct tuning_t;

struct machine_t {
    cpu_isa isa;              // if it has AMX, ask tiles_permitted() before planning on tiles
    dim_t l1_bytes, l2_bytes; // one core's part of the data caches
    int threads;
    const tuning_t *tuning;

    bool operator==(const machine_t &) const = default;

    dim_t last_cache_bytes() const;
    // Whether vdpbf16ps is there, and no slower than widening to f32.
    bool multiplies_bf16() const;
    // What paired products gain in a register tile; 1 where they are never taken.
    double pair_speedup() const;
    bool overflows_l2(double bytes) const { return bytes > double(l2_bytes * threads); }

    // With the caches that are typical of its family. Cores of one chip may report different sizes,
    // so a choice that changes the order of a sum is made on this.
    machine_t with_nominal_caches() const;
    // With only the threads that work of so many cycles repays waking.
    machine_t for_work(double cycles) const;
    // What waking so many threads adds to an estimate.
    double waking_cycles(int woken) const;
};

// Declines the calling candidate where only the portable path runs.
machine_t this_machine(int threads);

// The part of a data cache that falls to one core, from the folder in which Linux describes a CPU.
// Sibling threads of a core count as one.
std::optional<dim_t> cache_bytes_per_core(const std::string &cpu_folder, int level);

// The tests' seam: descriptors take the caches and the tuning of this machine, until it is reset.
// No other thread may be creating one meanwhile.
void pretend_machine(const std::optional<machine_t> &machine);

} // namespace kiln::impl::x64
