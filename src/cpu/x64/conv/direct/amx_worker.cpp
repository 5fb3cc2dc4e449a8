// A pass on the AMX body. The source holds all padding, so every output takes all taps, and a tile
// runs on from one image row into the next.

#include "cpu/x64/conv/direct/worker.hpp"

namespace kiln::impl::x64 {
namespace {

// Both operands of a phase that has no taps.
alignas(64) constexpr std::array<char, max_tile_rows * amx_slot_bytes> zero_tiles{};

class amx_worker_t : public conv_worker_t {
public:
    amx_worker_t(const dense_stage_t &stage, const panel_kernels_t<kernel_t<amx_args_t>> &kernels,
                 const stage_operands_t &operands)
        : conv_worker_t(stage, operands), kernels_(kernels),
          rows_(conf_.tile_rows.get(operands.scratch)),
          blocks_(conf_.tile_blocks.get(operands.scratch)),
          rounds_(conf_.tile_rounds.get(operands.scratch)), scratch_(operands.scratch) {
        tiles_.configure(amx_body_shapes(conf_.tile_layout().depth()));
        // Padding that holds the zero point needs no corrections of its own.
        const std::optional padding = corrector_.neutral_value(conf_.source.type);
        source_.pad_with(padding.value_or(0));
        args_.corrects_by_row = dim_t(!padding);
        if (padding) table_.ignore_padding();
        args_.blocks = blocks_;
        args_.rounds = rounds_;
        args_.values = &writer_.values();
    }

private:
    tap_ranges_t all_taps() const {
        return {{{0, phases_[0].taps}, {0, phases_[1].taps}, {0, phases_[2].taps}}};
    }

    void begin_slab(const slab_t &slab, bool is_new) override {
        has_taps_ = volume(all_taps()) > 0;
        if (is_new) {
            list_rounds();
            cover_with_tiles(extents_of(slab));
            if (args_.corrects_by_row != 0) place_corrections(slab);
        }

        if (corrector_.differs_by_row()) sum_rows();
    }

    // Taps that are neighbours read nearly the same rows, so they follow each other.
    void list_rounds() {
        std::array<tap_loop_t, 3> taps{};
        first_weights_ = packing_.folded_taps ? 0 : aim(taps, all_taps()).second;
        const tile_layout_t layout = conf_.tile_layout();
        const dim_t depth = layout.depth();
        taps[2].count /= layout.joined_taps;
        amx_round_t *round = rounds_;
        for (dim_t k = 0; k < layout.run_bytes(); k += depth)
            for (dim_t d = 0; d < taps[0].count; ++d)
                for (dim_t h = 0; h < taps[1].count; ++h)
                    for (dim_t w = 0; w < taps[2].count; ++w)
                        *round++ = {k + d * taps[0].a_bytes + h * taps[1].a_bytes +
                                        w * taps[2].a_bytes,
                                    k / 4 * strides_.step + d * taps[0].b_bytes +
                                        h * taps[1].b_bytes + w * taps[2].b_bytes};
        if (round == rounds_) *round++ = {};
        args_.rounds_end = round;
        args_.quota_bytes = div_up(amx_block_rows, round - rounds_) * dim_t(sizeof(amx_row_t));
    }

    void sum_rows() const {
        reduction_args_t reduction{window_.origin, table_.rows(), table_.row_count()};
        if (has_taps_) {
            if (!packing_.folded_taps) aim(reduction.taps, all_taps());
            reduction.steps = conf_.tap_steps();
        }
        corrector_.sum_rows(reduction, 0);
    }

