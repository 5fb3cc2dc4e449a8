// The engine whose lanes run along a line of pixels, for tensors that are channels-first or have
// few channels. Every combination here can be taken one axis after another:
//     for each stretch of a line's pixels: list what its columns read
//         for each plane, and each box of its rows
//             combine whole input lines, across the rows and planes, into padded rows of f32
//             combine the windows within those rows, and finish them
#include <cmath>

#include "common/runtime/threading.hpp"
#include "cpu/x64/pointwise/strips.hpp"
#include "cpu/x64/window/line_kernel.hpp"
#include "cpu/x64/window/windows.hpp"

namespace kiln::impl::x64 {
namespace {

// The floats of the padded rows of a box, and of one such row, so that they stay in L1.
constexpr dim_t padded_box_floats = 4096, padded_row_floats = 2048;
constexpr dim_t widest_lanes = 16, max_box_rows = 64;

struct lines_conf_t {
    std::array<window_axis_t, 3> axes; // across planes, across rows, and within a row
    dim_t pixel_size, stretch_pixels, row_floats;
    window_kernel_conf_t across = {};
    line_kernel_conf_t within = {};
    input_conf_t input = {};
    output_conf_t output = {};
    // Its axes are stretches, images, planes and rows, so that a thread seldom changes its stretch.
    box_grid_t grid = {};
    scratch_t<line_table_t> table = {};
    scratch_t<float> rows = {};
    scratch_t<line_t> lines = {};
    scratch_t<pixel_taps_t> taps = {};
};

class lines_t : public executor_t {
public:
    explicit lines_t(const lines_conf_t &conf)
        : conf_(conf), planes_(conf.axes[0]), rows_(conf.axes[1]), pixels_(conf.axes[2]),
          input_(conf.across.isa, conf.input), output_(conf.output),
          across_(fetch_window_kernel(conf.across)), within_(fetch_line_kernel(conf.within)) {}

    void execute(const execution_t &execution) const override {
        parallel(execution, conf_.grid.threads(), conf_.grid.boxes(),
                 [&](range_t boxes, int thread) {
                     worker_t worker(*this, execution, thread);
                     conf_.grid.for_each(boxes, [&](const box_t &box) { worker.run(box); });
                 });
    }

private:
    class worker_t {
    public:
        worker_t(const lines_t &of, const execution_t &execution, int thread)
            : of_(of), conf_(of.conf_), execution_(execution), thread_(thread),
              table_(*conf_.table.get(execution, thread)), rows_(conf_.rows.get(execution, thread)),
              writer_(of.output_, execution, thread) {}

        void run(const box_t &item) {
            const auto [stretch, image, plane, row, unused] = item.origin;
            if (stretch != stretch_) start_stretch(stretch);
            const dim_t planes = conf_.axes[0].out;
            const box_t box{{image, plane / planes, plane % planes, row, columns_.begin},
                            {1, 1, 1, item.extent[width_axis], columns_.size()}};
            const taps_t plane_taps = of_.planes_.of(box.origin[height_axis]);
            const pixel_taps_t *row_taps =
                of_.rows_.of(range_along(box, width_axis), conf_.taps.get(execution_, thread_));
            combine_lines(box, plane_taps, row_taps);

            const window_axis_t &axis = conf_.axes[2];
            const point_t strides = writer_.open(box);
            of_.within_({.matrix = {&writer_.values(), box.extent[width_axis], strides[width_axis],
                                    columns_.begin, columns_.size()},
                         .table = &table_,
                         .rows = rows_,
                         .row_bytes = conf_.row_floats * 4,
                         .taps = axis.kernel,
                         .tap_bytes = axis.dilation * conf_.pixel_size * 4,
                         .row_taps = row_taps,
                         .divisor = plane_taps.weights[0]});
            writer_.close();
        }

