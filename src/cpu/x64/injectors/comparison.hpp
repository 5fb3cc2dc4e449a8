// The lanes in which a comparison holds: an opmask on AVX-512, a vector register on AVX2.
#pragma once

#include <optional>

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// The predicates of vcmpps. Only not_equal and unordered hold for NaN.
enum class predicate_t : uint8_t {
    equal = 0,
    unordered = 3,
    not_equal = 4,
    ordered = 7,
    less = 17,
    less_equal = 18,
    greater_equal = 29,
    greater = 30,
};

class comparison_t {
public:
    comparison_t(jit_generator &g, const Vmm &a, predicate_t predicate, const Operand &b) : g_(g) {
        if (g.is_avx512())
            g.vcmpps(mask_.emplace(g.lease_mask()), a, b, uint8_t(predicate));
        else
            g.vcmpps(vector_.emplace(g.lease_vector()), a, b, uint8_t(predicate));
    }

    // to = holds ? value : to
    void replace(const Vmm &to, const Operand &value) const {
        if (mask_) g_.vblendmps(to | *mask_, to, value);
        if (vector_) g_.vblendvps(to, to, value, *vector_);
    }

    // to = holds ? value : 0
    void value_or_zero(const Vmm &to, const Operand &value) const {
        if (mask_) g_.vmovups(to | *mask_ | g_.T_z, value);
        if (vector_) g_.vandps(to, *vector_, value);
    }

private:
    jit_generator &g_;
    std::optional<lease_t<Opmask>> mask_;
    std::optional<lease_t<Vmm>> vector_;
};

enum class extreme_t { maximum, minimum };

// x = the larger or smaller of x and y, and NaN if either is. On AVX2 it leases a vector register.
inline void emit_extreme(jit_generator &g, extreme_t extreme, const Vmm &x, const Operand &y) {
    // The instructions give y if either is NaN.
    const auto choose = [&](const Vmm &to) {
        extreme == extreme_t::maximum ? g.vmaxps(to, x, y) : g.vminps(to, x, y);
    };
    if (g.is_avx512()) {
        const auto is_number = g.lease_mask();
        g.vcmpps(is_number, x, x, uint8_t(predicate_t::ordered));
        return choose(x | is_number);
    }
    const auto is_nan = g.lease_vector();
    g.vcmpps(is_nan, x, x, uint8_t(predicate_t::unordered));
    choose(x);
    g.vorps(x, x, is_nan);
}

} // namespace kiln::impl::x64
