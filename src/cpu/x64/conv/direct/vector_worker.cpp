// A pass on the vector body: chunk by chunk, and in each chunk region by region.
#include <utility>

#include "cpu/x64/conv/direct/pair_readier.hpp"
#include "cpu/x64/conv/direct/worker.hpp"

namespace kiln::impl::x64 {
namespace {

// A panel narrower than a vector is bound by its loads, and only a pointwise source repays more.
int prefetches_of(const jit_conv_conf_t &conf) {
    const weights_order_t order = conf.weights.order;
    if (order == weights_order_t::column_major || order == weights_order_t::joined_panels) return 0;
    if (conf.packing().n_block < vector_lanes(conf.isa) && conf.problem.taps() > 1) return 0;
    if (is_paired(conf.dot)) return 3; // their rounds are half as long again
    // A lone narrow panel of floats uses up its source faster than one line a round brings it.
    const bool is_hungry =
        conf.dot == dot_t::fma && conf.problem.taps() == 1 && conf.problem.oc <= 16;
    return has_avx512(conf.isa) || is_hungry ? 2 : 1;
}

// A part of the reduction: a box of taps, and the same steps of each.
struct chunk_t {
    tap_ranges_t taps;
    range_t steps;
};

class vector_worker_t : public conv_worker_t {
public:
    vector_worker_t(const dense_stage_t &stage, const panel_kernels_t<reduction_kernel_t> &kernels,
                    const kernel_t<pair_rows_args_t> &pair_rows, const stage_operands_t &operands)
        : conv_worker_t(stage, operands), kernels_(kernels),
          readier_(conf_, pair_rows, operands.scratch),
          spills_(conf_.spills.get(operands.scratch)) {}

private:
    window_t recode(const window_t &window, const slab_t &slab, const char *weights) override {
        return packing_.has_pairs ? readier_.open(window, slab, weights) : window;
    }

    // Readies a few register tiles at a time, and multiplies them while they are in L1. Meanwhile
    // the source of the next ones is fetched, which gains more than fetching the next weights.
    void ready_and_run(const pass_t &pass, const chunk_t &chunk) {
        region_t region = table_.regions()[0];
        const dim_t rows = table_.row_count(), tiles = div_up(rows, tile_rows_);
        const dim_t runs = div_up(tiles, conf_.blocking.readied_tiles);
        const auto first_row = [&](dim_t run) { return run * tiles / runs * rows / tiles; };
        const dim_t bytes = readier_.source_row_bytes();
        ahead_row_bytes_ = float(bytes);
        for (dim_t run = 0; run < runs; ++run) {
            region.rows = {first_row(run), first_row(run + 1)};
            ahead_ = readier_.ready(region.rows) - region.rows.begin * bytes;
            run_chunk(pass, region, chunk);
        }
    }

    void begin_slab(const slab_t &, bool is_new) override {
        is_first_pass_ = is_first_unit_;
        if (is_new) cut_chunks();
        if (!corrector_.differs_by_row()) return;
        for (const region_t &region : table_.regions())
            corrector_.sum_rows(
                reduction_of(region, {reduced_taps(region), {0, tap_steps_}}, window_.origin),
                region.rows.begin);
    }

    // Folded taps are a single one, which holds zeros for the padding.
    tap_ranges_t reduced_taps(const region_t &region) const {
        return packing_.folded_taps ? tap_ranges_t{{{0, 1}, {0, 1}, {0, 1}}} : region.taps;
    }

    void cut_chunks() {
        chunks_.sizes = {phases_[0].taps, phases_[1].taps, phases_[2].taps, tap_steps_};
        if (packing_.folded_taps) chunks_.sizes = {1, 1, 1, tap_steps_};
        for (int axis = 0; axis < 4; ++axis) {
            const dim_t size = chunks_.sizes[axis], most = conf_.blocking.chunk[axis];
            chunks_.parts[axis] = size <= most ? 1 : div_up(size, most);
        }
        chunks_.sizes[3] = div_up(tap_steps_, chunk_unit_);
    }

    chunk_t chunk_at(dim_t index) const {
        const slab_t box = chunks_[index];
        return {{box[0], box[1], box[2]},
                {box[3].begin * chunk_unit_, std::min(box[3].end * chunk_unit_, tap_steps_)}};
    }

    void run_pass(const pass_t &pass) override {
        const dim_t chunks = chunks_.count();
        chunk_t chunk = chunk_at(0);
        for (dim_t index = 0; index < chunks; ++index) {
            const bool is_last = index + 1 == chunks;
            const chunk_t next = chunks == 1 ? chunk : chunk_at(is_last ? 0 : index + 1);
            ahead_ = (is_last ? pass.next_weights : pass.weights) + lowest_offset(next);
            const dim_t bytes = volume(next.taps) * next.steps.size() * strides_.step * pass.panels;
            ahead_row_bytes_ = float(bytes) / float(table_.row_count());
            if (readier_.has_rows_left()) {
                ready_and_run(pass, std::exchange(chunk, next));
                continue;
            }
            if (std::exchange(is_first_pass_, false) && chunks == 1) prefer_source_ahead();
            if (next_source_share_ != 0) fetch_next_slab(next_source_share_ * pass.panels / chunks);
            for (const region_t &region : table_.regions()) {
                if (volume(region.taps) > 0) run_chunk(pass, region, chunk);
                if (volume(region.taps) == 0 && index == 0) run_without_taps(pass, region);
            }
            chunk = next;
        }
    }

