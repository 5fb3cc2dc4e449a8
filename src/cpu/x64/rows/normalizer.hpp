// Rewrites each value by two numbers that follow from the statistics of its slot. This is layer,
// group and batch normalization, and softmax on a long axis.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/rows/matrices.hpp"

namespace kiln::impl::x64 {

// What the chain finds as first_of_slot and second_of_slot.
enum class conclusion_t {
    standardize, // the mean, and 1 / √(variance + epsilon)
    rms,         // nothing, and 1 / √(the mean square + epsilon)
    softmax,     // the largest value m, and 1 / Σ exp(x - m)
    log_softmax, // m, and ln Σ exp(x - m)
};

struct normalizer_desc_t {
    std::string family;
    conclusion_t conclusion;
    tensor_t dst;
    // The first loads the source. Those of first_of_slot and second_of_slot need no tensor.
    std::vector<link_t> links;
    int reduced_axes; // a bit each
    float epsilon = 0;
    dim_t group = 1; // so many neighbouring channels have their statistics in common
    // These may be absent. They have the source's sizes but on the reduced axes; the stride of the
    // channels is that of their groups.
    tensor_t mean = {}, variance = {};
    bool reads_statistics = false; // else it writes those that are present
};

// The post-ops and scales are among the links.
plan_t plan_normalizer(normalizer_desc_t desc, int max_threads);

} // namespace kiln::impl::x64