    private:
        void start_stretch(dim_t stretch) {
            const window_axis_t &axis = conf_.axes[2];
            const dim_t size = conf_.pixel_size;
            const range_t pixels =
                intersection({stretch * conf_.stretch_pixels, (stretch + 1) * conf_.stretch_pixels},
                             {0, axis.out});
            const range_t padded = axis.padded_inputs_of(pixels), inputs = axis.inputs_of(pixels);
            stretch_ = stretch;
            columns_ = {pixels.begin * size, pixels.end * size};
            input_columns_ = {inputs.begin * size, inputs.end * size};
            // The inputs start at a whole vector of a row; the padding before it is never written.
            const dim_t column_zero =
                round_up((inputs.begin - padded.begin) * size, widest_lanes) - input_columns_.begin;
            buffer_.dst = reinterpret_cast<char *>(rows_ + column_zero);
            std::fill_n(rows_, conf_.rows.size(),
                        conf_.within.combination == combination_t::maximum ? -INFINITY : 0);
            fill_table(pixels, column_zero);
        }

        void fill_table(range_t pixels, dim_t column_zero) {
            const window_axis_t &axis = conf_.axes[2];
            const dim_t lanes = vector_lanes(conf_.within.isa);
            dim_t column = 0, start = 0;
            const auto append = [&](dim_t offset, float first_weight, float second_weight) {
                table_.starts[column] = int32_t(start);
                table_.offsets[column] = int32_t(offset);
                table_.weights[0][column] = first_weight;
                table_.weights[1][column++] = second_weight;
            };
            for (dim_t pixel = pixels.begin; pixel < pixels.end; ++pixel) {
                const taps_t taps = of_.pixels_.of(pixel);
                const dim_t first = axis.is_regular() ? pixel * axis.stride - axis.pad : taps.first;
                const dim_t place = column_zero + first * conf_.pixel_size;
                for (dim_t i = 0; i < conf_.pixel_size; ++i) {
                    // Where pixels repeat, a later lane may read an earlier channel of this one.
                    if ((column & (lanes - 1)) == 0) start = axis.is_regular() ? place + i : place;
                    append(place + i - start, taps.weights[0],
                           taps.count > 1 ? taps.weights[1] : 0);
                }
            }
            while ((column & (lanes - 1)) != 0) append(0, 1, 0);
        }

        // To the window kernel, each row is a pixel, and its elements are that pixel's channels.
        void combine_lines(const box_t &box, const taps_t &planes, const pixel_taps_t *row_taps) {
            box_t read = box; // only a source whose rows and planes are those of dst is staged
            read.origin[channel_axis] = input_columns_.begin;
            read.extent[channel_axis] = input_columns_.size();
            const located_view_t input =
                of_.input_.open(execution_.input(arg::src), read, execution_, thread_);
            line_t *const lines = conf_.lines.get(execution_, thread_);
            const bool is_weighted = conf_.across.combination == combination_t::weighted_sum;
            for (dim_t i = 0; i < planes.count; ++i)
                lines[i] = {input.at({box.origin[batch_axis], box.origin[depth_axis],
                                      planes.first + i * conf_.axes[0].dilation}),
                            is_weighted ? planes.weights[i] : 1};
            const dim_t line_bytes = input.stride_bytes(width_axis);
            of_.across_({.values = &buffer_,
                         .lines = lines,
                         .lines_end = lines + planes.count,
                         .taps = row_taps,
                         .pixel_bytes = line_bytes,
                         .tap_bytes = line_bytes * conf_.axes[1].dilation,
                         .rows = box.extent[width_axis],
                         .row_offset = 0,
                         .row_stride = conf_.row_floats,
                         .first_column = input_columns_.begin,
                         .columns = input_columns_.size(),
                         .divisor = 1});
        }

        const lines_t &of_;
        const lines_conf_t &conf_;
        const execution_t &execution_;
        int thread_;
        line_table_t &table_;
        float *rows_;
        output_t::writer_t writer_;
        epilogue_values_t buffer_{}; // has the rows for its destination
        dim_t stretch_ = -1;
        range_t columns_, input_columns_;
    };

