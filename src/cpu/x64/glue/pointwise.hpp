// Runs a chain of the epilogue over a whole tensor. Its first link loads the source.
#pragma once

#include "common/plan.hpp"
#include "cpu/x64/glue/boxes.hpp"
#include "cpu/x64/injectors/output.hpp"

namespace kiln::impl::x64 {

struct pointwise_conf_t {
    pointwise_conf_t(bound_tensor_t dst, std::vector<link_t> links, int max_threads,
                     scratchpad_t &scratchpad);

    cpu_isa isa;
    output_conf_t output;
    box_grid_t grid;
    int tile_rows = 1;
};

// For one matrix of outputs.
struct pointwise_args_t {
    const epilogue_values_t *values;
    dim_t rows, row_stride, first_column, columns;
};

class pointwise_t : public executor_t {
public:
    explicit pointwise_t(const pointwise_conf_t &conf);

    void execute(const execution_t &execution) const override;
    // One thread's part of it.
    void run(const execution_t &execution, range_t boxes, int thread) const;
    const box_grid_t &grid() const { return grid_; }

private:
    box_grid_t grid_;
    output_t output_;
    kernel_t<pointwise_args_t> kernel_;
};

} // namespace kiln::impl::x64
