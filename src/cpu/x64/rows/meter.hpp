// Takes statistics of any number of values. The kernel adds a short block of them in f32, and the
// blocks are merged in f64, so the error does not grow with their number.
#pragma once

#include "cpu/x64/pointwise/boxes.hpp"
#include "cpu/x64/rows/statistic_kernel.hpp"

namespace kiln::impl::x64 {

// The values of one slot in a block. Either way a lane adds 128 at most, which leaves an error
// below 128 · 2⁻²⁴ of their magnitudes.
constexpr dim_t block_of_a_row = 1024, block_of_a_column = 128;

// The statistics of the values that some slots have seen.
struct totals_t {
    double *values;  // for moments the mean, and for exponentials their m
    double *seconds; // for moments Σ(x - mean)², and for exponentials Σ exp(x - m)
    dim_t slots;
    dim_t count = 0; // of each slot's values; while it is 0, the arrays hold anything
};

// Adds the values that `more` has seen to `totals`.
void merge_totals(statistic_t statistic, totals_t &totals, const totals_t &more);

struct meter_conf_t {
    statistic_conf_t kernel;
    input_conf_t input; // of one matrix, whose rows lie along the width
    // Short rows that follow each other without a gap are read so many as one, to fill vectors.
    dim_t fold = 1;
    dim_t result_stride = 0;
    scratch_t<float> results = {};

    // For slots that are all the columns of such rows.
    void fold_rows_of(dim_t columns);
    void book(scratchpad_t &scratchpad, int threads, dim_t slots);
};

// Rows of fewer columns are worth folding.
constexpr dim_t min_unfolded_columns = 64;

class meter_t {
public:
    explicit meter_t(const meter_conf_t &conf)
        : conf_(conf), input_(conf.kernel.isa, conf.input),
          kernel_(fetch_statistic_kernel(conf.kernel)) {}

    // Adds a range of the values of a matrix's slots, from `first_slot` on.
    void add(totals_t &totals, const char *matrix, dim_t first_slot, range_t values,
             const execution_t &execution, int thread) const;

private:
    void add_box(totals_t &totals, const char *matrix, dim_t first_slot, range_t values,
                 const execution_t &execution, int thread) const;
    void add_rows(totals_t &totals, const char *matrix, dim_t row_bytes, dim_t length,
                  float *results) const;
    void add_long_row(totals_t totals, const char *row, dim_t length, float *results) const;
    void add_columns(totals_t &totals, const char *matrix, dim_t row_bytes, dim_t length,
                     float *results) const;
    void measure(const char *block, dim_t row_bytes, dim_t rows, dim_t columns,
                 float *results) const;
    void merge(totals_t &totals, const float *results, dim_t count) const;

    meter_conf_t conf_;
    input_t input_;
    kernel_t<statistic_args_t> kernel_;
};

} // namespace kiln::impl::x64
