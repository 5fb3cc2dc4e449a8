// The loops of the narrow algorithm, whose lanes hold the outputs of several groups. For one item:
//
//   for each bank of the block's panels
//       for each strip of the slab, and each phase of the stride
//           find the source, or stage it; list the bands of rows with the same valid taps
//           for each pass over a few panels
//               for each row of each band, each tile of its pixels, and each panel       the kernel
//                   for each tap and step: sums += source * weights; then the epilogue
#include "cpu/x64/conv/narrow/stage.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "cpu/x64/conv/narrow/zero_points.hpp"

namespace kiln::impl::x64 {
namespace {

// For the whole vectors, and for a last one with fewer columns.
struct kernels_t {
    kernel_t<narrow_args_t> whole, last;
    std::vector<int> widths;
};

kernels_t fetch_kernels(const narrow_conf_t &c, const phase_t &phase) {
    narrow_kernel_conf_t conf = c.kernel;
    conf.taps = int(phase.taps);
    conf.in_step = int(phase.in_step);
    conf.tap_step = int(phase.tap_step);
    conf.weight_step = int(phase.weight_step);
    kernels_t kernels{.whole = {}, .last = {}, .widths = tile_widths(conf)};
    if (c.problem.groups >= conf.panel_groups) kernels.whole = fetch_narrow_kernel(conf);
    const dim_t rest = c.problem.groups * c.problem.oc % (dim_t(conf.panel_groups) * conf.oc);
    if (conf.shares_inputs != 0)
        conf.oc = int(rest);
    else
        conf.groups = int(rest / conf.oc);
    if (rest != 0) kernels.last = fetch_narrow_kernel(conf);
    std::erase_if(kernels.widths, [&](int width) { return width > c.widest_tile; });
    return kernels;
}

// The width of the next of the fewest tiles that cover `pixels`.
int next_width(const std::vector<int> &widths, dim_t pixels) {
    const dim_t share = div_up(pixels, div_up(pixels, widths[0]));
    return *std::find_if(widths.rbegin(), widths.rend(), [&](int width) { return width >= share; });
}

struct narrow_stage_t : stage_t {
    explicit narrow_stage_t(const narrow_conf_t &c) : stage_t(c), narrow(c) {
        for (dim_t i = 0; i < c.problem.phases(2); ++i)
            if (const phase_t phase = c.problem.phase(2, i); !kernels.contains(phase.taps))
                kernels[phase.taps] = fetch_kernels(c, phase);
        if (c.stages_src) stager = {c.isa, c.problem.src, c.kernel.src};
    }

    void run(claims_t &claims, const stage_operands_t &operands) const override;

    const narrow_conf_t &narrow;
    std::map<dim_t, kernels_t> kernels; // by the taps along the row
    stager_t stager;
};

// Where the kernel reads: row 0, column 0 of the first valid plane lies at `origin`.
struct strip_source_t {
    const char *origin;
    dim_t plane_bytes, row_bytes;
};

// All that the lists of bands and tiles depend on.
struct shape_t {
    range_t planes, rows, columns; // the planes are those of valid taps
    std::array<dim_t, 3> phases{};
    point_t dst_strides{};
    dim_t plane_bytes = 0, strips = 0;
    bool sweeps_up = false;

    bool operator==(const shape_t &) const = default;
};

// One thread's part in one execution.
class worker_t {
public:
    worker_t(const narrow_stage_t &owner, const stage_operands_t &operands)
        : owner_(owner), c_(owner.narrow), p_(c_.problem), operands_(operands),
          writer_(operands.dst) {
        args_.panel_bytes = c_.kernel.shares_inputs != 0
                                ? vector_columns_ * size_of(c_.kernel.weights)
                                : c_.weights.packing.panel_bytes();
        args_.bands = bands_.data();
        args_.tiles = tiles_.data();
        args_.prepared = c_.prepared.get(operands.scratch);
    }

