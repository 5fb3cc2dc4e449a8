// Changing sizes, the weights' budget, threads and memory.
#include <atomic>
#include <thread>

#include "graph/graph.hpp"
#include "harness.hpp"
#include "isa_test.hpp"

namespace {

// Calls of operator new by this thread. The one that brings it to zero fails.
thread_local long allocations = 1;
thread_local long live_blocks = 0;

void *counted(size_t bytes, size_t alignment) noexcept {
    void *block = nullptr;
    if (++allocations == 0 || posix_memalign(&block, std::max<size_t>(alignment, 16), bytes) != 0)
        return nullptr;
    ++live_blocks;
    return block;
}

} // namespace

void *operator new(size_t bytes, const std::nothrow_t &) noexcept { return counted(bytes, 0); }
[[gnu::noinline]] void *operator new(size_t bytes, std::align_val_t alignment) {
    if (void *block = counted(bytes, size_t(alignment))) return block;
    throw std::bad_alloc();
}
void *operator new(size_t bytes) { return operator new(bytes, std::align_val_t(16)); }
[[gnu::noinline]] void operator delete(void *block) noexcept {
    live_blocks -= long(block != nullptr);
    std::free(block);
}
void operator delete(void *block, size_t) noexcept { operator delete(block); }
void operator delete(void *block, std::align_val_t) noexcept { operator delete(block); }
void operator delete(void *block, size_t, std::align_val_t) noexcept { operator delete(block); }

