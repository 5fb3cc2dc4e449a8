// The one way in which work is spread over threads.
#pragma once

#include "common/runtime/execution.hpp"

namespace kiln::impl {

// The threads that are worth waking for `work`, of which each should have `least`.
constexpr int threads_for(dim_t work, dim_t least, int most) {
    return int(std::clamp<dim_t>(work / least, 1, most));
}

// The number of ranges into which parallel() cuts these items.
int threads_in_use(const execution_t &execution, int threads, dim_t items);

using work_t = void (*)(const void *closure, range_t items, int thread);
void run_parallel(const execution_t &execution, int threads, dim_t items, work_t work,
                  const void *closure);

// Calls work(range, thread) on ranges that cover [0, items) once, on `threads` threads at most.
// `thread` is below `threads`, and no two calls that overlap in time have the same. Where the
// caller runs one share of a forward primitive, only that share's range is done; so one parallel()
// of a forward primitive must not need the results of another.
template <typename closure_t>
void parallel(const execution_t &execution, int threads, dim_t items, const closure_t &work) {
    const work_t call = [](const void *closure, range_t range, int thread) {
        (*static_cast<const closure_t *>(closure))(range, thread);
    };
    run_parallel(execution, threads, items, call, &work);
}

} // namespace kiln::impl
