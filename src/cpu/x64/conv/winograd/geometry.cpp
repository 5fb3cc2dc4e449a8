// Derives the tilings and the packing from a variant.
#include "cpu/x64/conv/winograd/geometry.hpp"

namespace kiln::impl::x64::winograd {
namespace {

dot_t dot_of(const forward_problem_t &p, const variant_t &variant) {
    if (is_int8(p.src.type)) return variant.has_pairs ? dot_t::paired_maddwd : dot_t::maddwd;
    return variant.has_pairs ? dot_t::paired_fma : dot_t::fma;
}

} // namespace

geometry_t::geometry_t(cpu_isa isa, const forward_problem_t &p, const variant_t &variant)
    : isa(isa), dot(dot_of(p, variant)), schemes(variant.schemes),
      packing(packing_for(isa, dot, is_int8(p.src.type) ? s16 : p.weights_type, p.packing())),
      positions(dim_t(schemes[0].positions()) * schemes[1].positions()),
      segments(dim_t(schemes[0].segments) * schemes[1].segments),
      vectors(div_up(p.ic, dim_t(vector_lanes(isa)) * packing.v)) {
    pads_channels = channels() != p.ic;
    tiles[0] = p.mb;
    for (int axis = 0; axis < 3; ++axis) {
        const axis_t &a = p.axes[axis];
        tiling_t &tiling = tilings[axis];
        tiling = {.in = a.in,
                  .out = a.out,
                  .dilation = a.dilation,
                  .inputs = a.kernel,
                  .first = first_input(p, axis)};
        if (axis > 0) {
            const scheme_t &scheme = schemes[axis - 1];
            tiling.inputs = scheme.tile_inputs();
            tiling.outputs = scheme.tile_outputs();
            tiling.step = scheme.tile_step();
        }
        tiles[axis + 1] = tiling.tiles();
    }

    packing.winograd = {.schemes = {schemes[0], schemes[1]},
                        .is_stored = variant.is_stored,
                        .has_pairs = variant.has_pairs};
    layout = transform_layout_t(packing);
    packing.winograd.rows = layout.rows * depth_taps();
    packing.winograd.bytes = layout.panel_bytes - packing.transform_offset();

    source_row_bytes = round_up(
        (segments - 1) * layout.segment_steps * 4 + vectors * vector_bytes(isa), vector_bytes(isa));
    if (!variant.has_pairs) return;
    source_terms_offset = round_up(source_row_bytes, 64);
    source_row_bytes = source_terms_offset + round_up(layout.chunks.count() * row_terms_bytes, 64);
}

} // namespace kiln::impl::x64::winograd
