// When kiln allocates, and what happens when that fails.
#include <sstream>

#include "child.hpp"
#include "jobs.hpp"

namespace {

// Calls of operator new by this thread. The one that brings it to zero fails.
thread_local long allocations = 1;
thread_local long live_blocks = 0;

} // namespace

[[gnu::noinline]] void *operator new(size_t bytes, const std::nothrow_t &) noexcept {
    void *block = ++allocations == 0 ? nullptr : std::malloc(bytes);
    live_blocks += long(block != nullptr);
    return block;
}
void *operator new(size_t bytes) {
    if (void *block = operator new(bytes, std::nothrow)) return block;
    throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void *block) noexcept {
    live_blocks -= long(block != nullptr);
    std::free(block);
}
void operator delete(void *block, size_t) noexcept { operator delete(block); }
[[gnu::noinline]] void *operator new(size_t bytes, std::align_val_t alignment) {
    void *block = nullptr;
    if (++allocations == 0 ||
        posix_memalign(&block, std::max(size_t(alignment), sizeof block), bytes) != 0)
        throw std::bad_alloc();
    ++live_blocks;
    return block;
}
void operator delete(void *block, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void *block, size_t, std::align_val_t) noexcept { operator delete(block); }

namespace kiln::test {
namespace {

size_t executable_bytes() {
    std::ifstream maps("/proc/self/maps");
    size_t bytes = 0, begin = 0, end = 0;
    char dash = 0;
    for (std::string rest; std::getline(maps >> std::hex >> begin >> dash >> end, rest);)
        if (rest.starts_with(" r-x")) bytes += end - begin;
    return bytes;
}

// Creates the primitive with allocation number `countdown` failing. Empty if that was reached.
primitive created_despite(long countdown, const recipe_t &recipe) {
    primitive made;
    allocations = -countdown;
    try {
        made = recipe();
    } catch (const error &failure) {
        EXPECT_EQ(failure.status, status::out_of_memory) << failure.what();
    } catch (const std::bad_alloc &) {
        made = {}; // one of the recipe's own lists
    }
    allocations = 1;
    return made;
}

TEST(allocation, execute_does_none) {
    for_each_job([](const job_t &job) {
        const long before = allocations;
        job.operation.execute(on, job.args);
        EXPECT_EQ(allocations, before);
    });
}

TEST(allocation, a_failure_during_creation_is_an_error_that_leaks_nothing) {
    const size_t capacity = get_kernel_cache_capacity();
    set_kernel_cache_capacity(0);
    for (const recipe_t &recipe : recipes()) {
        const job_t job(recipe());
        SCOPED_TRACE(job.pd.impl_info_str());
        const size_t code = executable_bytes();
        const long blocks = live_blocks;
        long countdown = 1;
        for (; !created_despite(countdown, recipe); countdown += 1 + countdown / 32)
            ASSERT_EQ(live_blocks, blocks) << "after failing allocation " << countdown;
        EXPECT_GT(countdown, 5);
        EXPECT_EQ(executable_bytes(), code);
        const primitive made(recipe());
        EXPECT_TRUE(job.agrees([&](const arguments &args) { made.execute(alone, args); }));
    }
    set_kernel_cache_capacity(capacity);
}

TEST(allocation, a_buffer_or_scratch_that_does_not_fit_is_an_error_and_nothing_is_written) {
    if (!can_cap_memory) GTEST_SKIP() << "memory cannot be capped under a sanitizer";
    in_new_process([] {
        // Plain weights are staged in scratch, and these need megabytes of it.
        const layer_t layer{.src = {{1, 1 << 16, 3, 3}, f32, tag::nhwc},
                            .weights = {{16, 1 << 16, 3, 3}, f32, tag::oihw},
                            .bias = {},
                            .dst = {{1, 16, 1, 1}, f32, tag::nhwc},
                            .padding = {0, 0}};
        const auto pd = layer.describe();
        ASSERT_GT(pd.query_s64(query::memory_consumption_s64), 4 << 20);
        const primitive convolution(pd);
        std::vector<float> ones(layer.weights.get_size() / 4, 1), dst(16, 7);
        const arguments args{{KILN_ARG_SRC, {layer.src, cpu, ones.data()}},
                             {KILN_ARG_WEIGHTS, {layer.weights, cpu, ones.data()}},
                             {KILN_ARG_DST, {layer.dst, cpu, dst.data()}}};
        cap_memory(1 << 20);
        EXPECT_TRUE(refuses(status::out_of_memory, {"cannot allocate", "16x65536x3x3"},
                            [&] { return memory(layer.weights, cpu); }));
        EXPECT_TRUE(
            refuses(status::out_of_memory, {"scratch"}, [&] { convolution.execute(alone, args); }));
        EXPECT_EQ(dst, std::vector<float>(16, 7));
        cap_memory(size_t(1) << 36);
        convolution.execute(alone, args);
        EXPECT_EQ(dst, std::vector<float>(16, 9 << 16));
    });
}

} // namespace
} // namespace kiln::test
