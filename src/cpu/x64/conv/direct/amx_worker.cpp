// A pass on the AMX body. The pbuffer holds all padding, so every output takes all taps, and a tile
// runs on from one image row into the next.

#include "cpu/x64/conv/direct/worker.hpp"

namespace kiln::impl::x64 {
namespace {

class amx_worker_t : public conv_worker_t {
public:
    amx_worker_t(const dense_stage_t &stage, const panel_kernels_t<kernel_t<amx_args_t>> &kernels,
                 const stage_operands_t &operands)
        : conv_worker_t(stage, operands), kernels_(kernels),
          rows_(conf_.tile_rows.get(operands.scratch)),
          blocks_(conf_.tile_blocks.get(operands.scratch)) {
        tiles_.configure(amx_body_shapes(conf_.tile_depth()));
    }

private:
    void begin_slab(const slab_t &slab, bool is_new) override {
        if (is_new) {
            list_rows(slab);
            cover_with_tiles(extents_of(slab));
            cut_into_sweeps();
        }
        const dim_t depth = conf_.tile_depth(), steps = conf_.tap_steps();
        const tap_ranges_t taps{{{0, phases_[0].taps}, {0, phases_[1].taps}, {0, phases_[2].taps}}};
        args_.has_taps = volume(taps);
        args_.a = window_.origin;
        args_.loops = {};
        args_.loops[3] = {steps * 4 / depth, depth, depth / 4 * strides_.step};
        if (!packing_.folded_taps)
            first_weights_ = aim(std::span(args_.loops).first<3>(), taps).second;
        rounds_ = 1;
        for (const tap_loop_t &loop : args_.loops) rounds_ *= std::max<dim_t>(loop.count, 1);
        args_.rows_per_multiply = div_up(2 * max_tile_rows, rounds_);
        if (corrector_.differs_by_row()) sum_rows(steps);
        if (is_too_deep_for_l1()) std::ranges::rotate(args_.loops, args_.loops.begin() + 3);
    }

    // Taps a stride apart read nearly the same rows. Where the rounds between them would evict
    // those, the loop over depth goes outermost. This orders the sum, so it asks no cache its size.
    bool is_too_deep_for_l1() const {
        constexpr dim_t rounds_in_l1 = 11; // of 4 KiB each, beside the sums in 48 KiB
        return args_.loops[3].count * phases_[2].in_step > rounds_in_l1;
    }

    void sum_rows(dim_t steps) const {
        reduction_args_t reduction{window_.origin, table_.rows(), table_.row_count()};
        if (args_.has_taps != 0) {
            std::copy_n(args_.loops.begin(), 3, reduction.taps.begin());
            reduction.steps = steps;
        }
        corrector_.sum_rows(reduction, 0);
    }

    // Puts the table's rows in the order of the image, each with the place of its correction.
    void list_rows(const slab_t &slab) const {
        const extents_t extent = extents_of(slab);
        dim_t index = 0, region_index = 0;
        for (const region_t &region : table_.regions()) {
            const auto &[depths, heights, widths] = region.outputs;
            for (dim_t n = 0; n < extent[0]; ++n)
                for (dim_t d = depths.begin; d < depths.end; ++d)
                    for (dim_t h = heights.begin; h < heights.end; ++h) {
                        const dim_t line =
                            (n * extent[1] + d - slab[1].begin) * extent[2] + h - slab[2].begin;
                        amx_row_t *row = rows_ + line * extent[3] + widths.begin - slab[3].begin;
                        for (dim_t w = 0; w < widths.size(); ++w, ++index) {
                            const dim_t place = corrector_.differs_by_row() ? index : region_index;
                            row[w] = {table_.rows()[index].output, 0, int32_t(place * row_bytes_)};
                        }
                    }
            ++region_index;
        }
    }

    // A tile starts at the first output that the one before does not reach.
    void cover_with_tiles(const extents_t &extent) {
        const dim_t lda = args_.lda =
            window_.output_bytes[innermost_axis(conf_.grid.slabs.largest())];
        const dim_t last = (table_.row_count() - 1) * lda;

        amx_block_t *block = blocks_;
        amx_row_t *row = rows_;
        *block = {.rows = row};
        dim_t start = 0;
        for_each_line(extent, [&](dim_t at) {
            const bool follows = block->tiles > 0 && at >= start && (at - start) % lda == 0;
            dim_t slot = follows ? (at - start) / lda : max_tile_rows;
            for (dim_t i = 0; i < extent[3]; ++i, ++slot, at += lda) {
                if (slot >= max_tile_rows) {
                    if (block->tiles == 2) *++block = {.rows = row};
                    // In the caller's memory the last tile moves back, to end with the slab.
                    start = conf_.source.is_staged ? at
                                                   : std::min(at, last - (max_tile_rows - 1) * lda);
                    slot = (at - start) / lda;
                    block->a_bytes[block->tiles++] = start;
                }
                (row++)->slot =
                    int32_t(((block->tiles - 1) * max_tile_rows + slot) * amx_slot_bytes);
                ++block->row_count;
            }
        });
        block_count_ = block + 1 - blocks_;
    }

    void cut_into_sweeps() {
        args_.sweeps = div_up(block_count_, conf_.blocking.sweep_blocks);
        for (dim_t sweep = 1; sweep <= args_.sweeps; ++sweep)
            blocks_[sweep * block_count_ / args_.sweeps - 1].ends_sweep = 1;
    }

    // Calls visit(a_bytes) on the first output of each image row.
    template <typename visit_t>
    void for_each_line(const extents_t &extent, const visit_t &visit) const {
        const extents_t &bytes = window_.output_bytes;
        for (dim_t n = 0; n < extent[0]; ++n)
            for (dim_t d = 0; d < extent[1]; ++d)
                for (dim_t h = 0; h < extent[2]; ++h)
                    visit(n * bytes[0] + d * bytes[1] + h * bytes[2]);
    }

    void run_pass(const pass_t &pass) override {
        if (corrector_.is_needed()) correct();
        args_.blocks = blocks_;
        args_.b = pass.weights + first_weights_;
        args_.panels = pass.panels;
        args_.panel_bytes = strides_.panel;
        args_.values = &writer_.values();
        args_.column = pass.column;
        constexpr dim_t most_lines = 16; // half of what a round reads
        args_.prefetch = pass.next_weights;
        args_.prefetch_lines = std::min(strides_.panel / (64 * rounds_ * block_count_), most_lines);
        kernels_.of(pass.is_whole)(args_);
    }

    void correct() {
        args_.corrections = partial_sums_;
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
    dim_t block_count_ = 0, first_weights_ = 0;
    dim_t rounds_ = 1; // of multiplies, in a block
    amx_args_t args_;
    tile_scope_t tiles_;
};

} // namespace

amx_stage_t::amx_stage_t(const jit_conv_conf_t &conf)
    : dense_stage_t(conf), kernels_(conf.packing().n, conf.packing().n_block, [&](int columns) {
          return fetch_amx_body({conf.source.type, columns, int(conf.packing().step_bytes()),
                                 conf.output.epilogue()});
      }) {}

void amx_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    amx_worker_t(*this, kernels_, operands).run(claims);
}

} // namespace kiln::impl::x64
