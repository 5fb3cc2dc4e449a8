// kiln computes on the session's own threads. Those spin between nodes, so threads of ours would
// have to fight them for the cores.
#pragma once

#include <atomic>

#include "kiln/threadpool.hpp"
#include "ort.hpp"

namespace kiln::onnx {

// The session's threads, for the length of one node's run.
class session_pool_t : public threadpool_interop::threadpool_iface {
public:
    session_pool_t(const Ort::KernelContext &context, int threads)
        : context_(context), threads_(threads) {}

    int get_num_threads() const override { return threads_; }
    bool get_in_parallel() const override { return is_busy_; }
    uint64_t get_flags() const override { return 0; }
    void parallel_for(int count, const std::function<void(int, int)> &job) override;

private:
    const Ort::KernelContext &context_;
    int threads_;
    bool is_busy_ = false;
};

// ONNX Runtime does not tell a plugin how many threads a session has. This counts those that turn
// up for a job. Busy ones are missed, so it counts again now and then, and keeps the most.
class thread_counter_t {
public:
    int count(const Ort::KernelContext &context);

private:
    std::atomic<int> most_ = 1;
    std::atomic<int64_t> runs_ = 0, next_count_ = 0;
};

} // namespace kiln::onnx
