// The engine whose lanes are channels. A tensor that is not channels-last is staged.
//     for each box of outputs
//         for each line of it: list the input lines that it reads, and call the kernel
#include "common/runtime/threading.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/strips.hpp"
#include "cpu/x64/window/windows.hpp"

namespace kiln::impl::x64 {
namespace {

// The staged input and output of a box together. The lines that boxes share are staged twice, so
// these are larger than L1.
constexpr dim_t staged_elements = 32768;

struct pixels_conf_t {
    std::array<window_axis_t, 3> axes;
    window_kernel_conf_t kernel = {};
    input_conf_t input = {};
    output_conf_t output = {};
    box_grid_t grid = {};
    scratch_t<line_t> lines = {};
    scratch_t<pixel_taps_t> taps = {};

    // The most that a box of this extent reads.
    dim_t input_elements(const point_t &extent) const {
        dim_t elements = extent[channel_axis];
        for (int axis = 0; axis < 3; ++axis)
            elements *= std::min(axes[axis].most_inputs(extent[depth_axis + axis]), axes[axis].in);
        return elements;
    }
};

class pixels_t : public executor_t {
public:
    explicit pixels_t(const pixels_conf_t &conf)
        : conf_(conf), depths_(conf.axes[0]), heights_(conf.axes[1]), widths_(conf.axes[2]),
          input_(conf.kernel.isa, conf.input), output_(conf.output),
          kernel_(fetch_window_kernel(conf.kernel)) {}

    void execute(const execution_t &execution) const override {
        const char *src = execution.input(arg::src);
        const box_grid_t &grid = conf_.grid;
        parallel(execution, grid.threads(), grid.boxes(), [&](range_t boxes, int thread) {
            output_t::writer_t writer(output_, execution, thread);
            range_t pixels;
            const pixel_taps_t *taps = nullptr; // of those
            grid.for_each(boxes, [&](const box_t &box) {
                if (range_along(box, width_axis) != pixels) {
                    pixels = range_along(box, width_axis);
                    taps = widths_.of(pixels, conf_.taps.get(execution, thread));
                }
                const box_t read = conf_.input.is_staged() ? inputs_of(box) : box;
                const located_view_t input = input_.open(src, read, execution, thread);
                const point_t strides = writer.open(box);
                compute(box, input, taps, writer.values(), strides,
                        conf_.lines.get(execution, thread));
                writer.close();
            });
        });
    }

private:
    box_t inputs_of(box_t box) const {
        for (int axis = depth_axis; axis <= width_axis; ++axis) {
            const range_t inputs = conf_.axes[axis - depth_axis].inputs_of(range_along(box, axis));
            box.origin[axis] = inputs.begin;
            box.extent[axis] = inputs.size();
        }
        return box;
    }

    // A box has one image and one depth.
    void compute(const box_t &box, const located_view_t &input, const pixel_taps_t *taps,
                 const epilogue_values_t &values, const point_t &strides, line_t *lines) const {
        const bool is_weighted = conf_.kernel.combination == combination_t::weighted_sum;
        const taps_t depth = depths_.of(box.origin[depth_axis]);
        const char *const image = input.at({box.origin[batch_axis], depth.first});
        const dim_t plane_bytes = input.stride_bytes(depth_axis) * conf_.axes[0].dilation;
        const dim_t line_bytes = input.stride_bytes(height_axis),
                    pixel_bytes = input.stride_bytes(width_axis);
        for (dim_t y = 0; y < box.extent[height_axis]; ++y) {
            const taps_t height = heights_.of(box.origin[height_axis] + y);
            line_t *end = lines;
            for (dim_t d = 0; d < depth.count; ++d)
                for (dim_t h = 0; h < height.count; ++h)
                    *end++ = {image + d * plane_bytes +
                                  (height.first + h * conf_.axes[1].dilation) * line_bytes,
                              is_weighted ? depth.weights[d] * height.weights[h] : 1};
            kernel_({&values, lines, end, taps, pixel_bytes, pixel_bytes * conf_.axes[2].dilation,
                     box.extent[width_axis], y * strides[height_axis], strides[width_axis],
                     box.origin[channel_axis], box.extent[channel_axis],
                     depth.weights[0] * height.weights[0]});
        }
    }

