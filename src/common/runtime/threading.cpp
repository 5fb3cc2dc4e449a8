// Runs the parts of a parallel() on OpenMP's threads or on the caller's pool.
#include "common/runtime/threading.hpp"

#include <omp.h>

#include <atomic>
#include <exception>
#include <memory>

#include "common/runtime/team.hpp"

namespace kiln::impl {
namespace {

// No exception may leave a worker, so the first one is kept for the caller.
class job_t {
public:
    job_t(dim_t items, int parts, work_t work, const void *closure)
        : items_(items), parts_(parts), work_(work), closure_(closure) {}

    int parts() const { return parts_; }

    void run(int part) noexcept {
        const float_mode_t mode(callers_mode_);
        try {
            work_(closure_, split(items_, parts_, part), part);
        } catch (...) {
            if (!failed_.exchange(true)) failure_ = std::current_exception();
        }
    }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

private:
    dim_t items_;
    int parts_;
    work_t work_;
    const void *closure_;
    unsigned callers_mode_ = _mm_getcsr();
    std::atomic<bool> failed_ = false;
    std::exception_ptr failure_;
};

// libgomp ends the threads that a smaller team leaves out, so the whole team always starts.
void run_on_openmp(job_t &job, int team_size) {
#pragma omp parallel num_threads(team_size)
    for (int part = omp_get_thread_num(); part < job.parts(); part += omp_get_num_threads())
        job.run(part);
}

// An asynchronous pool may have no worker free, not least because they all are in here. So the
// caller and the pool's calls claim the parts, and the caller waits only for parts that have
// started. A call may then come after the execution has ended: the last user deletes this.
class pooled_job_t {
public:
    static void run(job_t &job, threadpool_interop::threadpool_iface &pool) {
        auto owned = std::make_unique<pooled_job_t>(job);
        pool.parallel_for(job.parts() - 1, owned->call_);
        pooled_job_t *const pooled = owned.release();
        pooled->run_parts();
        pooled->wait();
        pooled->leave();
    }

    explicit pooled_job_t(job_t &job) : job_(job), parts_(job.parts()), users_(parts_) {}

private:
    void run_parts() {
        for (int part = 0; (part = claimed_++) < parts_;) {
            job_.run(part);
            if (++finished_ == parts_) finished_.notify_one();
        }
    }
    void wait() const {
        for (int seen = 0; (seen = finished_) != parts_;) finished_.wait(seen);
    }
    void leave() {
        if (--users_ == 0) delete this;
    }

    job_t &job_;
    const int parts_;
    std::atomic<int> claimed_ = 0, finished_ = 0, users_;
    // A pool may keep a reference to this instead of a copy.
    const std::function<void(int, int)> call_ = [this](int, int) {
        run_parts();
        leave();
    };
};

void run_on_pool(job_t &job, threadpool_interop::threadpool_iface &pool) {
    if ((pool.get_flags() & pool.ASYNCHRONOUS) != 0) return pooled_job_t::run(job, pool);
    pool.parallel_for(job.parts(), [&job](int part, int) { job.run(part); });
}

} // namespace

int threads_in_use(const execution_t &execution, int threads, dim_t items) {
    if (execution.team == nullptr) return 1;
    return int(std::clamp<dim_t>(items, 1, std::clamp(threads, 1, execution.team->threads)));
}

int openmp_threads() { return omp_get_max_threads(); }

bool in_openmp_region() { return omp_in_parallel() != 0; }

void run_parallel(const execution_t &execution, int threads, dim_t items, work_t work,
                  const void *closure) {
    const team_t team = execution.team != nullptr ? *execution.team : team_t{};
    const int parts = threads_in_use(execution, threads, items);
    if (parts == 1) {
        const range_t range =
            team.shares == 1 ? range_t{0, items} : split(items, team.shares, team.share);
        if (!range.empty()) work(closure, range, 0);
        return;
    }
    job_t job(items, parts, work, closure);
    if (team.pool != nullptr)
        run_on_pool(job, *team.pool);
    else
        run_on_openmp(job, team.threads);
    job.rethrow();
}

} // namespace kiln::impl
