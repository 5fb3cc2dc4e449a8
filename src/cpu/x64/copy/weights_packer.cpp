// Weights are gathered into rows of one k each. Where v is 1 those are the panel; otherwise they
// are staged a chunk at a time, and then interleaved and summed.
#include "cpu/x64/copy/weights_packer.hpp"

#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "common/error.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr dim_t staged_bytes = 16 << 10;

bool is_staged(const packing_t &packing) { return packing.v > 1 || packing.has_sums; }

std::vector<int> axes_between(int first, int end) {
    std::vector<int> axes(end - first);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

// Staged integers keep their 8 bits until they are interleaved.
data_type_t row_type(const tensor_t &weights, const packing_t &packing) {
    if (!is_staged(packing) || packing.element != s16) return packing.element;
    return is_int8(weights.type) ? weights.type : data_type_t::s8;
}

} // namespace

weights_map_t::weights_map_t(const tensor_t &tensor, const packing_t &packing) {
    std::vector<int> runs = axes_between(0, std::min(packing.n_axis, packing.k_axis));
    std::vector<int> taps =
        axes_between(std::max(packing.n_axis, packing.k_axis) + 1, tensor.ndims);
    std::vector<int> columns, depths;
    if (packing.merged_groups) columns.swap(runs);
    if (packing.folded_taps) depths.swap(taps);
    columns.push_back(packing.n_axis);
    depths.push_back(packing.k_axis);
    runs_ = {tensor, runs};
    columns_ = {tensor, columns};
    taps_ = {tensor, taps};
    depths_ = {tensor, depths};
}

weights_packer_t::weights_packer_t(cpu_isa isa, const tensor_t &weights, const packing_t &packing)
    : packing_(packing), depth_(packing.folded_taps ? packing.taps * packing.k : packing.k),
      row_size_(size_of(row_type(weights, packing))), map_(weights, packing),
      copier_({isa, weights.type, row_type(weights, packing)}) {
    supported(packing.v * size_of(packing.element) <= 4, "a step's column exceeds four bytes");
    const dim_t row = packing.n_block;
    dim_t taps = packing.tap_rows(), depths = depth_;
    chunk_.tap_stride = packing.padded_k() * row;
    chunk_.depth_stride = row;
    if (is_staged(packing)) {
        const dim_t rows = staged_bytes / (row * row_size_);
        taps = std::min(taps, rows / 4);
        depths = std::bit_floor(uint64_t(rows / taps));
        // In the source's order, so that its taps and channels merge into one loop.
        chunk_.tap_stride = map_.taps_are_inner() ? row : depths * row;
        chunk_.depth_stride = map_.taps_are_inner() ? taps * row : row;

        const pack_conf_t conf{base_isa(isa), row_type(weights, packing), packing.element,
                               packing.v, packing.n_block};
        steps_ = fetch_step_kernel(conf);
        if (packing.has_sums) sums_ = fetch_sum_kernel(conf);
    }
    chunk_.taps = {0, taps};
    chunk_.depths = {0, std::min(depths, depth_)};
    map_.with_ranges(first_chunk(0), [&](const auto &ranges) { copier_.expect(ranges); });
}

dim_t weights_packer_t::scratch_bytes(const tensor_t &, const packing_t &packing) {
    return is_staged(packing) ? staged_bytes : 0;
}

weights_chunk_t weights_packer_t::first_chunk(dim_t panel) const {
    weights_chunk_t chunk = chunk_;
    const dim_t column = panel % packing_.panels_per_run() * packing_.n_block;
    chunk.run = panel / packing_.panels_per_run();
    chunk.columns = {column, std::min(column + packing_.n_block, packing_.columns())};
    return chunk;
}

void weights_packer_t::gather(const char *weights, const weights_chunk_t &chunk, char *rows) const {
    map_.with_ranges(chunk, [&](const auto &ranges) { copier_(weights, rows, ranges); });
}

void weights_packer_t::pack_panel(const char *weights, dim_t panel, char *to, char *scratch) const {
    weights_chunk_t chunk = first_chunk(panel);
    const bool lacks_columns = chunk.columns.size() < packing_.n_block;
    clear_padding(to);
    if (!is_staged(packing_)) {
        if (lacks_columns) std::memset(to, 0, packing_.sums_offset());
        return gather(weights, chunk, to);
    }
    if (lacks_columns) std::memset(scratch, 0, staged_bytes);
    const dim_t taps = chunk_.taps.size(), depths = chunk_.depths.size();
    for (dim_t depth = 0; depth < depth_; depth += depths) {
        for (dim_t tap = 0; tap < packing_.tap_rows(); tap += taps) {
            chunk.taps = {tap, std::min(tap + taps, packing_.tap_rows())};
            chunk.depths = {depth, std::min(depth + depths, depth_)};
            gather(weights, chunk, scratch);
            write_chunk(chunk, scratch, to);
        }
    }
}

// Zeroes the steps that hold no weights, the sums and the gaps.
void weights_packer_t::clear_padding(char *to) const {
    const dim_t used = div_up(depth_, packing_.v) * packing_.step_bytes();
    const dim_t tap_bytes = packing_.tap_bytes(), end = packing_.tap_rows() * tap_bytes;
    if (used < tap_bytes)
        for (dim_t at = 0; at < end; at += tap_bytes)
            std::memset(to + at + used, 0, tap_bytes - used);
    std::memset(to + end, 0, packing_.panel_bytes() - end);
}

void weights_packer_t::write_chunk(const weights_chunk_t &chunk, char *rows, char *to) const {
    const dim_t row_bytes = chunk.depth_stride * row_size_, tap_bytes = packing_.tap_bytes();
    const dim_t steps = div_up(chunk.depths.size(), packing_.v);
    char *const first_step = to + chunk.depths.begin / packing_.v * packing_.step_bytes();
    for (dim_t tap = chunk.taps.begin; tap < chunk.taps.end; ++tap) {
        for (dim_t row = chunk.depths.size(); row < steps * packing_.v; ++row)
            std::memset(rows + row * row_bytes, 0, packing_.n_block * row_size_);
        steps_({rows, row_bytes, steps, first_step + tap * tap_bytes});
        if (sums_) add_sums(chunk, tap, rows, to + packing_.sums_offset());
        rows += chunk.tap_stride * row_size_;
    }
}

void weights_packer_t::add_sums(const weights_chunk_t &chunk, dim_t tap, const char *rows,
                                char *to) const {
    const dim_t row_bytes = chunk.depth_stride * row_size_;
    for (dim_t depth = chunk.depths.begin; depth < chunk.depths.end;) {
        const dim_t folded_tap = depth / packing_.k;
        const dim_t end = std::min((folded_tap + 1) * packing_.k, chunk.depths.end);
        sums_({rows + (depth - chunk.depths.begin) * row_bytes, row_bytes, end - depth,
               to + (tap + folded_tap) * packing_.n_block * dim_t(sizeof(int32_t))});
        depth = end;
    }
}

} // namespace kiln::impl::x64
