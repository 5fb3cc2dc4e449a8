// Pooling and resampling, which differ only in the taps of an output and in how they combine.
#include <cmath>

#include "common/runtime/threading.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/strips.hpp"
#include "cpu/x64/window/candidates.hpp"
#include "cpu/x64/window/window_kernel.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;

// The staged input and output of a box together. The lines that boxes share are staged twice, so
// these are larger than L1.
constexpr dim_t staged_elements = 32768;

bool is_resampling(algorithm alg) { return alg == resampling_nearest || alg == resampling_linear; }

struct window_conf_t {
    algorithm alg;
    axes_t axes;
    bool is_adaptive = false;
    std::array<sampling_t, 3> samplings = {};
    window_kernel_conf_t kernel = {};
    input_conf_t input = {};
    output_conf_t output = {};
    box_grid_t grid = {};
    scratch_t<line_t> lines = {};

    taps_t taps_of(int axis, dim_t out) const {
        if (is_resampling(alg)) return resampling_taps(alg, samplings[axis], out);
        return is_adaptive ? adaptive_taps(axes[axis], out) : pooling_taps(alg, axes[axis], out);
    }

    // The inputs that some outputs may read along an axis.
    range_t inputs_of(int index, range_t outputs) const {
        const axis_t &axis = axes[index];
        if (is_resampling(alg) || is_adaptive) {
            const taps_t last = taps_of(index, outputs.end - 1);
            return {taps_of(index, outputs.begin).first, last.first + last.count};
        }
        const dim_t begin = outputs.begin * axis.stride - axis.pad;
        const dim_t end = begin + axis.extent(outputs.size());
        return {std::clamp<dim_t>(begin, 0, axis.in), std::clamp<dim_t>(end, 0, axis.in)};
    }

    // The most that a box of this extent reads.
    dim_t input_elements(const point_t &extent) const {
        dim_t elements = extent[channel_axis];
        for (int axis = 0; axis < 3; ++axis) {
            const dim_t size = axes[axis].out, step = extent[depth_axis + axis];
            dim_t most = 0;
            for (dim_t out = 0; out < size; out += step)
                most = std::max(most, inputs_of(axis, {out, std::min(out + step, size)}).size());
            elements *= most;
        }
        return elements;
    }
};

class window_t : public executor_t {
public:
    explicit window_t(const window_conf_t &conf)
        : conf_(conf), input_(conf.kernel.isa, conf.input), output_(conf.output),
          kernel_(fetch_window_kernel(conf.kernel)) {
        for (int axis = 0; axis < 3; ++axis)
            for (dim_t out = 0; out < conf.axes[axis].out; ++out)
                taps_[axis].push_back({conf.taps_of(axis, out)});
        std::vector<pixel_taps_t> &row = taps_[2];
        for (dim_t out = dim_t(row.size()) - 2; out >= 0; --out)
            if (row[out].taps.count == row[out + 1].taps.count)
                row[out].alike = row[out + 1].alike + 1;
    }

    void execute(const execution_t &execution) const override {
        const char *src = execution.input(arg::src);
        const box_grid_t &grid = conf_.grid;
        parallel(execution, grid.threads(), grid.boxes(), [&](range_t boxes, int thread) {
            output_t::writer_t writer(output_, execution, thread);
            grid.for_each(boxes, [&](const box_t &box) {
                const box_t read = conf_.input.is_staged() ? inputs_of(box) : box;
                const opened_input_t input = input_.open(src, read, execution, thread);
                const point_t strides = writer.open(box);
                compute(box, input, writer.values(), strides, conf_.lines.get(execution, thread));
                writer.close();
            });
        });
    }

private:
    box_t inputs_of(box_t box) const {
        for (int axis = depth_axis; axis <= width_axis; ++axis) {
            const range_t outputs{box.origin[axis], box.origin[axis] + box.extent[axis]};
            const range_t inputs = conf_.inputs_of(axis - depth_axis, outputs);
            box.origin[axis] = inputs.begin;
            box.extent[axis] = inputs.size();
        }
        return box;
    }