    // A tile starts at the first output that the one before does not reach.
    void cover_with_tiles(const extents_t &extent) {
        const extents_t &bytes = window_.output_bytes, &steps = table_.output_steps();
        const dim_t lda = bytes[innermost_axis(conf_.grid.slabs.largest())];
        // In the caller's memory no tile may reach past the slab.
        dim_t last_start = conf_.source.is_staged ? INT64_MAX : -(max_tile_rows - 1) * lda;
        for (int axis = 0; axis < 4 && !conf_.source.is_staged; ++axis)
            last_start += (extent[axis] - 1) * bytes[axis];

        amx_block_t *block = blocks_;
        amx_row_t *row = rows_;
        *block = {.rows = row};
        const int slice_rows = conf_.slice_rows();
        int tiles = 0;
        dim_t start = 0, end = 0; // of the last tile, and of the outputs in it
        const auto close_block = [&] {
            for (; (row - block->rows) % slice_rows != 0; ++row) *row = row[-1];
            (block++)->rows_end = row;
        };
        const auto start_tile = [&](dim_t at) {
            start = at > last_start ? at - round_up(at - last_start, lda) : at;
            if (tiles == 1 && start != block->a_bytes) {
                block->second_tile_bytes = start - block->a_bytes;
                tiles = 2;
                return;
            }
            if (tiles > 0) close_block();
            *block = {.a_bytes = start, .rows = row};
            tiles = 1;
        };
        for_each_line(extent, [&](dim_t at, dim_t output) {
            const bool follows = tiles > 0 && at >= end && (at - start) % lda == 0;
            dim_t slot = follows ? (at - start) / lda : max_tile_rows;
            for (dim_t left = extent[3]; left > 0; slot = max_tile_rows) {
                if (slot >= max_tile_rows) {
                    start_tile(at);
                    slot = start == at ? 0 : (at - start) / lda;
                }
                const dim_t count = std::min(left, max_tile_rows - slot), step = steps[3];
                auto place = int32_t(((tiles - 1) * max_tile_rows + slot) * amx_slot_bytes);
                for (dim_t i = 0; i < count; ++i, output += step, place += amx_slot_bytes)
                    *row++ = {output, place, 0};
                left -= count;
                end = at += count * lda;
            }
        });
        close_block();
        args_.blocks_end = block;
        args_.lda = has_taps_ ? lda : 0;
        if (!has_taps_)
            for (amx_block_t &each : std::span(blocks_, block))
                each = {0, each.second_tile_bytes != 0 ? max_tile_row_bytes : 0, each.rows,
                        each.rows_end};
    }

    // Calls visit(a_bytes, output) on the first output of each image row.
    template <typename visit_t>
    void for_each_line(const extents_t &extent, const visit_t &visit) const {
        const extents_t &bytes = window_.output_bytes, &steps = table_.output_steps();
        for (dim_t n = 0; n < extent[0]; ++n)
            for (dim_t d = 0; d < extent[1]; ++d)
                for (dim_t h = 0; h < extent[2]; ++h)
                    visit(n * bytes[0] + d * bytes[1] + h * bytes[2],
                          table_.first_output() + n * steps[0] + d * steps[1] + h * steps[2]);
    }

    // Gives each row the place of its region's corrections, or of its own.
    void place_corrections(const slab_t &slab) const {
        const extents_t extent = extents_of(slab);
        int32_t *const places = conf_.correction_places.get(scratch_);
        dim_t index = 0, region_index = 0;
        for (const region_t &region : table_.regions()) {
            const auto &[depths, heights, widths] = region.outputs;
            for (dim_t n = 0; n < extent[0]; ++n)
                for (dim_t d = depths.begin; d < depths.end; ++d)
                    for (dim_t h = heights.begin; h < heights.end; ++h) {
                        const dim_t line =
                            (n * extent[1] + d - slab[1].begin) * extent[2] + h - slab[2].begin;
                        int32_t *place = places + line * extent[3] + widths.begin - slab[3].begin;
                        for (dim_t w = 0; w < widths.size(); ++w, ++index)
                            place[w] = int32_t(
                                row_bytes_ * (corrector_.differs_by_row() ? index : region_index));
                    }
            ++region_index;
        }
        // The rows are in the order of the image, but for those that repeat the one before.
        const int32_t *place = places;
        for (amx_row_t *row = rows_; row != args_.blocks_end[-1].rows_end; ++row) {
            if (row != rows_ && row->output != row[-1].output) ++place;
            row->correction = *place;
        }
    }

