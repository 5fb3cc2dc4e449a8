// A key has one set of a few slots, and a new plan takes the place of the oldest there.
#include "cpu/x64/conv/plan_cache.hpp"

#include <algorithm>
#include <mutex>

#include "cpu/x64/jit/kernel_cache.hpp"

namespace kiln::impl::x64 {
namespace {

struct kept_plan_t {
    conv_desc_t desc;
    attributes_t attributes;
    machine_t machine;
    int place;
    std::shared_ptr<const planned_t> planned;

    bool has(const plan_key_t &key) const {
        return place == key.place && machine == key.machine && desc == key.desc &&
               attributes == key.attributes;
    }
};

struct plan_set_t {
    std::mutex mutex;
    std::array<std::unique_ptr<const kept_plan_t>, 4> slots; // the newest first
};

plan_set_t &set_of(const plan_key_t &key) {
    constexpr int index_bits = 6;
    // Never destroyed, so that descriptors can be made while the process exits.
    static auto &sets = *new std::array<plan_set_t, 1U << index_bits>;
    const conv_desc_t &d = key.desc;
    uint64_t hash = 0;
    for (const dim_t value :
         {d.mb, d.groups, d.ic, d.oc, d.axes[1].in, d.axes[2].in, d.axes[2].out, d.axes[2].kernel,
          dim_t(d.prop), dim_t(d.src.type), dim_t(key.attributes.post_ops.size())})
        hash = (hash + uint64_t(value)) * 0x9e3779b97f4a7c15; // 2⁶⁴ over the golden ratio
    return sets[hash >> (64 - index_bits)];
}

} // namespace

std::shared_ptr<const planned_t> find_plan(const plan_key_t &key) {
    plan_set_t &set = set_of(key);
    const std::unique_lock lock(set.mutex, std::try_to_lock);
    if (!lock) return nullptr;
    for (const auto &slot : set.slots)
        if (slot && slot->has(key)) return slot->planned;
    return nullptr;
}

void keep_plan(const plan_key_t &key, std::shared_ptr<const planned_t> planned) {
    if (cache_statistics().capacity == 0) return;
    auto kept = std::make_unique<const kept_plan_t>(
        kept_plan_t{key.desc, key.attributes, key.machine, key.place, std::move(planned)});
    plan_set_t &set = set_of(key);
    const std::unique_lock lock(set.mutex, std::try_to_lock);
    if (!lock) return;
    std::shift_right(set.slots.begin(), set.slots.end(), 1);
    set.slots.front() = std::move(kept);
}

} // namespace kiln::impl::x64
