// Split products: f32 sums on the tiles, which multiply only bf16. The 24 bits of an f32 are cut
// into three parts of 8, each a bf16, so that x = x₀ + x₁ + x₂ exactly. Of the nine products of
// parts, the six largest hold all but 2⁻²¹ of a·w at worst, and 2⁻²⁴ on average:
//
//   a·w ≈ a₀w₀ + a₀w₁ + a₁w₀ + a₁w₁ + a₀w₂ + a₂w₀
//
// A round takes them for 32 channels of a block of 2×2 tiles. It leaves the vector units idle, so
// in the gaps between its multiplies they split the operands of later blocks, and pass the sums of
// the block before through the epilogue.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"
#include "cpu/x64/jit/amx_tiles.hpp"

namespace kiln::impl::x64 {

constexpr dim_t round_channels = 32, split_panel_columns = 32;
// A triple is two vectors of f32, split: three vectors that each hold one part of both.
constexpr dim_t triple_bytes = 3 * 64;
// The channels of one pixel are one triple, and the weights of a round 32 of them.
constexpr dim_t round_triples = 32, round_weights_bytes = round_triples * triple_bytes;
constexpr dim_t sums_row_bytes = split_panel_columns * 4,
                block_sums_bytes = 2 * max_tile_rows * sums_row_bytes;
// The gaps of a round in which it splits, and those in which it finishes rows.
constexpr dim_t splitting_gaps = 6, finishing_gaps = 2;

// Triples to be written one after another.
struct split_run_t {
    const char *from;
    char *to;
    dim_t count;                 // at least 1
    dim_t step;                  // bytes from the first vector of one triple to that of the next
    dim_t second;                // and from the first vector to the second
    dim_t ahead;                 // and to what is prefetched
    uint32_t lanes = UINT32_MAX; // a bit for each value of the two that is read; others are zero
};

// An output, and the offset of its row among the sums of its block.
struct split_row_t {
    dim_t output, slot;
};

struct split_args_t {
    // The block to multiply: 1 or 2 tiles of rows that lie `lda` apart; with 0, only the other work
    // is done.
    dim_t tiles = 0;
    std::array<const char *, 2> a{};
    dim_t lda = 0;
    dim_t rounds = 0;
    const dim_t *a_offsets = nullptr; // of each round
    const char *b = nullptr;          // round after round
    const char *start = nullptr;      // null: zero
    char *sums = nullptr;             // written last, so it may be `finished`

    // The quotas must be enough to do all the work in the gaps, or in one if there are no rounds.
    const split_run_t *runs = nullptr;
    dim_t run_count = 0, triples_per_gap = 0;

    const char *finished = nullptr; // sums
    const split_row_t *rows = nullptr;
    dim_t row_count = 0, rows_per_gap = 0;
    const epilogue_values_t *values = nullptr;
    dim_t column = 0;
    const char *outputs_ahead =
        nullptr; // each finished row prefetches its offset from this address
};

struct split_body_conf_t {
    int columns; // of the panel
    epilogue_conf_t epilogue;
};

// It needs tile_shapes_t::all_full().
kernel_t<split_args_t> fetch_split_body(const split_body_conf_t &conf);

} // namespace kiln::impl::x64
