// The driver of the narrow kernel: walks blocks of channels, slabs and phases, and lists the tiles.
#include "cpu/x64/narrow/convolution.hpp"

#include <map>
#include <utility>

#include "common/error.hpp"
#include "common/threading.hpp"
#include "cpu/x64/copy/box_copier.hpp"
#include "cpu/x64/narrow/zero_points.hpp"

namespace kiln::impl::x64 {
namespace {

// For the whole panels, and for a last one with fewer groups.
struct kernels_t {
    kernel_t<narrow_args_t> whole, last;
};

kernels_t fetch_kernels(narrow_kernel_conf_t conf, const phase_t &phase, dim_t groups) {
    conf.taps = int(phase.taps);
    conf.in_step = int(phase.in_step);
    conf.tap_step = int(phase.tap_step);
    conf.weight_step = int(phase.weight_step);
    kernels_t kernels;
    if (groups >= conf.panel_groups) kernels.whole = fetch_narrow_kernel(conf);
    conf.groups = int(groups % conf.panel_groups);
    if (conf.groups != 0) kernels.last = fetch_narrow_kernel(conf);
    return kernels;
}

struct narrow_convolution_t : executor_t {
    explicit narrow_convolution_t(const narrow_conf_t &c)
        : conf(c), output(c.output), packer(c.weights.make_packer(c.kernel.isa)) {
        for (dim_t i = 0; i < c.problem.phases(2); ++i)
            if (const phase_t phase = c.problem.phase(2, i); !kernels.contains(phase.taps))
                kernels[phase.taps] = fetch_kernels(c.kernel, phase, c.problem.groups);
        if (c.stages_src)
            copier = {c.kernel.isa, c.problem.src, dense_view(c.kernel.src, {2, 2, 2, 2, 2})};
    }

    void execute(const execution_t &execution) const override;

    narrow_conf_t conf;
    output_t output;
    weights_packer_t packer;
    std::map<dim_t, kernels_t> kernels; // by the taps along the row
    box_copier_t copier;
};

// The inputs that some outputs of a phase reach.
range_t inputs_of(const phase_t &phase, range_t outputs) {
    const dim_t begin = std::max<dim_t>(phase.input_of(outputs.begin, 0), 0);
    const dim_t end = std::min(phase.input_of(outputs.end - 1, phase.taps - 1) + 1, phase.inputs);
    return {begin, phase.taps == 0 ? begin : std::max(begin, end)};
}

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
        args_.tiles = tiles_.data();
    }

    void run(range_t items) {
        for (dim_t item = items.begin, current = -1; item < items.end;) {
            dim_t rest = item;
            const auto next = [&](dim_t size) { return std::exchange(rest, rest / size) % size; };
            const dim_t row = next(c_.outputs[1]), strip = next(c_.strips);
            const dim_t plane = next(c_.outputs[0]), image = next(p_.mb);
            if (rest != current) start_block(current = rest);

            const dim_t rows = std::min({c_.slab_rows, c_.outputs[1] - row, items.end - item});
            run_slab({{{image, image + 1},
                       {plane, plane + 1},
                       {row, row + rows},
                       split(c_.outputs[2], c_.strips, strip)}});
            item += rows;
        }
    }

private:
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
            list_tiles(phases, part, source, strides);
            const kernels_t &kernels = owner_.kernels.at(phases[2].taps);
            const dim_t whole = groups_.size() / c_.kernel.panel_groups;
            for (dim_t panel = 0; panel < whole; panel += c_.pass_panels)
                run_pass(kernels.whole, source, panel, std::min(c_.pass_panels, whole - panel));
            if (groups_.size() % c_.kernel.panel_groups != 0)
                run_pass(kernels.last, source, whole, 1);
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

