// Executions: threads, pools, shares, scratch and the floating-point mode.
#include <omp.h>

#include <cmath>

#include "jobs.hpp"

namespace kiln::test {
namespace {

job_t convolution_job(int max_threads, scratchpad_mode mode = scratchpad_mode::library) {
    layer_t layer;
    layer.attr.set_max_threads(max_threads);
    layer.attr.set_scratchpad_mode(mode);
    return job_t(layer.describe());
}

TEST(pool, runs_no_more_jobs_than_it_or_the_attribute_allows) {
    for (const auto &[workers, max_threads] : {std::pair{2, 8}, {8, 2}}) {
        pool_t pool;
        pool.threads = workers;
        const stream pooled = pool.as_stream();
        EXPECT_TRUE(convolution_job(max_threads).agrees_on(pooled));
        EXPECT_EQ(pool.most_jobs, 2);
        EXPECT_EQ(threadpool_interop::get_threadpool(pooled), &pool);
    }
}

TEST(pool, is_waited_for_if_asynchronous) {
    pool_t pool;
    pool.flags = pool_t::ASYNCHRONOUS;
    EXPECT_TRUE(convolution_job(3).agrees_on(pool.as_stream()));
    EXPECT_GT(pool.most_jobs, 1);
}

TEST(pool, is_left_alone_by_its_own_workers) {
    pool_t pool;
    pool.in_parallel = true;
    EXPECT_TRUE(convolution_job(3).agrees_on(pool.as_stream()));
    EXPECT_EQ(pool.most_jobs, 0);
    EXPECT_TRUE(convolution_job(3).agrees_on(threadpool_interop::make_stream(cpu, nullptr)));
}

TEST(pool, passes_its_exception_on_and_the_primitive_still_works) {
    pool_t pool;
    const stream pooled = pool.as_stream();
    const job_t job = convolution_job(3);
    pool.refuses = true;
    EXPECT_THROW(job.agrees_on(pooled), std::domain_error);
    pool.refuses = false;
    EXPECT_TRUE(job.agrees_on(pooled));
}

TEST(float_mode, workers_treat_denormals_as_the_caller_does_and_keep_their_own_mode) {
    const desc list({1 << 20}, f32, tag::a);
    primitive_attr attr;
    attr.set_max_threads(3);
    const eltwise_forward square({cpu, inference, algorithm::eltwise_square, list, list, attr});
    const memory src = holding(list, {0x1p-70F}), dst(list, cpu);
    const unsigned usual = _mm_getcsr();
    for (const unsigned callers : {0U, flush_denormals}) {
        pool_t pool;
        pool.worker_mode = usual | (callers ^ flush_denormals);
        _mm_setcsr(usual | callers);
        square.execute(pool.as_stream(), {{KILN_ARG_SRC, src}, {KILN_ARG_DST, dst}});
        _mm_setcsr(usual);
        const float *results = dst.map_data<float>();
        EXPECT_EQ(std::count(results, results + (1 << 20), callers == 0 ? 0x1p-140F : 0), 1 << 20);
        EXPECT_GT(pool.most_jobs, 1);
        EXPECT_EQ(pool.modes_changed, 0);
    }
}

TEST(float_mode, openmp_workers_of_a_convolution_follow_the_caller_too) {
    layer_t layer{.bias = {}};
    layer.attr.set_max_threads(2);
    const auto pd = layer.describe();
    arguments args = arguments_for(pd);
    args[KILN_ARG_SRC] = holding(layer.src, {1});
    args[KILN_ARG_WEIGHTS] = holding(layer.weights, {1e-42F});
    const unsigned usual = _mm_getcsr();
    for (const unsigned callers : {0U, flush_denormals, 0U}) {
        _mm_setcsr(usual | callers);
        primitive(pd).execute(on, args);
        _mm_setcsr(usual);
        const std::vector<float> results = values_of(args[KILN_ARG_DST]);
        EXPECT_EQ(std::ranges::count(results, 0.F), callers == 0 ? 0 : results.size());
#pragma omp parallel num_threads(2)
        EXPECT_EQ(_mm_getcsr() & control_bits, usual & control_bits);
    }
}

TEST(float_mode, the_callers_rounding_is_neither_used_nor_changed) {
    const job_t job = convolution_job(2);
    const unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | rounds_up);
    const bool agrees = job.agrees_on(on);
    const unsigned after = _mm_getcsr();
    _mm_setcsr(usual);
    EXPECT_TRUE(agrees);
    EXPECT_EQ(after, usual | rounds_up);
}

TEST(threads, share_one_primitive_also_from_inside_an_openmp_region) {
    const job_t job = convolution_job(2);
    std::atomic<int> agreed = 0;
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 4; ++i) agreed += int(job.agrees_on(on));
    {
        std::vector<std::jthread> callers(4);
        for (auto &caller : callers)
            caller = std::jthread([&] { agreed += int(job.agrees_on(on)); });
    }
    EXPECT_EQ(agreed, 8);
}

