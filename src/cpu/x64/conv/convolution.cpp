// The loop nest around the vector body: item, phase, group, pass, chunk, region.
#include "cpu/x64/conv/convolution.hpp"

#include <utility>

#include "common/error.hpp"
#include "common/threading.hpp"
#include "cpu/x64/conv/conf.hpp"

namespace kiln::impl::x64 {
namespace {

class convolution_t : public executor_t {
public:
    explicit convolution_t(const jit_conv_conf_t &conf)
        : conf(conf), copier(make_source_copier(conf.isa, conf.problem, conf.source)),
          packer(conf.weights.make_packer(conf.isa)), output(conf.output),
          zero_points(conf.isa, conf.dot, conf.packing(), conf.zero_points),
          prefetches(has_avx512(conf.isa) ? 2 : 1) {
        const packing_t &packing = conf.packing();
        const auto fetch = [&](dim_t columns) {
            return fetch_reduction({conf.isa, conf.dot, packing.element, int(columns),
                                    int(packing.step_bytes()), prefetches, 1,
                                    conf.output.epilogue()});
        };
        if (packing.n >= packing.n_block) whole_panel = fetch(packing.n_block);
        if (packing.n % packing.n_block != 0) last_panel = fetch(packing.n % packing.n_block);
    }

    void execute(const execution_t &execution) const override;

    jit_conv_conf_t conf;
    box_copier_t copier;
    weights_packer_t packer;
    output_t output;
    zero_point_kernels_t zero_points;
    int prefetches;
    reduction_kernel_t whole_panel, last_panel;
};

// A part of the reduction: a box of taps, and the same steps of each.
struct chunk_t {
    tap_ranges_t taps;
    range_t steps;
};

// Panels of one group that each tile runs over in turn.
struct pass_t {
    const reduction_kernel_t *kernel;
    const char *weights, *next_weights;
    dim_t first_panel, panels, column;
};

class worker_t {
public:
    worker_t(const convolution_t &c, const execution_t &execution, int thread)
        : c_(c), conf_(c.conf), p_(conf_.problem), packing_(conf_.packing()),
          panel_bytes_(packing_.panel_bytes()), group_panels_(packing_.panels_per_run()),
          step_bytes_(packing_.step_bytes()), tap_bytes_(packing_.tap_bytes()),
          tap_steps_(conf_.tap_steps()),
          row_bytes_(conf_.blocking.pass_panels * packing_.n_block * 4),
          source_(p_, conf_.source, c.copier, execution, thread),
          weights_(conf_.weights, c.packer, execution, thread),
          writer_(c.output, execution, thread),
          corrector_(conf_.zero_points, c.zero_points, packing_, p_.axes, execution, thread),
          table_(conf_.regions.get(execution, thread), conf_.rows.get(execution, thread),
                 conf_.least_width),
          correction_(conf_.partial_sums.get(execution, thread)),
          partial_sums_(correction_ + row_bytes_) {}

    void run_item(dim_t item) {
        const blocking_t &b = conf_.blocking;
        const slab_t slab = b.slabs[item % b.slabs.count()];
        const range_t panels = spread(packing_.panels(), b.panel_blocks, item / b.slabs.count());
        const char *weights = weights_.read(panels);
        const point_t output_strides =
            writer_.open(output_box(p_, slab, {column_of(panels.begin), column_of(panels.end)}));
        for_each_phase(p_, slab, [&](const phases_t &phases, const slab_t &part) {
            begin_phase(phases);
            for (dim_t group = panels.begin / group_panels_; group * group_panels_ < panels.end;
                 ++group) {
                window_ = source_.read(phases, part, group);
                table_.update(phases, part, window_, output_strides);
                run_group(group, panels, weights);
            }
        });
        writer_.close();
    }

private:
    dim_t column_of(dim_t panel) const {
        return panel / group_panels_ * p_.oc + panel % group_panels_ * packing_.n_block;
    }

    void begin_phase(const phases_t &phases) {
        phases_ = phases;
        chunk_grid_.sizes = {phases[0].taps, phases[1].taps, phases[2].taps, tap_steps_};
        for (int axis = 0; axis < 4; ++axis) {
            const dim_t size = chunk_grid_.sizes[axis], most = conf_.blocking.chunk[axis];
            chunk_grid_.parts[axis] = size <= most ? 1 : div_up(size, most);
        }
    }