    void run_pass(const pass_t &pass) override {
        if (corrector_.is_needed()) correct();
        const dim_t size = has_taps_ && conf_.source.groups > 1 ? size_of(conf_.source.type) : 0;
        args_.a = has_taps_ ? window_.origin + pass.source_channel * size : zero_tiles.data();
        args_.panel_a_bytes = p_.ic * size;
        args_.b = has_taps_ ? pass.weights + first_weights_ : zero_tiles.data();
        args_.panels = pass.panels;
        args_.panel_bytes = has_taps_ ? strides_.panel : 0;
        args_.column = pass.column;
        plan_prefetches(pass);
        kernels_.of(pass.is_whole)(args_);
    }

    void plan_prefetches(const pass_t &pass) {
        const dim_t rounds =
            (args_.rounds_end - rounds_) * (args_.blocks_end - blocks_) * pass.panels;
        const auto spread_out = [&](const char *at, dim_t bytes) {
            constexpr dim_t most_lines = 8; // a quarter of what a round reads of the weights
            const dim_t step = std::min(div_up(bytes, rounds), most_lines * 64);
            return amx_prefetch_t{at, div_up(step, 64), step};
        };
        // The weights that follow are fetched when this thread first comes to them.
        const dim_t bytes = pass.panels * strides_.panel;
        const char *const end = pass.weights + bytes;
        const bool is_first_visit = end > weights_seen_ && !conf_.weights.is_staged();
        weights_seen_ = std::max(weights_seen_, end);
        // A single block reads them in order and only once, which the processor fetches best.
        const bool fetches =
            (is_first_visit || conf_.blocking.refetches_weights) && args_.blocks_end - blocks_ > 1;
        args_.prefetches[0] = spread_out(end, fetches ? bytes : 0);
        args_.prefetches[1] = spread_out(next_source_, next_source_share_ * pass.panels);
        next_source_ += next_source_share_ * pass.panels;
        if (conf_.blocking.prefetches_outputs)
            args_.outputs_ahead = writer_.values().dst +
                                  amx_block_rows * table_.output_steps()[3] * size_of(p_.dst.type);
    }

    void correct() {
        args_.corrections = partial_sums_;
        if (args_.corrects_by_row == 0)
            return corrector_.write(phases_, all_taps(), {0, 1, 1}, partial_sums_, row_bytes_);
        dim_t index = 0;
        for (const region_t &region : table_.regions()) {
            const corrector_t::rows_t all{region.rows.begin, region.rows.size(), 1},
                one{index++, 1, 1};
            corrector_.write(phases_, region.taps, corrector_.differs_by_row() ? all : one,
                             partial_sums_, row_bytes_);
        }
    }

    const panel_kernels_t<kernel_t<amx_args_t>> &kernels_;
    amx_row_t *rows_;
    amx_block_t *blocks_;
    amx_round_t *rounds_;
    char *scratch_;
    bool has_taps_ = false;
    dim_t first_weights_ = 0;            // of the phase, within a panel
    const char *weights_seen_ = nullptr; // the end of the last pass that this thread has run
    amx_args_t args_;
    tile_scope_t tiles_;
};

} // namespace

amx_stage_t::amx_stage_t(const jit_conv_conf_t &conf)
    : dense_stage_t(conf), kernels_(conf.packing().n, conf.packing().n_block, [&](int columns) {
          const packing_t &packing = conf.packing();

          return fetch_amx_body({.src = conf.source.type,
                                 .columns = columns,
                                 .step_bytes = int(packing.step_bytes()),
                                 .slice_rows = conf.slice_rows(),
                                 .streams_weights = int(conf.streams_weights()),
                                 .epilogue = conf.output.epilogue()});
      }) {}

void amx_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    amx_worker_t(*this, kernels_, operands).run(claims);
}

} // namespace kiln::impl::x64
