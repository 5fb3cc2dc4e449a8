// The steps that the drivers' references share: products, scales, post-ops and the last rounding.
#pragma once

#include "interval.hpp"
#include "values.hpp"

namespace benchdnn {

// By output name.
using expected_t = std::map<std::string, intervals_t>;

// c[0..n) += a[0..k) times the row-major k x n matrix b.
void multiply_add(double *c, const double *a, const double *b, dim_t k, dim_t n);

// A single f32 accumulator drifts, and at last stalls, on a long sum of terms of one sign; on terms
// of both signs the fault hides. So the drivers give sums of more terms than this data of one sign,
// and hold them to `long_sum_error`, relative to the sum.
constexpr dim_t long_sum = 1 << 16;
constexpr double long_sum_error = 1e-5;

struct reference_t {
    const problem_t &problem;
    const inputs_t &inputs;
    // Whether the library promises kiln's sequence of roundings, to which it is then held.
    bool exact;

    // One f32 operation of that sequence.
    interval_t step(interval_t x) const;
    // An input less its zero points.
    values_t centred(const std::string &name) const;
    // An input less its zero points, times its scales.
    intervals_t dequantized(const std::string &name) const;
    // Sums of products of `a` and `b`, with the error of accumulating them in f32 or s32.
    intervals_t accumulated(const values_t &sums, const values_t &a, const values_t &b) const;
    // Source and weights scales and bias, then `finish`. Output channels run along `channel_axis`.
    intervals_t finish_products(intervals_t sums, std::size_t channel_axis) const;
    // Post-ops, then the destination's scale and zero point.
    intervals_t finish(intervals_t results, const tensor_t &dst) const;
};

// What may be stored in `type` for a result within `x`.
interval_t stored_as(type_t type, interval_t x);

} // namespace benchdnn
