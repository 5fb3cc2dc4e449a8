// How a dense convolution is run: all that init_conf decides.
#pragma once

#include <optional>

#include "cpu/x64/conv/direct/tile_layout.hpp"
#include "cpu/x64/conv/direct/zero_points.hpp"
#include "cpu/x64/conv/regions.hpp"
#include "cpu/x64/conv/stage.hpp"
#include "cpu/x64/microkernel/amx_body.hpp"

namespace kiln::impl::x64 {

// How two operands are multiplied.
enum class method_t {
    plain,
    paired, // common/tensor/pairs.hpp
};

// An item makes passes over a few panels at a time, and a pass takes the reduction in chunks.
struct blocking_t {
    dim_t pass_panels = 1;
    dim_t readied_tiles = 1; // the register tiles whose rows are readied for pairs at a time
    extents_t chunk{};       // the most taps on each axis, then the most steps of a tap
    bool prefetches_outputs = false, prefetches_slabs = false;
    bool refetches_weights = false; // a block of them does not stay in L2 from slab to slab
    dim_t source_lead_bytes = 0, outputs_lead_bytes = 0; // of prefetches
    double cycles = 0;                                   // the estimate for the busiest thread
};

struct jit_conv_conf_t : stage_conf_t {
    dot_t dot = dot_t::fma;
    source_conf_t source;
    zero_points_conf_t zero_points;

    dim_t least_width = 1; // of a region; above 1 the pbuffer holds the row's padding
    dim_t joined_taps = 1; // of the tile layout
    blocking_t blocking;

    scratch_t<row_t> rows;
    scratch_t<region_t> regions;
    scratch_t<char> partial_sums; // and zero points' corrections
    scratch_t<spill_t> spills;
    scratch_t<amx_row_t> tile_rows;
    scratch_t<amx_block_t> tile_blocks;
    scratch_t<amx_round_t> tile_rounds;
    scratch_t<int32_t> correction_places;

    bool uses_tiles() const { return has_amx(isa); }
    tile_layout_t tile_layout() const { return {packing(), joined_taps}; }
    // Whether the AMX body keeps a block's source in L1, and not a few small panels. Several taps
    // read the same source, so that it costs less to fetch again.
    bool streams_weights() const {
        return packing().panel_bytes() > (packing().taps > 1 ? 20 : 9) << 10;
    }
    int slice_rows() const { return 8 / panel_vectors(); } // of the AMX body
    const packing_t &packing() const { return weights.packing; }
    dim_t tap_steps() const { return packing().padded_k() / packing().v; }
    int panel_vectors() const { return int(div_up(packing().n_block, vector_lanes(isa))); }
};

// A pure function of its arguments. It books the scratch of one thread.
jit_conv_conf_t init_conf(const layer_t &layer, const machine_t &machine, scratchpad_t &scratchpad,
                          method_t method = method_t::plain);

// Whether the layer's f32 operands are rounded to bf16, since that is allowed and faster.
bool rounds_to_bf16(const layer_t &layer, const machine_t &machine);

// The same problem on the quads of its weights, if it has them and they can serve.
std::optional<jit_conv_conf_t> conf_for_quads(const jit_conv_conf_t &words,
                                              const attributes_t &attributes,
                                              const machine_t &machine, scratchpad_t &scratchpad);

std::string describe(const jit_conv_conf_t &conf);

} // namespace kiln::impl::x64
