// Runs jobs on a session's threads, and counts those threads.
#include "pool.hpp"

#include <chrono>
#include <thread>

namespace kiln::onnx {
namespace {

// Each job holds its thread until a deadline, so a job that starts before it has a new thread.
int threads_that_turn_up(const Ort::KernelContext &context, int cpus) {
    using clock = std::chrono::steady_clock;
    constexpr std::chrono::microseconds time_to_wake(2000), nap(50);
    const clock::time_point deadline = clock::now() + time_to_wake;
    std::atomic<int> arrived = 0;
    session_pool_t(context, cpus).parallel_for(cpus, [&](int, int) {
        if (clock::now() >= deadline) return;
        arrived++;
        while (arrived < cpus && clock::now() < deadline) std::this_thread::sleep_for(nap);
    });
    return arrived;
}

} // namespace

void session_pool_t::parallel_for(int count, const std::function<void(int, int)> &job) {
    auto run_one = [&](size_t index) { job(int(index), count); };
    const auto call = [](void *closure, size_t index) {
        (*static_cast<decltype(run_one) *>(closure))(index);
    };
    is_busy_ = true;
    context_.ParallelFor(call, size_t(count), /*num_batch=*/0, &run_one);
    is_busy_ = false;
}

int thread_counter_t::count(const Ort::KernelContext &context) {
    static const int cpus = int(std::thread::hardware_concurrency());
    const int64_t run = runs_++;
    if (most_ < cpus && run == next_count_) {
        most_ = std::max(most_.load(), threads_that_turn_up(context, cpus));
        constexpr int64_t growth = 16;
        next_count_ = growth * (runs_ + 1);
    }
    return most_;
}

} // namespace kiln::onnx