namespace kiln::graph::test {
namespace {

// Its constants depend on the input's width.
void small_network(builder_t &b) {
    const value_t x =
        b.unary(eltwise_relu, b.batch_norm(b.convolution(b.input(f32), {32, 8, 3}), 32));
    const value_t width = b.add(op_t::gather, {b.add(op_t::shape, {x}), b.integers({2})});
    const value_t positions =
        b.add(op_t::slice, {b.uniform({32, 5000}), b.integers({0}), width}, {.axes = {1}});
    b.output(b.linear(b.transpose(b.binary(binary_add, x, positions), {0, 2, 1}), 32, 16));
}

void wide_convolutions(builder_t &b) {
    value_t x = b.input(f32);
    for (int layer = 0; layer < 4; ++layer)
        x = b.convolution(x, {64, 64, 3, 3}, {.pads_begin = {1}, .pads_end = {1}});
    b.output(x);
}

std::string implementations_in(const report_t &report) {
    std::string all;
    for (const report_step_t &step : report.steps) all += step.implementation + " ";
    return all;
}

// Runs its jobs one after the other, the last first, as a pool whose workers are busy may.
struct busy_pool_t : threadpool_interop::threadpool_iface {
    int calls = 0;
    int get_num_threads() const override { return 3; }
    bool get_in_parallel() const override { return false; }
    uint64_t get_flags() const override { return 0; }
    void parallel_for(int jobs, const std::function<void(int, int)> &job) override {
        ++calls;
        for (int i = jobs; i-- > 0;) job(i, jobs);
    }
};

TEST(runs, one_graph_serves_any_sizes_in_level_memory) {
    const model_t model(small_network, {.max_shapes = 4});
    long blocks = 0;
    for (dim_t width = 200; width > 20; --width) {
        model.run({drawn({1, 8, width})}, {.count = 1});
        if (width == 100) blocks = live_blocks;
    }
    EXPECT_LT(live_blocks, blocks + 100);
    for (const dims_t &dims : {dims_t{3, 8, 3}, {0, 8, 9}, {1, 8, 300}})
        EXPECT_TRUE(agree(model.run({drawn(dims)}),
                          model_t(small_network, {.fuses = false}).run({drawn(dims)})));
}

TEST(runs, the_values_of_an_input_may_decide_sizes) {
    const model_t model([](builder_t &b) {
        const value_t x = b.input(f32),
                      rows = b.add(op_t::unsqueeze, {b.input(s64)}, {.axes = {0}});
        b.output(b.add(op_t::reshape, {x, b.add(op_t::concat, {rows, b.integers({-1})})}));
    });
    for (const dim_t rows : {2, 3, 2})
        EXPECT_EQ(model.run({drawn({12}), {s64, {}, {double(rows)}}})[0].layout.dims,
                  (dims_t{rows, 12 / rows}));
}

TEST(runs, buffers_that_do_not_fit_are_refused_before_anything_is_written) {
    const model_t model(small_network);
    const tensors_t inputs{drawn({1, 8, 5})}, outputs{drawn({1, 3, 16})};
    const call_t call = model.graph().prepare(buffers_of(inputs));
    EXPECT_TRUE(fails_with("has 1 inputs, but was given 0", [&] { model.graph().prepare({}); }));
    EXPECT_TRUE(fails_with("other sizes than those that were prepared", [&] {
        call.run(buffers_of({drawn({1, 8, 6})}), buffers_of(outputs));
    }));
    EXPECT_TRUE(fails_with("output 0 must be 1x3x16, but is 1x8x5",
                           [&] { call.run(buffers_of(inputs), buffers_of(inputs)); }));
    tensors_t repeating = outputs;
    repeating[0].layout.strides[1] = 0;
    EXPECT_TRUE(fails_with("no stride may be 0",
                           [&] { call.run(buffers_of(inputs), buffers_of(repeating)); }));
    EXPECT_EQ(repeating[0].bytes, outputs[0].bytes);
}

// On AVX2, Winograd's larger weights are the only way to be faster.
class budget_t : public kiln::test::isa_test_t {};

TEST_P(budget_t, bounds_the_packed_weights) {
    const tensors_t inputs{drawn({1, 64, 24, 24})};
    const report_t roomy = model_t(wide_convolutions, {.max_weights_growth = 100}).report(inputs);
    ASSERT_GT(roomy.packed_weights_bytes, roomy.plain_weights_bytes * 3 / 2);
    const float most = float(roomy.packed_weights_bytes) / float(roomy.plain_weights_bytes);
    for (const float growth : {1.F, (1 + most) / 2}) {
        const report_t report =
            model_t(wide_convolutions, {.max_weights_growth = growth}).report(inputs);
        EXPECT_EQ(report.plain_weights_bytes, 4 * 64 * 64 * 9 * 4);
        EXPECT_LE(float(report.packed_weights_bytes), growth * float(report.plain_weights_bytes));
        EXPECT_EQ(report.packed_weights_bytes > report.plain_weights_bytes, growth > 1);
    }
}

TEST_P(budget_t, is_not_used_up_by_a_tiny_first_call) {
    const tensors_t tiny{drawn({1, 64, 1, 1})}, large{drawn({1, 64, 24, 24})};
    const model_t model(wide_convolutions);
    const std::string first = implementations_in(model.report(tiny));
    const report_t later = model.report(large), fresh = model_t(wide_convolutions).report(large);
    EXPECT_NE(implementations_in(later), first);
    EXPECT_EQ(implementations_in(later), implementations_in(fresh));
    EXPECT_EQ(later.packed_weights_bytes, fresh.packed_weights_bytes);
    EXPECT_TRUE(agree(model.run(tiny), model_t(wide_convolutions).run(tiny)));
}

INSTANTIATE_TEST_SUITE_P(runs, budget_t, testing::Values(cpu_isa::avx2), kiln::test::by_isa);

TEST(runs, f32_takes_the_tiles_only_for_much_of_its_work) {
    const auto last_step_after = [](int depthwise_layers) {
        const model_t model([&](builder_t &b) {
            value_t x = b.input(f32);
            for (int layer = 0; layer < depthwise_layers; ++layer)
                x = b.convolution(x, {256, 1, 81},
                                  {.groups = 256, .padding = padding_t::same_upper});
            b.output(b.convolution(x, {256, 256, 1}));
        });
        return model.report({drawn({1, 256, 1024})}).steps.back().implementation;
    };
    if (last_step_after(0).find("split") == std::string::npos)
        GTEST_SKIP() << "this CPU takes no split products";
    EXPECT_NE(last_step_after(1).find("split"), std::string::npos);
    EXPECT_EQ(last_step_after(8).find("split"), std::string::npos);
}

TEST(runs, a_pool_is_called_once_and_need_have_no_worker_free) {
    const model_t model(small_network);
    const tensors_t inputs{drawn({2, 8, 3000})};
    busy_pool_t pool;
    EXPECT_TRUE(agree(model.run(inputs, {.pool = &pool}), model.run(inputs, {.count = 1}), 0));
    EXPECT_EQ(pool.calls, 1);
}

TEST(runs, many_threads_share_a_graph_while_its_sizes_change) {
    const model_t model(small_network, {.max_shapes = 2});
    std::vector<tensors_t> inputs, expected;
    for (const dim_t width : {4, 40, 400, 1500}) {
        inputs.push_back({drawn({1, 8, width})});
        expected.push_back(model_t(small_network).run(inputs.back()));
    }
    std::atomic<int> right = 0;
    std::vector<std::thread> callers(4);
    for (size_t caller = 0; caller < callers.size(); ++caller)
        callers[caller] = std::thread([&, caller] {
            for (size_t call = caller; call < caller + 20; ++call)
                right +=
                    int(bool(agree(model.run(inputs[call % 4], {.count = 2}), expected[call % 4])));
        });
    for (std::thread &caller : callers) caller.join();
    EXPECT_EQ(right, 80);
}

TEST(runs, a_warm_call_allocates_nothing) {
    const model_t model(small_network);
    const tensors_t inputs{drawn({2, 8, 500})}, outputs = model.run(inputs, {.count = 2});
    const std::vector<buffer_t> from = buffers_of(inputs), to = buffers_of(outputs);
    const long before = allocations;
    model.graph().prepare(from).run(from, to, {.count = 2});
    EXPECT_EQ(allocations, before);
}

TEST(runs, a_failed_allocation_is_an_error_after_which_the_graph_works) {
    const tensors_t inputs{drawn({1, 8, 20})},
        expected = model_t(small_network).run(inputs, {.count = 1});
    const std::vector<buffer_t> from = buffers_of(inputs);
    const long blocks = live_blocks;
    long countdown = 1;
    for (bool failed = true; failed; countdown += 1 + countdown / 32) {
        const model_t model(small_network);
        const tensors_t outputs{{f32, expected[0].layout.dims}};
        const std::vector<buffer_t> to = buffers_of(outputs);
        allocations = -countdown;
        try {
            model.graph().prepare(from).run(from, to, {.count = 1});
        } catch (const error &failure) {
            EXPECT_EQ(failure.status, status::out_of_memory) << failure.what();
        }
        failed = allocations >= 0;
        allocations = 1;
        ASSERT_TRUE(agree(model.run(inputs, {.count = 1}), expected, 0))
            << "after allocation " << countdown;
    }
    EXPECT_GT(countdown, 100);
    EXPECT_LE(live_blocks, blocks);
}

} // namespace
} // namespace kiln::graph::test
