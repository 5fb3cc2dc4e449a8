// The AMX instructions, on the calling thread's tiles.
#pragma once

#include "emulator/context.hpp"

namespace kiln::emulator {

fault_t execute_on_tiles(const instruction_t &instruction, const context_t &context);

// A host with AMX runs ldtilecfg and tilerelease itself, and traps only on the tiles' data if the
// process has not asked for that. These two keep the emulator's configuration in step with its own.
void take_configuration(const uint8_t *from_host);
void give_configuration(uint8_t *to_host);

// Whether Linux counts as having granted this process the tile data. It does at first.
void set_tile_permission(bool granted);
bool has_tile_permission();

} // namespace kiln::emulator
