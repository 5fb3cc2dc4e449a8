// How many AMX instructions the emulator has carried out. Native ones are not seen.
#pragma once

#include <cstdint>

namespace kiln::emulator {

struct counters_t {
    int64_t tile_multiplies = 0, tile_loads = 0, tile_stores = 0;
    int64_t tile_configurations = 0, tile_releases = 0;
    // The lines that tile loads did not find in a model of their thread's L1. Tile stores also take
    // room in the model, which sees no other instruction.
    int64_t load_misses = 0;
};

// The sums over all threads since the last reset.
counters_t counters();
void reset_counters();

} // namespace kiln::emulator
