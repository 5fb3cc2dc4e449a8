// Brings the narrow kernel's inputs and weights to the lanes of their outputs, and multiplies them.
#pragma once

#include <functional>
#include <span>

#include "common/arithmetic.hpp"
#include "cpu/x64/conv/narrow/kernel.hpp"

namespace kiln::impl::x64 {

// A step multiplies v input channels of every group. Many loads permute by a vector `index`.
class narrow_operands_t {
public:
    narrow_operands_t(jit_generator &g, const narrow_kernel_conf_t &conf);

    // The vector registers that a multiplication takes beside the sums and the taps.
    static int registers(const narrow_kernel_conf_t &conf);

    int steps() const { return int(div_up(c_.ic, c_.v)); }
    int step_bytes() const { return c_.step_columns * c_.v * size_of(c_.weights); }

    // Runs `body` for each step, with the addresses of its inputs and weights. Up to `unroll` steps
    // make one round of the loop, which moves the two pointers or the index, and restores them.
    using step_body_t =
        std::function<void(const RegExp &src, const RegExp &weights, const Vmm &index)>;
    void for_each_step(const Reg64 &src, const Reg64 &weights, int unroll, const step_body_t &body);
    void load_weights(const Vmm &to, const RegExp &from);
    void load_corrections(const Vmm &to, const RegExp &from);
    void load_input(const Vmm &to, const RegExp &from, const Vmm &index);
    // For so many products, an input is best read by each of them straight from memory.
    int most_reads_in_place() const;
    Address in_place(const RegExp &from) const {
        return route_ == route_t::broadcast ? g_.ptr_b[from] : g_.ptr[from];
    }

    // A bundle puts one byte from each of several rows into a lane.
    lease_t<Vmm> lease_bundle_index();
    void bundle_inputs(const Vmm &to, std::span<const RegExp> rows, const Vmm &index);
    void bundle_weights(const Vmm &to, std::span<const RegExp> rows);

    void multiply_add(const Vmm &sum, const Vmm &input, const Vmm &tap);

private:
    // How an input reaches the lanes of its group's outputs.
    enum class route_t {
        none,      // it is loaded there
        broadcast, // the vector holds one group
        in_lane,   // a permutation of dwords within 128 bits
        permute,   // any permutation of dwords
        bytes,     // a shuffle of bytes, which also widens them
    };
    static route_t route_of(const narrow_kernel_conf_t &conf);
    static bool needs_index(route_t route) { return route >= route_t::in_lane; }

    Address first_index();
    void broadcast_bytes(const Vmm &to, const RegExp &from, int bytes);
    void load_quarters(const Vmm &to, std::span<const RegExp> rows, int bytes);
    bool needs_gather() const { return g_.is_avx512() || c_.bundle > 2; }
    Address gather_index(int oc);
    Address interleave_index(int oc, int first_byte);

    jit_generator &g_;
    const narrow_kernel_conf_t &c_;
    const route_t route_;
    const int input_count_; // of bytes or dwords
    const lanes_t input_lanes_, panel_lanes_;
    std::optional<lease_t<Opmask>> byte_mask_;
};

} // namespace kiln::impl::x64
