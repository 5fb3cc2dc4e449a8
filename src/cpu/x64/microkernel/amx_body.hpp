// The AMX body: the vector body's sum for a few panels, in blocks of 2×2 accumulator tiles. A sweep
// is a few consecutive blocks, whose source stays in L1 while the panels go by:
//
//   for each sweep
//     for each panel
//       for each block of the sweep
//         for each tap and each tile of its depth: load and multiply
#pragma once

#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64 {

struct amx_conf_t {
    data_type_t src = data_type_t::u8; // u8, s8 or bf16
    int columns = 0;                   // at most two tiles
    int step_bytes = 0;                // of the panel
    epilogue_conf_t epilogue{};
};

// The bytes between the rows of a block's sums.
constexpr int amx_slot_bytes = 2 * max_tile_row_bytes;

struct amx_row_t {
    dim_t output;             // the epilogue's row offset
    int32_t slot, correction; // in bytes: among the block's sums, and from `corrections`
};

// The rows of a tile of A lie `lda` apart. Those that are no outputs are computed and dropped.
struct amx_block_t {
    std::array<dim_t, 2> a_bytes{};
    dim_t tiles = 0; // 1 or 2
    const amx_row_t *rows = nullptr;
    dim_t row_count = 0;
    dim_t ends_sweep = 0;
};

struct amx_args_t {
    const amx_block_t *blocks = nullptr;
    dim_t sweeps = 0;
    const char *a = nullptr, *b = nullptr;
    dim_t lda = 0;
    dim_t panels = 1, panel_bytes = 0;

    std::array<tap_loop_t, 4> loops;   // three over taps and one over depth, the outermost first
    dim_t has_taps = 1;                // 0: the sums are zero
    dim_t rows_per_multiply = 0;       // of the block before, to finish between the multiplies
    const char *corrections = nullptr; // s32, added to the sums; may be null

    const epilogue_values_t *values = nullptr;
    dim_t column = 0;

    const char *prefetch = nullptr;
    dim_t prefetch_lines = 0; // for each round of multiplies
};

// The shapes that the caller configures, for tiles of A that are `depth_bytes` deep.
tile_shapes_t amx_body_shapes(int depth_bytes);

kernel_t<amx_args_t> fetch_amx_body(const amx_conf_t &conf);

} // namespace kiln::impl::x64
