// Running primitives on the caller's own thread pool.
#pragma once

#include <cstdint>
#include <functional>

#include "kiln/engine.hpp"

namespace kiln::threadpool_interop {

/// What kiln asks of a pool. Jobs never wait for each other, so a pool may run them in any order
/// and on any number of threads, the calling one included.
struct threadpool_iface {
    /// The number of workers. Work is split into no more jobs than this.
    virtual int get_num_threads() const = 0;

    /// Whether the calling thread is one of the workers. If so, kiln does the work on that thread.
    virtual bool get_in_parallel() const = 0;

    /// Calls `fn(i, n)` once for each i in [0, n). If this throws, no call may be under way or
    /// still to come; the exception reaches the caller of `execute`.
    virtual void parallel_for(int n, const std::function<void(int, int)> &fn) = 0;

    /// Zero, or ASYNCHRONOUS.
    virtual uint64_t get_flags() const = 0;

    /// Blocks until the submitted jobs are done. kiln counts its jobs itself and never calls this.
    virtual void wait() {}

    /// The flag of a pool whose `parallel_for` may return before the jobs have run.
    static constexpr uint64_t ASYNCHRONOUS = 1;

    /// kiln never destroys a pool.
    virtual ~threadpool_iface() = default;
};

/// A stream that executes on `threadpool`, which must outlive the executions. With a null pool
/// the calling thread does all the work.
KILN_API stream make_stream(const engine &aengine, threadpool_iface *threadpool);

/// The pool of a stream, or null if it has none.
KILN_API threadpool_iface *get_threadpool(const stream &astream);

} // namespace kiln::threadpool_interop
