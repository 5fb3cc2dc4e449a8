// Each operation is one instruction for each vector of the group.
#include "cpu/x64/injectors/group.hpp"

namespace kiln::impl::x64 {

lease_t<Vmm> group_t::lease() const {
    if (idle_ == nullptr || idle_->free == 0) return g_.lease_vector();
    const int index = idle_->take();
    return {g_.is_avx512() ? Vmm(Zmm(index)) : Vmm(Ymm(index)), *idle_};
}

group_t group_t::spare() const {
    group_t other(g_, {}, idle_);
    other.leases_.reserve(vectors_.size());
    for (int i = 0; i < size(); ++i) other.vectors_.push_back(other.leases_.emplace_back(lease()));
    return other;
}

void group_t::each(group_operand_t term,
                   const std::function<void(int, const Operand &)> &emit) const {
    if (term.group != nullptr) {
        for (int i = 0; i < size(); ++i) emit(i, (*term.group)[i]);
    } else if (size() > 2 && g_.free_vectors() > 0) {
        const auto constant = g_.lease_vector();
        g_.vmovaps(constant, g_.constant_bits(term.bits));
        for (int i = 0; i < size(); ++i) emit(i, constant);
    } else {
        for (int i = 0; i < size(); ++i) emit(i, g_.constant_bits(term.bits));
    }
}

void group_t::set(group_operand_t value) const {
    if (value.group == nullptr) g_.vmovaps(vectors_[0], g_.constant_bits(value.bits));
    for (int i = value.group == nullptr ? 1 : 0; i < size(); ++i)
        g_.vmovaps(vectors_[i], value.group == nullptr ? vectors_[0] : (*value.group)[i]);
}

void group_t::add(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vaddps(vectors_[i], a[i], y); });
}

void group_t::subtract(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vsubps(vectors_[i], a[i], y); });
}

void group_t::multiply(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vmulps(vectors_[i], a[i], y); });
}

void group_t::divide(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vdivps(vectors_[i], a[i], y); });
}

void group_t::multiply_add(const group_t &factor, group_operand_t addend) const {
    each(addend, [&](int i, const Operand &y) { g_.vfmadd213ps(vectors_[i], factor[i], y); });
}

void group_t::add_product(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vfmadd231ps(vectors_[i], a[i], y); });
}

void group_t::subtract_product(const group_t &a, group_operand_t b) const {
    each(b, [&](int i, const Operand &y) { g_.vfnmadd231ps(vectors_[i], a[i], y); });
}

void group_t::absolute(const group_t &a) const {
    for (int i = 0; i < size(); ++i) g_.vandps(vectors_[i], a[i], g_.constant_bits(0x7fffffff));
}

// vminps and vmaxps give their second operand for NaN.
void group_t::minimum(const group_t &a, float bound) const {
    each(bound, [&](int i, const Operand &y) { g_.vminps(vectors_[i], a[i], y); });
}

void group_t::maximum(const group_t &a, float bound) const {
    each(bound, [&](int i, const Operand &y) { g_.vmaxps(vectors_[i], a[i], y); });
}

void group_t::at_most(float bound) const {
    const auto limit = lease();
    g_.vmovaps(limit, g_.constant(bound));
    for (const Vmm &x : vectors_) g_.vminps(x, limit, x);
}

void group_t::at_least(float bound) const {
    const auto limit = lease();
    if (std::bit_cast<uint32_t>(bound) == 0)
        g_.zero(limit);
    else
        g_.vmovaps(limit, g_.constant(bound));
    for (const Vmm &x : vectors_) g_.vmaxps(x, limit, x);
}

void group_t::set_where(const group_t &a, predicate_t predicate, float bound,
                        group_operand_t value) const {
    for (int i = 0; i < size(); ++i) {
        const comparison_t holds(g_, a[i], predicate, g_.constant(bound));
        if (value.group != nullptr)
            holds.replace(vectors_[i], (*value.group)[i]);
        else
            holds.replace(vectors_[i], g_.constant_bits(value.bits));
    }
}

void group_t::set_or_zero(const group_t &a, predicate_t predicate, float bound, float value) const {
    for (int i = 0; i < size(); ++i)
        comparison_t(g_, a[i], predicate, g_.constant(bound))
            .value_or_zero(vectors_[i], g_.constant(value));
}

} // namespace kiln::impl::x64
