// How a Winograd convolution is run: all that init_conf decides.
#pragma once

#include "cpu/x64/conv/stage.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"
#include "cpu/x64/weights/panel_transform.hpp"

namespace kiln::impl::x64::winograd {

// Tile t of an axis reads `inputs` from first + t * step on, and writes `outputs` from
// t * outputs on. Depth is not transformed: its tiles are single outputs, and its inputs taps.
struct tiling_t {
    dim_t first, step, inputs, outputs;

    range_t inputs_of(range_t tiles) const {
        return {first + tiles.begin * step, first + (tiles.end - 1) * step + inputs};
    }
};

// A problem under one choice of schemes.
struct geometry_t {
    geometry_t() = default;
    geometry_t(cpu_isa isa, const forward_problem_t &p, scheme_ids_t schemes);

    cpu_isa isa = cpu_isa::avx2;
    dot_t dot = dot_t::fma;
    packing_t packing;
    std::array<tiling_t, 3> tilings{};
    extents_t tiles{}; // images, then on each axis
    dim_t positions = 0;
    dim_t vectors = 0; // that hold the channels of a transformed input
    dim_t steps = 0;   // of the reduction over those channels
    // The reduction is cut into chunks, so short that their integer sums cannot overflow.
    dim_t depth_chunks = 1, step_chunks = 1;
    bool pads_channels = false; // the source's do not fill those vectors

    dim_t chunks() const { return depth_chunks * step_chunks; }
    dim_t depth_taps() const { return tilings[0].inputs; }
    dim_t tile_pixels() const { return tilings[1].outputs * tilings[2].outputs; }
    int register_rows() const { return tile_rows(isa, dot, packing.n_block / vector_lanes(isa)); }
    dim_t channels() const { return vectors * vector_lanes(isa) * packing.v; }
    dim_t transform_bytes() const {
        return packing.panels() * packing.winograd.rows * packing.tap_bytes();
    }
    dim_t source_row_bytes() const { return vectors * vector_bytes(isa); }
    dim_t sums_row_bytes() const { return packing.n_block * dim_t(4); }
    dim_t sums_tile_bytes() const { return round_up_to_odd(positions * sums_row_bytes(), 64); }
    // The transformed tiles of a slab include the depths that only its taps reach.
    dim_t source_rows(const extents_t &slab) const {
        return slab[0] * tilings[0].inputs_of({0, slab[1]}).size() * slab[2] * slab[3];
    }
};

struct conf_t : stage_conf_t {
    geometry_t geometry;

    bool stages_source = false;
    scratch_t<char> staged_source, padding;

    bool looks_ahead = false; // the activations are too large to come from a cache

    scratch_t<char> transformed; // [position][tile][channel]
    dim_t transformed_position_bytes = 0;
    scratch_t<char> sums;                      // [tile][position][column]
    scratch_t<char> pixels;                    // the outputs of one tile
    scratch_t<uint32_t> common_start, partial; // integers only: [column], and [tile][pixel][column]
    scratch_t<row_t> rows;
    scratch_t<tile_t> tiles;
    scratch_t<dim_t> offsets;

    dim_t block_panels() const { return div_up(geometry.packing.panels(), grid.panel_blocks); }
};

// These three are the algorithm's entry in the list. The variant stands for its two schemes.
const char *refusal(const layer_t &layer, const machine_t &machine);
estimate_t estimate(const layer_t &layer, const machine_t &machine);
conf_t init_conf(const layer_t &layer, const machine_t &machine, dim_t variant,
                 scratchpad_t &scratchpad);

std::string describe(const conf_t &conf);

} // namespace kiln::impl::x64::winograd
