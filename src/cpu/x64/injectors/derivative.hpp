// The derivatives of the eltwise functions, for the backward pass.
#pragma once

#include "cpu/x64/injectors/eltwise.hpp"

namespace kiln::impl::x64 {

// The spare registers that it leases for each vector.
int spare_groups_of_derivative(const eltwise_t &function);

// In place. `x` is the function's argument, or its result where the algorithm's name says so.
void emit_derivative(const eltwise_t &function, const group_t &x);

} // namespace kiln::impl::x64
