// The eltwise functions on vectors of f32. Every ISA gets the same IEEE operations, and NaN stays
// NaN. docs/post-ops.md gives the error bounds.
#pragma once

#include <span>

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// Parameters are held as bits, so that this can be part of a kernel's conf.
struct eltwise_t {
    algorithm alg = algorithm::undef;
    uint32_t alpha_bits = 0, beta_bits = 0;

    float alpha() const { return std::bit_cast<float>(alpha_bits); }
    float beta() const { return std::bit_cast<float>(beta_bits); }
    bool operator==(const eltwise_t &) const = default;
};

// Not for users: x^-0.75 for normal x above zero, within 1e-6. It starts from the processor's
// estimates, so it alone differs between ISAs.
constexpr auto usual_lrn_power = algorithm(0xfff);

// The forward function, under one name for all algorithms that compute it.
eltwise_t make_eltwise(algorithm alg, float alpha, float beta);

class group_t;

// The spare registers that it leases for each vector. With none, it may lease one for them all.
int spare_groups(const eltwise_t &function);

void emit_eltwise(const eltwise_t &function, const group_t &x);

// x = x < 0 ? x * slope : x, with one spare register.
void emit_leaky_relu(jit_generator &g, const Vmm &x, const Operand &slope);

} // namespace kiln::impl::x64
