// Many threads in the library at once. They use no OpenMP, which ThreadSanitizer cannot follow.
#include "cpu/x64/jit/kernel_cache.hpp"
#include "jobs.hpp"

namespace kiln::test {
namespace {

TEST(concurrency, sixteen_threads_create_and_share_primitives_while_the_cache_evicts) {
    constexpr size_t callers = 16, tiny = 20 << 10;
    const std::vector<recipe_t> all = recipes();
    std::vector<job_t> jobs;
    jobs.reserve(all.size());
    for (const recipe_t &recipe : all) jobs.emplace_back(recipe(), pool_t().as_stream());

    const size_t capacity = get_kernel_cache_capacity();
    const size_t generated = impl::x64::cache_statistics().generated;
    set_kernel_cache_capacity(tiny);
    const auto call = [&](size_t caller) {
        pool_t pool;
        const stream pooled = pool.as_stream();
        for (size_t step = 0; step < all.size(); ++step) {
            // Four callers at a time want the same kernels.
            const size_t index = (caller / 4 * 5 + step) % all.size();
            const job_t &job = jobs[index];
            const primitive own(all[index]());
            EXPECT_TRUE(job.agrees([&](const arguments &args) { own.execute(pooled, args); }))
                << job.pd.impl_info_str();
            EXPECT_TRUE(job.agrees_on(pooled)) << job.pd.impl_info_str();
            EXPECT_LE(impl::x64::cache_statistics().bytes, tiny);
            if (caller == 0) set_kernel_cache_capacity(step % 2 * tiny);
        }
    };
    {
        std::vector<std::jthread> threads(callers);
        for (size_t caller = 0; caller < callers; ++caller)
            threads[caller] = std::jthread(call, caller);
    }
    set_kernel_cache_capacity(capacity);
    if (get_effective_cpu_isa() < cpu_isa::avx2) return;
    EXPECT_GT(impl::x64::cache_statistics().generated - generated, 2 * all.size());
}

TEST(concurrency, shares_of_one_execution_run_at_once) {
    for (const recipe_t &recipe : recipes()) {
        const job_t job(recipe());
        if (job.pd.get_prop_kind() >= prop_kind::backward) continue;
        EXPECT_TRUE(job.agrees([&](const arguments &args) {
            std::vector<std::jthread> threads(4);
            for (int share = 0; share < 4; ++share)
                threads[share] =
                    std::jthread([&, share] { job.operation.execute_share(args, share, 4); });
        })) << job.pd.impl_info_str();
    }
}

} // namespace
} // namespace kiln::test
