// Remembers the plans of recent convolutions, since weighing the algorithms and the blockings takes
// several times as long as the rest of making a descriptor.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/machine/machine.hpp"

namespace kiln::impl::x64 {

// All that a plan follows from.
struct plan_key_t {
    const conv_desc_t &desc;
    const attributes_t &attributes;
    const machine_t &machine;
    int place;
};

struct planned_t {
    conv_desc_t desc; // with what the plan chose for it
    plan_t plan;
};

// Neither waits for another thread: one that meets it finds nothing, or keeps nothing. The cache
// has a fixed number of slots, holds no kernel or tensor, and takes nothing while the kernel cache
// has no capacity.
std::shared_ptr<const planned_t> find_plan(const plan_key_t &key);
void keep_plan(const plan_key_t &key, std::shared_ptr<const planned_t> planned);

} // namespace kiln::impl::x64
