// The eltwise and binary algorithms on single values.
#pragma once

#include <cmath>

#include "common/types.hpp"

namespace kiln::impl::ref {

float eltwise(algorithm alg, float x, float alpha, float beta);
// diff_dst times the derivative. `data` is x, or the result where the algorithm says so.
float eltwise_gradient(algorithm alg, float diff_dst, float data, float alpha, float beta);
// `condition` matters to binary_select alone.
float binary(algorithm alg, float x, float y, float condition);

// The larger and the smaller, or NaN if either is.
template <typename value_t>
value_t larger(value_t x, value_t y) {
    return x > y || std::isnan(x) ? x : y;
}
template <typename value_t>
value_t smaller(value_t x, value_t y) {
    return x < y || std::isnan(x) ? x : y;
}

} // namespace kiln::impl::ref