    void run(claims_t &claims) {
        while (const std::optional item = claims.next()) {
            const slab_t slab = c_.grid.slab_of(*item);
            sweeps_up_ = !c_.streams && !claims.goes_on() && slab[2].end < c_.outputs[1];
            const range_t banks = c_.grid.block_of(*item, c_.banks);
            for (dim_t bank = banks.begin; bank < banks.end; ++bank) {
                if (std::exchange(bank_, bank) != bank) start_bank();
                for (dim_t strip = slab[3].begin, count = 0; strip < slab[3].end; strip += count) {
                    const dim_t x = strip * c_.strip_width;
                    count = std::min(alike_strips(x), slab[3].end - strip);
                    run_strips({slab[0],
                                slab[1],
                                slab[2],
                                {x, std::min(x + c_.strip_width, c_.outputs[2])}},
                               count);
                }
            }
        }
    }

private:
    void start_bank() {
        const range_t panels = split(c_.weights.packing.panels(), c_.banks, bank_);
        columns_ = {panels.begin * panel_columns_,
                    std::min(panels.end * panel_columns_, p_.groups * p_.oc)};
        groups_ = {columns_.begin / p_.oc, div_up(columns_.end, p_.oc)};
        weights_ = operands_.weights.read(panels);
        if (c_.zero_points.any())
            zero_points_ = prepare_zero_points(c_, operands_, groups_, weights_);
    }

    // The strips from output x on that can run as one band: whole ones that meet no padding.
    dim_t alike_strips(dim_t x) const {
        if (!c_.folds_row()) return 1;
        const phase_t width = p_.phase(2, 0);
        if (width.meets_padding({x, x + 1})) return 1;
        return std::max<dim_t>((width.same_taps_until(x) - x) / c_.strip_width, 1);
    }

    // `slab` is the first of the strips.
    void run_strips(const slab_t &slab, dim_t count) {
        box_t box = output_box(p_, slab, columns_);
        box.extent[width_axis] *= count;
        const point_t strides = writer_.open(box);
        args_.values = &writer_.values();
        for_each_phase(p_, slab, [&](const phases_t &phases, const slab_t &part) {
            const strip_source_t source = find_source(phases, part);
            const kernels_t &kernels = owner_.kernels.at(phases[2].taps);
            // Small images follow each other with the same lists.
            const shape_t shape{phases[0].valid_taps(part[1].begin),
                                part[2],
                                part[3],
                                {phases[0].out_first, phases[1].out_first, phases[2].out_first},
                                strides,
                                source.plane_bytes,
                                count,
                                sweeps_up_};
            if (std::exchange(listed_, shape) != shape) {
                list_bands(phases, part, source, strides);
                list_tiles(phases[2], part[3], kernels.widths, strides[width_axis]);
                if (count > 1) fold_strips(count, phases[2], strides[width_axis]);
            }
            if (c_.streams) aim_prefetches(phases[1]);
            const dim_t whole = columns_.size() - columns_.size() % vector_columns_;
            const dim_t pass = c_.pass_panels * panel_columns_;
            for (dim_t first = 0; first < whole; first += pass)
                run_columns(kernels.whole, source, {first, std::min(first + pass, whole)});
            // The last kernel steps over a whole panel of groups, or the rest of a lone group.
            const dim_t end =
                c_.kernel.shares_inputs != 0 ? columns_.size() : whole + vector_columns_;
            if (whole < columns_.size()) run_columns(kernels.last, source, {whole, end});
        });
        writer_.close();
    }

    strip_source_t find_source(const phases_t &phases, const slab_t &slab) const {
        const dim_t size = size_of(c_.kernel.src), plane_step = phases[0].tap_step;
        const range_t planes = phases[0].valid_taps(slab[1].begin);
        point_t first{slab[0].begin, phases[0].input_of(slab[1].begin, planes.begin), 0, 0,
                      groups_.begin * p_.ic};
        if (!c_.stages_src)
            return {operands_.src.at(first), plane_step * p_.src.strides[depth_axis] * size,
                    p_.src.strides[height_axis] * size};

        const range_t rows = phases[1].inputs_of(slab[2]), columns = phases[2].inputs_of(slab[3]);
        first[height_axis] = rows.begin;
        first[width_axis] = columns.begin;
        const point_t extent{1, planes.size(), rows.size(), columns.size(), groups_.size() * p_.ic};
        char *pbuffer = c_.pbuffer.get(operands_.scratch);
        const located_view_t staged =
            owner_.stager.stage(operands_.src, {first, extent, {1, plane_step, 1, 1, 1}}, pbuffer,
                                c_.kernel.pixel_bytes / size);
        first[height_axis] = first[width_axis] = 0;
        return {staged.at(first), staged.stride_bytes(depth_axis),
                staged.stride_bytes(height_axis)};
    }

