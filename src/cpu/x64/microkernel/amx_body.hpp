// The AMX body: the vector body's sum for a few panels, in blocks of 2×2 accumulator tiles.
//
//   for each block of 32 rows                    its source stays in L1 while the panels go by
//     for each panel
//       for each round                           one tile of depth, of one tap
//         in the first, store the sums of the block before
//         multiply two tiles of each operand, and load those of the next round
//         finish a few slices of those stored sums
#pragma once

#include "cpu/x64/jit/amx_tiles.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64 {

struct amx_conf_t {
    data_type_t src = data_type_t::u8; // u8, s8 or bf16
    int columns = 0;                   // at most two tiles
    int step_bytes = 0;                // of the panel
    int slice_rows = 4;                // that pass through the epilogue together
    int streams_weights = 0;           // they are too large for L1, and should not evict the source
    epilogue_conf_t epilogue{};
};

constexpr int amx_block_rows = 2 * max_tile_rows;
// The bytes between the rows of a block's sums.
constexpr int amx_slot_bytes = 2 * max_tile_row_bytes;

struct amx_row_t {
    dim_t output;             // the epilogue's row offset
    int32_t slot, correction; // in bytes: among the block's sums, and from `corrections`
};

// The rows of a tile of A lie `lda` apart. Those that are no outputs are computed and dropped.
struct amx_block_t {
    dim_t a_bytes = 0;
    dim_t second_tile_bytes = 0; // from the first; 0 if there is none
    // Whole slices. The last row is repeated to fill its slice, which reads before it writes.
    const amx_row_t *rows = nullptr, *rows_end = nullptr;
};

// Offsets from the operands of the first round. The body reads one entry past the last.
struct amx_round_t {
    dim_t a_bytes, b_bytes;
};

// Each round fetches `lines` cache lines from `at` into L2, and moves on by `step` bytes.
struct amx_prefetch_t {
    const char *at = nullptr;
    dim_t lines = 0, step = 0;
};

struct amx_args_t {
    const amx_block_t *blocks = nullptr, *blocks_end = nullptr; // at least one
    const amx_round_t *rounds = nullptr, *rounds_end = nullptr; // at least one
    const char *a = nullptr, *b = nullptr;
    dim_t lda = 0;
    dim_t panels = 1, panel_bytes = 0;
    dim_t panel_a_bytes = 0; // what A moves on by with each panel, where that is another group
    dim_t quota_bytes = 0;   // of the rows to finish in a round; the rounds must cover a block

    const char *corrections = nullptr; // s32, added to the sums; may be null
    dim_t corrects_by_row = 0;         // otherwise all rows take the first of them

    const epilogue_values_t *values = nullptr;
    dim_t column = 0;

    std::array<amx_prefetch_t, 2> prefetches{};
    const char *outputs_ahead = nullptr; // if not null, a slice fetches its like from this dst
};

// The shapes that the caller configures, for tiles of A that are `depth_bytes` deep.
tile_shapes_t amx_body_shapes(int depth_bytes);

kernel_t<amx_args_t> fetch_amx_body(const amx_conf_t &conf);

} // namespace kiln::impl::x64
