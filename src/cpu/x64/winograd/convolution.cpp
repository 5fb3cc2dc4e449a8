// For a slab of tiles: transform the source; then for each panel multiply at every position, and
// transform each tile's sums back.
#include "cpu/x64/winograd/convolution.hpp"

#include <cstring>

#include "common/error.hpp"
#include "common/threading.hpp"
#include "cpu/x64/winograd/conf.hpp"

namespace kiln::impl::x64 {
namespace winograd {
namespace {

constexpr int max_tile_inputs = 81, max_tile_pixels = 64;

struct panel_kernels_t {
    reduction_kernel_t multiply;
    kernel_t<inverse_args_t> inverse;
};

class convolution_t : public executor_t {
public:
    explicit convolution_t(const conf_t &conf)
        : conf(conf), packer(conf.weights.make_packer(conf.geometry.isa)),
          transform_panel(conf.weights.is_staged() ? conf.geometry.packing : packing_t{}),
          output(conf.output), prefetches(has_avx512(conf.geometry.isa) ? 4 : 1) {
        const geometry_t &g = conf.geometry;
        const view_t &src = conf.problem.src;
        const scheme_ids_t schemes = schemes_of(g.packing);
        if (conf.stages_source)
            copier = {g.isa, src, dense_view(src.type, {2, 2, 2, 2, g.channels()})};
        forward = fetch_forward({base_isa(g.isa), schemes, operand_t::source, src.type});
        const auto fetch = [&](dim_t columns) -> panel_kernels_t {
            return {fetch_reduction({g.isa, g.dot, g.packing.element, int(columns),
                                     int(g.packing.step_bytes()), prefetches}),
                    fetch_inverse({g.isa, schemes, int(columns), int(g.sums_row_bytes()),
                                   conf.output.epilogue()})};
        };
        if (g.packing.n >= g.packing.n_block) whole_panel = fetch(g.packing.n_block);
        if (g.packing.n % g.packing.n_block != 0)
            last_panel = fetch(g.packing.n % g.packing.n_block);
    }

    void execute(const execution_t &execution) const override;