    // A box has one image and one depth.
    void compute(const box_t &box, const opened_input_t &input, const epilogue_values_t &values,
                 const point_t &strides, line_t *lines) const {
        const bool is_weighted = conf_.alg == resampling_linear;
        const taps_t &depth = taps_[0][box.origin[depth_axis]].taps;
        for (dim_t y = 0; y < box.extent[height_axis]; ++y) {
            const taps_t &height = taps_[1][box.origin[height_axis] + y].taps;
            line_t *end = lines;
            for (dim_t d = 0; d < depth.count; ++d)
                for (dim_t h = 0; h < height.count; ++h)
                    *end++ = {input.first_pixel({box.origin[batch_axis],
                                                 depth.first + d * conf_.axes[0].dilation,
                                                 height.first + h * conf_.axes[1].dilation}),
                              is_weighted ? depth.weights[d] * height.weights[h] : 1};
            const dim_t pixel_bytes = input.strides[width_axis];
            kernel_({&values, lines, end, &taps_[2][box.origin[width_axis]], pixel_bytes,
                     pixel_bytes * conf_.axes[2].dilation, box.extent[width_axis],
                     y * strides[height_axis], strides[width_axis], box.origin[channel_axis],
                     box.extent[channel_axis], depth.weights[0] * height.weights[0]});
        }
    }

    window_conf_t conf_;
    std::array<std::vector<pixel_taps_t>, 3> taps_;
    input_t input_;
    output_t output_;
    kernel_t<window_args_t> kernel_;
};

// Sees each block of channels as a channels-last image, if it can.
bool blocks_as_images(tensor_t &tensor) {
    const dim_t block = view_of(tensor).channel_block;
    if (block == 0 || tensor.dims[1] % block != 0) return false;
    const dim_t blocks = tensor.dims[1] / block;
    if (tensor.dims[0] > 1 && tensor.strides[0] != blocks * tensor.strides[1]) return false;
    tensor.dims[0] *= blocks;
    tensor.strides[0] = tensor.strides[1];
    tensor.dims[1] = block;
    tensor.strides[1] = 1;
    tensor.inner_blocks = 0;
    return true;
}

// Sees the channels that fill a dword as one, if it can.
bool channels_as_dwords(tensor_t &tensor) {
    const int together = 4 / size_of(tensor.type);
    bool can = view_of(tensor).is_channels_last();
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        dim_t &elements = axis == 1 ? tensor.dims[1] : tensor.strides[axis];
        can = can && elements % together == 0;
        elements /= together;
    }
    tensor.type = data_type_t::f32;
    return can;
}

// Sees the pixels of all images as one line, if they lie evenly.
bool images_as_line(tensor_t &tensor) {
    const view_t view = view_of(tensor);
    const point_t sizes = sizes_of(tensor);
    dim_t pixels = 1, stride = 0;
    for (int axis = width_axis; axis >= batch_axis; pixels *= sizes[axis--]) {
        if (pixels == 1) stride = view.strides[axis];
        if (sizes[axis] != 1 && view.strides[axis] != pixels * stride) return false;
    }
    tensor.ndims = 3;
    tensor.dims = tensor.padded_dims = {1, sizes[channel_axis], pixels};
    tensor.strides = {0, 1, stride};
    return view.is_channels_last() && pixels > 0;
}

bool is_global(const window_conf_t &conf) {
    return !is_resampling(conf.alg) && std::ranges::all_of(conf.axes, [](const axis_t &axis) {
        return axis.out == 1 && axis.kernel == axis.in && axis.pad == 0 && axis.dilation == 1;
    });
}

// Changes both tensors, or neither.
bool recast(tensor_t &src, tensor_t &dst, bool (*change)(tensor_t &)) {
    tensor_t new_src = src, new_dst = dst;
    if (!change(new_src) || !change(new_dst) || new_src.dims[1] != new_dst.dims[1]) return false;
    src = new_src;
    dst = new_dst;
    return true;
}

combination_t combination_of(algorithm alg) {
    if (alg == resampling_nearest) return combination_t::only_tap;
    if (alg == resampling_linear) return combination_t::weighted_sum;
    return alg == pooling_max ? combination_t::maximum : combination_t::average;
}

