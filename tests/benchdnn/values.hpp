// Tensors as row-major doubles, which hold every type exactly: drawing, rounding and storing them.
#pragma once

#include "problem.hpp"

#include <map>

namespace benchdnn {

using values_t = std::vector<double>;
// By tensor name. An output that a sum post-op reads is here with its first contents.
using inputs_t = std::map<std::string, values_t>;

// Well-mixed bits for each counter value.
std::uint64_t mix(std::uint64_t counter);
// A large tensor that is only timed gets one sample of values, to be repeated through its buffer.
bool is_sampled(const problem_t &problem, const tensor_t &tensor);
inputs_t draw_inputs(const problem_t &problem);

// To nearest-even. Integers saturate; floating-point types overflow to infinity.
double round_to(type_t type, double value);
void store(type_t type, const values_t &values, const dims_t &offsets, void *buffer);
values_t load(type_t type, const dims_t &offsets, const void *buffer);

values_t gather(const values_t &values, const dims_t &offsets);
// Repeats `values` along the dimensions in which `from` has size 1.
values_t broadcast(const values_t &values, const dims_t &from, const dims_t &to);
// The input of this name, broadcast; `absent` everywhere if the problem has none.
values_t broadcast(const problem_t &problem, const inputs_t &inputs, const std::string &name,
                   const dims_t &to, double absent);
// Of the finite values.
double largest_magnitude(const values_t &values);

} // namespace benchdnn