    conf_t conf;
    box_copier_t copier;
    weights_packer_t packer;
    panel_transform_t transform_panel;
    output_t output;
    int prefetches;
    kernel_t<forward_args_t> forward;
    panel_kernels_t whole_panel, last_panel;
};

range_t intersection(range_t a, range_t b) {
    return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// One thread's transforms of the source.
class source_transformer_t {
public:
    source_transformer_t(const convolution_t &c, const execution_t &execution, int thread,
                         int32_t padding_value)
        : c_(c), p_(c.conf.problem), g_(c.conf.geometry), size_(size_of(p_.src.type)),
          src_(execution.input(p_.src_argument)),
          staged_(c.conf.staged_source.get(execution, thread)),
          padding_(c.conf.padding.get(execution, thread)) {
        std::memset(padding_, padding_value, c.conf.padding.size());
    }

    void transform(const slab_t &slab, dim_t group, char *to) {
        locate(slab, group);
        const range_t depths = g_.tilings[0].inputs_of(slab[1]);
        for (dim_t image = slab[0].begin; image < slab[0].end; ++image)
            for (dim_t depth = depths.begin; depth < depths.end; ++depth)
                for (dim_t row = slab[2].begin; row < slab[2].end; ++row) {
                    transform_row({image, depth, g_.tilings[1].inputs_of({row, row + 1}).begin},
                                  slab[3], to);
                    to += slab[3].size() * g_.source_row_bytes();
                }
    }

private:
    // Sets the view, and the address that its point zero would have.
    void locate(const slab_t &slab, dim_t group) {
        view_ = p_.src;
        origin_ = src_ + group * p_.ic * size_;
        if (!c_.conf.stages_source) return;
        box_t box{{slab[0].begin, 0, 0, 0, group * p_.ic}, {slab[0].size(), 0, 0, 0, p_.ic}};
        for (int axis = 0; axis < 3; ++axis) {
            const range_t inputs =
                intersection(g_.tilings[axis].inputs_of(slab[axis + 1]), {0, p_.axes[axis].in});
            box.origin[axis + 1] = inputs.begin;
            box.extent[axis + 1] = std::max<dim_t>(inputs.size(), 0);
        }
        point_t sizes = box.extent, first = box.origin;
        sizes[channel_axis] = g_.channels();
        first[channel_axis] = 0;
        view_ = dense_view(p_.src.type, sizes);
        c_.copier(src_, p_.src, box, staged_, view_, {{}, box.extent});
        origin_ = staged_ - view_.offset_of(first) * size_;
    }

    // Tiles that meet no padding at their sides share their offsets, unless a whole row is padding.
    void transform_row(point_t at, range_t tiles, char *to) const {
        const tiling_t &width = g_.tilings[2];
        const auto valid = [&](int axis, dim_t inputs) {
            return intersection({0, inputs}, {-at[axis], p_.axes[axis - 1].in - at[axis]});
        };
        const range_t rows =
            valid(depth_axis, 1).empty() ? range_t{} : valid(height_axis, g_.tilings[1].inputs);
        std::array<dim_t, max_tile_inputs> offsets; // NOLINT(*-member-init): filled for each tile
        for (dim_t tile = tiles.begin, count = 0; tile < tiles.end; tile += count) {
            at[width_axis] = width.first + tile * width.step;
            const range_t columns = valid(width_axis, width.inputs);
            const bool is_inside =
                rows.size() == g_.tilings[1].inputs && columns.size() == width.inputs;
            const dim_t room = p_.axes[2].in - at[width_axis] - width.inputs;
            count = is_inside ? std::min(room / width.step + 1, tiles.end - tile) : 1;

            const char *from = origin_ + view_.offset_of(at) * size_;
            const auto to_padding = dim_t(uintptr_t(padding_) - uintptr_t(from));
            if (!is_inside)
                std::fill_n(offsets.begin(), g_.tilings[1].inputs * width.inputs, to_padding);
            const dim_t pixel_bytes = view_.strides[width_axis] * size_;
            for (dim_t i = rows.begin; i < rows.end; ++i)
                for (dim_t j = columns.begin; j < columns.end; ++j)
                    offsets[i * width.inputs + j] =
                        i * view_.strides[height_axis] * size_ + j * pixel_bytes;
            c_.forward({from, offsets.data(), to, c_.conf.transformed_position_bytes, g_.vectors,
                        count, width.step * pixel_bytes, g_.source_row_bytes()});
            to += count * g_.source_row_bytes();
        }
    }

    const convolution_t &c_;
    const forward_problem_t &p_;
    const geometry_t &g_;
    const dim_t size_;
    const char *src_;
    char *staged_, *padding_;
    view_t view_;
    const char *origin_ = nullptr;
};

// The kernels multiply x − centre, and padding holds the value nearest to the zero point z:
//   Σ_valid (x − z)·w = Σ_all (x − centre)·w + (centre − padding)·Σ_all w + (padding − z)·Σ_valid w
struct zero_point_t {
    int32_t padding = 0;
    uint32_t all_taps = 0, valid_taps = 0; // the factors of those sums

    zero_point_t(data_type_t type, const int32_t *given) {
        if (!is_int8(type)) return;
        const int32_t centre = type == data_type_t::u8 ? 128 : 0, z = given != nullptr ? *given : 0;
        padding = std::clamp(z, centre - 128, centre + 127);
        all_taps = centre - padding;
        valid_taps = uint32_t(padding) - uint32_t(z);
    }
};

class worker_t {
public:
    worker_t(const convolution_t &c, const execution_t &execution, int thread)
        : c_(c), conf_(c.conf), p_(conf_.problem), g_(conf_.geometry), packing_(g_.packing),
          panel_bytes_(packing_.panel_bytes()), group_panels_(packing_.panels_per_run()),
          tap_bytes_(packing_.tap_bytes()), tile_bytes_(g_.tile_pixels() * g_.sums_row_bytes()),
          zero_point_(p_.src.type, execution.input<int32_t>(arg::zero_points(arg::src))),
          source_(c, execution, thread, zero_point_.padding),
          weights_(conf_.weights, c.packer, execution, thread),
          writer_(c.output, execution, thread),
          staged_weights_(conf_.weights.panels.get(execution, thread)),
          transformed_(conf_.transformed.get(execution, thread)),
          sums_(conf_.sums.get(execution, thread)), pixels_(conf_.pixels.get(execution, thread)),
          constants_(conf_.constants.get(execution, thread)),
          rows_(conf_.rows.get(execution, thread)), tiles_(conf_.tiles.get(execution, thread)) {}

    void run_item(dim_t item) {
        const blocking_t &b = conf_.blocking;
        const slab_t slab = b.slabs[item % b.slabs.count()];
        const range_t block = spread(packing_.panels(), b.panel_blocks, item / b.slabs.count());
        const char *weights = read_weights(block);
        open(slab, block);
        for (dim_t panel = block.begin; panel < block.end; ++panel) {
            if (panel == block.begin || panel % group_panels_ == 0)
                source_.transform(slab, panel / group_panels_, transformed_);
            const dim_t index = panel - block.begin;
            run_panel(panel, weights + index * panel_bytes_,
                      weights + (index + 1) % block.size() * panel_bytes_);
        }
        writer_.close();
    }

private:
    const char *read_weights(range_t block) {
        const char *weights = weights_.read(block);
        if (conf_.weights.is_staged() && block != transformed_block_)
            for (dim_t i = 0; i < block.size(); ++i)
                c_.transform_panel(staged_weights_ + i * panel_bytes_);
        transformed_block_ = block;
        return weights;
    }

    dim_t column_of(dim_t panel) const {
        return panel / group_panels_ * p_.oc + panel % group_panels_ * packing_.n_block;
    }

    // Opens the slab's outputs, and lists its tiles.
    void open(const slab_t &slab, range_t block) {
        box_t box{{slab[0].begin, 0, 0, 0, column_of(block.begin)},
                  {slab[0].size(), 0, 0, 0, column_of(block.end) - column_of(block.begin)}};
        for (int axis = 1; axis < 4; ++axis) {
            const dim_t outputs = g_.tilings[axis - 1].outputs;
            box.origin[axis] = slab[axis].begin * outputs;
            box.extent[axis] =
                std::min(slab[axis].end * outputs, p_.axes[axis - 1].out) - box.origin[axis];
        }
        strides_ = writer_.open(box);
        const dim_t height = g_.tilings[1].outputs, width = g_.tilings[2].outputs;

        slice_bytes_ = slab[2].size() * slab[3].size() * g_.source_row_bytes();
        tile_count_ = 0;
        dim_t a_bytes = 0;
        for (dim_t n = 0; n < box.extent[0]; ++n, a_bytes += (g_.depth_taps() - 1) * slice_bytes_)
            for (dim_t d = 0; d < box.extent[1]; ++d)
                for (dim_t h = 0; h < box.extent[2]; h += height)
                    for (dim_t w = 0; w < box.extent[3]; w += width) {
                        rows_[tile_count_] = {a_bytes, 0};
                        a_bytes += g_.source_row_bytes();
                        tiles_[tile_count_++] = {
                            {0, box.origin[1] + d, box.origin[2] + h, box.origin[3] + w},
                            std::min(height, box.extent[2] - h),
                            std::min(width, box.extent[3] - w),
                            n * strides_[0] + d * strides_[1] + h * strides_[2] + w * strides_[3]};
                    }
    }

    void run_panel(dim_t panel, const char *weights, const char *next_weights) {
        const bool is_whole = panel % group_panels_ < p_.oc / packing_.n_block;
        const panel_kernels_t &kernels = is_whole ? c_.whole_panel : c_.last_panel;
        if (packing_.has_sums) correct(weights);
        for (dim_t chunk = 0; chunk < g_.chunks; ++chunk) {
            const bool is_last = chunk + 1 == g_.chunks;
            const range_t steps = split(g_.steps, g_.chunks, chunk);
            const char *first = weights + packing_.transform_offset();
            multiply(kernels.multiply, steps, first + steps.begin * packing_.step_bytes(),
                     is_last ? next_weights + packing_.transform_offset()
                             : first + steps.end * packing_.step_bytes());
            transform_back(kernels.inverse, chunk, column_of(panel));
        }
    }

    // Each position fetches the weights of the next, spread over all of its steps.
    void multiply(const reduction_kernel_t &kernel, range_t steps, const char *weights,
                  const char *next_weights) const {
        reduction_args_t args;
        args.rows = rows_;
        args.row_count = tile_count_;
        args.steps = steps.size();
        args.taps[2] = {g_.depth_taps(), slice_bytes_, tap_bytes_};
        args.sums_row_bytes = g_.sums_row_bytes();
        const int most_rows = tile_rows(g_.isa, g_.dot, packing_.n_block / vector_lanes(g_.isa));
        args.prefetch_step = std::min<dim_t>(
            div_up(reduction_unroll * packing_.step_bytes(), div_up(tile_count_, most_rows)),
            64 * c_.prefetches);
        const dim_t position_bytes = g_.depth_taps() * tap_bytes_;
        for (dim_t position = 0; position < g_.positions; ++position) {
            args.a = transformed_ + position * conf_.transformed_position_bytes + steps.begin * 4;
            args.b = weights + position * position_bytes;
            args.sums = sums_ + position * conf_.sums_position_bytes;
            args.prefetch = position + 1 < g_.positions ? args.b + position_bytes : next_weights;
            kernel(args);
        }
    }

    // Integer outputs gather in each tile's own buffer, until the last chunk finishes them.
    void transform_back(const kernel_t<inverse_args_t> &kernel, dim_t chunk, dim_t column) const {
        std::array<dim_t, max_tile_pixels> offsets; // NOLINT(*-member-init): filled for each tile
        const bool starts_alike = chunk == 0 && zero_point_.valid_taps == 0;
        inverse_args_t args{sums_,
                            conf_.sums_position_bytes,
                            nullptr,
                            starts_alike ? 0 : g_.sums_row_bytes(),
                            pixels_,
                            g_.tilings[2].outputs,
                            0,
                            offsets.data(),
                            &writer_.values(),
                            column};
        for (dim_t t = 0; t < tile_count_; ++t, args.sums += g_.sums_row_bytes()) {
            const tile_t &tile = tiles_[t];
            args.start = starts_alike ? reinterpret_cast<const char *>(constants_) : partial(t);
            if (chunk + 1 < g_.chunks) {
                args.pixels = partial(t);
            } else {
                args.width = tile.width;
                args.finished = tile.height * tile.width;
                for (dim_t i = 0; i < tile.height; ++i)
                    for (dim_t j = 0; j < tile.width; ++j)
                        offsets[i * tile.width + j] =
                            tile.offset + i * strides_[height_axis] + j * strides_[width_axis];
            }
            kernel(args);
        }
    }

    char *partial(dim_t tile) const { return pixels_ + (1 + tile) * tile_bytes_; }

    void add_tap_sums(const char *weights, dim_t tap, uint32_t factor, uint32_t *to) const {
        const char *sums = weights + packing_.sums_offset() + tap * g_.sums_row_bytes();
        for (dim_t n = 0, end = packing_.n_block; n < end; ++n) {
            uint32_t sum = 0;
            std::memcpy(&sum, sums + n * sizeof sum, sizeof sum);
            to[n] += factor * sum;
        }
    }

    // Only a zero point that the source's type cannot hold makes the outputs start differently.
    void correct(const char *weights) const {
        std::fill_n(constants_, packing_.n_block, 0);
        for (dim_t tap = 0; tap < packing_.taps; ++tap)
            add_tap_sums(weights, tap, zero_point_.all_taps, constants_);
        if (zero_point_.valid_taps == 0) return;
        auto *to = reinterpret_cast<uint32_t *>(partial(0));
        for (dim_t i = 0; i < tile_count_ * g_.tile_pixels(); ++i, to += packing_.n_block) {
            point_t at = tiles_[i / g_.tile_pixels()].origin;
            at[height_axis] += i % g_.tile_pixels() / g_.tilings[2].outputs;
            at[width_axis] += i % g_.tilings[2].outputs;
            std::copy_n(constants_, packing_.n_block, to);
            for (dim_t tap = 0; tap < packing_.taps; ++tap)
                if (is_valid(at, tap)) add_tap_sums(weights, tap, zero_point_.valid_taps, to);
        }
    }

    bool is_valid(const point_t &output, dim_t tap) const {
        for (int axis = 2; axis >= 0; --axis) {
            const axis_t &a = p_.axes[axis];
            const dim_t reach = tap % a.kernel - a.pad, at = output[axis + 1];
            if (p_.transposed && (at - reach) % a.stride != 0) return false;
            const dim_t input = p_.transposed ? (at - reach) / a.stride : at * a.stride + reach;
            if (input < 0 || input >= a.in) return false;
            tap /= a.kernel;
        }
        return true;
    }

    const convolution_t &c_;
    const conf_t &conf_;
    const forward_problem_t &p_;
    const geometry_t &g_;
    const packing_t &packing_;
    const dim_t panel_bytes_, group_panels_, tap_bytes_, tile_bytes_;
    const zero_point_t zero_point_;

    source_transformer_t source_;
    weights_reader_t weights_;
    output_t::writer_t writer_;
    char *staged_weights_, *transformed_, *sums_, *pixels_;
    uint32_t *constants_;
    row_t *rows_;
    tile_t *tiles_;

    range_t transformed_block_;
    point_t strides_{};
    dim_t tile_count_ = 0, slice_bytes_ = 0;
};

void convolution_t::execute(const execution_t &execution) const {
    parallel(execution, conf.blocking.threads, conf.blocking.items(),
             [&](range_t items, int thread) {
                 worker_t worker(*this, execution, thread);
                 for (dim_t item = items.begin; item < items.end; ++item) worker.run_item(item);
             });
}

} // namespace
} // namespace winograd

plan_t jit_winograd(conv_desc_t &desc, const attributes_t &attributes) {
    using enum algorithm;
    supported(desc.alg != convolution_direct && desc.alg != deconvolution_direct,
              "the direct algorithm was asked for");
    scratchpad_t scratchpad;
    const winograd::conf_t conf =
        winograd::init_conf(desc, attributes, this_machine(attributes.max_threads), scratchpad);
    if (desc.alg == convolution_auto) desc.alg = convolution_winograd;
    return make_plan<winograd::convolution_t>(
        implementation_name("jit_winograd", conf.geometry.isa), scratchpad, conf,
        [conf] { return describe(conf); });
}

} // namespace kiln::impl::x64
