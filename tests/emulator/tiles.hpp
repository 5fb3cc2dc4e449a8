// The AMX instructions, on the calling thread's tiles.
#pragma once

#include "emulator/context.hpp"

namespace kiln::emulator {

fault_t execute_on_tiles(const instruction_t &instruction, const context_t &context);

// Whether Linux counts as having granted this process the tile data. It does at first.
void set_tile_permission(bool granted);
bool has_tile_permission();

} // namespace kiln::emulator
