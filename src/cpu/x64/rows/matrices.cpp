// The addresses of runs and matrices.
#include "cpu/x64/rows/matrices.hpp"

namespace kiln::impl::x64 {
namespace {

dim_t passes_of(const std::vector<tensor_loop_t> &loops) {
    dim_t passes = 1;
    for (const tensor_loop_t &loop : loops) passes *= loop.extent;
    return passes;
}

dim_t offset_at(const std::vector<tensor_loop_t> &loops, size_t tensor, dim_t pass) {
    dim_t offset = 0;
    for (size_t i = 0; pass > 0; pass /= loops[i++].extent)
        offset += pass % loops[i].extent * loops[i].strides[tensor];
    return offset;
}

// An axis of stride 0 broadcasts.
tensor_t matrix_tensor(data_type_t type, dim_t rows, dim_t row_stride, dim_t columns,
                       dim_t column_stride) {
    tensor_t matrix;
    matrix.ndims = 3;
    matrix.type = type;
    matrix.layout = layout_t::strided;
    matrix.dims = {1, column_stride == 0 ? 1 : columns, row_stride == 0 ? 1 : rows};
    matrix.padded_dims = matrix.dims;
    matrix.strides = {0, column_stride, row_stride};
    return matrix;
}

} // namespace

matrices_t::matrices_t(const tensors_t &tensors, int reduced_axes, int slot_axis)
    : loops_(arrange_reduced(tensors, reduced_axes, slot_axis)) {
    for (const bound_tensor_t *bound : tensors) tensors_.push_back(*bound);
}

dim_t matrices_t::runs() const { return passes_of(loops_.kept); }

dim_t matrices_t::length() const { return passes_of(loops_.reduced) * loops_.values.extent; }

meter_conf_t matrices_t::meter(cpu_isa isa, statistic_t statistic) const {
    const tensor_t src = as_matrix(0);
    view_t view = view_of(src);
    const dim_t columns = (loops_.slots_are_rows ? loops_.values : loops_.slots).extent;
    if (src.dims[1] != columns) view.strides[channel_axis] = 0;
    meter_conf_t conf{{isa, statistic, slots(), src.type}, {view}};
    if (!loops_.slots_are_rows && (conf.input.is_staged() || view.strides[width_axis] == columns))
        conf.fold_rows_of(columns);
    return conf;
}

size_t matrices_t::index_of(int argument) const {
    return std::ranges::find(tensors_, argument, &bound_tensor_t::argument) - tensors_.begin();
}

tensor_t matrices_t::matrix_of(size_t index, const tensor_loop_t &rows,
                               const tensor_loop_t &columns) const {
    const tensor_t &given = tensors_[index].tensor;
    tensor_t matrix = matrix_tensor(given.type, rows.extent, rows.strides[index], columns.extent,
                                    columns.strides[index]);
    if (columns.has_blocks && given.inner_blocks > 0 && given.dims[1] == columns.extent) {
        matrix.padded_dims[1] = given.padded_dims[1];
        matrix.strides[1] = given.strides[1];
        matrix.inner_blocks = 1;
        matrix.inner_sizes = given.inner_sizes;
        matrix.inner_axes = given.inner_axes;
    }
    return matrix;
}

tensor_t matrices_t::as_matrix(size_t index) const {
    return loops_.slots_are_rows ? matrix_of(index, loops_.slots, loops_.values)
                                 : matrix_of(index, loops_.values, loops_.slots);
}

tensor_t matrices_t::as_slots(size_t index) const {
    return matrix_of(index, {1, std::vector<dim_t>(tensors_.size())}, loops_.slots);
}

tensor_t matrices_t::float_of_each_slot() const {
    return loops_.slots_are_rows ? matrix_tensor(data_type_t::f32, run_slots(), 1, 1, 0)
                                 : matrix_tensor(data_type_t::f32, 1, 0, run_slots(), 1);
}

dim_t matrices_t::offset_of(size_t index, dim_t run, dim_t matrix) const {
    return (offset_at(loops_.kept, index, run) + offset_at(loops_.reduced, index, matrix)) *
           size_of(tensors_[index].tensor.type);
}

dim_t matrices_t::run_offset(int argument, dim_t run) const {
    return offset_of(index_of(argument), run, 0);
}

dim_t matrices_t::slot_bytes(int argument) const {
    const size_t index = index_of(argument);
    return loops_.slots.strides[index] * size_of(tensors_[index].tensor.type);
}

void matrices_t::move(output_t::writer_t &writer, const execution_t &execution, dim_t run,
                      dim_t matrix) const {
    if (loops_.kept.empty() && loops_.reduced.empty()) return;
    for (size_t i = 0; i < tensors_.size(); ++i)
        writer.move(tensors_[i].argument,
                    execution.output(tensors_[i].argument) + offset_of(i, run, matrix));
}

void matrices_t::measure(const meter_t &meter, const phases_t::unit_t &unit, range_t values,
                         totals_t &totals, const execution_t &execution, int thread) const {
    const char *const src = execution.input(tensors_[0].argument);
    for_each_matrix(values, [&](dim_t matrix, range_t own) {
        meter.add(totals, src + offset_of(0, unit.run, matrix), unit.slots.begin, own, execution,
                  thread);
    });
}

} // namespace kiln::impl::x64