    chunk_t chunk_at(dim_t index) const {
        const slab_t box = chunk_grid_[index];
        return {{box[0], box[1], box[2]}, box[3]};
    }

    void run_group(dim_t group, range_t block, const char *weights) {
        if (corrector_.differs_by_row())
            for (const region_t &region : table_.regions())
                corrector_.sum_rows(reduction_of(region, {region.taps, {0, tap_steps_}}, weights),
                                    region.rows.begin);
        const dim_t first = group * group_panels_, whole_end = first + p_.oc / packing_.n_block;
        const dim_t end = std::min(first + group_panels_, block.end);
        for (dim_t panel = std::max(first, block.begin); panel < end;) {
            const bool is_whole = panel < whole_end;
            const dim_t next = is_whole
                                   ? std::min({panel + conf_.blocking.pass_panels, whole_end, end})
                                   : panel + 1;
            run_pass({is_whole ? &c_.whole_panel : &c_.last_panel,
                      weights + (panel - block.begin) * panel_bytes_,
                      weights + (next < block.end ? next - block.begin : 0) * panel_bytes_, panel,
                      next - panel, group * p_.oc + (panel - first) * packing_.n_block});
            panel = next;
        }
    }

    void run_pass(const pass_t &pass) {
        if (corrector_.is_needed())
            corrector_.begin_pass(pass.weights, pass.first_panel, pass.panels);
        const dim_t chunks = chunk_grid_.count();
        chunk_t chunk = chunk_at(0);
        for (dim_t index = 0; index < chunks; ++index) {
            const bool is_last = index + 1 == chunks;
            const chunk_t next = chunks == 1 ? chunk : chunk_at(is_last ? 0 : index + 1);
            ahead_ = (is_last ? pass.next_weights : pass.weights) + lowest_offset(next);
            const dim_t bytes = volume(next.taps) * next.steps.size() * step_bytes_ * pass.panels;
            ahead_row_bytes_ = float(bytes) / float(table_.row_count());
            for (const region_t &region : table_.regions()) {
                if (volume(region.taps) > 0) run_chunk(pass, region, chunk);
                if (volume(region.taps) == 0 && index == 0) run_without_taps(pass, region);
            }
            chunk = next;
        }
    }

    dim_t lowest_offset(const chunk_t &chunk) const {
        dim_t tap = 0;
        for (int axis = 0; axis < 3; ++axis)
            tap = tap * p_.axes[axis].kernel +
                  std::min(phases_[axis].weight_of(chunk.taps[axis].begin),
                           phases_[axis].weight_of(chunk.taps[axis].end - 1));
        return tap * tap_bytes_ + chunk.steps.begin * step_bytes_;
    }

    reduction_args_t reduction_of(const region_t &region, const chunk_t &chunk,
                                  const char *weights) const {
        reduction_args_t args;
        args.rows = table_.rows() + region.rows.begin;
        args.row_count = region.rows.size();
        if (volume(chunk.taps) == 0) return args;

        args.a = window_.origin + chunk.steps.begin * 4;
        args.b = weights + chunk.steps.begin * step_bytes_;
        args.steps = chunk.steps.size();
        dim_t stride = tap_bytes_;
        for (int axis = 2; axis >= 0; --axis) {
            const phase_t &phase = phases_[axis];
            const range_t taps = chunk.taps[axis];
            args.a += taps.begin * window_.tap_bytes[axis];
            args.b += phase.weight_of(taps.begin) * stride;
            args.taps[axis] = {taps.size(), window_.tap_bytes[axis], phase.weight_step * stride};
            stride *= p_.axes[axis].kernel;
        }
        // Reduced lowering: taps that follow each other in both operands are one long tap.
        tap_loop_t &along_row = args.taps[2];
        if (along_row.a_bytes == args.steps * 4 && along_row.b_bytes == args.steps * step_bytes_)
            args.steps *= std::exchange(along_row.count, 1);
        return args;
    }

