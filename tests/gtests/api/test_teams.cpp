// Busy pools, large teams and many shares; and convolutions whose creation must not grow.
#include <malloc.h>
#include <sys/resource.h>

#include <condition_variable>
#include <deque>
#include <latch>
#include <thread>

#include "api/child.hpp"
#include "api/fixtures.hpp"
#include "api/jobs.hpp"
#include "common/runtime/scratch_lease.hpp"

namespace kiln::test {
namespace {

// Like XLA's: its workers do not know that they are workers.
class queueing_pool_t : public threadpool_interop::threadpool_iface {
public:
    explicit queueing_pool_t(int workers) {
        for (int i = 0; i < workers; ++i)
            workers_.emplace_back([this](const std::stop_token &stop) { work(stop); });
    }

    int get_num_threads() const override { return int(workers_.size()); }
    bool get_in_parallel() const override { return false; }
    uint64_t get_flags() const override { return ASYNCHRONOUS; }
    // It keeps a reference to the function, which a pool is free to do.
    void parallel_for(int n, const std::function<void(int, int)> &fn) override {
        for (int i = 0; i < n; ++i) submit([&fn, i, n] { fn(i, n); });
    }

    void submit(std::function<void()> task) {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        changed_.notify_one();
    }

private:
    void work(const std::stop_token &stop) {
        std::unique_lock lock(mutex_);
        while (changed_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
            const std::function<void()> task = std::move(tasks_.front());
            tasks_.pop_front();
            lock.unlock();
            task();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<std::function<void()>> tasks_;
    std::vector<std::jthread> workers_;
};

TEST(pool, finishes_when_all_its_workers_execute_on_it) {
    for (const recipe_t &recipe : recipes()) {
        const job_t job(recipe(), alone);
        std::latch started(2), finished(2);
        queueing_pool_t pool(2);
        const stream pooled = threadpool_interop::make_stream(cpu, &pool);
        for (int worker = 0; worker < 2; ++worker)
            pool.submit([&] {
                started.arrive_and_wait();
                EXPECT_TRUE(job.agrees_on(pooled)) << job.pd.impl_info_str();
                finished.count_down();
            });
        finished.wait();
    }
}

// Plain weights are staged, which gives each thread megabytes of scratch.
convolution_forward::primitive_desc with_much_scratch(int threads) {
    layer_t layer{.src = {{64, 1 << 14, 3, 3}, f32, tag::nchw},
                  .weights = {{16, 1 << 14, 3, 3}, f32, tag::oihw},
                  .bias = {},
                  .dst = {{64, 16, 1, 1}, f32, tag::nhwc},
                  .padding = {0, 0}};
    layer.attr.set_max_threads(threads);
    return layer.describe();
}

size_t mapped_bytes() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.arena + heap.hblkhd;
}

TEST(shares, each_take_the_scratch_of_one_thread) {
    if (!can_cap_memory) GTEST_SKIP() << "a sanitizer has an allocator of its own";
    if (get_effective_cpu_isa() < cpu_isa::avx2) GTEST_SKIP() << "the portable path has no scratch";
    in_new_process([] {
        const auto pd = with_much_scratch(8);
        const size_t whole = pd.query_s64(query::memory_consumption_s64);
        ASSERT_GT(whole, 32U << 20);
        const arguments args{{KILN_ARG_SRC, {pd.src_desc(), cpu}},
                             {KILN_ARG_WEIGHTS, {pd.weights_desc(), cpu}},
                             {KILN_ARG_DST, {pd.dst_desc(), cpu}}};
        const primitive convolution(pd);
        const size_t before = mapped_bytes();
        convolution.execute_share(args, 3, 8);
        EXPECT_LT(mapped_bytes() - before, whole / 4);
    });
}

TEST(scratchpad, of_a_large_team_stays_mapped_between_executions) {
    if (!can_cap_memory) GTEST_SKIP() << "a sanitizer has an allocator of its own";
    constexpr int threads = 64;
    constexpr memory::dim bytes = 300 << 20;
    in_new_process([] {
        const size_t before = mapped_bytes();
        { const impl::scratch_lease_t lease(bytes, 2); }
        EXPECT_LT(mapped_bytes(), before + bytes);
        { const impl::scratch_lease_t lease(bytes, threads); }
        EXPECT_GE(mapped_bytes(), before + bytes);
    });
    layer_t layer{.src = {{8, 256, 56, 56}, f32, tag::any},
                  .weights = {{256, 256, 3, 3}, f32, tag::any},
                  .bias = {},
                  .dst = {{8, 256, 56, 56}, f32, tag::any},
                  .alg = algorithm::convolution_auto};
    layer.attr.set_max_threads(threads);
    EXPECT_LE(layer.describe().query_s64(query::memory_consumption_s64), threads * (8 << 20));
}

// The limit is on the processor's time, and a thousand times what the creations take.
TEST(limits, a_convolution_of_a_billion_taps_is_described_at_once) {
    in_new_process([] {
        const rlimit two_seconds{2, 2};
        ASSERT_EQ(setrlimit(RLIMIT_CPU, &two_seconds), 0);
        for (const memory::dim taps : {15'000'000, 1'000'000'000}) {
            const desc signal({1, 1, taps + 1}, f32, tag::any),
                weights({1, 1, taps}, f32, tag::any);
            for (const auto alg : {algorithm::convolution_direct, algorithm::convolution_auto})
                EXPECT_TRUE(primitive(
                    convolution_forward::primitive_desc(cpu, inference, alg, signal, weights,
                                                        signal, {1}, {taps / 2}, {taps / 2 - 1})));
            EXPECT_TRUE(primitive(deconvolution_forward::primitive_desc(
                cpu, inference, algorithm::deconvolution_direct, {{1, 1, 2}, f32, tag::any},
                weights, {{1, 1, 2 * taps}, f32, tag::any}, {taps}, {0}, {0})));
        }
    });
}

} // namespace
} // namespace kiln::test
