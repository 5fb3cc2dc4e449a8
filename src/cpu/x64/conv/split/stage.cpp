// The loops of split products, for one item:
//
//   for each phase of the stride, each group in the block, and each chunk of the channels
//       find the slab's source, or stage it with its padding; cover its outputs with blocks
//       split the first panel, and the source of the first block
//       for each panel
//           for each block
//               for each 32 channels and each tap: a round of six products
//               meanwhile split a part of the next panel, and under the first panel the source of
//               the next block; in the last chunk, finish the block before
#include "cpu/x64/conv/split/stage.hpp"

#include "cpu/x64/conv/direct/conf.hpp"
#include "cpu/x64/conv/direct/stage.hpp"
#include "cpu/x64/conv/split/conf.hpp"
#include "cpu/x64/machine/tuning.hpp"
#include "cpu/x64/weights/panel_kernels.hpp"

namespace kiln::impl::x64 {
namespace {

class split_stage_t : public stage_t {
public:
    explicit split_stage_t(const split_conf_t &conf)
        : stage_t(conf), split(conf), source(conf.isa, conf.chunk, conf.source),
          kernels(conf.problem.oc, split_panel_columns, [&](int columns) {
              return fetch_split_body({columns, conf.output.epilogue()});
          }) {}

    void run(claims_t &claims, const stage_operands_t &operands) const override;

    const split_conf_t &split;
    const source_copiers_t source;
    const panel_kernels_t<kernel_t<split_args_t>> kernels;
};

// The pixels that a slab reads, as places: lines of pixels that lie evenly in the f32 source.
struct places_t {
    extents_t output_steps{}; // between the first taps of neighbouring outputs
    std::array<dim_t, 3> tap_steps{};
    dim_t line = 0, pixel_bytes = 0;
};

class split_worker_t {
public:
    split_worker_t(const split_stage_t &stage, const stage_operands_t &operands)
        : stage_(stage), conf_(stage.split), p_(conf_.problem), operands_(operands),
          source_(conf_.chunk, conf_.source, stage.source, operands) {
        tiles_.configure(tile_shapes_t::all_full());
    }

    void run_item(dim_t item) {
        const slab_t slab = conf_.grid.slab_of(item);
        const range_t block = conf_.grid.block_of(item, p_.groups * group_panels_);
        const point_t output_strides = operands_.dst.open(
            output_box(p_, slab, {column_of(block.begin), column_of(block.end)}));
        for_each_phase(p_, slab, [&](const phases_t &phases, const slab_t &part) {
            for (dim_t group = block.begin / group_panels_; group * group_panels_ < block.end;
                 ++group)
                for (dim_t first = 0; first < p_.ic; first += conf_.chunk.ic) {
                    channels_ = {first, std::min(first + conf_.chunk.ic, p_.ic)};
                    window_ = source_.read(phases, part,
                                           {group * p_.ic + first, group * p_.ic + channels_.end});
                    lay_out(phases, extents_of(part), output_strides);
                    run_chunk(
                        intersection(block, {group * group_panels_, (group + 1) * group_panels_}));
                }
        });
        operands_.dst.close();
    }

private:
    dim_t column_of(dim_t panel) const {
        return panel / group_panels_ * p_.oc + panel % group_panels_ * split_panel_columns;
    }
    dim_t planes() const { return div_up(channels_.size(), round_channels); }

    void lay_out(const phases_t &phases, const extents_t &extent, const point_t &output_strides) {
        const std::array key{phases[0].out_first, phases[1].out_first, phases[2].out_first};
        const bool is_new =
            key != phase_key_ || extent != extent_ || output_strides != output_strides_;
        phase_key_ = key;
        extent_ = extent;
        output_strides_ = output_strides;
        if (is_new) {
            find_places();
            cover_with_blocks(phases);
        }
        list_rounds(phases);
    }

