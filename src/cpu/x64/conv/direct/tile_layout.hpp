// How a layer is laid out for the AMX body, and whether that beats the vector body. The batch and
// the image have no say in the packing or in the order of the sums.
#pragma once

#include "common/problem/forward_problem.hpp"
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64 {

// A round of the body multiplies one tile of depth. It takes a part of one tap's channels; or a
// part of a row of taps, which are joined where few channels lie side by side in the source; or a
// part of all taps, which a copy has folded into one row.
struct tile_layout_t {
    packing_t packing;
    dim_t joined_taps = 1;

    dim_t run_bytes() const { return joined_taps * packing.padded_k() * size_of(packing.element); }
    // The bytes of the deepest tile that goes evenly into a run.
    int depth() const;
    // Of one block and one panel, over all phases.
    dim_t rounds() const { return packing.tap_rows() / joined_taps * run_bytes() / depth(); }
};

tile_layout_t choose_tile_layout(const forward_problem_t &p, dot_t dot, data_type_t element);

// The rows that tiles take, in time, to cover image rows with `gap` places between them.
double tiled_rows(dim_t lines, dim_t width, dim_t gap);

// Whether groups are so narrow that a pass should run over several, each being one panel.
bool joins_groups(const forward_problem_t &p);

// Whether the dense AMX body is faster than any vector kernel. If so, it asks Linux for the tiles.
bool repays_tiles(const forward_problem_t &p, dot_t dot, data_type_t element);

} // namespace kiln::impl::x64
