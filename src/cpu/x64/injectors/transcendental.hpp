// The exponential, the logarithm and their kin, in place on vectors of f32.
#pragma once

#include "cpu/x64/injectors/group.hpp"

namespace kiln::impl::x64 {

// Two spare registers a vector. Results below 2e-38 are zero, so that no denormal slows the caller.
void emit_exp(const group_t &x);
// (e^x - 1) / 2, for x up to `limit`, which stands in for any larger one.
void emit_half_expm1(const group_t &x, float limit);

// Four spare registers a vector.
void emit_log(const group_t &x);
// ln(1 + x) for x in [0, 1], with one spare register a vector.
void emit_log1p(const group_t &x);

// to = the normal distribution's mass beyond x, for x in [0, max_normal_tail], where it reaches
// zero. Two spare registers a vector.
constexpr float max_normal_tail = 16;
void emit_normal_tail(const group_t &to, const group_t &x);

} // namespace kiln::impl::x64