    // `strides` are the epilogue's, among the outputs of all phases.
    void list_bands(const phases_t &phases, const slab_t &slab, const strip_source_t &source,
                    const point_t &strides) {
        const auto &[depth, height, width] = phases;
        const dim_t kh = p_.axes[1].kernel, kw = p_.axes[2].kernel, bundle = c_.kernel.bundle;
        const dim_t tap_bytes = c_.weights.strides.tap;
        const dim_t tap_corrections = c_.weights.packing.n_block * dim_t(sizeof(int32_t));
        const auto strides_of = [&](dim_t row, dim_t plane) {
            return tap_strides_t{row, row * bundle, plane};
        };
        const dim_t row_taps = height.weight_step * kw, plane_taps = depth.weight_step * kh * kw;
        args_.src_strides = strides_of(height.tap_step * source.row_bytes, source.plane_bytes);
        args_.weights_strides = strides_of(row_taps * tap_bytes, plane_taps * tap_bytes);
        args_.corrections_strides =
            strides_of(row_taps * tap_corrections, plane_taps * tap_corrections);
        args_.src_step = height.in_step * source.row_bytes;
        args_.dst_step = height.out_step * strides[height_axis];

        const range_t planes = depth.valid_taps(slab[1].begin), rows = slab[2];
        args_.planes = std::max<dim_t>(planes.size(), 1);
        const dim_t first_dst = depth.out_first * strides[depth_axis] +
                                height.out_first * strides[height_axis] +
                                width.out_first * strides[width_axis];
        narrow_band_t *band = bands_.data();
        for (dim_t row = rows.begin; row < rows.end; row += band++->rows) {
            const range_t taps = planes.empty() ? range_t{} : height.valid_taps(row);
            const dim_t tap =
                (depth.weight_of(planes.begin) * kh + height.weight_of(taps.begin)) * kw +
                width.weight_first;
            const dim_t bundles = bundle == 1 ? 0 : taps.size() / bundle;
            *band = {.rows = std::min(height.same_taps_until(row), rows.end) - row,
                     .src = height.input_of(row, taps.begin) * source.row_bytes,
                     .dst = first_dst + (row - rows.begin) * args_.dst_step,
                     .weights = tap * tap_bytes,
                     .corrections = tap * tap_corrections,
                     .tap_rows = taps.size(),
                     .bundles = bundles,
                     .single_rows = taps.size() - bundles * bundle};
        }
        args_.bands_end = band;
        if (sweeps_up_) turn_upwards({bands_.data(), band});
    }

    void fold_strips(dim_t count, const phase_t &width, dim_t dst_stride) {
        bands_[0].rows = count;
        args_.src_step = c_.strip_width * width.in_step * c_.kernel.pixel_bytes;
        args_.dst_step = c_.strip_width * dst_stride;
    }

    void aim_prefetches(const phase_t &height) {
        const dim_t rows_ahead = c_.kernel.claims_outputs != 0 ? 0 : 1;
        args_.prefetch_bytes = height.taps * args_.src_strides.row;
        args_.next_dst = args_.values->dst + rows_ahead * args_.dst_step * size_of(p_.dst.type);
    }

    void turn_upwards(std::span<narrow_band_t> bands) {
        std::ranges::reverse(bands);
        for (narrow_band_t &band : bands) {
            band.src += (band.rows - 1) * args_.src_step;
            band.dst += (band.rows - 1) * args_.dst_step;
        }
        args_.src_step *= -1;
        args_.dst_step *= -1;
    }

