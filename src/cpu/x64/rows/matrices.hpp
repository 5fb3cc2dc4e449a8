// Tensors with some axes reduced, seen as matrices of slots by values. A run is one pass of the
// other loops that are kept, and has a matrix for each pass of the other loops that are reduced.
#pragma once

#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/pointwise/arrange.hpp"
#include "cpu/x64/rows/phases.hpp"

namespace kiln::impl::x64 {

// The arguments of a chain that lie in a thread's scratch, with an f32 for each slot of a unit.
constexpr int first_of_slot = -1, second_of_slot = -2;

class matrices_t {
public:
    // The first tensor is the source, and the others broadcast to it. See arrange_reduced.
    matrices_t(const tensors_t &tensors, int reduced_axes, int slot_axis = -1);

    slots_t slots() const { return loops_.slots_are_rows ? slots_t::rows : slots_t::columns; }
    dim_t runs() const;
    dim_t run_slots() const { return loops_.slots.extent; }
    dim_t length() const; // the values of a slot
    meter_conf_t meter(cpu_isa isa, statistic_t statistic) const;

    // The tensor number `index` as a matrix that lies like the source's, or as one row of slots.
    tensor_t as_matrix(size_t index) const;
    tensor_t as_slots(size_t index) const;
    // An f32 for each slot, which broadcasts to the matrix.
    tensor_t float_of_each_slot() const;

    // Where a run begins in the tensor of an argument, and how far apart its slots lie, in bytes.
    dim_t run_offset(int argument, dim_t run) const;
    dim_t slot_bytes(int argument) const;

    // Points the writer's arguments at the matrix `matrix` of a run.
    void move(output_t::writer_t &writer, const execution_t &execution, dim_t run,
              dim_t matrix) const;

    // Calls visit(matrix, values within it) for a range of each slot's values.
    template <typename visit_t>
    void for_each_matrix(range_t values, const visit_t &visit) const {
        if (loops_.reduced.empty()) return visit(0, values);
        const dim_t size = loops_.values.extent;
        for (dim_t matrix = values.begin / size; matrix * size < values.end; ++matrix)
            visit(matrix, intersection({0, size},
                                       {values.begin - matrix * size, values.end - matrix * size}));
    }

    // Adds that range of the source's values.
    void measure(const meter_t &meter, const phases_t::unit_t &unit, range_t values,
                 totals_t &totals, const execution_t &execution, int thread) const;

private:
    size_t index_of(int argument) const;
    dim_t offset_of(size_t index, dim_t run, dim_t matrix) const;
    tensor_t matrix_of(size_t index, const tensor_loop_t &rows, const tensor_loop_t &columns) const;

    reduced_loops_t loops_;
    std::vector<bound_tensor_t> tensors_;
};

} // namespace kiln::impl::x64
