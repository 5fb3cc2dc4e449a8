// The driver of the narrow kernel: walks blocks of channels, slabs and phases, and lists their
// work.
#include "cpu/x64/conv/narrow/convolution.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "common/runtime/threading.hpp"
#include "cpu/x64/conv/narrow/zero_points.hpp"
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64 {
namespace {

// For the whole panels, and for a last one with fewer groups.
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
    conf.groups = int(c.problem.groups % conf.panel_groups);
    if (conf.groups != 0) kernels.last = fetch_narrow_kernel(conf);
    std::erase_if(kernels.widths, [&](int width) { return width > c.widest_tile; });
    return kernels;
}

// The width of the next of the fewest tiles that cover `pixels`.
int next_width(const std::vector<int> &widths, dim_t pixels) {
    const dim_t share = div_up(pixels, div_up(pixels, widths[0]));
    return *std::find_if(widths.rbegin(), widths.rend(), [&](int width) { return width >= share; });
}

struct narrow_convolution_t : executor_t {
    explicit narrow_convolution_t(const narrow_conf_t &c)
        : conf(c), output(c.output), packer(c.weights.make_packer(c.kernel.isa)) {
        for (dim_t i = 0; i < c.problem.phases(2); ++i)
            if (const phase_t phase = c.problem.phase(2, i); !kernels.contains(phase.taps))
                kernels[phase.taps] = fetch_kernels(c, phase);
        if (c.stages_src) copier = {c.kernel.isa, c.problem.src, staging_view(c.kernel.src)};
    }

    void execute(const execution_t &execution) const override;

    narrow_conf_t conf;
    output_t output;
    weights_packer_t packer;
    std::map<dim_t, kernels_t> kernels; // by the taps along the row
    box_copier_t copier;
};

// Where the kernel reads: row 0, column 0 of the first valid plane lies `origin` bytes from `data`.
struct source_t {
    const char *data;
    dim_t origin, plane_bytes, row_bytes;
};

// One thread's part in one execution.
class worker_t {
public:
    worker_t(const narrow_convolution_t &owner, const execution_t &execution, int thread)
        : owner_(owner), c_(owner.conf), p_(c_.problem), execution_(execution), thread_(thread),
          reader_(c_.weights, owner.packer, execution, thread),
          writer_(owner.output, execution, thread) {
        args_.panel_bytes = c_.weights.packing.panel_bytes();
        args_.bands = bands_.data();
        args_.tiles = tiles_.data();
        args_.prepared = c_.prepared.get(execution, thread);
    }

    void run(range_t items) {
        const dim_t lines = c_.lines();
        for (dim_t part = items.begin / lines; part * lines < items.end; ++part) {
            const range_t blocks = split(c_.blocks, c_.parts, part);
            for (dim_t block = blocks.begin; block < blocks.end; ++block) {
                start_block(block);
                run_lines({std::max<dim_t>(items.begin - part * lines, 0),
                           std::min(items.end - part * lines, lines)});
            }
        }
    }

private:
    void run_lines(range_t lines) {
        while (!lines.empty()) {
            dim_t rest = lines.begin;
            const auto next = [&](dim_t size) { return std::exchange(rest, rest / size) % size; };
            const dim_t row = next(c_.outputs[1]), segment = next(c_.segments);
            const dim_t plane = next(c_.outputs[0]), image = rest;

            const dim_t left = std::min(c_.outputs[1] - row, lines.size());
            const dim_t rows = div_up(left, div_up(left, c_.slab_rows));
            sweeps_up_ = !c_.streams && rows == lines.size() && row + rows < c_.outputs[1];
            const dim_t end = std::min((segment + 1) * c_.segment_width, c_.outputs[2]);
            for (dim_t x = segment * c_.segment_width; x < end; x += c_.strip_width)
                run_slab({{{image, image + 1},
                           {plane, plane + 1},
                           {row, row + rows},
                           {x, std::min(x + c_.strip_width, end)}}});
            lines.begin += rows;
        }
    }

    void start_block(dim_t block) {
        const range_t panels = split(c_.weights.packing.panels(), c_.blocks, block);
        groups_ = {panels.begin * c_.kernel.panel_groups,
                   std::min(panels.end * c_.kernel.panel_groups, p_.groups)};
        weights_ = reader_.read(panels);
        if (c_.zero_points.any())
            zero_points_ = prepare_zero_points(c_, execution_, thread_, groups_, weights_);
    }

    void run_slab(const slab_t &slab) {
        const point_t strides =
            writer_.open(output_box(p_, slab, {groups_.begin * p_.oc, groups_.end * p_.oc}));
        args_.values = &writer_.values();
        for_each_phase(p_, slab, [&](const phases_t &phases, const slab_t &part) {
            const source_t source = find_source(phases, part);
            const kernels_t &kernels = owner_.kernels.at(phases[2].taps);
            list_bands(phases, part, source, strides);
            list_tiles(phases[2], part[3], kernels.widths, strides[width_axis]);
            const dim_t whole = groups_.size() / c_.kernel.panel_groups;
            for (dim_t panel = 0; panel < whole; panel += c_.pass_panels)
                run_panels(kernels.whole, source, {panel, std::min(panel + c_.pass_panels, whole)});
            if (groups_.size() % c_.kernel.panel_groups != 0)
                run_panels(kernels.last, source, {whole, whole + 1});
        });
        writer_.close();
    }

    source_t find_source(const phases_t &phases, const slab_t &slab) const {
        const char *src = execution_.input(p_.src_argument);
        const dim_t size = size_of(c_.kernel.src), plane_step = phases[0].tap_step;
        const range_t planes = phases[0].valid_taps(slab[1].begin);
        point_t first{slab[0].begin, phases[0].input_of(slab[1].begin, planes.begin), 0, 0,
                      groups_.begin * p_.ic};
        if (!c_.stages_src)
            return {src, p_.src.offset_of(first) * size,
                    plane_step * p_.src.strides[depth_axis] * size,
                    p_.src.strides[height_axis] * size};

        const range_t rows = phases[1].inputs_of(slab[2]), columns = phases[2].inputs_of(slab[3]);
        first[height_axis] = rows.begin;
        first[width_axis] = columns.begin;
        const point_t extent{1, planes.size(), rows.size(), columns.size(), groups_.size() * p_.ic};
        const view_t view = dense_view(
            c_.kernel.src, {1, extent[1], extent[2], extent[3], c_.kernel.pixel_bytes / size});
        char *pbuffer = c_.pbuffer.get(execution_, thread_);
        owner_.copier(src, p_.src, {first, extent, {1, plane_step, 1, 1, 1}}, pbuffer, view,
                      {{}, extent});
        return {pbuffer, -view.offset_of({0, 0, rows.begin, columns.begin, 0}) * size,
                view.strides[depth_axis] * size, view.strides[height_axis] * size};
    }

    // `strides` are the epilogue's, among the outputs of all phases.
    void list_bands(const phases_t &phases, const slab_t &slab, const source_t &source,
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
        if (c_.streams) {
            args_.prefetch_bytes = height.taps * args_.src_strides.row;
            args_.next_dst = args_.values->dst + args_.dst_step * size_of(p_.dst.type);
        }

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
                     .src = source.origin + height.input_of(row, taps.begin) * source.row_bytes,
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
            for (dim_t i = 0; i < width; ++i)
                tile->dst[i] = (x - columns.begin + (i < idle ? width - 1 : i) - idle) *
                               phase.out_step * dst_stride;
            x += width - idle;
        }
        args_.tiles_end = tile;
    }

    // The panels count from the block's first.
    void run_panels(const kernel_t<narrow_args_t> &kernel, const source_t &source, range_t panels) {
        const dim_t first = panels.begin, group = first * c_.kernel.panel_groups;
        args_.src = source.data + group * p_.ic * size_of(c_.kernel.src);
        args_.weights = weights_ + first * args_.panel_bytes;
        args_.column = (groups_.begin + group) * p_.oc;
        args_.column_end = args_.column + panels.size() * c_.weights.packing.n_block;
        args_.zero_points = zero_points_;
        args_.zero_points.corrections += first * zero_points_.corrections_bytes;
        if (zero_points_.multipliers != nullptr) args_.zero_points.multipliers += group * p_.oc;
        kernel(args_);
    }

    const narrow_convolution_t &owner_;
    const narrow_conf_t &c_;
    const forward_problem_t &p_;
    const execution_t &execution_;
    const int thread_;
    weights_reader_t reader_;
    output_t::writer_t writer_;

    // Of the current block.
    range_t groups_;
    const char *weights_ = nullptr;
    narrow_zero_points_t zero_points_;

    // The processor prefetches past the end of a sweep. Where the rows below are another thread's,
    // that would take them from its cache once for every pass.
    bool sweeps_up_ = false;

    narrow_args_t args_{};
    std::array<narrow_band_t, max_slab_rows> bands_;
    std::array<narrow_tile_t, max_strip_width / 4> tiles_; // a whole one holds over 4 pixels
};

void narrow_convolution_t::execute(const execution_t &execution) const {
    parallel(execution, conf.threads, conf.items(),
             [&](range_t items, int thread) { worker_t(*this, execution, thread).run(items); });
}

} // namespace

plan_t jit_narrow_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    choose_direct(desc);
    scratchpad_t scratchpad;
    const narrow_conf_t conf =
        init_narrow_conf(desc, attributes, this_machine(attributes.max_threads), scratchpad);
    const char *family = desc.ic == 1 ? "jit_depthwise" : "jit_narrow_groups";
    return make_plan<narrow_convolution_t>(implementation_name(family, conf.kernel.isa), scratchpad,
                                           conf, [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64