    void list_tiles(const phase_t &phase, range_t columns, const std::vector<int> &widths,
                    dim_t dst_stride) {
        // Windows that start beyond the input get tiles of their own.
        const dim_t beyond = std::clamp(ceil_div(phase.inputs - phase.in_first, phase.in_step),
                                        columns.begin, columns.end);
        const dim_t reach = (phase.taps - 1) * phase.tap_step;
        narrow_tile_t *tile = tiles_.data();
        for (dim_t x = columns.begin; x < columns.end; ++tile) {
            const dim_t left = (x < beyond ? beyond : columns.end) - x;
            const dim_t width = tile->width = next_width(widths, left);
            const dim_t idle = std::max<dim_t>(width - left, 0),
                        first = phase.input_of(x - idle, 0);
            const dim_t span = (width - 1) * phase.in_step + reach + 1;
            tile->src = first * c_.kernel.pixel_bytes;
            tile->begin = x < beyond ? std::max(idle * phase.in_step, -first) : span;
            tile->end = x < beyond ? phase.inputs - first : span;
            tile->is_inside = dim_t(tile->begin <= 0 && tile->end >= span);
            for (dim_t i = 0; i < width; ++i)
                tile->dst[i] = (x - columns.begin + (i < idle ? width - 1 : i) - idle) *
                               phase.out_step * dst_stride;
            x += width - idle;
        }
        args_.tiles_end = tile;
    }

    // The columns count from the bank's first.
    void run_columns(const kernel_t<narrow_args_t> &kernel, const strip_source_t &source,
                     range_t columns) {
        const dim_t first = columns.begin / vector_columns_;
        const dim_t group = c_.kernel.shares_inputs != 0 ? 0 : first * c_.kernel.panel_groups;
        args_.src = source.origin + group * p_.ic * size_of(c_.kernel.src);
        args_.weights = weights_ + first * args_.panel_bytes;
        args_.column = columns_.begin + columns.begin;
        args_.column_end = columns_.begin + columns.end;
        args_.zero_points = zero_points_;
        args_.zero_points.corrections += first * zero_points_.corrections_bytes;
        if (zero_points_.multipliers != nullptr) args_.zero_points.multipliers += group * p_.oc;
        kernel(args_);
    }

    const narrow_stage_t &owner_;
    const narrow_conf_t &c_;
    const forward_problem_t &p_;
    const stage_operands_t &operands_;
    output_t::writer_t &writer_;

    // The live columns of a whole vector, and of a whole packed panel.
    const dim_t vector_columns_ = dim_t(c_.kernel.panel_groups) * c_.kernel.oc;
    const dim_t panel_columns_ =
        c_.kernel.shares_inputs != 0 ? c_.kernel.step_columns : vector_columns_;

    // Of the current bank.
    dim_t bank_ = -1;
    range_t groups_, columns_;
    const char *weights_ = nullptr;
    narrow_zero_points_t zero_points_;

    // The processor prefetches past the end of a sweep. Where the rows below are another thread's,
    // that would take them from its cache once for every pass.
    bool sweeps_up_ = false;

    shape_t listed_;
    narrow_args_t args_{};
    std::array<narrow_band_t, max_slab_rows> bands_;
    std::array<narrow_tile_t, max_strip_width / 4 + 1> tiles_; // a whole one holds 4 pixels or more
};

void narrow_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    worker_t(*this, operands).run(claims);
}

stage_plan_t plan_narrow(const layer_t &layer, const machine_t &machine, dim_t /*variant*/) {
    scratchpad_t scratchpad;
    const narrow_conf_t conf = init_narrow_conf(layer, machine, scratchpad);
    const char *family = !conf.weights.packing.merged_groups || layer.desc.groups == 1
                             ? "jit_conv_rows"
                         : layer.desc.ic == 1 ? "jit_depthwise"
                                              : "jit_narrow_groups";
    return make_stage_plan<narrow_stage_t>(family, conf, scratchpad);
}

} // namespace

const conv_algorithm_t narrow_algorithm{.kind = conv_algorithm_t::kind_t::direct,
                                        .refusal = narrow_refusal,
                                        .estimate = estimate_narrow,
                                        .plan = plan_narrow};

} // namespace kiln::impl::x64