TEST(shares, make_the_whole_result_in_any_order) {
    for_each_job([](const job_t &job) {
        if (job.pd.get_prop_kind() >= prop_kind::backward) return;
        for (const int shares : {1, 3, 50})
            EXPECT_TRUE(job.agrees([&](const arguments &args) {
                for (int share = shares - 1; share >= 0; --share)
                    job.operation.execute_share(args, share, shares);
            })) << shares
                << " shares";
    });
}

TEST(shares, each_do_only_their_part) {
    const job_t job = convolution_job(2);
    EXPECT_FALSE(
        job.agrees([&](const arguments &args) { job.operation.execute_share(args, 0, 2); }));
    EXPECT_TRUE(is_invalid({"2 of 2"}, [&] { job.operation.execute_share(job.args, 2, 2); }));

    const layer_t l;
    const convolution_backward_weights::primitive_desc pd(
        cpu, l.alg, l.src, l.weights, l.dst, l.strides, l.padding, l.padding, l.describe());
    EXPECT_TRUE(is_not_offered({"backward_weights"},
                               [&] { primitive(pd).execute_share(arguments_for(pd), 0, 2); }));
}

TEST(scratchpad, of_the_caller_may_lie_anywhere_and_is_not_overrun) {
    const job_t job = convolution_job(2, scratchpad_mode::user);
    const size_t bytes = job.pd.scratchpad_desc().get_size(), margin = 128;
    ASSERT_GT(bytes, 0);
    for (const size_t offset : {1, 17, 64}) {
        std::vector<char> buffer(offset + bytes + margin, -1);
        EXPECT_TRUE(job.agrees([&](arguments args) {
            args[KILN_ARG_SCRATCHPAD] = memory(job.pd.scratchpad_desc(), cpu, &buffer[offset]);
            job.operation.execute(on, args);
        }));
        EXPECT_LT(std::count(buffer.begin(), buffer.end(), -1), buffer.size());
        EXPECT_EQ(std::count(buffer.begin(), buffer.begin() + offset, -1), offset);
        EXPECT_EQ(std::count(buffer.end() - margin, buffer.end(), -1), margin);
    }
}

TEST(empty_batch, needs_no_buffers) {
    const layer_t layer{.src = {{0, 32, 20, 20}, f32, tag::any},
                        .dst = {{0, 48, 20, 20}, f32, tag::any}};
    const auto pd = layer.describe();
    EXPECT_EQ(pd.dst_desc().get_size(), 0);
    EXPECT_NO_THROW(convolution_forward(pd).execute(on, arguments_for(pd)));
}

TEST(weights, one_scale_and_zero_point_a_group_serve_all_its_channels) {
    layer_t layer{.src = {{1, 2, 1, 1}, u8, tag::nhwc},
                  .weights = {{2, 3, 1, 1, 1}, s8, tag::goihw},
                  .bias = {},
                  .dst = {{1, 6, 1, 1}, f32, tag::nhwc},
                  .padding = {0, 0}};
    layer.attr.set_scales_mask(KILN_ARG_WEIGHTS, 1);
    layer.attr.set_zero_points_mask(KILN_ARG_WEIGHTS, 1);
    const memory dst(layer.dst, cpu);
    convolution_forward(layer.describe())
        .execute(
            on,
            {{KILN_ARG_SRC, holding(layer.src, {1, 2})},
             {KILN_ARG_WEIGHTS, holding(layer.weights, {5, 6, 7})},
             {KILN_ARG_ATTR_SCALES | KILN_ARG_WEIGHTS, holding({{2}, f32, tag::x}, {1, 10})},
             {KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_WEIGHTS, holding({{2}, s32, tag::x}, {1, 4})},
             {KILN_ARG_DST, dst}});
    EXPECT_EQ(values_of(dst), (std::vector<float>{4, 5, 6, 20, 40, 60}));
}