    // A staged source is split as it lies. One in place loses the pixels that a stride skips.
    void find_places() {
        const extents_t &bytes = window_.output_bytes;
        if (conf_.source.is_staged) {
            const dim_t pixel = conf_.source.channels * 4;
            places_ = {.line = INT64_MAX, .pixel_bytes = pixel};
            for (int axis = 0; axis < 4; ++axis) places_.output_steps[axis] = bytes[axis] / pixel;
            for (int axis = 0; axis < 3; ++axis)
                places_.tap_steps[axis] = window_.tap_bytes[axis] / pixel;
            return;
        }
        places_ = {.line = 1, .pixel_bytes = bytes[innermost_axis(extent_)]};
        dim_t step = 1;
        for (int axis = 3; axis >= 0; step *= extent_[axis--]) {
            places_.output_steps[axis] = step;
            if (places_.line == step && bytes[axis] == step * places_.pixel_bytes)
                places_.line *= extent_[axis];
        }
    }

    const char *pixel_at(dim_t place) const {
        const char *at = window_.origin + place % places_.line * places_.pixel_bytes;
        place -= place % places_.line;
        for (int axis = 3; place > 0; place /= extent_[axis--])
            at += place % extent_[axis] * window_.output_bytes[axis];
        return at;
    }

    // A tile starts at the first output that the one before does not reach.
    void cover_with_blocks(const phases_t &phases) {
        const extents_t &steps = places_.output_steps;
        const dim_t step = row_step_ = steps[innermost_axis(extent_)];
        extents_t output_steps{output_strides_[0]};
        dim_t first_output = 0;
        for (int axis = 0; axis < 3; ++axis) {
            first_output += phases[axis].out_first * output_strides_[axis + 1];
            output_steps[axis + 1] = phases[axis].out_step * output_strides_[axis + 1];
        }
        split_block_t *block = blocks_;
        *block = {};
        dim_t start = 0;
        for (dim_t line = 0; line < volume(extent_) / extent_[3]; ++line) {
            const dim_t n = line / (extent_[1] * extent_[2]), d = line / extent_[2] % extent_[1],
                        h = line % extent_[2];
            dim_t place = n * steps[0] + d * steps[1] + h * steps[2];
            const dim_t output =
                first_output + n * output_steps[0] + d * output_steps[1] + h * output_steps[2];
            dim_t slot =
                line > 0 && (place - start) % step == 0 ? (place - start) / step : max_tile_rows;
            for (dim_t w = 0; w < extent_[3]; ++w, ++slot, place += step) {
                if (slot >= max_tile_rows) {
                    if (block->tiles == 2) {
                        block[1] = {{}, 0, {block->rows.end, block->rows.end}, 0};
                        ++block;
                    }
                    block->first_places[block->tiles++] = start = place;
                    slot = 0;
                }
                rows_[block->rows.end++] = {output + w * output_steps[3],
                                            ((block->tiles - 1) * max_tile_rows + slot) *
                                                sums_row_bytes};
                block->end_place = place + 1;
            }
        }
        block_count_ = block + 1 - blocks_;
    }

    void list_rounds(const phases_t &phases) {
        const packing_t &packing = conf_.weights.packing;
        dim_t taps = 0;
        for (dim_t d = 0; d < phases[0].taps; ++d)
            for (dim_t h = 0; h < phases[1].taps; ++h)
                for (dim_t w = 0; w < phases[2].taps; ++w, ++taps) {
                    last_tap_place_ = d * places_.tap_steps[0] + h * places_.tap_steps[1] +
                                      w * places_.tap_steps[2];
                    const dim_t tap =
                        (phases[0].weight_of(d) * p_.axes[1].kernel + phases[1].weight_of(h)) *
                            p_.axes[2].kernel +
                        phases[2].weight_of(w);
                    source_offsets_[taps] = last_tap_place_ * triple_bytes;
                    weights_offsets_[taps] =
                        tap * packing.tap_bytes() + channels_.begin * sums_row_bytes;
                }
        rounds_ = taps * planes();
        for (dim_t round = taps; round < rounds_; ++round) {
            source_offsets_[round] = source_offsets_[round - taps] + conf_.plane_bytes;
            weights_offsets_[round] =
                weights_offsets_[round - taps] + round_channels * sums_row_bytes;
        }
    }

