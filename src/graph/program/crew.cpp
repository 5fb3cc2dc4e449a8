#include "graph/program/crew.hpp"

#include <memory>
#include <thread>

#include "common/runtime/threading.hpp"

namespace kiln::graph {
namespace {

// After some tens of microseconds it lets other threads have the core, if any want it.
template <typename condition_t>
void spin_until(const condition_t &holds) {
    constexpr int patience = 1000;
    for (int spins = 0; !holds(); spins += int(spins < patience))
        spins < patience ? _mm_pause() : std::this_thread::yield();
}

} // namespace

crew_t::crew_t(int threads, char *memory)
    : threads_(threads), seats_(reinterpret_cast<seat_t *>(memory)) {
    std::uninitialized_default_construct_n(seats_, threads);
}

void crew_t::gather(const impl::team_t &team,
                    const std::function<void(const impl::team_t &)> &lead) {
    impl::parallel({.arguments = {}, .team = &team}, threads_, threads_, [&](impl::range_t, int) {
        if (const int seat = arrived_++; seat > 0) return follow(seat);
        try {
            lead({.pool = this, .threads = threads_});
        } catch (...) {
            is_dismissed_ = true;
            throw;
        }
        is_dismissed_ = true;
    });
}

void crew_t::follow(int seat) {
    while (!is_dismissed_) {
        spin_until([&] { return is_dismissed_ || seats_[seat].has_job; });
        if (!seats_[seat].take_job()) continue;
        (*job_)(seat, jobs_);
        --unfinished_;
    }
}

void crew_t::parallel_for(int jobs, const std::function<void(int, int)> &job) {
    job_ = &job;
    jobs_ = jobs;
    unfinished_.store(jobs - 1, std::memory_order_relaxed);
    for (int seat = 1; seat < jobs; ++seat)
        seats_[seat].has_job.store(true, std::memory_order_release);
    job(0, jobs);
    for (int seat = 1; seat < jobs; ++seat) {
        if (!seats_[seat].take_job()) continue;
        job(seat, jobs);
        --unfinished_;
    }
    spin_until([&] { return unfinished_ == 0; });
}

} // namespace kiln::graph