TEST(weights, give_the_same_bits_in_place_as_packed_for_any_number_of_rows) {
    const auto product = [](const memory &src, const memory &weights, tag layout) {
        const memory::dims dims = weights.get_desc().get_dims();
        const matmul::primitive_desc pd(cpu, src.get_desc(),
                                        {dims, weights.get_desc().get_data_type(), layout},
                                        {{src.get_desc().get_dims()[0], dims[1]}, f32, tag::ab});
        const memory laid_out(pd.weights_desc(), cpu), dst(pd.dst_desc(), cpu);
        reorder(weights, laid_out).execute(on, weights, laid_out);
        matmul(pd).execute(
            on, {{KILN_ARG_SRC, src}, {KILN_ARG_WEIGHTS, laid_out}, {KILN_ARG_DST, dst}});
        return bytes_of(dst);
    };
    // Many chunks and passes, partial squares and panels, and steps that share a vector.
    for (const desc &matrix : {desc({150, 2100}, f32, tag::ab), desc({37, 45}, f16, tag::ab),
                               desc({16, 17}, bf16, tag::ab), desc({64, 4}, f32, tag::ab)}) {
        const memory weights = random_memory(matrix);
        for (const memory::dim rows : {1, 2, 7, 16, 31, 70}) {
            const memory src = random_memory({{rows, matrix.get_dims()[0]}, f32, tag::ab});
            for (const cpu_isa isa : {cpu_isa::avx2, cpu_isa::avx512_core}) {
                const isa_cap_t cap(isa);
                const std::vector<char> expected = product(src, weights, tag::any);
                for (const tag layout : {tag::ab, tag::ba})
                    EXPECT_TRUE(product(src, weights, layout) == expected)
                        << rows << " rows, " << matrix.get_dims()[1] << " columns";
            }
        }
    }
}

TEST(portable_path, packs_the_same_bytes_and_reads_them) {
    for (const auto &[src_type, type] : {std::pair{f32, f32}, {f32, f16}, {bf16, bf16}, {u8, s8}}) {
        for (const memory::dims &sizes : {memory::dims{1, 48, 32, 3, 3}, {16, 3, 2, 3, 3}}) {
            const layer_t layer{.src = {{1, 32, 9, 9}, src_type, tag::any},
                                .weights = {sizes, type, tag::any},
                                .dst = {{1, 48, 9, 9}, f32, tag::any}};
            const desc packed = layer.describe().weights_desc();
            const job_t generated(
                reorder::primitive_desc(cpu, {sizes, type, tag::goihw}, cpu, packed));
            const isa_cap_t cap(cpu_isa::sse41);
            const memory &plain = generated.args.at(KILN_ARG_SRC),
                         &dst = generated.args.at(KILN_ARG_DST);
            EXPECT_TRUE(generated.agrees(
                [&](const arguments &args) { reorder(plain, dst).execute(on, args); }));
            EXPECT_EQ(values_of(dst), values_of(plain));
        }
    }
}

TEST(portable_path, rounds_to_nearest_even_and_saturates) {
    const isa_cap_t cap(cpu_isa::sse41);
    const auto stored_as = [](memory::data_type type, const std::vector<float> &values) {
        return values_of(holding({{memory::dim(values.size())}, type, tag::a}, values));
    };
    using list = std::vector<float>;
    EXPECT_EQ(stored_as(s8, {0.5F, 1.5F, -2.5F, 300, -1e20F, NAN}),
              (list{0, 2, -2, 127, -128, -128}));
    EXPECT_EQ(stored_as(s32, {INFINITY, NAN}), (list{2147483520.F, -2147483648.F}));
    EXPECT_EQ(stored_as(bf16, {257, 259, -0x1.ffp127F}), (list{256, 260, -INFINITY}));
    EXPECT_EQ(stored_as(f16, {2049, 2051, 65519, -65520, 0x1p-25F, 0x3p-25F, 0x1.fffp-15F}),
              (list{2048, 2052, 65504, -INFINITY, 0, 0x1p-23F, 0x1p-14F}));
    EXPECT_TRUE(std::isnan(stored_as(f16, {NAN})[0]) && std::isnan(stored_as(bf16, {NAN})[0]));
}

} // namespace
} // namespace kiln::test
