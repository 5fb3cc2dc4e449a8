// kiln inside a runtime that owns all threads and memory: a pool on the stream, and the caller's
// scratchpad.
#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;
using tag = memory::format_tag;
constexpr auto f32 = memory::data_type::f32;

// Workers that take jobs from a queue.
class pool : public threadpool_interop::threadpool_iface {
public:
    explicit pool(int threads) {
        for (int i = 0; i < threads; ++i)
            workers_.emplace_back([this](const std::stop_token &stop) { work(stop); });
    }

    int get_num_threads() const override { return int(workers_.size()); }
    bool get_in_parallel() const override { return is_worker; }
    // parallel_for only queues the jobs. kiln waits for them.
    uint64_t get_flags() const override { return ASYNCHRONOUS; }

    void parallel_for(int n, const std::function<void(int, int)> &fn) override {
        const std::lock_guard lock(mutex_);
        for (int i = 0; i < n; ++i) jobs_.emplace_back([fn, i, n] { fn(i, n); });
        changed_.notify_all();
    }

private:
    void work(const std::stop_token &stop) {
        is_worker = true;
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
            const std::function<void()> job = std::move(jobs_.front());
            jobs_.pop_front();
            lock.unlock();
            job();
            lock.lock();
        }
    }

    static inline thread_local bool is_worker = false;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<std::function<void()>> jobs_;
    std::vector<std::jthread> workers_; // last, so that they stop before the rest is destroyed
};

int main() try {
    const engine cpu(engine::kind::cpu, 0);
    pool workers(4);
    const stream on = threadpool_interop::make_stream(cpu, &workers);

    primitive_attr attr;
    attr.set_scratchpad_mode(scratchpad_mode::user);
    attr.set_max_threads(workers.get_num_threads()); // the scratchpad is sized for this many

    const convolution_forward::primitive_desc pd(
        cpu, prop_kind::forward_inference, algorithm::convolution_direct,
        {{1, 32, 58, 58}, f32, tag::nchw}, {{64, 32, 3, 3}, f32, tag::oihw},
        {{1, 64, 56, 56}, f32, tag::nchw}, {1, 1}, {0, 0}, {0, 0}, attr);
    const convolution_forward convolution(pd);

    std::vector<float> src(32 * 58 * 58, 1), weights(64 * 32 * 3 * 3, 1), dst(64 * 56 * 56);
    // Any alignment will do. Executions that overlap in time each need their own.
    std::vector<char> scratch(pd.scratchpad_desc().get_size());

    convolution.execute(on,
                        {{KILN_ARG_SRC, memory(pd.src_desc(), cpu, src.data())},
                         {KILN_ARG_WEIGHTS, memory(pd.weights_desc(), cpu, weights.data())},
                         {KILN_ARG_DST, memory(pd.dst_desc(), cpu, dst.data())},
                         {KILN_ARG_SCRATCHPAD, memory(pd.scratchpad_desc(), cpu, scratch.data())}});

    const auto right = size_t(std::count(dst.begin(), dst.end(), 32 * 3 * 3));
    std::printf("%s: %zu of %zu outputs are right, with %zu bytes of scratch\n", pd.impl_info_str(),
                right, dst.size(), scratch.size());
    return right == dst.size() ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