    pixels_conf_t conf_;
    axis_taps_t depths_, heights_, widths_;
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

// Changes both tensors, or neither.
bool recast(tensor_t &src, tensor_t &dst, bool (*change)(tensor_t &)) {
    tensor_t new_src = src, new_dst = dst;
    if (!change(new_src) || !change(new_dst) || new_src.dims[1] != new_dst.dims[1]) return false;
    src = new_src;
    dst = new_dst;
    return true;
}

// Whether one sum of a window's values could lose digits, or overflow.
bool has_long_sums(const window_desc_t &desc) {
    using enum combination_t;
    const bool is_exact = desc.combination == average && is_int8(desc.src.tensor.type);
    return (desc.combination == average || desc.combination == sum_of_squares) &&
           desc.most_taps() > (is_exact ? 1 << 23 : max_short_sum);
}

// A staged box has few channels, so that it can have many lines.
point_t box_extent(const pixels_conf_t &conf, const point_t &sizes) {
    point_t extent = sizes;
    extent[batch_axis] = extent[depth_axis] = 1;
    extent[width_axis] = std::min(extent[width_axis], axis_taps_t::max_outputs);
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

} // namespace

plan_t plan_pixels(window_desc_t desc) {
    const cpu_isa isa = isa_for_generated_code();
    std::vector<link_t> &links = desc.links;
    tensor_t &src = desc.src.tensor, &dst = desc.dst.tensor;
    pixels_conf_t conf{desc.axes};
    const auto reads_src = [](const link_t &link) { return link.operand.argument == arg::src; };
    if (std::ranges::all_of(links, [&](const link_t &link) {
            return link.operand.argument == 0 || reads_src(link);
        })) {
        recast(src, dst, blocks_as_images);
        if (desc.is_global() && recast(src, dst, images_as_line)) {
            const dim_t pixels = src.dims[2] / dst.dims[2];
            conf.axes = {};
            conf.axes[2] = {
                {.in = src.dims[2], .out = dst.dims[2], .kernel = pixels, .stride = pixels}};
        }
        for (link_t &link : links)
            if (reads_src(link)) link.operand.tensor = src;
    }

    // Values that are only chosen among need not be widened.
    combination_t combination = desc.combination;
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
                 desc.max_threads};
    const point_t &extent = conf.grid.extent();
    const bool is_long = has_long_sums(desc);
    const bool has_short_rows = !is_long && extent[channel_axis] < wide_strip * vector_lanes(isa) &&
                                extent[width_axis] >= short_rows;
    // Prefetches cost more than they save while the last cache holds the outputs.
    const bool prefetches = !conf.output.is_staged() &&
                            dst.elements() * size_of(dst.type) > this_machine(1).last_cache_bytes();
    conf.kernel = {
        isa,     combination,           src.type, has_short_rows ? short_rows : 1, prefetches,
        is_long, conf.output.epilogue()};

    scratchpad_t scratchpad;
    const int threads = conf.grid.threads();
    if (conf.input.is_staged() && dst.elements() > 0)
        conf.input.book(scratchpad, threads, conf.input_elements(conf.grid.extent()));
    conf.output.book(scratchpad, threads, conf.grid.box_elements());
    conf.lines =
        scratchpad.book<line_t>(conf.axes[0].most_taps() * conf.axes[1].most_taps(), threads);
    conf.taps = scratchpad.book<pixel_taps_t>(axis_taps_t::room_for(conf.axes[2]), threads);
    return make_plan<pixels_t>(implementation_name(desc.family, isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
