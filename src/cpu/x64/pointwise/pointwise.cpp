// The kernel is only loops around the epilogue.
#include "cpu/x64/pointwise/pointwise.hpp"

#include "common/runtime/edited_execution.hpp"
#include "common/runtime/threading.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/pointwise/arrange.hpp"
#include "cpu/x64/pointwise/strips.hpp"

namespace kiln::impl::x64 {
namespace {

// Spreads the cost of opening a box, where nothing is staged.
constexpr dim_t box_elements = 65536;
constexpr int carried_argument = -1;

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
        for_each_row_tile(*this, argument(offsetof(args_t, rows)),
                          argument(offsetof(args_t, row_stride)), conf_.tile_rows,
                          [&](int rows, const Reg64 &row, const RegExp &offsets) {
                              finish_rows(strips, rows, row, offsets);
                          });
    }

private:
    void finish_rows(strips_t &strips, int rows, const Reg64 &row, const RegExp &offsets) {
        const auto finish_tile = [&](int vectors, const lanes_t &lanes) {
            emit_epilogue(
                *this, conf_.epilogue, lease_tile(rows, vectors),
                {argument(offsetof(args_t, values)), offsets, 8, strips.column(), lanes, &row});
        };
        if (rows > 1) return strips.for_each(strips_of_short_rows(isa()), finish_tile);
        if (conf_.tile_rows > 1) return strips.for_each({1}, finish_tile);
        strips.for_each({epilogue_tile_vectors(isa(), conf_.epilogue), 1}, finish_tile);
    }

    conf_t conf_;
};

// A staged box is near square, as a transpose likes it.
dim_t staged_columns(dim_t rows, dim_t columns) {
    return std::min(columns, staged_box_elements / std::min<dim_t>(rows, 64) / 16 * 16);
}

// Each stage but the last leaves its values in `carried`, where the next finds them.
std::vector<output_conf_t> stages_of(cpu_isa isa, const bound_tensor_t &dst,
                                     const bound_tensor_t &carried, std::vector<link_t> links) {
    std::vector<output_conf_t> stages;
    const auto add = [&](const bound_tensor_t &to, std::span<const link_t> chain) {
        stages.emplace_back(isa, output_desc_t{to.tensor, to.argument, data_type_t::f32, {}}, chain,
                            box_shape_t::matrix);
    };
    std::span rest(links);
    while (rest.size() > max_steps) {
        add(carried, rest.first(max_steps));
        rest = rest.subspan(max_steps - 1);
        rest[0] = {step_t::kind_t::load, {}, carried};
    }
    add(dst, rest);
    return stages;
}

pointwise_conf_t::part_t part_of(cpu_isa isa, const tensor_region_t &region, bound_tensor_t dst,
                                 bound_tensor_t carried, std::vector<link_t> links,
                                 int max_threads) {
    const dim_t work = dst.tensor.elements();
    tensors_t tensors = tensors_of(dst, links);
    if (!carried.tensor.is_absent()) tensors.push_back(&carried);
    pointwise_conf_t::part_t part;
    part.outer = arrange(tensors, region);
    part.stages = stages_of(isa, dst, carried, std::move(links));

    const point_t sizes = sizes_of(dst.tensor);
    const dim_t rows = sizes[width_axis], columns = sizes[channel_axis];
    const bool is_staged = std::ranges::any_of(part.stages, &output_conf_t::is_staged);
    const dim_t elements = is_staged ? staged_box_elements : box_elements;
    const dim_t box_columns =
        is_staged ? staged_columns(rows, columns) : std::min(columns, elements);
    part.grid = {sizes,
                 {1, 1, 1, elements / box_columns, box_columns},
                 {width_axis, channel_axis},
                 work,
                 max_threads};

    part.tile_rows = tile_rows_for(isa, rows, box_columns);
    return part;
}

} // namespace

// Rows share a tile where much of a row would be left over after its wide strips.
int tile_rows_for(cpu_isa isa, dim_t rows, dim_t columns) {
    const dim_t wide = wide_strip * vector_lanes(isa);
    return rows >= short_rows && columns < 4 * wide && columns % wide != 0 ? short_rows : 1;
}

