// The eltwise and binary algorithms on single values.
#pragma once

#include "common/types.hpp"

namespace kiln::impl::ref {

float eltwise(algorithm alg, float x, float alpha, float beta);
// diff_dst times the derivative. `data` is x, or the result where the algorithm says so.
float eltwise_gradient(algorithm alg, float diff_dst, float data, float alpha, float beta);
// `condition` matters to binary_select alone.
float binary(algorithm alg, float x, float y, float condition);

} // namespace kiln::impl::ref
