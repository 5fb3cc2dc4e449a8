// Every number that planning takes from measurements or data sheets, for one family of CPUs.
#pragma once

#include <span>

#include "common/types.hpp"

namespace kiln::impl::x64 {

// The defaults are cautious, and serve CPUs of no known family. Times are in cycles of one core.
// None of these may change the order of a sum, except by choosing an algorithm.
struct tuning_t {
    const char *family = "generic";

    // The caches of a typical member, for one core. Whatever bears on results is planned with
    // these, and not with the sizes that the system reports.
    dim_t l1_bytes = 32 << 10, l2_bytes = 512 << 10;
    // What stays in the last cache, which is shared with unknown others, from one call to the next.
    dim_t last_cache_bytes = 8 << 20;

    // For one byte: to read it from beyond L2; what it adds to come from memory and not from the
    // last cache; to stage it; and to pack it as a weight.
    double read_cycles = 1.0 / 18, memory_cycles = 1.0 / 25;
    double copy_cycles = 1.0 / 8, pack_cycles = 1.0 / 5;

    double item_cycles = 400;         // to set up one item of work
    double call_cycles = 150;         // of a call of the microkernel, beside its register tiles
    double register_tile_cycles = 30; // beside its steps
    double epilogue_steps = 6; // the steps of a register tile that take as long as its epilogue
    // To transform one vector at one of Winograd's positions. Wide vectors wait for L2.
    double ymm_transform_cycles = 3.25, zmm_transform_cycles = 4.5;
    // The same for a vector of weights, from taps in L2 to a buffer there.
    double weights_transform_cycles = 7;
    // To read one byte of a long stream from the last cache, when the core does nothing else.
    double stream_cycles = 1.0 / 18;

    // What paired products gain in a register tile of 512-bit vectors, and of 256-bit ones; 1 where
    // adders and multipliers share their ports, and pairs are never taken.
    double zmm_pair_speedup = 1, ymm_pair_speedup = 1;
    // Their other work: readying a row takes as long as so many more columns, and the terms and
    // scales of a register tile as so many more steps.
    double pair_row_columns = 14, pair_tile_steps = 4;
    // The share of the products' time that pairs must save. On a core that another thread shares
    // they gain nothing, and their other work remains.
    double pair_margin = 0.14;
    // The time of vdpbf16ps, which takes two products a lane, in f32 multiply-adds. Above 2,
    // widening is faster.
    double bf16_dot_instructions = 2;

    // Split products, as measured on Emerald Rapids: a round; a block beside its rounds; and what
    // splitting a triple adds. Then the share of L2 for split operands and partial sums.
    double split_round_cycles = 530, split_block_cycles = 250, triple_cycles = 8;
    double split_l2_share = 0.6;
    // What the tiles lose in waking from vector code. And the gain that split products must
    // promise, since they lose more than plain ones when another thread shares the core.
    double tile_waking_cycles = 30000, least_split_gain = 1.3;
    // A matmul with fewer rows gains nothing by them. Its descriptor may not ask, since rows are
    // its batch; a graph that knows its sizes does.
    dim_t least_split_rows = 128;

    // To wake a team and wait for it: a fixed part, and a part for each thread.
    double team_cycles = 4000, team_thread_cycles = 100;
    // Items that each thread should have, so that a fast core can take over from a slow one.
    dim_t thread_items = 1;
    // The same for the parts of items, or units: the most for a thread, and the least work in one.
    dim_t thread_units = 16;
    double unit_cycles = 20000;
    // Cores fetch beyond what they write, so threads that write parts of one pixel take lines from
    // each other. That costs each pixel so many cycles, or as much as so many more bytes.
    double shared_pixel_cycles = 40, shared_pixel_bytes = 384;

    // The shares of L2 for a slab's source and for a block of weights, each; and of L1 for a pass.
    double l2_share = 0.4, l1_share = 0.6;
    // How far ahead prefetches must run to cover the latency of memory.
    dim_t source_lead_bytes = 8 << 10, outputs_lead_bytes = 16 << 10;
    // Whether the hardware fetches the rows of a large image into L2 faster than prefetches do.
    bool follows_rows = false;
    // For narrow groups: whether L2 is fast enough to sweep all channels of a pixel at once, though
    // the rows then leave L1; and up to how many times L2 their tensors need no prefetches.
    bool sweeps_whole_pixels = false;
    double unfetched_l2s = 1;
    // The pixels in a block of backward-weights whose groups each make one register tile.
    dim_t streamed_gradient_pixels = 64;
};

// The default first.
std::span<const tuning_t> all_tunings();

// What CPUID says of a processor.
struct cpu_model_t {
    enum class vendor_t { other, amd, intel } vendor = vendor_t::other;
    int family = 0, model = 0; // with their extended parts
    bool is_hybrid = false;    // it has cores of two kinds
};

const tuning_t &tuning_of(const cpu_model_t &cpu);

} // namespace kiln::impl::x64
