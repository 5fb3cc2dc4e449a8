// Inputs in a layout that an implementation cannot read get a row-major copy at each execution.
#pragma once

#include "common/problem/nested_plan.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

class plain_copies_t {
public:
    plain_copies_t(cpu_isa isa, int threads) : isa_(isa), threads_(threads) {}

    // Changes `tensor` to its copy.
    void add(int argument, tensor_t &tensor);
    // The plan that makes the copies, and then runs `inner` on them.
    plan_t before(plan_t inner) const;

    struct copy_t {
        int argument;
        tensor_t tensor;
        scratch_t<char> values;
        nested_plan_t reorder;
    };

private:
    cpu_isa isa_;
    int threads_;
    std::vector<copy_t> copies_;
    scratchpad_t scratchpad_;
};

// For packed weights that no reorder takes directly to their destination.
plan_t jit_reorder_of_unpacked(reorder_desc_t &desc, const attributes_t &attributes);

// For weights that are packed for another direction, source type or ISA.
plan_t with_unpacked_weights(candidate_t<conv_desc_t> direct, conv_desc_t &desc,
                             const attributes_t &attributes);

} // namespace kiln::impl::x64
