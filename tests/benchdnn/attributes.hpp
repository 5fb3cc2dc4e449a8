// Scales, zero points and post-ops: reading them into a problem, and drawing them for a sweep.
#pragma once

#include "case.hpp"

namespace benchdnn {

// These add the tensors that the attributes bring, so the primitive's own must be there already.
void parse_scales(reader_t &reader, problem_t &problem);
void parse_zero_points(reader_t &reader, problem_t &problem);
void parse_post_ops(reader_t &reader, problem_t &problem, const std::string &output);

// The short name of an elementwise or binary algorithm: `relu` for `RELU` or `eltwise_relu`.
std::string algorithm_name(const std::string &text);

// `dims` with 1 wherever the mask's bit is clear.
dims_t masked(dims_t dims, int mask);

struct post_op_choices_t {
    std::size_t rank;
    std::string dst_type;
    bool sum = true, binary = true, prelu = true;
    bool sum_zero_point = false, blocked_operands = true;
};
void draw_post_ops(sweep_t &sweep, const post_op_choices_t &choices);
// `name:alpha:beta`.
std::string draw_eltwise(sweep_t &sweep, const std::string &name);
// `src:wei:dst` for a convolution or matrix product.
std::string draw_product_types(sweep_t &sweep);
struct product_choices_t {
    std::size_t rank;
    std::string activation_policies = "common", weights_policies = "common per_oc per_oc";
    bool blocked_operands = false;
    std::string src_scales = "src:common src:common:0.25";
};
// Scales, zero points, post-ops and data for the same.
void draw_product_attributes(sweep_t &sweep, const strings_t &types,
                             const product_choices_t &choices);
std::string draw_bias_type(sweep_t &sweep, const strings_t &types);

} // namespace benchdnn
