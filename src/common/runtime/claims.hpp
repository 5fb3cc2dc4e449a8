// Work that evens out among threads. Cores differ in speed: by design, or because a sibling thread
// is busy. So each thread claims units of work from the front of its own list, and then from the
// back of others'.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "common/runtime/threading.hpp"

namespace kiln::impl {

class alignas(64) work_list_t {
public:
    void assign(range_t units) { units_ = units; }

    // Only the owner may call these two.
    std::optional<dim_t> take_first() {
        if (!reserve()) return {};
        return units_.begin + from_front_++;
    }
    bool has_more() const { return reserved_.load(std::memory_order_relaxed) < units_.size(); }

    std::optional<dim_t> take_last() {
        if (!reserve()) return {};
        return units_.end - 1 - from_back_++;
    }

private:
    bool reserve() { return has_more() && reserved_++ < units_.size(); }

    range_t units_;
    dim_t from_front_ = 0;
    std::atomic<dim_t> from_back_ = 0, reserved_ = 0;
};

// One thread's source of work.
class claims_t {
public:
    // `others` holds the lists of all threads, of which this one's is number `thread`. It is empty
    // where threads keep to their own.
    claims_t(work_list_t &own, std::span<work_list_t> others, int thread)
        : own_(own), others_(others), thread_(thread) {}

    std::optional<dim_t> next() {
        if (const auto unit = own_.take_first()) return unit;
        // Looking at every list would cost a large team more than it gains.
        for (; distance_ < others_.size(); distance_ *= 2)
            if (const auto unit = others_[(thread_ + distance_) % others_.size()].take_last())
                return unit;
        return {};
    }
    // Whether next() is likely to give the unit after the last one. It guides prefetches.
    bool goes_on() const { return own_.has_more(); }

private:
    work_list_t &own_;
    std::span<work_list_t> others_;
    size_t thread_, distance_ = 1;
};

struct claimed_work_t {
    int threads = 1;
    dim_t items = 0;
    dim_t item_units = 1;  // item i is the units from i * item_units on
    bool evens_out = true; // false: each thread runs whole items, in order
};

// As parallel(), but calls run(claims, thread). `lists` has room for `work.threads` lists.
template <typename run_t>
void parallel_claims(const execution_t &execution, const claimed_work_t &work, work_list_t *lists,
                     const run_t &run) {
    const auto units_of = [&](range_t items) {
        return range_t{items.begin * work.item_units, items.end * work.item_units};
    };
    const int threads = threads_in_use(execution, work.threads, work.items);
    if (threads == 1 || !work.evens_out)
        return parallel(execution, threads, work.items, [&](range_t items, int thread) {
            work_list_t own;
            own.assign(units_of(items));
            claims_t claims(own, {}, 0);
            run(claims, thread);
        });

    std::uninitialized_default_construct_n(lists, threads);
    for (int i = 0; i < threads; ++i) lists[i].assign(units_of(split(work.items, threads, i)));
    parallel(execution, threads, threads, [&](range_t, int thread) {
        claims_t claims(lists[thread], {lists, size_t(threads)}, thread);
        run(claims, thread);
    });
}

} // namespace kiln::impl
