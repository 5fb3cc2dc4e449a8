// A crew keeps the threads of a team awake from the first step of a run to its last. To the
// primitives it is a pool, in which handing out a job costs a few cache misses.
#pragma once

#include <atomic>

#include "common/runtime/team.hpp"
#include "graph/net/layout.hpp"

namespace kiln::graph {

// The first of the team's threads to arrive leads, and the others spin while they wait for jobs.
// The leader does the jobs of any that are late, so it finishes even if none of them ever comes.
class crew_t final : threadpool_interop::threadpool_iface {
public:
    // The memory that a crew of so many threads needs, aligned to 64 bytes.
    static dim_t bytes(int threads) { return dim_t(threads) * dim_t(sizeof(seat_t)); }

    // Calls lead(team of the crew) once, on one of the team's threads.
    template <typename lead_t>
    static void run(const impl::team_t &team, char *memory, const lead_t &lead) {
        if (team.threads == 1) return lead(team);
        crew_t crew(team.threads, memory);
        crew.gather(team, std::cref(lead));
    }

private:
    struct alignas(64) seat_t {
        std::atomic<bool> has_job = false;
        bool take_job() {
            return has_job.load(std::memory_order_relaxed) && has_job.exchange(false);
        }
    };

    crew_t(int threads, char *memory);
    void gather(const impl::team_t &team, const std::function<void(const impl::team_t &)> &lead);
    void follow(int seat);

    int get_num_threads() const override { return threads_; }
    bool get_in_parallel() const override { return false; }
    uint64_t get_flags() const override { return 0; }
    void parallel_for(int jobs, const std::function<void(int, int)> &job) override;

    int threads_;
    seat_t *seats_;
    std::atomic<int> arrived_ = 0;
    std::atomic<bool> is_dismissed_ = false;

    alignas(64) const std::function<void(int, int)> *job_ = nullptr;
    int jobs_ = 0;
    std::atomic<int> unfinished_ = 0;
};

} // namespace kiln::graph
