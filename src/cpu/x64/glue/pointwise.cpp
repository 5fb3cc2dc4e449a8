// The kernel is only loops around the epilogue.
#include "cpu/x64/glue/pointwise.hpp"

#include "common/threading.hpp"
#include "cpu/x64/glue/arrange.hpp"
#include "cpu/x64/glue/strips.hpp"

namespace kiln::impl::x64 {
namespace {

// Spreads the cost of opening a box, where nothing is staged.
constexpr dim_t box_elements = 65536;
constexpr int tile_vectors = 4;

class pointwise_kernel_t : public jit_generator {
public:
    using args_t = pointwise_args_t;
    struct conf_t {
        cpu_isa isa;
        int tile_rows;
        epilogue_conf_t epilogue;
    };

    explicit pointwise_kernel_t(const conf_t &conf)
        : jit_generator("pointwise", conf.isa, sizeof(args_t)), conf_(conf) {}

    void generate() {
        strips_t strips(*this, argument(offsetof(args_t, first_column)),
                        argument(offsetof(args_t, columns)));
        const auto row = lease_gpr(), rows_left = lease_argument(offsetof(args_t, rows));
        xor_(row, row);
        const auto finish_in_tiles_of = [&](int rows) {
            loop_while(
                condition_t::greater_equal, [&] { cmp(rows_left, rows); },
                [&] {
                    finish_rows(strips, row, rows);
                    add(row, rows);
                    sub(rows_left, rows);
                });
        };
        if (conf_.tile_rows > 1) finish_in_tiles_of(conf_.tile_rows);
        finish_in_tiles_of(1);
    }

private:
    void finish_rows(strips_t &strips, const Reg64 &row, int rows) {
        const RegExp offsets = reserve_stack(8 * rows);
        const auto offset = lease_gpr();
        mov(offset, row);
        imul(offset, argument(offsetof(args_t, row_stride)));
        for (int i = 0; i < rows; ++i) {
            if (i > 0) add(offset, argument(offsetof(args_t, row_stride)));
            mov(qword[offsets + 8 * i], offset);
        }
        const auto finish_tile = [&](int vectors, const lanes_t &lanes) {
            emit_epilogue(
                *this, conf_.epilogue, lease_tile(rows, vectors),
                {argument(offsetof(args_t, values)), offsets, 8, strips.column(), lanes, &row});
        };
        if (conf_.tile_rows > 1) return strips.for_each({1}, finish_tile);
        strips.for_each({tile_vectors, 1}, finish_tile);
    }

    conf_t conf_;
};

} // namespace

pointwise_conf_t::pointwise_conf_t(bound_tensor_t dst, std::vector<link_t> links, int max_threads,
                                   scratchpad_t &scratchpad)
    : isa(isa_for_generated_code()) {
    arrange(dst.tensor, operands_of(links));
    output = {isa, {dst.tensor, dst.argument, data_type_t::f32, {}}, links, box_shape_t::matrix};

    const point_t sizes = sizes_of(dst.tensor);
    const dim_t rows = sizes[width_axis], columns = sizes[channel_axis];
    // A staged box is near square, as a transpose likes it.
    const dim_t elements = output.is_staged() ? staged_box_elements : box_elements;
    const dim_t box_columns =
        std::min(columns, output.is_staged() ? round_up(elements / std::min<dim_t>(rows, 64), 16)
                                             : elements);
    grid = {sizes,
            {1, 1, 1, elements / box_columns, box_columns},
            {width_axis, channel_axis},
            dst.tensor.elements(),
            max_threads};
    output.book(scratchpad, grid.threads(), grid.box_elements());

    // Rows share a tile where most of a row would be left over after its wide tiles.
    const dim_t wide = tile_vectors * vector_lanes(isa);
    if (rows >= tile_vectors && columns < 4 * wide && columns % wide != 0) tile_rows = tile_vectors;
}

pointwise_t::pointwise_t(const pointwise_conf_t &conf)
    : grid_(conf.grid), output_(conf.output),
      kernel_(fetch_kernel<pointwise_kernel_t>(
          pointwise_kernel_t::conf_t{conf.isa, conf.tile_rows, conf.output.epilogue()})) {}

void pointwise_t::execute(const execution_t &execution) const {
    parallel(execution, grid_.threads(), grid_.boxes(),
             [&](range_t boxes, int thread) { run(execution, boxes, thread); });
}

void pointwise_t::run(const execution_t &execution, range_t boxes, int thread) const {
    output_t::writer_t writer(output_, execution, thread);
    grid_.for_each(boxes, [&](const box_t &box) {
        const point_t strides = writer.open(box);
        kernel_({&writer.values(), box.extent[width_axis], strides[width_axis],
                 box.origin[channel_axis], box.extent[channel_axis]});
        writer.close();
    });
}

} // namespace kiln::impl::x64