    void run_chunk(range_t panels) {
        split_places_ = 0;
        kernel_ = &stage_.kernels.of(p_.oc >= split_panel_columns);
        queue_weights(panels.begin, {0, rounds_});
        queue_source(0);
        do_queued_work();
        for (dim_t panel = panels.begin; panel < panels.end; ++panel) {
            const auto *kernel =
                &stage_.kernels.of(panel % group_panels_ < p_.oc / split_panel_columns);
            if (kernel != kernel_) do_queued_work();
            kernel_ = kernel;
            for (dim_t block = 0; block < block_count_; ++block) {
                if (panel == panels.begin && block + 1 < block_count_) queue_source(block + 1);
                if (panel + 1 < panels.end)
                    queue_weights(panel + 1, spread(rounds_, block_count_, block));
                multiply(panel, block, (panel - panels.begin) * block_count_ + block);
            }
        }
        do_queued_work();
    }

    // Two panels take turns.
    char *split_weights_of(dim_t panel) const {
        return conf_.split_weights.get(operands_.scratch) +
               panel % 2 * rounds_ * round_weights_bytes;
    }

    void queue(const split_run_t &run) {
        runs_[next_.run_count++] = run;
        queued_triples_ += run.count;
    }

    // Channels 16 apart share a lane, in the weights as in the source.
    void queue_weights(dim_t panel, range_t rounds) {
        const char *const weights = operands_.weights.read({panel, panel + 1});
        for (dim_t round = rounds.begin; round < rounds.end; ++round) {
            const dim_t next = round + 1 < rounds_
                                   ? weights_offsets_[round + 1]
                                   : conf_.weights.strides.panel + weights_offsets_[0];
            queue({.from = weights + weights_offsets_[round],
                   .to = split_weights_of(panel) + round * round_weights_bytes,
                   .count = round_triples,
                   .step = 64,
                   .second = round_channels / 2 * sums_row_bytes,
                   .ahead = next - weights_offsets_[round]});
        }
    }

    // The places that this block reads, and no block before it did.
    void queue_source(dim_t block) {
        const dim_t end = rounds_ > 0 ? blocks_[block].end_place + last_tap_place_ : 0;
        for (dim_t count = 0; split_places_ < end; split_places_ += count) {
            count = std::min(end - split_places_, places_.line - split_places_ % places_.line);
            const char *const pixel = pixel_at(split_places_);
            for (dim_t plane = 0; plane < planes(); ++plane) {
                const dim_t channels =
                    std::min(channels_.size() - plane * round_channels, round_channels);
                queue(
                    {.from = pixel + plane * round_channels * 4,
                     .to = split_source_ + plane * conf_.plane_bytes + split_places_ * triple_bytes,
                     .count = count,
                     .step = places_.pixel_bytes,
                     .second = 64,
                     .ahead = 2 * max_tile_rows * places_.pixel_bytes,
                     .lanes = UINT32_MAX >> (round_channels - channels)});
            }
        }
    }

    // `index` counts the blocks of all panels of the chunk.
    void multiply(dim_t panel, dim_t at, dim_t index) {
        const split_block_t &block = blocks_[at];
        const bool ends = channels_.end == p_.ic;
        const auto partial_sums = [&] {
            return conf_.partial_sums.get(operands_.scratch) + index * block_sums_bytes;
        };
        next_.tiles = block.tiles;
        next_.a = {split_source_ + block.first_places[0] * triple_bytes,
                   split_source_ + block.first_places[1] * triple_bytes};
        next_.lda = row_step_ * triple_bytes;
        next_.rounds = rounds_;
        next_.a_offsets = source_offsets_;
        next_.b = split_weights_of(panel);
        next_.start = channels_.begin > 0 ? partial_sums() : nullptr;
        next_.sums = ends ? finished_sums_ : partial_sums();
        // While the block before is stored, the outputs of this one are fetched.
        const dim_t column = column_of(panel);
        const dim_t lead = next_.row_count > 0 ? rows_[block.rows.begin].output -
                                                     next_.rows->output + column - next_.column
                                               : 0;
        call(lead);
        if (!ends) return;
        next_.rows = rows_ + block.rows.begin;
        next_.row_count = block.rows.size();
        next_.column = column;
    }

    void do_queued_work() {
        if (next_.run_count == 0 && next_.row_count == 0) return;
        next_.tiles = next_.rounds = 0;
        call(0);
    }

