// Finds the inputs of each tile: in place, in a staged copy, or in one pixel of padding.
#include "cpu/x64/conv/winograd/source.hpp"

#include <cstring>

namespace kiln::impl::x64::winograd {

source_kernels_t::source_kernels_t(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const view_t &src = conf.problem.src;
    if (conf.stages_source) stager = {g.isa, src, src.type, g.channels()};
    forward = fetch_forward({base_isa(g.isa), g.schemes, operand_t::source, src.type});
    if (!is_paired(g.dot)) return;
    const chunks_t &chunks = g.layout.chunks;
    pair_chunk = fetch_pair_rows(g.isa, g.dot, int(chunks.chunk_steps));
    pair_last_chunk = fetch_pair_rows(g.isa, g.dot, int(chunks[chunks.count() - 1].steps.size()));
}

source_transformer_t::source_transformer_t(const conf_t &conf, const source_kernels_t &kernels,
                                           const stage_operands_t &operands, int padding_value)
    : conf_(conf), kernels_(kernels), p_(conf.problem),
      g_(conf.geometry), segment_inputs_{g_.schemes[0].inputs(), g_.schemes[1].inputs()},
      src_(operands.src), staged_(conf.staged_source.get(operands.scratch)),
      padding_(conf.padding.get(operands.scratch)), located_{src_, {}} {
    std::memset(padding_, padding_value, conf.padding.size());
    // Lanes beyond the channels are transformed too, and denormals left there would be slow.
    if (g_.pads_channels && !g_.is_exact()) std::memset(staged_, 0, conf.staged_source.size());
}

const slab_source_t &source_transformer_t::locate(const slab_t &slab, dim_t group) {
    located_.box = inputs_of(slab, group);
    if (conf_.stages_source)
        located_.view = kernels_.stager.stage(src_, located_.box, staged_, g_.channels());
    return located_;
}

void source_transformer_t::transform(const slab_t &slab, char *to) const {
    const range_t depths = g_.tilings[0].inputs_of(slab[1]);
    for (dim_t image = slab[0].begin; image < slab[0].end; ++image)
        for (dim_t depth = depths.begin; depth < depths.end; ++depth)
            for (dim_t row = slab[2].begin; row < slab[2].end; ++row) {
                transform_row({image, depth, g_.tilings[1].first_input(row), 0,
                               located_.box.origin[channel_axis]},
                              slab[3], to);
                to += slab[3].size() * g_.source_row_bytes;
            }
}

void source_transformer_t::pair(char *position, dim_t tiles, dim_t chunk,
                                const char *weights_row) const {
    const transform_layout_t &layout = g_.layout;
    const dim_t first = chunk * layout.chunks.chunk_steps * 4;
    (chunk + 1 < layout.chunks.count() ? kernels_.pair_chunk : kernels_.pair_last_chunk)(
        {.from = position + first,
         .to = position + first,
         .rows = tiles,
         .from_row_bytes = g_.source_row_bytes,
         .to_row_bytes = g_.source_row_bytes,
         .terms = g_.source_terms_offset + chunk * row_terms_bytes - first,
         .channel_scales = weights_row + layout.paired(0).channel_scales_offset()});
}

lookahead_t source_transformer_t::lookahead(const slab_t &slab, dim_t group, dim_t turns) const {
    const box_t box = inputs_of(slab, group);
    if (!p_.src.is_channels_last() || box.pixels() == 0) return {};
    return {src_.at(box.origin), p_.src, box.extent, turns};
}

box_t source_transformer_t::inputs_of(const slab_t &slab, dim_t group) const {
    box_t box{{slab[0].begin, 0, 0, 0, group * p_.ic}, {slab[0].size(), 0, 0, 0, p_.ic}};
    for (int axis = 0; axis < 3; ++axis) {
        const range_t inputs =
            intersection(g_.tilings[axis].inputs_of(slab[axis + 1]), {0, p_.axes[axis].in});
        box.origin[axis + 1] = inputs.begin;
        box.extent[axis + 1] = std::max<dim_t>(inputs.size(), 0);
    }
    return box;
}

// A segment's last vector may reach into the place of the next, which is written after it.
void source_transformer_t::transform_row(const point_t &first, range_t tiles, char *to) const {
    const tiling_t &height = g_.tilings[1], &width = g_.tilings[2];
    point_t at = first;
    for (dim_t i = 0; i < g_.schemes[0].segments; ++i)
        for (dim_t j = 0; j < g_.schemes[1].segments; ++j) {
            at[height_axis] = first[height_axis] + i * g_.schemes[0].taps() * height.dilation;
            for (dim_t tile = 0; tile < std::min(width.dilation, tiles.size()); ++tile) {
                at[width_axis] = width.first_input(tiles.begin + tile) +
                                 j * g_.schemes[1].taps() * width.dilation;
                transform_run(at, div_up(tiles.size() - tile, width.dilation),
                              to + tile * g_.source_row_bytes);
            }
            to += g_.layout.segment_steps * 4;
        }
}

// A run is one tile of each bundle. Tiles that meet no padding at their sides share their offsets,
// unless a whole row is padding.
void source_transformer_t::transform_run(point_t at, dim_t tiles, char *to) const {
    const tiling_t &height = g_.tilings[1], &width = g_.tilings[2];
    const auto [high, wide] = segment_inputs_;
    const bool has_depth = at[depth_axis] >= 0 && at[depth_axis] < p_.axes[0].in;
    const range_t rows =
        has_depth ? steps_within(at[height_axis], height.dilation, high, height.in) : range_t{};
    const dim_t row_bytes = located_.view.stride_bytes(height_axis) * height.dilation;
    const dim_t pixel_bytes = located_.view.stride_bytes(width_axis) * width.dilation;
    const dim_t step = width.step * width.dilation, to_step = g_.source_row_bytes * width.dilation;
    std::array<dim_t, most_positions> offsets; // NOLINT(*-member-init): filled for each tile
    while (tiles > 0) {
        const range_t columns = steps_within(at[width_axis], width.dilation, wide, width.in);
        const bool is_inside = rows.size() == high && columns.size() == wide;
        const dim_t room = width.in - 1 - at[width_axis] - (wide - 1) * width.dilation;
        const dim_t count = is_inside ? std::min(room / step + 1, tiles) : 1;

        const char *from = located_.view.at(at);
        const auto to_padding = dim_t(uintptr_t(padding_) - uintptr_t(from));
        if (!is_inside) std::fill_n(offsets.begin(), high * wide, to_padding);
        for (dim_t i = rows.begin; i < rows.end; ++i)
            for (dim_t j = columns.begin; j < columns.end; ++j)
                offsets[i * wide + j] = i * row_bytes + j * pixel_bytes;
        kernels_.forward({from, offsets.data(), to, conf_.transformed_position_bytes, g_.vectors,
                          count, width.step * pixel_bytes, to_step});
        at[width_axis] += count * step;
        to += count * to_step;
        tiles -= count;
    }
}

} // namespace kiln::impl::x64::winograd
