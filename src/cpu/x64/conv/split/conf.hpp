// How a layer runs on split products.
#pragma once

#include "cpu/x64/conv/direct/source.hpp"
#include "cpu/x64/microkernel/split_body.hpp"

namespace kiln::impl::x64 {

// One or two tiles of rows. A place is the index of a pixel among those that a slab reads.
struct split_block_t {
    std::array<dim_t, 2> first_places;
    dim_t tiles;
    range_t rows;    // of the outputs among them
    dim_t end_place; // after the last place of an output's first tap
};

// The channels are taken in chunks, so that the split source of a slab stays in L2. The rounds of a
// sum come in the same order whatever the chunks.
struct split_conf_t : stage_conf_t {
    forward_problem_t chunk; // the problem with the channels of one chunk, as the source is read
    source_conf_t source;
    double cycles = 0; // the estimate for the busiest thread

    dim_t plane_bytes = 0; // of the split source: the triples of all places for 32 channels
    scratch_t<char> split_source, split_weights, partial_sums, finished_sums;
    scratch_t<split_row_t> rows;
    scratch_t<split_block_t> blocks;
    scratch_t<split_run_t> runs;
    scratch_t<dim_t> source_offsets, weights_offsets; // of each round
};

// Panels of plain f32, which each thread splits as it comes to them.
packing_t split_packing(const forward_problem_t &p);

// The time of split products over that of plain ones, for a matrix of many rows.
double split_time_share(const forward_problem_t &p, const machine_t &machine);

// A pure function of its arguments. It books the scratch of one thread.
split_conf_t init_split_conf(const layer_t &layer, const machine_t &machine,
                             scratchpad_t &scratchpad);

std::string describe(const split_conf_t &conf);

} // namespace kiln::impl::x64
