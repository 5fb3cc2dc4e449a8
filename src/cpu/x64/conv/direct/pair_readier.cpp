// Walks the rows of a slab, which lie evenly only along the width.
#include "cpu/x64/conv/direct/pair_readier.hpp"

namespace kiln::impl::x64 {

window_t pair_readier_t::open(const window_t &source, const slab_t &slab, const char *panel) {
    const extents_t e = extents_of(slab);
    if (slab != slab_) rows_left_ = volume(e);
    source_ = source;
    slab_ = slab;
    channel_scales_ = panel + paired_weights_t::of(conf_.packing()).channel_scales_offset();
    const dim_t row = conf_.source.recoded_bytes;
    return {ready_, {e[1] * e[2] * e[3] * row, e[2] * e[3] * row, e[3] * row, row}, {}};
}

const char *pair_readier_t::ready(range_t rows) {
    const dim_t width = slab_[3].size(), bytes = conf_.source.recoded_bytes;
    for (dim_t row = rows.begin, count = 0; row < rows.end; row += count) {
        count = std::min(width - row % width, rows.end - row);
        kernel_({.from = source_of(row),
                 .to = ready_ + row * bytes,
                 .rows = count,
                 .from_row_bytes = source_row_bytes(),
                 .to_row_bytes = bytes,
                 .terms = row_terms_offset(conf_.tap_steps()),
                 .channel_scales = channel_scales_});
    }
    rows_left_ -= rows.size();
    return rows_left_ > 0 ? source_of(rows.end) : source_of(rows.end - 1) + source_row_bytes();
}

const char *pair_readier_t::source_of(dim_t row) const {
    const char *at = source_.origin;
    for (int axis = 3; row > 0; row /= slab_[axis--].size())
        at += row % slab_[axis].size() * source_.output_bytes[axis];
    return at;
}

} // namespace kiln::impl::x64
