// Compares the layouts in cycles for one output pixel. A multiply takes 16 cycles for its 16 rows,
// however shallow or narrow its tiles are.
#include "cpu/x64/conv/direct/tile_layout.hpp"

#include "cpu/x64/jit/amx_tiles.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr dim_t tile_columns = max_tile_row_bytes / 4;

double pixel_cycles(const forward_problem_t &p, const tile_layout_t &layout) {
    const packing_t &packing = layout.packing;
    const dim_t size = size_of(packing.element), vectors = div_up(p.oc, tile_columns);
    // Rows that straddle cache lines load more slowly.
    const double slowing =
        layout.run_bytes() / layout.joined_taps % max_tile_row_bytes != 0 ? 1.15 : 1;
    const double cycles = double(layout.rounds() * vectors) * slowing;
    if (packing.folded_taps) {
        constexpr double cycles_per_copy = 8;
        const axis_t &width = p.axes[2];
        const dim_t run = width.dilation == 1 ? width.kernel : 1;
        const dim_t copies = p.taps() / run * div_up(run * p.ic * size, 64);
        return cycles + cycles_per_copy * double(copies);
    }
    // One tap without padded channels is read in place, and otherwise staged.
    const bool needs_staging = p.taps() == 1 && packing.padded_k() != packing.k;
    return cycles + (needs_staging ? 4 * double(layout.rounds()) : 0);
}

} // namespace

int tile_layout_t::depth() const {
    int depth = max_tile_row_bytes;
    while (run_bytes() % depth != 0) depth -= 4;
    return depth;
}

double tiled_rows(dim_t lines, dim_t width, dim_t gap) {
    const dim_t tiles = std::min(div_up(lines * (width + gap) - gap, max_tile_rows),
                                 lines * div_up(width, max_tile_rows));
    // A block of one tile takes nearly as long as one of two.
    return (double(tiles) + (tiles % 2 != 0 ? 0.5 : 0)) * max_tile_rows;
}

bool joins_groups(const forward_problem_t &p) {
    return p.groups > 1 && p.oc <= 2 * tile_columns && p.ic * size_of(p.src.type) % 4 == 0 &&
           p.ic <= 2 * tile_columns;
}

tile_layout_t choose_tile_layout(const forward_problem_t &p, dot_t dot, data_type_t element) {
    tile_layout_t tight{packing_for(cpu_isa::avx512_core_amx, dot, element, p.packing())};
    tight.packing.n_block = p.oc > tile_columns ? 2 * tile_columns : tile_columns;
    const int tile_values = max_tile_row_bytes / size_of(element);
    const auto in_whole_tiles = [&](tile_layout_t layout) {
        if (layout.packing.padded_k() > tile_values) layout.packing.k_multiple = tile_values;
        return layout;
    };
    if (joins_groups(p)) return tight;

    tile_layout_t best = in_whole_tiles(tight);
    const auto consider = [&](const tile_layout_t &layout) {
        if (pixel_cycles(p, layout) < pixel_cycles(p, best)) best = layout;
    };
    consider(tight);
    if (p.transposed || p.taps() == 1) return best;
    if (const axis_t &width = p.axes[2]; width.dilation == 1 && width.stride <= width.kernel)
        consider({tight.packing, width.kernel});
    tile_layout_t folded = tight;
    folded.packing.folded_taps = true;
    if (2 * p.ic < tile_values) consider(in_whole_tiles(folded));
    return best;
}

bool repays_tiles(const forward_problem_t &p, dot_t dot, data_type_t element) {
    // A vector kernel multiplies 128 bytes a cycle in int8, and at best 64 in bf16. It fills its
    // vectors with narrow groups, and up to four steps of a layer with few columns share one.
    const dim_t columns = p.groups > 1 && p.oc < tile_columns ? p.oc
                          : p.oc <= 4 && p.ic >= 16           ? 4
                          : p.oc <= 8 && p.ic >= 16           ? 8
                                                              : round_up(p.oc, tile_columns);
    // Three colours take a whole step there too.
    const dim_t channels = p.groups == 1 && p.ic == 3 ? 4 : p.ic;
    const double on_vectors =
        double(p.taps()) * double(channels) * double(columns) / (is_int8(element) ? 128 : 32);
    // With so little work for each output, the way through the stack to the epilogue counts.
    const auto passage = double(p.phase_count() * div_up(p.oc, tile_columns));
    // Only the tiles need a copy of a source with taps, which few columns do not repay.
    constexpr double cycles_per_line = 5;
    const dim_t lines = p.taps() > 1 ? p.ic * size_of(element) / 64 : 0;
    double staging = cycles_per_line * double(lines);
    for (const axis_t &a : p.axes)
        staging *= p.transposed ? 1 : double(std::min(a.stride, a.kernel));
    const double on_tiles =
        pixel_cycles(p, choose_tile_layout(p, dot, element)) + passage + staging;
    return on_tiles < on_vectors && tiles_permitted();
}

} // namespace kiln::impl::x64
