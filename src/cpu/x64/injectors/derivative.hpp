// The derivatives of the eltwise functions, for the backward pass.
#pragma once

#include "cpu/x64/injectors/eltwise.hpp"

namespace kiln::impl::x64 {

constexpr int derivative_registers = 6;

// In place. `x` is the function's argument, or its result where the algorithm's name says so.
void emit_derivative(jit_generator &g, const eltwise_t &function, const Vmm &x);

} // namespace kiln::impl::x64
