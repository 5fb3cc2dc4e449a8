// Runs a chain of the epilogue over a whole tensor. Its first link loads the source.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/injectors/output.hpp"
#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/pointwise/outer_loops.hpp"

namespace kiln::impl::x64 {

struct pointwise_conf_t {
    pointwise_conf_t(bound_tensor_t dst, std::vector<link_t> links, int max_threads,
                     scratchpad_t &scratchpad);

    // A region of the tensors. There is one, unless they have unusual blocks.
    struct part_t {
        outer_loops_t outer;
        box_grid_t grid;
        int tile_rows = 1;
        // One, unless the chain is too long for the epilogue.
        std::vector<output_conf_t> stages;
    };

    int threads() const { return parts[0].grid.threads(); }

    cpu_isa isa;
    std::vector<part_t> parts;
    bound_tensor_t padded;   // dst, if the parts leave its padding
    scratch_t<char> carried; // the f32 values between stages
};

// For one matrix of outputs.
struct pointwise_args_t {
    const epilogue_values_t *values;
    dim_t rows, row_stride, first_column, columns;
};

// The rows that share a tile, in a matrix of this size.
int tile_rows_for(cpu_isa isa, dim_t rows, dim_t columns);

// A chain with its kernel, for an output of box_shape_t::matrix.
class matrix_chain_t {
public:
    matrix_chain_t(cpu_isa isa, const output_conf_t &output, int tile_rows);

    const output_t &output() const { return output_; }
    void run(output_t::writer_t &writer, const box_t &box) const;
    // For a tensor that is one matrix. What is staged is cut into boxes of staged_box_elements.
    void run(output_t::writer_t &writer, range_t rows, range_t columns) const;

private:
    output_t output_;
    kernel_t<pointwise_args_t> kernel_;
    bool is_staged_;
};

class pointwise_t : public executor_t {
public:
    explicit pointwise_t(const pointwise_conf_t &conf);

    void execute(const execution_t &execution) const override;

    // The same, for callers that run parallel() themselves.
    int threads() const { return parts_[0].grid.threads(); }
    dim_t items() const { return parts_.back().items.end; }
    void run(const execution_t &execution, range_t items, int thread) const;

private:
    struct part_t {
        outer_loops_t outer;
        box_grid_t grid;
        range_t items;
        std::vector<matrix_chain_t> stages;

        void run(const execution_t &execution, range_t boxes, int thread) const;
    };

    std::vector<part_t> parts_;
    bound_tensor_t padded_;
    scratch_t<char> carried_;
};

} // namespace kiln::impl::x64
