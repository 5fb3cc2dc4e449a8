// The exponential, the logarithm and their kin, in place on a vector of f32.
#pragma once

#include "cpu/x64/jit_generator.hpp"

namespace kiln::impl::x64 {

// Two spare registers each. Results below 2e-38 are zero, so that no denormal slows the caller.
void emit_exp(jit_generator &g, const Vmm &x);
// (e^x - 1) / 2, for x up to `limit`, which stands in for any larger one.
void emit_half_expm1(jit_generator &g, const Vmm &x, float limit);

// Four spare registers.
void emit_log(jit_generator &g, const Vmm &x);
// ln(1 + x) for x in [0, 1], with one spare register.
void emit_log1p(jit_generator &g, const Vmm &x);

// to = the normal distribution's mass beyond x, for x in [0, max_normal_tail], where it reaches
// zero. Two spare registers.
constexpr float max_normal_tail = 16;
void emit_normal_tail(jit_generator &g, const Vmm &to, const Vmm &x);

// x = min(x, limit) and x = max(x, limit), keeping NaN. One spare register.
void emit_at_most(jit_generator &g, const Vmm &x, float limit);
void emit_at_least(jit_generator &g, const Vmm &x, float limit);

} // namespace kiln::impl::x64