    void call(dim_t outputs_lead) {
        const auto quota = [&](dim_t work, dim_t gaps) {
            return div_up(work, std::max<dim_t>(gaps * next_.rounds, 1));
        };
        next_.runs = runs_;
        next_.triples_per_gap = quota(queued_triples_, splitting_gaps);
        next_.finished = finished_sums_;
        next_.rows_per_gap = quota(next_.row_count, finishing_gaps);
        next_.values = &operands_.dst.values();
        next_.outputs_ahead = next_.values->dst + outputs_lead * size_of(p_.dst.type);
        (*kernel_)(next_);
        next_.run_count = next_.row_count = queued_triples_ = 0;
    }

    const split_stage_t &stage_;
    const split_conf_t &conf_;
    const forward_problem_t &p_;
    const stage_operands_t &operands_;
    source_reader_t source_;
    const dim_t group_panels_ = conf_.weights.packing.panels_per_run();
    char *const split_source_ = conf_.split_source.get(operands_.scratch);
    char *const finished_sums_ = conf_.finished_sums.get(operands_.scratch);
    split_row_t *const rows_ = conf_.rows.get(operands_.scratch);
    split_block_t *const blocks_ = conf_.blocks.get(operands_.scratch);
    split_run_t *const runs_ = conf_.runs.get(operands_.scratch);
    dim_t *const source_offsets_ = conf_.source_offsets.get(operands_.scratch);
    dim_t *const weights_offsets_ = conf_.weights_offsets.get(operands_.scratch);
    tile_scope_t tiles_;

    // The slab and phase that the rows and blocks were made for.
    std::array<dim_t, 3> phase_key_{};
    extents_t extent_{};
    point_t output_strides_{};
    places_t places_;
    dim_t block_count_ = 0, row_step_ = 1; // the step is in places

    // The chunk.
    range_t channels_;
    window_t window_{};
    dim_t rounds_ = 0, last_tap_place_ = 0;
    dim_t split_places_ = 0; // that are split, or queued

    // The next call, with the work that waits for it.
    const kernel_t<split_args_t> *kernel_ = nullptr;
    split_args_t next_;
    dim_t queued_triples_ = 0;
};

void split_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    split_worker_t worker(*this, operands);
    while (const std::optional item = claims.next()) worker.run_item(*item);
}

const char *split_refusal(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t &p = layer.problem;
    const tensor_t &weights = layer.desc.weights;
    if (!has_amx(machine.isa)) return "split products need AMX";
    if (p.src.type != data_type_t::f32 || p.weights_type != data_type_t::f32 ||
        rounds_to_bf16(layer, machine))
        return "split products are for f32";
    constexpr dim_t least_channels = 16, most_taps = 128; // a round of each tap must fit L2 twice
    if (p.ic < least_channels || p.oc < least_channels || p.taps() > most_taps)
        return "split products need more channels or fewer taps";
    if (weights.is_packed() ? weights.packing != split_packing(p) : !weights.is_any())
        return "split products need weights that are packed for them";
    if (weights.is_any() && !fits_growth(layer, split_packing(p)))
        return "split products would pass the cap on the growth of the weights";
    return nullptr;
}

// The rows of a matmul are its batch, and may have no say in the choice. So there this is a share
// of the plain estimate.
estimate_t estimate_split(const layer_t &layer, const machine_t &machine) {
    if (layer.desc.weights.is_packed()) return {};
    const double caution = machine.tuning->least_split_gain;
    if (!layer.desc.is_whole_image)
        return {caution * split_time_share(layer.problem, machine) *
                dense_algorithm.estimate(layer, machine).cycles};
    scratchpad_t unused;
    const split_conf_t conf = init_split_conf(layer, machine, unused);
    return {caution * (conf.cycles + machine.tuning->tile_waking_cycles) +
            cold_weights_cycles(machine, conf.weights.packing.bytes())};
}

stage_plan_t plan_split(const layer_t &layer, const machine_t &machine, dim_t /*variant*/) {
    scratchpad_t scratchpad;
    const split_conf_t conf = init_split_conf(layer, machine, scratchpad);
    return make_stage_plan<split_stage_t>("jit_split_conv", conf, scratchpad);
}

} // namespace

const conv_algorithm_t split_algorithm{.kind = conv_algorithm_t::kind_t::fast,
                                       .refusal = split_refusal,
                                       .estimate = estimate_split,
                                       .plan = plan_split,
                                       .needs_tiles = true};

} // namespace kiln::impl::x64