    void run_chunk(const pass_t &pass, const region_t &region, chunk_t chunk) {
        bool starts = chunk.steps.begin == 0, ends = chunk.steps.end == tap_steps_;
        for (int axis = 0; axis < 3; ++axis) {
            range_t &taps = chunk.taps[axis];
            const range_t valid = region.taps[axis];
            taps = {std::max(taps.begin, valid.begin), std::min(taps.end, valid.end)};
            if (taps.empty()) return;
            starts &= taps.begin == valid.begin;
            ends &= taps.end == valid.end;
        }
        reduction_args_t args = reduction_of(region, chunk, pass.weights);
        char *partial_sums = partial_sums_ + region.rows.begin * row_bytes_;
        args.start_row_bytes = args.sums_row_bytes = row_bytes_;
        if (!starts) args.start = partial_sums;
        if (starts && corrector_.is_needed()) correct(region, args);
        if (!ends) args.sums = partial_sums;
        pace_prefetch(region, pass.panels, args);
        call(pass, args);
    }

    void run_without_taps(const pass_t &pass, const region_t &region) {
        reduction_args_t args = reduction_of(region, {}, pass.weights);
        call(pass, args);
    }

    void call(const pass_t &pass, reduction_args_t &args) const {
        args.panels = pass.panels;
        args.panel_bytes = panel_bytes_;
        args.values = &writer_.values();
        args.column = pass.column;
        (*pass.kernel)(args);
    }

    // Each region fetches its share of the next chunk, spread over all of its steps.
    void pace_prefetch(const region_t &region, dim_t panels, reduction_args_t &args) const {
        const dim_t rounds = args.taps[0].count * args.taps[1].count * args.taps[2].count *
                             (args.steps / reduction_unroll) * panels;
        const auto rows = float(std::min<dim_t>(args.row_count, tile_rows_));
        args.prefetch = ahead_ + dim_t(ahead_row_bytes_ * float(region.rows.begin));
        const auto step = dim_t(ahead_row_bytes_ * rows / float(std::max<dim_t>(rounds, 1)));
        args.prefetch_step = std::min<dim_t>(step, 64 * c_.prefetches);
    }

    void correct(const region_t &region, reduction_args_t &args) const {
        if (conf_.least_width == 1 && !corrector_.differs_by_row()) {
            corrector_.write(phases_, region.taps, {0, 1, 1}, correction_, 0);
            args.start = correction_;
            args.start_row_bytes = 0;
            return;
        }
        args.start = partial_sums_ + region.rows.begin * row_bytes_;
        if (conf_.least_width == 1)
            return corrector_.write(phases_, region.taps,
                                    {region.rows.begin, region.rows.size(), 1}, partial_sums_,
                                    row_bytes_);
        // The region's taps are the union of those of its columns.
        const dim_t width = region.width.size();
        tap_ranges_t taps = region.taps;
        for (dim_t i = 0; i < width; ++i) {
            taps[2] = phases_[2].valid_taps(region.width.begin + i);
            corrector_.write(phases_, taps,
                             {region.rows.begin + i, region.rows.size() / width, width},
                             partial_sums_, row_bytes_);
        }
    }

    const convolution_t &c_;
    const jit_conv_conf_t &conf_;
    const forward_problem_t &p_;
    const packing_t &packing_;
    const dim_t panel_bytes_, group_panels_, step_bytes_, tap_bytes_, tap_steps_, row_bytes_;
    const int tile_rows_ = tile_rows(conf_.isa, conf_.dot, conf_.panel_vectors());

    source_reader_t source_;
    weights_reader_t weights_;
    output_t::writer_t writer_;
    corrector_t corrector_;
    region_table_t table_;
    char *correction_, *partial_sums_;

    phases_t phases_;
    slab_grid_t chunk_grid_;
    window_t window_{};
    const char *ahead_ = nullptr; // the weights of the next chunk
    float ahead_row_bytes_ = 0;   // how many of them each row fetches
};

void convolution_t::execute(const execution_t &execution) const {
    parallel(execution, conf.blocking.threads, conf.blocking.items(),
             [&](range_t items, int thread) {
                 worker_t worker(*this, execution, thread);
                 for (dim_t item = items.begin; item < items.end; ++item) worker.run_item(item);
             });
}

} // namespace

plan_t jit_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    supported(desc.alg != algorithm::convolution_winograd &&
                  desc.alg != algorithm::deconvolution_winograd,
              "Winograd was asked for");
    if (desc.alg == algorithm::convolution_auto) desc.alg = algorithm::convolution_direct;
    scratchpad_t scratchpad;
    const jit_conv_conf_t conf =
        init_conf(desc, attributes, this_machine(attributes.max_threads), scratchpad);
    return make_plan<convolution_t>(implementation_name("jit_conv", conf.isa), scratchpad, conf,
                                    [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64
