// Weights are gathered into rows of one k each. Where a step is one element, those are the panel;
// otherwise they are staged a chunk at a time, and then interleaved and summed.
#include "cpu/x64/weights/weights_packer.hpp"

#include <bit>
#include <cstring>

#include "common/error.hpp"

namespace kiln::impl::x64 {
namespace {

bool is_staged(const packing_t &packing) {
    return packing.v > 1 || (packing.has_sums && size_of(packing.element) < 4) ||
           packing.element == s16;
}

// Where the values of each step lie together, this makes them one element, which is copied whole.
void join_steps(tensor_t &weights, packing_t &packing) {
    const int v = packing.v;
    if (v == 1 || v * size_of(weights.type) != 4 || packing.element != weights.type ||
        packing.folded_taps || !weights.is_plain() || packing.k % v != 0 ||
        weights.strides[packing.k_axis] != 1)
        return;
    tensor_t joined = weights;
    for (int axis = 0; axis < joined.ndims; ++axis) {
        dim_t &elements = axis == packing.k_axis ? joined.dims[axis] : joined.strides[axis];
        if (elements % v != 0 && joined.dims[axis] > 1) return;
        elements /= v;
    }
    joined.padded_dims = joined.dims;
    joined.type = packing.element = data_type_t::f32;
    weights = joined;
    packing.k /= v;
    packing.k_multiple /= v;
    packing.v = 1;
}

// Zeroes the steps that hold no weights, the sums and the gaps.
void clear_padding(const packing_t &packing, dim_t depths, char *to) {
    const dim_t used = div_up(depths, packing.v) * packing.step_bytes();
    const dim_t tap_bytes = packing.tap_bytes(), end = packing.tap_rows() * tap_bytes;
    if (used < tap_bytes)
        for (dim_t at = 0; at < end; at += tap_bytes)
            std::memset(to + at + used, 0, tap_bytes - used);
    std::memset(to + end, 0, packing.transform_offset() - end);
}

} // namespace

panel_writer_t::panel_writer_t(cpu_isa isa, const packing_t &packing, const weights_map_t &source,
                               dim_t elements)
    : packing_(packing), row_size_(size_of(row_type(packing))), first_(whole_panel(packing, 0)) {
    supported(packing.v * size_of(packing.element) <= 4, "a step's column exceeds four bytes");
    const dim_t row = packing.n_block, rows = std::min(elements, staged_bytes / row_size_) / row;
    const dim_t taps = first_.taps.end = std::min(first_.taps.end, rows / 4);
    const auto depths = dim_t(std::bit_floor(uint64_t(rows / taps)));
    first_.depths.end = std::min(first_.depths.end, depths);
    // In the source's order its taps and channels merge into one loop.
    const bool taps_are_inner = source.taps.offset_of(1) < source.depths.offset_of(1);
    first_.tap_stride = taps_are_inner ? row : round_up(first_.depths.end, packing.v) * row;
    first_.depth_stride = taps_are_inner ? taps * row : row;

    const pack_conf_t conf{base_isa(isa), row_type(packing), packing.element, packing.v,
                           packing.n_block};
    steps_ = fetch_step_kernel(conf);
    if (packing.has_sums) sums_ = fetch_sum_kernel(conf);
}

void panel_writer_t::write(dim_t panel, const stage_t &stage, char *to, char *rows) const {
    const weights_chunk_t whole = whole_panel(packing_, panel);
    const dim_t taps = first_.taps.size(), depths = first_.depths.size();
    clear_padding(packing_, whole.depths.end, to);
    if (whole.columns.size() < packing_.n_block)
        std::memset(rows, 0, taps * round_up(depths, packing_.v) * packing_.n_block * row_size_);
    weights_chunk_t chunk = first_;
    chunk.run = whole.run;
    chunk.columns = whole.columns;
    for (dim_t depth = 0; depth < whole.depths.end; depth += depths) {
        for (dim_t tap = 0; tap < whole.taps.end; tap += taps) {
            chunk.taps = {tap, std::min(tap + taps, whole.taps.end)};
            chunk.depths = {depth, std::min(depth + depths, whole.depths.end)};
            stage(chunk, rows);
            write_chunk(chunk, rows, to);
        }
    }
}

void panel_writer_t::write_chunk(const weights_chunk_t &chunk, char *rows, char *to) const {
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

void panel_writer_t::add_sums(const weights_chunk_t &chunk, dim_t tap, const char *rows,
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

weights_packer_t::weights_packer_t(cpu_isa isa, const tensor_t &weights, const packing_t &packing)
    : packing_(packing) {
    tensor_t source = weights;
    join_steps(source, packing_);
    map_ = {source, packing_};
    copier_ = nest_copier_t({isa, source.type, panel_writer_t::row_type(packing_)});
    if (is_staged(packing_))
        writer_ = {isa, packing_, map_};
    else if (packing_.has_sums)
        step_sums_ = fetch_sum_kernel(
            {base_isa(isa), data_type_t::s32, data_type_t::s32, 1, packing_.n_block});
    const weights_chunk_t chunk =
        is_staged(packing_) ? writer_.first_chunk() : whole_panel(packing_, 0);
    copier_.expect(map_.ranges(chunk, weights_map_t(chunk)));
}

dim_t weights_packer_t::scratch_bytes(const packing_t &packing) {
    return is_staged(packing) ? panel_writer_t::staged_bytes : 0;
}

void weights_packer_t::gather(const char *weights, const weights_chunk_t &chunk, char *rows) const {
    copier_(weights, rows, map_.ranges(chunk, weights_map_t(chunk)));
}

void weights_packer_t::pack_panel(const char *weights, dim_t panel, char *to, char *scratch) const {
    if (is_staged(packing_)) {
        const auto stage = [&](const weights_chunk_t &chunk, char *rows) {
            gather(weights, chunk, rows);
        };
        return writer_.write(panel, stage, to, scratch);
    }
    const weights_chunk_t whole = whole_panel(packing_, panel);
    clear_padding(packing_, whole.columns.size() < packing_.n_block ? 0 : whole.depths.end, to);
    // Columns that lie apart are a stream each, and the hardware prefetches only so many.
    const dim_t strip = map_.columns.offset_of(1) > 1 ? 16 : packing_.n_block;
    weights_chunk_t part = whole;
    for (dim_t first = 0; first < whole.columns.size(); first += strip) {
        part.columns = {whole.columns.begin + first,
                        std::min(whole.columns.begin + first + strip, whole.columns.end)};
        gather(weights, part, to + first * size_of(packing_.element));
    }
    for (dim_t tap = 0; step_sums_ && tap < packing_.taps; ++tap)
        step_sums_({to + tap * packing_.tap_bytes(), packing_.step_bytes(), packing_.k,
                    to + packing_.sums_offset() + tap * packing_.step_bytes()});
}

} // namespace kiln::impl::x64
