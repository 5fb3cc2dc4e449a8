// A driver knows one primitive: how its cases are written, what is right, and what is awkward.
#pragma once

#include "case.hpp"
#include "reference.hpp"

namespace benchdnn {

struct driver_t {
    const char *name;
    void (*parse)(reader_t &, problem_t &);
    expected_t (*reference)(const reference_t &);
    void (*draw)(sweep_t &);
};

extern const driver_t conv_driver, deconv_driver, matmul_driver, ip_driver, attention_driver,
    reorder_driver, eltwise_driver, binary_driver, sum_driver, concat_driver, pool_driver,
    resampling_driver, bnorm_driver, softmax_driver, lnorm_driver, gnorm_driver, lrn_driver,
    reduction_driver, prelu_driver, shuffle_driver;

// Null for an unknown name.
const driver_t *find_driver(const std::string &name);

// Throws input_error_t for bad input, and unsupported_t for what kiln does not offer.
problem_t parse_case(const case_t &source, bool timed);
// The case numbered `index` of a sweep, with the flags of `pinned`.
case_t draw_case(case_t pinned, std::uint64_t seed, std::uint64_t index, double budget);

} // namespace benchdnn