        const range_t rows = inputs_of(phases[1], slab[2]), columns = inputs_of(phases[2], slab[3]);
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
    void list_tiles(const phases_t &phases, const slab_t &slab, const source_t &source,
                    const point_t &strides) {
        const auto &[depth, height, width] = phases;
        const dim_t kh = p_.axes[1].kernel, kw = p_.axes[2].kernel;
        const range_t planes = depth.valid_taps(slab[1].begin), rows = slab[2], columns = slab[3];
        args_.planes = planes.size();
        args_.plane_bytes = source.plane_bytes;
        args_.plane_taps = depth.weight_step * kh * kw;
        args_.row_bytes = height.tap_step * source.row_bytes;
        args_.row_taps = height.weight_step * kw;
        const dim_t pixel_stride = width.out_step * strides[width_axis];
        for (int i = 0; i < max_tile_pixels; ++i) args_.pixel_offsets[i] = i * pixel_stride;

        // The tiles of a row are alike in size, and all rows are cut in the same places.
        const dim_t across = div_up(columns.size(), c_.tile_pixels);
        for (dim_t i = 0; i < across; ++i) {
            const range_t pixels = split(columns.size(), across, i);
            const dim_t first = width.input_of(columns.begin + pixels.begin, 0);
            narrow_tile_t &tile = tiles_[i];
            tile.src = source.origin + first * c_.kernel.pixel_bytes;
            tile.dst = depth.out_first * strides[depth_axis] +
                       width.out_first * strides[width_axis] + pixels.begin * pixel_stride;
            tile.pixels = pixels.size();
            tile.span = (pixels.size() - 1) * width.in_step + (width.taps - 1) * width.tap_step + 1;
            tile.begin = std::min(std::max<dim_t>(-first, 0), tile.span);
            tile.end = std::max(std::min(width.inputs - first, tile.span), tile.begin);
            tile.first_tap = depth.weight_of(planes.begin) * kh * kw + width.weight_first;
        }
        for (dim_t row = rows.size() - 1; row >= 0; --row) {
            const range_t taps = height.valid_taps(rows.begin + row);
            for (dim_t i = 0; i < across; ++i) {
                narrow_tile_t &tile = tiles_[row * across + i] = tiles_[i];
                tile.src += height.input_of(rows.begin + row, taps.begin) * source.row_bytes;
                tile.dst += (height.out_first + row * height.out_step) * strides[height_axis];
                tile.first_tap += height.weight_of(taps.begin) * kw;
                tile.rows = planes.empty() ? 0 : taps.size();
            }
        }
        args_.tile_count = rows.size() * across;
    }

    // `first` counts from the block's first panel.
    void run_pass(const kernel_t<narrow_args_t> &kernel, const source_t &source, dim_t first,
                  dim_t panels) {
        const dim_t group = first * c_.kernel.panel_groups;
        args_.panels = panels;
        args_.src = source.data + group * p_.ic * size_of(c_.kernel.src);
        args_.weights = weights_ + first * args_.panel_bytes;
        args_.column = (groups_.begin + group) * p_.oc;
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

    narrow_args_t args_{};
    std::array<narrow_tile_t, max_slab_tiles> tiles_;
};

void narrow_convolution_t::execute(const execution_t &execution) const {
    parallel(execution, conf.threads, conf.items(),
             [&](range_t items, int thread) { worker_t(*this, execution, thread).run(items); });
}

} // namespace

plan_t jit_narrow_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    supported(desc.alg != algorithm::convolution_winograd &&
                  desc.alg != algorithm::deconvolution_winograd,
              "Winograd was asked for");
    if (desc.alg == algorithm::convolution_auto) desc.alg = algorithm::convolution_direct;
    const cpu_isa isa = isa_for_generated_code();
    scratchpad_t scratchpad;
    const narrow_conf_t conf =
        init_narrow_conf(desc, attributes, this_machine(attributes.max_threads), scratchpad);
    const char *family = desc.ic == 1 ? "jit_depthwise" : "jit_narrow_groups";
    return make_plan<narrow_convolution_t>(implementation_name(family, isa), scratchpad, conf,
                                           [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64
