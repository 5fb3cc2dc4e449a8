// How a Winograd convolution is run: all that init_conf decides.
#pragma once

#include "cpu/x64/conv/stage.hpp"
#include "cpu/x64/conv/winograd/blocking.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"
#include "cpu/x64/weights/panel_transform.hpp"

namespace kiln::impl::x64::winograd {

// A tile that the guard gives to the direct algorithm.
struct direct_tile_t {
    dim_t index; // in its slab
    tile_place_t place;
};

struct conf_t : stage_conf_t {
    geometry_t geometry;
    blocking_t blocking;

    bool stages_source = false;
    bool looks_ahead = false; // the activations are too large to come from a cache
    scratch_t<char> staged_source, padding;
    scratch_t<char> transformed; // [position][tile][channel]
    dim_t transformed_position_bytes = 0;

    // Unless they are stored: [strip][row][depth tap][step][column], and the strip in each place.
    scratch_t<char> transformed_weights;
    dim_t weights_row_bytes = 0;
    scratch_t<dim_t> held_strips;

    scratch_t<char> sums; // [tile][position][column]
    dim_t sums_tile_bytes = 0;
    scratch_t<char> pixels; // the outputs of `batch_tiles` tiles, on their way to the epilogue
    dim_t batch_tiles = 1;
    scratch_t<row_t> rows;
    scratch_t<tile_t> tiles;
    scratch_t<dim_t> offsets;

    // Integers only: [column], and [tile][pixel][column].
    scratch_t<uint32_t> common_start, partial;

    // Floats only: the guard, and the direct algorithm.
    forward_problem_t tile_problem; // one tile, from its inputs without their dilation
    bool has_empty_windows = false; // an output may read nothing but padding
    scratch_t<energy_t> energies;
    scratch_t<direct_tile_t> direct_tiles;
    scratch_t<char> direct_inputs, direct_sums;
    scratch_t<row_t> direct_rows;
};

// These three are the algorithm's entry in the list.
const char *refusal(const layer_t &layer, const machine_t &machine);
estimate_t estimate(const layer_t &layer, const machine_t &machine);
conf_t init_conf(const layer_t &layer, const machine_t &machine, dim_t variant,
                 scratchpad_t &scratchpad);

std::string describe(const conf_t &conf);

} // namespace kiln::impl::x64::winograd
