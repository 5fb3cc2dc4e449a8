// Vectors that pass through a formula together, an instruction at a time. A long formula is one
// chain of dependent instructions, and the processor overlaps chains only if they lie this close.
#pragma once

#include <functional>
#include <span>

#include "cpu/x64/injectors/comparison.hpp"

namespace kiln::impl::x64 {

class group_t;

// The last operand of an instruction: another group, or a constant in every lane.
struct group_operand_t {
    group_operand_t(const group_t &vectors) : group(&vectors) {}
    group_operand_t(float value) : bits(std::bit_cast<uint32_t>(value)) {}

    const group_t *group = nullptr;
    uint32_t bits = 0;
};

// Each operation writes the group on which it is called.
class group_t {
public:
    // Spare registers come from `idle` first, and then from the generator.
    group_t(jit_generator &g, std::span<const Vmm> vectors, register_pool_t *idle = nullptr)
        : g_(g), vectors_(vectors.begin(), vectors.end()), idle_(idle) {}

    jit_generator &generator() const { return g_; }
    int size() const { return int(vectors_.size()); }
    const Vmm &operator[](int i) const { return vectors_[i]; }
    auto begin() const { return vectors_.begin(); }
    auto end() const { return vectors_.end(); }

    // Leases a group of the same size.
    group_t spare() const;

    // Calls emit(i, operand) for each vector. A constant is loaded once if a register is free.
    void each(group_operand_t term, const std::function<void(int, const Operand &)> &emit) const;

    void set(group_operand_t value) const;
    void add(const group_t &a, group_operand_t b) const;
    void subtract(const group_t &a, group_operand_t b) const;
    void multiply(const group_t &a, group_operand_t b) const;
    void divide(const group_t &a, group_operand_t b) const;
    void multiply_add(const group_t &factor,
                      group_operand_t addend) const;             // this * factor + addend
    void add_product(const group_t &a, group_operand_t b) const; // fused, as is the one above
    void subtract_product(const group_t &a, group_operand_t b) const;
    void absolute(const group_t &a) const;

    // These give `bound` for NaN.
    void minimum(const group_t &a, float bound) const;
    void maximum(const group_t &a, float bound) const;

    // The rest lease one more vector register. The first two keep NaN.
    void at_most(float bound) const;
    void at_least(float bound) const;
    // this = `a` compares so with `bound` ? value : this
    void set_where(const group_t &a, predicate_t predicate, float bound,
                   group_operand_t value) const;
    // this = `a` compares so with `bound` ? value : 0
    void set_or_zero(const group_t &a, predicate_t predicate, float bound, float value) const;

private:
    lease_t<Vmm> lease() const;

    jit_generator &g_;
    std::vector<Vmm> vectors_;
    register_pool_t *idle_;
    std::vector<lease_t<Vmm>> leases_;
};

} // namespace kiln::impl::x64