    // The rows of a tile are several short streams, which the hardware does not fetch ahead. So the
    // first pass over a pointwise source fetches that, if it is larger than the next weights.
    void prefer_source_ahead() {
        const dim_t bytes = window_.output_bytes[width_axis];
        const bool is_stream = !conf_.source.is_staged && p_.taps() == 1 && bytes == tap_steps_ * 4;
        if (!is_stream || conf_.weights.in_place() || float(bytes) <= ahead_row_bytes_) return;
        ahead_ = window_.origin + tile_rows_ * bytes + conf_.blocking.source_lead_bytes;
        ahead_row_bytes_ = float(bytes);
    }

    void fetch_next_slab(dim_t bytes) {
        ahead_ = std::exchange(next_source_, next_source_ + bytes);
        ahead_row_bytes_ = float(bytes) / float(table_.row_count());
    }

    dim_t lowest_offset(const chunk_t &chunk) const {
        dim_t tap = 0;
        for (int axis = 0; axis < 3; ++axis)
            tap = tap * p_.axes[axis].kernel +
                  std::min(phases_[axis].weight_of(chunk.taps[axis].begin),
                           phases_[axis].weight_of(chunk.taps[axis].end - 1));
        return tap * strides_.tap + chunk.steps.begin * strides_.step;
    }

    reduction_args_t reduction_of(const region_t &region, const chunk_t &chunk,
                                  const char *weights) const {
        reduction_args_t args;
        args.rows = table_.rows() + region.rows.begin;
        args.row_count = region.rows.size();
        if (volume(chunk.taps) == 0) return args;

        const auto [a, b] = aim(args.taps, chunk.taps);
        args.a = window_.origin + a + chunk.steps.begin * 4;
        args.b = weights + b + chunk.steps.begin * strides_.step;
        args.steps = chunk.steps.size();
        // Reduced lowering: taps that follow each other in both operands are one long tap.
        tap_loop_t &along_row = args.taps[2];
        if (along_row.a_bytes == args.steps * 4 && along_row.b_bytes == args.steps * strides_.step)
            args.steps *= std::exchange(along_row.count, 1);
        return args;
    }

    void run_chunk(const pass_t &pass, const region_t &region, chunk_t chunk) {
        bool starts = chunk.steps.begin == 0, ends = chunk.steps.end == tap_steps_;
        for (int axis = 0; axis < 3; ++axis) {
            range_t &taps = chunk.taps[axis];
            const range_t valid = reduced_taps(region)[axis];
            taps = intersection(taps, valid);
            if (taps.empty()) return;
            starts &= taps.begin == valid.begin;
            ends &= taps.end == valid.end;
        }
        reduction_args_t args = reduction_of(region, chunk, pass.weights);
        args.start_row_bytes = args.sums_row_bytes = row_bytes_;
        if (!starts) args.start = sums_of(region);
        if (starts && corrector_.is_needed()) correct(region, args);
        if (!ends) args.sums = sums_of(region);
        if (packing_.has_pairs) {
            args.row_terms = row_terms_offset(tap_steps_) - chunk.steps.begin * 4;
            args.column_terms = packing_.transform_offset() - chunk.steps.begin * strides_.step;
            args.applies_scales = dim_t(ends);
        }
        if (conf_.dot == dot_t::maddubs) args.spills = list_spills(pass, chunk);
        pace_prefetch(region, pass.panels, args);
        call(pass, args);
    }

    const spill_t *list_spills(const pass_t &pass, const chunk_t &chunk) const {
        const dim_t columns = pass.is_whole ? packing_.n_block : packing_.n % packing_.n_block;
        const dim_t vectors = div_up(columns, vector_lanes(conf_.isa));
        spill_t *to = spills_;
        for (dim_t panel = 0; panel < pass.panels; ++panel) {
            // Packed weights that the caller never filled may name a spill many times.
            const spill_t *end = to + conf_.weights.quads.most_spills();
            for (dim_t vector = 0; vector < vectors; ++vector, ++end) {
                to = list_spills(pass.weights + panel * strides_.panel, vector, chunk, to, end);
                *to++ = {};
            }
        }
        return spills_;
    }

