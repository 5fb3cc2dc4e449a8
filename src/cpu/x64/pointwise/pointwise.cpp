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
        if (rows > 1) return strips.for_each(strips_of_short_rows(isa()), finish_tile);
        if (conf_.tile_rows > 1) return strips.for_each({1}, finish_tile);
        strips.for_each({epilogue_tile_vectors(isa(), conf_.epilogue), 1}, finish_tile);
    }

    conf_t conf_;
};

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
    // A staged box is near square, as a transpose likes it.
    const bool is_staged = std::ranges::any_of(part.stages, &output_conf_t::is_staged);
    const dim_t elements = is_staged ? staged_box_elements : box_elements;
    const dim_t box_columns = std::min(
        columns, is_staged ? round_up(elements / std::min<dim_t>(rows, 64), 16) : elements);
    part.grid = {sizes,
                 {1, 1, 1, elements / box_columns, box_columns},
                 {width_axis, channel_axis},
                 work,
                 max_threads};

    // Rows share a tile where much of a row would be left over after its wide strips.
    const dim_t wide = wide_strip * vector_lanes(isa);
    if (rows >= short_rows && box_columns < 4 * wide && box_columns % wide != 0)
        part.tile_rows = short_rows;
    return part;
}

} // namespace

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
            part.stages.push_back(
                {output_t(stage), fetch_kernel<pointwise_kernel_t>(pointwise_kernel_t::conf_t{
                                      conf.isa, given.tile_rows, stage.epilogue()})});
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
    for (const stage_t &stage : stages) {
        output_t::writer_t writer(stage.output, execution, thread);
        grid.for_each(boxes, [&](const box_t &box) {
            const point_t strides = writer.open(box);
            stage.kernel({&writer.values(), box.extent[width_axis], strides[width_axis],
                          box.origin[channel_axis], box.extent[channel_axis]});
            writer.close();
        });
    }
}

} // namespace kiln::impl::x64
