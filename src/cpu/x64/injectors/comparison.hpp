// The lanes in which a comparison holds: an opmask on AVX-512, a vector register on AVX2.
#pragma once

#include <optional>

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// The predicates of vcmpps. Only not_equal holds for NaN.
enum class predicate_t : uint8_t {
    equal = 0,
    not_equal = 4,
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

} // namespace kiln::impl::x64