matrix_chain_t::matrix_chain_t(cpu_isa isa, const output_conf_t &output, int tile_rows)
    : output_(output), kernel_(fetch_kernel<pointwise_kernel_t>(
                           pointwise_kernel_t::conf_t{isa, tile_rows, output.epilogue()})),
      is_staged_(output.is_staged()) {}

void matrix_chain_t::run(output_t::writer_t &writer, const box_t &box) const {
    const point_t strides = writer.open(box);
    kernel_({&writer.values(), box.extent[width_axis], strides[width_axis],
             box.origin[channel_axis], box.extent[channel_axis]});
    writer.close();
}

void matrix_chain_t::run(output_t::writer_t &writer, range_t rows, range_t columns) const {
    const dim_t box_columns =
        is_staged_ ? staged_columns(rows.size(), columns.size()) : columns.size();
    const dim_t box_rows = is_staged_ ? staged_box_elements / box_columns : rows.size();
    for (dim_t row = rows.begin; row < rows.end; row += box_rows)
        for (dim_t column = columns.begin; column < columns.end; column += box_columns)
            run(writer, {{0, 0, 0, row, column},
                         {1, 1, 1, std::min(box_rows, rows.end - row),
                          std::min(box_columns, columns.end - column)}});
}

pointwise_conf_t::pointwise_conf_t(bound_tensor_t dst, std::vector<link_t> links, int max_threads,
                                   scratchpad_t &scratchpad)
    : isa(isa_for_generated_code()) {
    const tensors_t tensors = tensors_of(dst, links);
    const std::vector<tensor_region_t> regions = regions_of(tensors);
    if (has_unusual_blocks(tensors)) padded = dst;
    bound_tensor_t between{carried_argument};
    if (links.size() > max_steps) {
        between.tensor =
            with_layout_of(any_tensor(dims_of(dst.tensor), data_type_t::f32), dst.tensor);
        carried = scratchpad.book<char>(bytes_of(between.tensor));
    }
    for (const tensor_region_t &region : regions) {
        part_t &part = parts.emplace_back(part_of(isa, region, dst, between, links, max_threads));
        for (output_conf_t &stage : part.stages)
            stage.book(scratchpad, part.grid.threads(), part.grid.box_elements());
    }
}

pointwise_t::pointwise_t(const pointwise_conf_t &conf)
    : padded_(conf.padded), carried_(conf.carried) {
    for (const pointwise_conf_t::part_t &given : conf.parts) {
        const dim_t first = parts_.empty() ? 0 : items();
        const range_t range{first, first + given.outer.passes() * given.grid.boxes()};
        part_t &part = parts_.emplace_back(part_t{given.outer, given.grid, range, {}});
        for (const output_conf_t &stage : given.stages)
            part.stages.emplace_back(conf.isa, stage, given.tile_rows);
    }
}

void pointwise_t::execute(const execution_t &execution) const {
    parallel(execution, threads(), items(), [&](range_t range, int thread) {
        if (carried_.size() == 0) return run(execution, range, thread);
        run(edited_execution_t(execution, {{carried_argument, carried_.get(execution), nullptr}}),
            range, thread);
    });
}

void pointwise_t::run(const execution_t &execution, range_t items, int thread) const {
    if (items.begin == 0 && padded_.argument != 0)
        zero_padding(padded_.tensor, execution.output(padded_.argument));
    for (const part_t &part : parts_) {
        const range_t own = intersection(items, part.items);
        if (own.empty()) continue;
        part.outer.for_each(execution, {own.begin - part.items.begin, own.end - part.items.begin},
                            part.grid.boxes(), [&](const execution_t &pass, range_t boxes) {
                                part.run(pass, boxes, thread);
                            });
    }
}

void pointwise_t::part_t::run(const execution_t &execution, range_t boxes, int thread) const {
    for (const matrix_chain_t &stage : stages) {
        output_t::writer_t writer(stage.output(), execution, thread);
        grid.for_each(boxes, [&](const box_t &box) { stage.run(writer, box); });
    }
}

} // namespace kiln::impl::x64
