// The arithmetic of the AMX dot products.
#pragma once

#include "emulator/instruction.hpp"

namespace kiln::emulator {

constexpr int max_tile_rows = 16, max_row_bytes = 64;

struct alignas(64) tile_t {
    uint32_t cells[max_tile_rows][max_row_bytes / 4];
};

// c += a·b over `rows` rows of c and `depth` rows of b. Every column is computed; no instruction
// can observe those outside the configured shape. Needs AVX2 and FMA.
void multiply_tiles(opcode_t opcode, tile_t &c, const tile_t &a, const tile_t &b, int rows,
                    int depth);

} // namespace kiln::emulator
