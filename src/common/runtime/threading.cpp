// Runs the parts of a parallel() on OpenMP's threads or on the caller's pool.
#include "common/runtime/threading.hpp"

#include <omp.h>

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>

#include "common/runtime/team.hpp"

namespace kiln::impl {
namespace {

// No exception may leave a worker, so the first one is kept for the caller.
class job_t {
public:
    job_t(dim_t items, work_t work, const void *closure)
        : items_(items), work_(work), closure_(closure) {}

    void run(int part, int parts) noexcept {
        const float_mode_t mode(callers_mode_);
        try {
            work_(closure_, split(items_, parts, part), part);
        } catch (...) {
            if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    dim_t items_;
    work_t work_;
    const void *closure_;
    unsigned callers_mode_ = _mm_getcsr();
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
};

// libgomp ends the threads that a smaller team leaves out, so the whole team always starts.
void run_on_openmp(job_t &job, int parts, int team_size) {
#pragma omp parallel num_threads(team_size)
    {
        const int granted = std::min(parts, omp_get_num_threads());
        if (omp_get_thread_num() < granted) job.run(omp_get_thread_num(), granted);
    }
}

void run_on_pool(job_t &job, int parts, threadpool_interop::threadpool_iface &pool) {
    if ((pool.get_flags() & pool.ASYNCHRONOUS) == 0)
        return pool.parallel_for(parts, [&job, parts](int part, int) { job.run(part, parts); });

    struct {
        int parts, finished = 0;
        std::mutex mutex{};
        std::condition_variable changed{};
    } count{parts};
    const std::function<void(int, int)> run_and_count = [&job, &count](int part, int) {
        job.run(part, count.parts);
        // Notifying under the lock keeps `count` alive until this is done with it.
        const std::lock_guard lock(count.mutex);
        if (++count.finished == count.parts) count.changed.notify_one();
    };
    pool.parallel_for(parts, run_and_count);
    std::unique_lock lock(count.mutex);
    count.changed.wait(lock, [&] { return count.finished == parts; });
}

} // namespace

int openmp_threads() { return omp_get_max_threads(); }

bool in_openmp_region() { return omp_in_parallel() != 0; }

void run_parallel(const execution_t &execution, int threads, dim_t items, work_t work,
                  const void *closure) {
    const team_t team = execution.team != nullptr ? *execution.team : team_t{};
    const int parts = int(std::min<dim_t>(std::min(threads, team.threads), items));
    if (parts <= 1) {
        const range_t range =
            team.shares == 1 ? range_t{0, items} : split(items, team.shares, team.share);
        if (!range.empty()) work(closure, range, 0);
        return;
    }
    job_t job(items, work, closure);
    if (team.pool != nullptr)
        run_on_pool(job, parts, *team.pool);
    else
        run_on_openmp(job, parts, team.threads);
    job.rethrow();
}

} // namespace kiln::impl
