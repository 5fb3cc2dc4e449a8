// How a problem falls into tiles under one variant of the algorithm, and the sizes that follow.
#pragma once

#include "cpu/x64/conv/slab.hpp"
#include "cpu/x64/microkernel/dot.hpp"
#include "cpu/x64/weights/transform_layout.hpp"

namespace kiln::impl::x64::winograd {

// The tiles of one axis. A tile's inputs, and its outputs, lie `dilation` apart. So many tiles in a
// row interleave, and make a bundle: together their outputs leave no gaps. Depth is not
// transformed: its tiles are single outputs, and its inputs taps.
struct tiling_t {
    dim_t in = 1, out = 1, dilation = 1; // of the problem
    dim_t inputs = 1, outputs = 1;       // of a tile
    dim_t first = 0;                     // the first input of all
    dim_t step = 1;                      // the inputs from bundle to bundle, undilated

    dim_t tiles() const {
        const dim_t bundle = outputs * dilation;
        return out / bundle * dilation + std::min(out % bundle, dilation);
    }
    dim_t first_input(dim_t tile) const { return first + place(tile, step); }
    dim_t first_output(dim_t tile) const { return place(tile, outputs); }

    // Which of a tile's inputs lie within the image, and how many of its outputs.
    range_t valid_inputs(dim_t tile) const { return within(first_input(tile), inputs, in); }
    dim_t valid_outputs(dim_t tile) const { return within(first_output(tile), outputs, out).end; }

    // From the first input of these tiles to the last, padding included; and the same for outputs.
    range_t inputs_of(range_t tiles) const {
        return {first_input(tiles.begin), first_input(tiles.end - 1) + (inputs - 1) * dilation + 1};
    }
    range_t outputs_of(range_t tiles) const {
        return {first_output(tiles.begin),
                std::min(first_output(tiles.end - 1) + (outputs - 1) * dilation + 1, out)};
    }
    // The most pixels of the image that inputs_of() covers for so many tiles.
    dim_t most_inputs(dim_t tiles) const {
        return std::min((div_up(tiles - 1, dilation) * (step - 1) + inputs - 1) * dilation + tiles,
                        in);
    }

private:
    // These run for every tile, so the usual case does without a division.
    dim_t place(dim_t tile, dim_t stride) const {
        return dilation == 1 ? tile * stride : tile * stride - tile % dilation * (stride - 1);
    }
    range_t within(dim_t from, dim_t count, dim_t size) const {
        if (from >= 0 && from + (count - 1) * dilation < size) return {0, count};
        return steps_within(from, dilation, count, size);
    }
};

// A tile's image, and its number along each axis.
using tile_place_t = std::array<dim_t, 4>;

template <typename visit_t>
void for_each_tile(const slab_t &slab, const visit_t &visit) {
    for (dim_t n = slab[0].begin; n < slab[0].end; ++n)
        for (dim_t d = slab[1].begin; d < slab[1].end; ++d)
            for (dim_t h = slab[2].begin; h < slab[2].end; ++h)
                for (dim_t w = slab[3].begin; w < slab[3].end; ++w) visit(tile_place_t{n, d, h, w});
}

constexpr dim_t row_terms_bytes = 8; // see microkernel/pair_rows.hpp

// The choices that the packed weights fix.
struct variant_t {
    schemes_t schemes;
    bool is_stored = false, has_pairs = false; // as in packing_t
};

struct geometry_t {
    geometry_t() = default;
    geometry_t(cpu_isa isa, const forward_problem_t &p, const variant_t &variant);

    cpu_isa isa = cpu_isa::avx2;
    dot_t dot = dot_t::fma;
    schemes_t schemes{};
    packing_t packing;
    transform_layout_t layout;
    std::array<tiling_t, 3> tilings{};
    extents_t tiles{}; // images, then on each axis
    dim_t positions = 0, segments = 1;
    dim_t vectors = 0;          // that hold the channels of a transformed input
    bool pads_channels = false; // the source's do not fill those vectors
    // One position of a transformed tile is a row: the channels of each segment in turn, and then
    // for paired products the terms of each chunk.
    dim_t source_terms_offset = 0, source_row_bytes = 0;

    bool is_exact() const { return packing.has_sums; }
    dim_t depth_taps() const { return tilings[0].inputs; }
    dim_t tile_pixels() const { return tilings[1].outputs * tilings[2].outputs; }
    dim_t channels() const { return vectors * vector_lanes(isa) * packing.v; }
    // The transformed tiles of a slab include the depths that only its taps reach.
    dim_t source_rows(const extents_t &slab) const {
        return slab[0] * (slab[1] + depth_taps() - 1) * slab[2] * slab[3];
    }
    dim_t most_source_pixels(const extents_t &slab) const {
        return slab[0] * tilings[0].most_inputs(slab[1]) * tilings[1].most_inputs(slab[2]) *
               tilings[2].most_inputs(slab[3]);
    }
};

} // namespace kiln::impl::x64::winograd
