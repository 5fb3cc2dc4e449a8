// Stages each item's weights, source and output, and cuts its panels into passes.
#include "cpu/x64/conv/direct/worker.hpp"

#include <utility>

namespace kiln::impl::x64 {

dense_stage_t::dense_stage_t(const jit_conv_conf_t &conf)
    : stage_t(conf), dense(conf), source(conf.isa, conf.problem, conf.source),
      zero_points(conf.isa, conf.dot, conf.packing(), conf.zero_points) {}

conv_worker_t::conv_worker_t(const dense_stage_t &stage, const stage_operands_t &operands)
    : conf_(stage.dense), p_(conf_.problem), packing_(conf_.packing()),
      strides_(conf_.weights.strides),
      row_bytes_(conf_.blocking.pass_panels * packing_.n_block * 4),
      partial_sums_(conf_.partial_sums.get(operands.scratch)), writer_(operands.dst),
      corrector_(conf_.zero_points, stage.zero_points, packing_, p_.axes, operands),
      table_(conf_.regions.get(operands.scratch),
             conf_.rows.size() != 0 ? conf_.rows.get(operands.scratch) : nullptr,
             conf_.least_width),
      source_(p_, conf_.source, stage.source, operands), group_panels_(packing_.panels_per_run()),
      weights_(operands.weights) {}

void conv_worker_t::run(claims_t &claims) {
    const work_grid_t &grid = conf_.grid;
    dim_t item = -1;
    while (const std::optional unit = claims.next()) {
        const dim_t last = std::exchange(item, *unit / grid.item_units);
        const range_t block = grid.block_of(item, p_.groups * group_panels_);
        is_first_unit_ = item != last;
        if (is_first_unit_) {
            next_source_share_ = 0;
            // The first item on a block has its weights to fetch.
            const bool starts_block = last < 0 || item % grid.slabs.count() == 0;
            if (conf_.blocking.prefetches_slabs && (!starts_block || conf_.uses_tiles()) &&
                claims.goes_on())
                look_ahead(item, block);
        }
        const dim_t pass = conf_.blocking.pass_panels;
        const range_t passes =
            split(div_up(block.size(), pass), grid.item_units, *unit % grid.item_units);
        const range_t part{block.begin + passes.begin * pass,
                           std::min(block.begin + passes.end * pass, block.end)};
        if (!part.empty()) run_unit(item, block, part);
    }
}

void conv_worker_t::look_ahead(dim_t item, range_t block) {
    const std::span<const char> source = source_.bytes_of(conf_.grid.slab_of(item + 1));
    next_source_ = source.data();
    next_source_share_ = dim_t(source.size()) / (block.size() * p_.phase_count());
}

dim_t conv_worker_t::column_of(dim_t panel) const {
    return panel / group_panels_ * p_.oc + panel % group_panels_ * packing_.n_block;
}

void conv_worker_t::run_unit(dim_t item, range_t block, range_t part) {
    const slab_t slab = conf_.grid.slab_of(item);
    const char *weights = weights_.read(block);
    const point_t output_strides =
        writer_.open(output_box(p_, slab, {column_of(block.begin), column_of(block.end)}));
    for_each_phase(p_, slab, [&](const phases_t &phases, const slab_t &outputs) {
        phases_ = phases;
        const auto enter = [&](range_t groups) {
            window_ =
                recode(source_.read(phases, outputs, {groups.begin * p_.ic, groups.end * p_.ic}),
                       outputs, weights);
            begin_slab(outputs, table_.update(phases, outputs, window_, output_strides));
        };
        if (conf_.source.groups > 1) {
            enter(block);
            return run_joined_groups(block, weights);
        }
        for (dim_t group = part.begin / group_panels_; group * group_panels_ < part.end; ++group) {
            enter({group, group + 1});
            run_group(group, block, part, weights);
        }
    });
    writer_.close();
}

void conv_worker_t::run_group(dim_t group, range_t block, range_t part, const char *weights) {
    const auto weights_of = [&](dim_t panel) {
        return weights + (panel < block.end ? panel - block.begin : 0) * strides_.panel;
    };
    const dim_t first = group * group_panels_, end = std::min(first + group_panels_, part.end);
    const dim_t whole_end = std::min(first + p_.oc / packing_.n_block, end);
    for (dim_t panel = std::max(first, part.begin), count = 0; panel < end; panel += count) {
        const bool is_whole = panel < whole_end;
        count = is_whole ? std::min(conf_.blocking.pass_panels, whole_end - panel) : 1;
        if (corrector_.is_needed())
            corrector_.begin_pass(weights_of(panel), strides_.panel, panel, count);
        run_pass({weights_of(panel), weights_of(panel + count), count,
                  group * p_.oc + (panel - first) * packing_.n_block, is_whole});
    }
}

void conv_worker_t::run_joined_groups(range_t block, const char *weights) {
    for (dim_t group = block.begin, count = 0; group < block.end; group += count) {
        count = std::min(conf_.blocking.pass_panels, block.end - group);
        const char *const next = weights + count * strides_.panel;
        if (corrector_.is_needed()) corrector_.begin_pass(weights, strides_.panel, group, count);
        run_pass({std::exchange(weights, next), next, count, group * p_.oc,
                  p_.oc == packing_.n_block, (group - block.begin) * p_.ic});
    }
}

std::pair<dim_t, dim_t> conv_worker_t::aim(std::span<tap_loop_t, 3> loops,
                                           const tap_ranges_t &taps) const {
    dim_t a = 0, b = 0, stride = strides_.tap;
    for (int axis = 2; axis >= 0; --axis) {
        const phase_t &phase = phases_[axis];
        a += taps[axis].begin * window_.tap_bytes[axis];
        b += phase.weight_of(taps[axis].begin) * stride;
        loops[axis] = {taps[axis].size(), window_.tap_bytes[axis], phase.weight_step * stride};
        stride *= p_.axes[axis].kernel;
    }
    return {a, b};
}

} // namespace kiln::impl::x64