    spill_t *list_spills(const char *panel, dim_t vector, const chunk_t &chunk, spill_t *to,
                         const spill_t *end) const {
        const quads_t &quads = conf_.weights.quads;
        const auto list_tap = [&](dim_t tap, const char *a) {
            const range_t spills = quads.spills_of(panel, vector, tap);
            for (dim_t spill = spills.begin; spill < spills.end && to != end; ++spill) {
                const dim_t step = quads.step_of(panel, spill);
                if (step >= chunk.steps.begin && step < chunk.steps.end)
                    *to++ = {quads.weights_of(panel, spill), a + 4 * step};
            }
        };
        const auto &[depths, heights, widths] = chunk.taps;
        for (dim_t d = depths.begin; d < depths.end; ++d)
            for (dim_t h = heights.begin; h < heights.end; ++h) {
                const dim_t row =
                    phases_[0].weight_of(d) * p_.axes[1].kernel + phases_[1].weight_of(h);
                const char *a =
                    window_.origin + d * window_.tap_bytes[0] + h * window_.tap_bytes[1];
                for (dim_t w = widths.begin; w < widths.end; ++w)
                    list_tap(row * p_.axes[2].kernel + phases_[2].weight_of(w),
                             a + w * window_.tap_bytes[2]);
            }
        return to;
    }

    // The first row of the buffer is for a correction that a whole region shares.
    char *row_sums() const { return partial_sums_ + row_bytes_; }
    char *sums_of(const region_t &region) const {
        return row_sums() + region.rows.begin * row_bytes_;
    }

    void run_without_taps(const pass_t &pass, const region_t &region) {
        reduction_args_t args = reduction_of(region, {}, pass.weights);
        call(pass, args);
    }

    void call(const pass_t &pass, reduction_args_t &args) const {
        args.panels = pass.panels;
        args.panel_bytes = strides_.panel;
        args.ldb = conf_.weights.ldb;
        args.values = &writer_.values();
        args.column = pass.column;
        if (conf_.blocking.prefetches_outputs)
            args.outputs_ahead = args.values->dst + conf_.blocking.outputs_lead_bytes;
        kernels_.of(pass.is_whole)(args);
    }

    // Each region fetches its share of the next chunk, spread over all of its steps.
    void pace_prefetch(const region_t &region, dim_t panels, reduction_args_t &args) const {
        if (conf_.weights.in_place()) {
            args.prefetch = ahead_;
            args.prefetch_step = 64;
            return;
        }
        const dim_t rounds = args.taps[0].count * args.taps[1].count * args.taps[2].count *
                             (args.steps / unrolled_steps(conf_.dot)) * panels;
        const auto rows = float(std::min<dim_t>(args.row_count, tile_rows_));
        args.prefetch = ahead_ + dim_t(ahead_row_bytes_ * float(region.rows.begin));
        const auto step = dim_t(ahead_row_bytes_ * rows / float(std::max<dim_t>(rounds, 1)));
        args.prefetch_step = std::min<dim_t>(step, 64 * prefetches_);
    }

    void correct(const region_t &region, reduction_args_t &args) const {
        if (conf_.least_width == 1 && !corrector_.differs_by_row()) {
            corrector_.write(phases_, region.taps, {0, 1, 1}, partial_sums_, 0);
            args.start = partial_sums_;
            args.start_row_bytes = 0;
            return;
        }
        args.start = sums_of(region);
        const range_t rows = region.rows;
        if (conf_.least_width == 1)
            return corrector_.write(phases_, region.taps, {rows.begin, rows.size(), 1}, row_sums(),
                                    row_bytes_);
        // The region's taps are the union of those of its columns.
        const range_t width = region.outputs[2];
        tap_ranges_t taps = region.taps;
        for (dim_t i = 0; i < width.size(); ++i) {
            taps[2] = phases_[2].valid_taps(width.begin + i);
            corrector_.write(phases_, taps,
                             {rows.begin + i, rows.size() / width.size(), width.size()}, row_sums(),
                             row_bytes_);
        }
    }

    const panel_kernels_t<reduction_kernel_t> &kernels_;
    pair_readier_t readier_;
    spill_t *const spills_;
    const dim_t tap_steps_ = conf_.tap_steps();
    const dim_t chunk_unit_ = packing_.has_pairs ? round_steps : 1; // in steps
    const int tile_rows_ = tile_rows(conf_.isa, conf_.dot, conf_.panel_vectors());
    const int prefetches_ = prefetches_of(conf_);
    slab_grid_t chunks_;
    bool is_first_pass_ = true;   // over the slab
    const char *ahead_ = nullptr; // the weights of the next chunk, or the source
    float ahead_row_bytes_ = 0;   // how many of them each row fetches
};

} // namespace

vector_stage_t::vector_stage_t(const jit_conv_conf_t &conf)
    : dense_stage_t(conf), kernels_(conf.packing().n, conf.packing().n_block, [&](int columns) {
          const weights_conf_t &weights = conf.weights;
          return fetch_reduction(
              {.isa = conf.isa,
               .dot = conf.dot,
               .weights = conf.packing().element,
               .columns = columns,
               .step_bytes = weights.in_place() ? 0 : int(weights.strides.step),
               .prefetches = prefetches_of(conf),
               .has_epilogue = 1,
               .epilogue = conf.output.epilogue(),
               .is_column_major = int(weights.order == weights_order_t::column_major)});
      }) {
    if (conf.packing().has_pairs)
        pair_rows_ = fetch_pair_rows(conf.isa, conf.dot, int(conf.tap_steps()));
}

void vector_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    vector_worker_t(*this, kernels_, pair_rows_, operands).run(claims);
}

} // namespace kiln::impl::x64