    lines_conf_t conf_;
    axis_taps_t planes_, rows_, pixels_;
    input_t input_;
    output_t output_;
    kernel_t<window_args_t> across_;
    kernel_t<line_args_t> within_;
};

reading_t reading_of(const window_axis_t &axis, dim_t pixel_size, dim_t lanes) {
    if (axis.is_regular() && axis.stride == 1) return reading_t::in_order;
    const dim_t pixels =
        lanes % pixel_size == 0 ? lanes / pixel_size : (lanes - 2) / pixel_size + 2;
    const dim_t span = (axis.advance(pixels - 1) + 1) * pixel_size;
    return span <= lanes       ? reading_t::one_vector
           : span <= 2 * lanes ? reading_t::two_vectors
                               : reading_t::gathered;
}

// The most pixels, in whole vectors, whose columns fit the table and whose inputs fit a row.
dim_t stretch_pixels_of(const window_axis_t &axis, dim_t pixel_size) {
    dim_t pixels = line_table_t::max_columns / pixel_size / widest_lanes * widest_lanes;
    while (pixels > widest_lanes && axis.most_inputs(pixels) * pixel_size > padded_row_floats)
        pixels = round_up(pixels / 2, widest_lanes);
    return round_up(div_up(axis.out, div_up(axis.out, pixels)), widest_lanes);
}

} // namespace

bool fits_lines(const window_desc_t &desc, dim_t pixel_size) {
    const window_axis_t &axis = desc.axes[2];
    // The padding of a row stands for no value only beside a value that is real.
    const bool has_real_taps =
        !axis.is_regular() ||
        (axis.pad < axis.extent() && (axis.out - 1) * axis.stride - axis.pad < axis.in &&
         axis.dilation <= axis.in);
    return desc.dst.tensor.elements() > 0 && desc.src.tensor.type != data_type_t::s32 &&
           !axis.is_adaptive && has_real_taps &&
           desc.axes[0].most_taps() * desc.axes[1].most_taps() * axis.kernel <= max_short_sum &&
           axis.most_inputs(widest_lanes) * pixel_size <= padded_row_floats;
}

plan_t plan_lines(const window_desc_t &desc, dim_t pixel_size) {
    using enum combination_t;
    const cpu_isa isa = isa_for_generated_code();
    const tensor_t &src = desc.src.tensor, &dst = desc.dst.tensor;
    const window_axis_t &axis = desc.axes[2];
    const dim_t stretch = stretch_pixels_of(axis, pixel_size), pixels = std::min(stretch, axis.out);
    const dim_t inputs = axis.most_inputs(pixels) * pixel_size, columns = pixels * pixel_size;
    // A row has room to align its inputs, and the last one for two vectors from any tap.
    lines_conf_t conf{desc.axes, pixel_size, stretch,
                      round_up(inputs, widest_lanes) + widest_lanes};
    conf.input = {view_of(src)};
    conf.output = {isa, {dst, arg::dst, data_type_t::f32, {}}, desc.links, box_shape_t::matrix};

    const point_t sizes = sizes_of(dst);
    const dim_t rows = std::clamp<dim_t>(
        padded_box_floats / conf.row_floats / short_rows * short_rows, short_rows, max_box_rows);
    conf.grid = {{div_up(axis.out, stretch), sizes[batch_axis],
                  sizes[depth_axis] * sizes[height_axis], sizes[width_axis], 1},
                 {1, 1, 1, rows, 1},
                 {width_axis},
                 src.elements() + dst.elements(),
                 desc.max_threads};
    const combination_t across = desc.combination == average ? sum : desc.combination;
    conf.across = {.isa = isa,
                   .combination = across,
                   .src = src.type,
                   .tile_pixels = inputs < 4 * vector_lanes(isa) ? short_rows : 1,
                   .prefetches_outputs = 0,
                   .has_long_sums = 0,
                   .epilogue = {.sums = window_result_type(across, src.type)}};
    conf.within = {isa, desc.combination == sum_of_squares ? sum : desc.combination,
                   reading_of(axis, pixel_size, vector_lanes(isa)), conf.output.epilogue()};

    scratchpad_t scratchpad;
    const int threads = conf.grid.threads();
    const dim_t box_rows = conf.grid.extent()[width_axis];
    conf.input.book(scratchpad, threads, box_rows * inputs);
    conf.output.book(scratchpad, threads, box_rows * columns);
    conf.table = scratchpad.book<line_table_t>(1, threads);
    conf.rows = scratchpad.book<float>(box_rows * conf.row_floats + 2 * widest_lanes, threads);
    conf.lines = scratchpad.book<line_t>(desc.axes[0].most_taps(), threads);
    conf.taps = scratchpad.book<pixel_taps_t>(axis_taps_t::room_for(desc.axes[1]), threads);
    return make_plan<lines_t>(implementation_name(desc.family, isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
