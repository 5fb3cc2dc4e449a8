// The multiplications of the vector body: one step of a tile, in each dot-product policy and for
// each way that the weights can lie.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64 {

// Where a tile's reduction stands.
struct operands_t {
    lease_t<Reg64> a, b;
    std::vector<lease_t<Reg64>> rows;  // offsets from `a`
    std::optional<lease_t<Reg64>> ldb; // where panels are joined
};

class products_t {
public:
    // Emits the loads of what it keeps in registers for the whole kernel.
    products_t(jit_generator &g, const reduction_conf_t &conf, const lanes_t &last_lanes);

    // The steps of a tile lie between these two, after which each lane is one column's sum.
    void begin();
    void end(const register_tile_t &sums);

    // Move one vector of raw sums, before begin() and after end().
    void load_raw(const Vmm &sum, const RegExp &from) const;
    void store_raw(const RegExp &to, const Vmm &sum) const;

    // Step `index` of a round of `count`, which is 1 or unrolled_steps().
    void step(const register_tile_t &sums, const operands_t &at, int index, int count) const;
    // One step for one vector of columns.
    void spill(const register_tile_t &sums, const operands_t &at, int vector) const;
    // A vector's lanes of steps of column-major weights. guard(index, step) emits each of them.
    using guard_t = std::function<void(int, const std::function<void()> &)>;
    void square(const register_tile_t &sums, const operands_t &at, const guard_t &guard) const;

private:
    bool steps_share_vectors() const { return shared_steps_ > 1; }
    void whole_step(const register_tile_t &sums, const operands_t &at, int index) const;
    void paired_steps(const register_tile_t &sums, const operands_t &at, int index) const;
    void multiply_pair(const Vmm &sum, std::span<const Vmm> a, const Vmm &w0, const Operand &w1,
                       bool is_negative) const;
    void shared_step(const register_tile_t &sums, const operands_t &at, int index,
                     bool is_alone) const;
    void add_up_lanes(const register_tile_t &sums) const;
    void load_weights(const Vmm &to, const RegExp &from, bool is_last) const;
    void multiply_add(const Vmm &sum, const Vmm &a, const Operand &b) const;

    jit_generator &g_;
    const reduction_conf_t &conf_;
    const dot_t dot_; // of the products that are not in a pair
    const lanes_t &last_lanes_;
    const int shared_steps_;
    const lanes_t all_lanes_, step_lanes_;
    std::optional<lease_t<Vmm>> by_column_; // puts the steps of each column side by side
    std::optional<lease_t<Vmm>> ones_;      // of 16 bits, for maddubs
};

} // namespace kiln::impl::x64
