// Builds the regions of a slab and the table of their rows.
#include "cpu/x64/conv/regions.hpp"

namespace kiln::impl::x64 {

span_t span_at(const phase_t &phase, dim_t first, dim_t end, dim_t least) {
    span_t span{{first, std::min(phase.same_taps_until(first), end)}, phase.valid_taps(first)};
    while (span.outputs.size() < least && span.outputs.end < end) {
        const span_t next = span_at(phase, span.outputs.end, end);
        if (next.outputs.size() >= least) break;
        span.outputs.end = std::min(next.outputs.end, first + least);
        if (span.taps.empty()) span.taps = next.taps;
        if (!next.taps.empty())
            span.taps.begin = next.taps.begin; // later outputs gain earlier taps
    }
    return span;
}

dim_t most_regions(const phases_t &largest, const extents_t &slab) {
    // Each tap enters the input once and leaves it once; merging at most doubles the runs.
    dim_t regions = 1;
    for (int axis = 0; axis < 3; ++axis)
        regions *= std::min(slab[axis + 1], 2 * (2 * largest[axis].taps + 1));
    return regions;
}

bool region_table_t::update(const phases_t &phases, const slab_t &slab, const window_t &window,
                            const point_t &output_strides) {
    decltype(key_) key{slab[0].size(), output_strides[0]};
    first_output_ = 0;
    output_steps_[0] = output_strides[0];
    for (int axis = 0; axis < 3; ++axis) {
        const phase_t &phase = phases[axis];
        const range_t outputs = slab[axis + 1];
        key[2 + 4 * axis] = phase.out_first;
        key[3 + 4 * axis] = outputs.size();
        key[4 + 4 * axis] = !ignores_padding_ && phase.meets_padding(outputs) ? outputs.begin : -1;
        key[5 + 4 * axis] = output_strides[axis + 1];
        first_output_ += phase.out_first * output_strides[axis + 1];
        output_steps_[axis + 1] = phase.out_step * output_strides[axis + 1];
    }
    if (key == key_) return false;
    key_ = key;
    if (ignores_padding_) return true;

    count_ = 0;
    row_count_ = 0;
    std::array<span_t, 3> spans{};
    const auto for_each_span = [&](int axis, const auto &visit) {
        const range_t outputs = slab[axis + 1];
        for (dim_t j = outputs.begin; j < outputs.end; j = spans[axis].outputs.end) {
            spans[axis] = span_at(phases[axis], j, outputs.end, axis == 2 ? least_width_ : 1);
            visit();
        }
    };
    for_each_span(
        0, [&] { for_each_span(1, [&] { for_each_span(2, [&] { add(spans, slab, window); }); }); });
    return true;
}

void region_table_t::add(const std::array<span_t, 3> &spans, const slab_t &slab,
                         const window_t &window) {
    const dim_t first = row_count_;
    row_count_ += slab[0].size() * spans[0].outputs.size() * spans[1].outputs.size() *
                  spans[2].outputs.size();
    regions_[count_++] = {{spans[0].taps, spans[1].taps, spans[2].taps},
                          {first, row_count_},
                          {spans[0].outputs, spans[1].outputs, spans[2].outputs}};
    if (rows_ == nullptr) return;

    row_t origin{0, first_output_};
    const auto moved = [&](row_t row, int axis, dim_t by) {
        return row_t{row.a_bytes + by * window.output_bytes[axis],
                     row.output + by * output_steps_[axis]};
    };
    for (int axis = 1; axis < 4; ++axis)
        origin = moved(origin, axis, spans[axis - 1].outputs.begin - slab[axis].begin);

    const row_t step = moved({0, 0}, 3, 1);
    const dim_t width = spans[2].outputs.size();
    row_t *to = rows_ + first;
    for (dim_t n = 0; n < slab[0].size(); ++n)
        for (dim_t d = 0; d < spans[0].outputs.size(); ++d)
            for (dim_t h = 0; h < spans[1].outputs.size(); ++h) {
                row_t row = moved(moved(moved(origin, 0, n), 1, d), 2, h);
                for (dim_t w = 0; w < width; ++w) {
                    *to++ = row;
                    row = {row.a_bytes + step.a_bytes, row.output + step.output};
                }
            }
}

} // namespace kiln::impl::x64
