// Finds the inputs of each tile: in place, in a staged copy, or in one pixel of padding.
#include "cpu/x64/conv/winograd/source.hpp"

#include <cstring>

namespace kiln::impl::x64::winograd {
namespace {

constexpr int max_tile_inputs = 81;

} // namespace

source_kernels_t::source_kernels_t(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const view_t &src = conf.problem.src;
    if (conf.stages_source) stager = {g.isa, src, src.type, g.channels()};
    forward = fetch_forward({base_isa(g.isa), schemes_of(g.packing), operand_t::source, src.type});
}

source_transformer_t::source_transformer_t(const conf_t &conf, const source_kernels_t &kernels,
                                           const stage_operands_t &operands, int padding_value)
    : conf_(conf), kernels_(kernels), p_(conf.problem), g_(conf.geometry), src_(operands.src),
      staged_(conf.staged_source.get(operands.scratch)),
      padding_(conf.padding.get(operands.scratch)), slab_source_(src_) {
    std::memset(padding_, padding_value, conf.padding.size());
}

void source_transformer_t::transform(const slab_t &slab, dim_t group, char *to) {
    locate(slab, group);
    const range_t depths = g_.tilings[0].inputs_of(slab[1]);
    for (dim_t image = slab[0].begin; image < slab[0].end; ++image)
        for (dim_t depth = depths.begin; depth < depths.end; ++depth)
            for (dim_t row = slab[2].begin; row < slab[2].end; ++row) {
                transform_row({image, depth, g_.tilings[1].inputs_of({row, row + 1}).begin, 0,
                               first_channel_},
                              slab[3], to);
                to += slab[3].size() * g_.source_row_bytes();
            }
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

void source_transformer_t::locate(const slab_t &slab, dim_t group) {
    first_channel_ = group * p_.ic;
    if (conf_.stages_source)
        slab_source_ = kernels_.stager.stage(src_, inputs_of(slab, group), staged_, g_.channels());
}

// Tiles that meet no padding at their sides share their offsets, unless a whole row is padding.
void source_transformer_t::transform_row(point_t at, range_t tiles, char *to) const {
    const tiling_t &height = g_.tilings[1], &width = g_.tilings[2];
    const auto valid = [&](int axis, dim_t inputs) {
        return intersection({0, inputs}, {-at[axis], p_.axes[axis - 1].in - at[axis]});
    };
    const range_t rows =
        valid(depth_axis, 1).empty() ? range_t{} : valid(height_axis, height.inputs);
    const dim_t row_bytes = slab_source_.stride_bytes(height_axis);
    const dim_t pixel_bytes = slab_source_.stride_bytes(width_axis);
    std::array<dim_t, max_tile_inputs> offsets; // NOLINT(*-member-init): filled for each tile
    for (dim_t tile = tiles.begin, count = 0; tile < tiles.end; tile += count) {
        at[width_axis] = width.first + tile * width.step;
        const range_t columns = valid(width_axis, width.inputs);
        const bool is_inside = rows.size() == height.inputs && columns.size() == width.inputs;
        const dim_t room = p_.axes[2].in - at[width_axis] - width.inputs;
        count = is_inside ? std::min(room / width.step + 1, tiles.end - tile) : 1;

        const char *from = slab_source_.at(at);
        const auto to_padding = dim_t(uintptr_t(padding_) - uintptr_t(from));
        if (!is_inside) std::fill_n(offsets.begin(), height.inputs * width.inputs, to_padding);
        for (dim_t i = rows.begin; i < rows.end; ++i)
            for (dim_t j = columns.begin; j < columns.end; ++j)
                offsets[i * width.inputs + j] = i * row_bytes + j * pixel_bytes;
        kernels_.forward({from, offsets.data(), to, conf_.transformed_position_bytes, g_.vectors,
                          count, width.step * pixel_bytes, g_.source_row_bytes()});
        to += count * g_.source_row_bytes();
    }
}

} // namespace kiln::impl::x64::winograd