// A staged box has few channels, so that it can have many lines.
point_t box_extent(const window_conf_t &conf, const point_t &sizes) {
    point_t extent = sizes;
    extent[batch_axis] = extent[depth_axis] = 1;
    for (dim_t &size : extent) size = std::max<dim_t>(size, 1);
    if (!conf.input.is_staged() && !conf.output.is_staged()) return extent;
    const auto elements = [&] {
        return conf.input_elements(extent) + box_t{{}, extent}.pixels() * extent[channel_axis];
    };
    for (const int axis : {channel_axis, height_axis, width_axis}) {
        const dim_t unit = axis == channel_axis ? 32 : 1;
        while (extent[axis] > unit && elements() > staged_elements)
            extent[axis] = round_up(div_up(extent[axis], 2), unit);
    }
    return extent;
}

plan_t plan_window(const char *family, window_conf_t conf, tensor_t src, tensor_t dst,
                   const attributes_t &attributes) {
    const cpu_isa isa = isa_for_generated_code();
    std::vector<link_t> links = links_of({dst, arg::dst, data_type_t::f32, {}}, attributes);
    if (std::ranges::all_of(links, [](const link_t &link) { return link.operand.argument == 0; })) {
        recast(src, dst, blocks_as_images);
        if (is_global(conf) && recast(src, dst, images_as_line)) {
            const dim_t pixels = src.dims[2] / dst.dims[2];
            conf.axes = {};
            conf.axes[2] = {
                .in = src.dims[2], .out = dst.dims[2], .kernel = pixels, .stride = pixels};
        }
    }

    // Values that are only chosen among need not be widened.
    combination_t combination = combination_of(conf.alg);
    const data_type_t type = src.type;
    const bool of_bytes = combination == combination_t::maximum && is_int8(type);
    if (links.empty() && type == dst.type && (of_bytes || combination == combination_t::only_tap) &&
        recast(src, dst, channels_as_dwords) && of_bytes)
        combination =
            type == data_type_t::s8 ? combination_t::maximum_of_s8 : combination_t::maximum_of_u8;

    conf.input = {view_of(src)};
    conf.output = {isa, {dst, arg::dst, window_result_type(combination, src.type), {}}, links};
    const point_t sizes = sizes_of(dst);
    conf.grid = {sizes,
                 box_extent(conf, sizes),
                 {height_axis, width_axis, channel_axis},
                 src.elements() + dst.elements(),
                 attributes.max_threads};
    const point_t &extent = conf.grid.extent();
    const bool has_short_rows =
        extent[channel_axis] < wide_strip * vector_lanes(isa) && extent[width_axis] >= short_rows;
    // Prefetches cost more than they save while the last cache holds the outputs.
    const bool prefetches = !conf.output.is_staged() &&
                            dst.elements() * size_of(dst.type) > this_machine(1).last_cache_bytes();
    conf.kernel = {isa,        combination,           src.type, has_short_rows ? short_rows : 1,
                   prefetches, conf.output.epilogue()};

    scratchpad_t scratchpad;
    const int threads = conf.grid.threads();
    if (conf.input.is_staged() && dst.elements() > 0)
        conf.input.book(scratchpad, threads, conf.input_elements(conf.grid.extent()));
    conf.output.book(scratchpad, threads, conf.grid.box_elements());
    const auto most_taps = [&](int axis) {
        return std::min(conf.axes[axis].kernel, conf.axes[axis].in);
    };
    conf.lines = scratchpad.book<line_t>(most_taps(0) * most_taps(1), threads);
    return make_plan<window_t>(implementation_name(family, isa), scratchpad, conf);
}

} // namespace

plan_t jit_pooling(pooling_desc_t &desc, const attributes_t &attributes) {
    return plan_window("jit_pooling", {desc.alg, desc.axes, desc.is_adaptive}, desc.src, desc.dst,
                       attributes);
}

plan_t jit_resampling(resampling_desc_t &desc, const attributes_t &attributes) {
    const point_t in = sizes_of(desc.src), out = sizes_of(desc.dst);
    axes_t axes;
    for (int axis = 0; axis < 3; ++axis)
        axes[axis] = {.in = std::max<dim_t>(in[depth_axis + axis], 1),
                      .out = out[depth_axis + axis],
                      .kernel = 2};
    return plan_window("jit_resampling", {.alg = desc.alg, .axes = axes, .samplings = desc.axes},
                       desc.src, desc.dst, attributes);
}

} // namespace kiln::impl::x64
