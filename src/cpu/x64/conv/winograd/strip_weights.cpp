// A held strip is transformed when it is first asked for, so a thread that takes over one unit of
// another's item transforms no more than that.
#include "cpu/x64/conv/winograd/strip_weights.hpp"

#include <utility>

namespace kiln::impl::x64::winograd {

strip_weights_t::strip_weights_t(const conf_t &conf, const panel_transform_t &transform,
                                 const stage_operands_t &operands)
    : conf_(conf), g_(conf.geometry), b_(conf.blocking), transform_(transform),
      group_strips_(b_.group_strips(g_)), reader_(operands.weights),
      buffer_(conf.transformed_weights.get(operands.scratch)),
      held_(conf.held_strips.get(operands.scratch)) {
    std::fill_n(held_, conf.held_strips.size(), -1);
}

void strip_weights_t::enter(range_t block) {
    if (block == block_) return;
    block_ = block;
    const range_t panels{panel_of(block.begin), panel_of(block.end - 1) + 1};
    first_panel_ = panels.begin;
    panels_ = reader_.read(panels);
    for (dim_t i = 0; conf_.weights.is_staged() && i < panels.size(); ++i)
        transform_.complete(reader_.staged() + i * g_.layout.panel_bytes);
}

dim_t strip_weights_t::panel_of(dim_t strip) const {
    return strip / group_strips_ * g_.layout.panels +
           strip % group_strips_ * b_.strip_columns / g_.packing.n_block;
}

strip_t strip_weights_t::strip(dim_t index) const {
    const dim_t group = index / group_strips_, first = index % group_strips_ * b_.strip_columns;
    const dim_t column = first % g_.packing.n_block, oc = g_.packing.n;
    return {.index = index,
            .group = group,
            .channels = {group * oc + first, group * oc + std::min(first + b_.strip_columns, oc)},
            .columns = {column, column + b_.strip_columns},
            .panel = panels_ + (panel_of(index) - first_panel_) * g_.layout.panel_bytes};
}

char *strip_weights_t::place_of(const strip_t &strip) const {
    return buffer_ + (strip.index - block_.begin) * g_.layout.rows * conf_.weights_row_bytes;
}

matrices_t strip_weights_t::fetch(const strip_t &strip, const chunk_t &chunk) {
    if (b_.place == weights_place_t::passing)
        transform_.transform(strip.panel, strip.columns, chunk, buffer_, conf_.weights_row_bytes);
    else if (b_.place == weights_place_t::held &&
             std::exchange(held_[strip.index - block_.begin], strip.index) != strip.index)
        transform_.transform(strip.panel, strip.columns, b_.chunks.whole(), place_of(strip),
                             conf_.weights_row_bytes);
    return locate(strip, chunk);
}

matrices_t strip_weights_t::locate(const strip_t &strip, const chunk_t &chunk) const {
    if (b_.place == weights_place_t::passing)
        return {buffer_, conf_.weights_row_bytes, chunk.steps.size() * b_.strip_bytes()};
    const bool is_held = b_.place == weights_place_t::held;
    const char *first =
        is_held ? place_of(strip) : strip.panel + g_.layout.offset_of_column(strip.columns.begin);
    const dim_t step_bytes = is_held ? b_.strip_bytes() : g_.layout.step_bytes,
                depth_bytes = b_.chunks.steps * step_bytes;
    return {first + chunk.depths.begin * depth_bytes + chunk.steps.begin * step_bytes,
            conf_.weights_row_bytes, depth_bytes};
}

} // namespace kiln::impl::x64::winograd
