// Which axes of a tensor make up a packing's runs, columns, taps and depths.
#include "cpu/x64/weights/weights_map.hpp"

#include <numeric>
#include <vector>

namespace kiln::impl::x64 {
namespace {

std::vector<int> axes_between(int first, int end) {
    std::vector<int> axes(end - first);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

} // namespace

weights_chunk_t whole_panel(const packing_t &packing, dim_t panel) {
    const dim_t per_run = std::max<dim_t>(packing.panels_per_run(), 1); // there may be no columns
    const dim_t column = panel % per_run * packing.n_block;
    return {.run = panel / per_run,
            .columns = {column, std::min(column + packing.n_block, packing.columns())},
            .taps = {0, packing.tap_rows()},
            .depths = {0, packing.folded_taps ? packing.taps * packing.k : packing.k},
            .tap_stride = packing.padded_k() * packing.n_block,
            .depth_stride = packing.n_block};
}

weights_map_t::weights_map_t(const tensor_t &tensor, const packing_t &packing) {
    const auto [first, last] = std::minmax(packing.n_axis, packing.k_axis);
    std::vector<int> run_axes = axes_between(0, first);
    std::vector<int> tap_axes = axes_between(last + 1, tensor.ndims);
    std::vector<int> column_axes, depth_axes;
    if (packing.merged_groups) column_axes.swap(run_axes);
    if (packing.folded_taps) depth_axes.swap(tap_axes);
    column_axes.push_back(packing.n_axis);
    depth_axes.push_back(packing.k_axis);
    runs = {tensor, run_axes};
    columns = {tensor, column_axes};
    taps = {tensor, tap_axes};
    depths = {tensor, depth_axes};
}

std::array<copy_range_t, 4> weights_map_t::ranges(const weights_chunk_t &chunk,
                                                  const weights_map_t &rows) const {
    return {{{&runs, &rows.runs, chunk.run, 0, 1},
             {&columns, &rows.columns, chunk.columns.begin, 0, chunk.columns.size()},
             {&taps, &rows.taps, chunk.taps.begin, 0, chunk.taps.size()},
             {&depths, &rows.depths, chunk.depths.begin, 0, chunk.depths.size()}}};
}

} // namespace kiln::impl::x64
