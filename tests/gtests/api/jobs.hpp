// One primitive of every kind with its arguments and result, and a pool to run them on.
#pragma once

#include <xmmintrin.h>

#include <atomic>
#include <thread>

#include "fixtures.hpp"

namespace kiln::test {

// Bits of MXCSR.
constexpr unsigned flush_denormals = 0x8040, rounds_up = 0x4000, control_bits = 0xffc0;

// A new thread for each job, which starts in `worker_mode`.
struct pool_t : threadpool_interop::threadpool_iface {
    int threads = 3;
    uint64_t flags = 0;
    bool in_parallel = false, refuses = false;
    unsigned worker_mode = _mm_getcsr();

    int most_jobs = 0;
    std::atomic<int> modes_changed = 0;
    std::vector<std::jthread> running;

    int get_num_threads() const override { return threads; }
    bool get_in_parallel() const override { return in_parallel; }
    uint64_t get_flags() const override { return flags; }
    void parallel_for(int n, const std::function<void(int, int)> &fn) override;

    stream as_stream() { return threadpool_interop::make_stream(cpu, this); }
};

// A primitive, its arguments, and the bytes that it gives on `reference`.
struct job_t {
    primitive_desc_base pd;
    primitive operation;
    arguments args;
    std::vector<char> expected;

    explicit job_t(const primitive_desc_base &of, const stream &reference = alone);

    // Whether `execute`, given a new output, fills it with those bytes.
    bool agrees(const std::function<void(const arguments &)> &execute) const;
    bool agrees_on(const stream &astream) const;
};

// Each makes a new descriptor, for three threads. Together they reach every implementation family.
using recipe_t = std::function<primitive_desc_base()>;
std::vector<recipe_t> recipes();

// Runs `test` on a job of each recipe, with generated code and on the portable path.
void for_each_job(const std::function<void(const job_t &)> &test);

} // namespace kiln::test
