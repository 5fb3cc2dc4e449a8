// What the C API adds to the C++ one: statuses, ownership and the mixing of both.
// tests/install/drop_in.cpp runs every primitive through it, beside oneDNN.
#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <thread>

#include "api/dispatch.hpp"
#include "drawn_calls.hpp"
#include "kiln/compat/oneapi/dnnl/dnnl.hpp"
#include "kiln/compat/oneapi/dnnl/dnnl_debug.h"
#include "kiln/compat/oneapi/dnnl/dnnl_threadpool.h"

namespace kiln::test {
namespace {

using tag = memory::format_tag;
constexpr auto f32 = memory::data_type::f32;
constexpr auto inference = prop_kind::forward_inference;

const engine cpu(engine::kind::cpu, 0);
const memory::desc image({1, 8, 6, 6}, f32, tag::nhwc), small({1, 8, 4, 4}, f32, tag::nhwc);

std::string message() { return dnnl_get_last_error_message(); }

// Takes over what a C function makes.
template <typename primitive_t, typename function_t, typename... arguments_t>
typename primitive_t::primitive_desc made_by(function_t function, arguments_t... arguments) {
    dnnl_primitive_desc_t raw = nullptr;
    EXPECT_EQ(function(&raw, cpu.get(), arguments...), dnnl_success) << message();
    typename primitive_t::primitive_desc pd(raw);
    dnnl_primitive_desc_destroy(raw);
    return pd;
}

// The result for a source of 0, 1, 2 and so on.
std::vector<float> result_of(const primitive_desc_base &pd) {
    std::vector<float> src(pd.src_desc().get_size() / 4), dst(pd.dst_desc().get_size() / 4);
    std::iota(src.begin(), src.end(), 0.F);
    primitive(pd).execute(stream(cpu), {{KILN_ARG_SRC, {pd.src_desc(), cpu, src.data()}},
                                        {KILN_ARG_DST, {pd.dst_desc(), cpu, dst.data()}}});
    return dst;
}

TEST(c_api, only_the_functions_that_free_take_null) {
    EXPECT_EQ(functions_that_take_null(), "dnnl_primitive_desc_destroy dnnl_primitive_destroy "
                                          "dnnl_engine_destroy dnnl_stream_destroy "
                                          "dnnl_post_ops_destroy dnnl_primitive_attr_destroy "
                                          "dnnl_memory_desc_destroy dnnl_memory_destroy ");
}

TEST(c_api, drawn_calls_succeed_or_say_why_not) {
    std::mt19937 random(5);
    int refused = 0, described = 0;
    for (int draw = 0; draw < 1500; ++draw) {
        std::array<uint8_t, 400> bytes{};
        for (uint8_t &byte : bytes) byte = uint8_t(random());
        const calls_t calls = try_drawn_calls(bytes);
        ASSERT_EQ(calls.complaint, "") << "draw " << draw;
        refused += calls.refused;
        described += calls.described;
    }
    EXPECT_GT(refused, 1000);
    EXPECT_GT(described, 100);
}

TEST(c_api, a_failure_leaves_the_result_alone_and_its_message_with_the_thread) {
    dnnl_primitive_desc_t pd = nullptr;
    EXPECT_EQ(dnnl_reorder_primitive_desc_create(&pd, image.get(), cpu.get(), small.get(),
                                                 cpu.get(), nullptr),
              dnnl_invalid_arguments);
    EXPECT_EQ(pd, nullptr);
    std::thread([] {
        EXPECT_EQ(message(), "");
        dnnl_stream_wait(nullptr);
        EXPECT_EQ(message(), "stream is null");
    }).join();
    EXPECT_NE(message().find("1x8x4x4"), std::string::npos) << message();
}

TEST(c_api, a_host_scalar_of_many_elements_is_refused_before_it_is_allocated) {
    const memory::desc vast({memory::dim(1) << 44}, f32, tag::a);
    dnnl_memory_t scalar = nullptr;
    float value = 1;
    EXPECT_EQ(dnnl_memory_create_host_scalar(&scalar, vast.get(), &value), dnnl_invalid_arguments);
    EXPECT_NE(message().find("one element"), std::string::npos) << message();
}

struct broken_pool_t : threadpool_interop::threadpool_iface {
    int get_num_threads() const override { return 2; }
    bool get_in_parallel() const override { return false; }
    void parallel_for(int, const std::function<void(int, int)> &) override { throw 7; }
    uint64_t get_flags() const override { return 0; }
};

TEST(c_api, what_a_pool_throws_becomes_a_status) {
    const memory from({{512, 512}, f32, tag::ab}, cpu), to({{512, 512}, f32, tag::ba}, cpu);
    dnnl_primitive_desc_t pd = nullptr;
    ASSERT_EQ(dnnl_threadpool_interop_set_max_concurrency(2), dnnl_success);
    dnnl_reorder_primitive_desc_create(&pd, from.get_desc().get(), cpu.get(), to.get_desc().get(),
                                       cpu.get(), nullptr);
    dnnl_threadpool_interop_set_max_concurrency(0);
    EXPECT_EQ(reorder::primitive_desc(pd).get_primitive_attr().get_max_threads(), 2);
    const primitive copy(pd);
    dnnl_primitive_desc_destroy(pd);

    broken_pool_t pool;
    dnnl_stream_t raw = nullptr;
    ASSERT_EQ(dnnl_threadpool_interop_stream_create(&raw, cpu.get(), &pool), dnnl_success);
    const stream owner(raw);
    const dnnl_exec_arg_t args[] = {
        {DNNL_ARG_FROM, from.get()}, {DNNL_ARG_TO, to.get()}, {DNNL_ARG_TO, from.get()}};
    EXPECT_EQ(dnnl_primitive_execute(copy.get(), raw, 2, args), dnnl_runtime_error);
    EXPECT_EQ(dnnl_primitive_execute_share(copy.get(), 3, args, 0, 1), dnnl_invalid_arguments);
    EXPECT_EQ(message(), "args has dst twice");
}

TEST(c_api, a_memory_and_a_primitive_outlive_their_descriptors) {
    dnnl_memory_desc_t desc = nullptr;
    dnnl_memory_t raw = nullptr;
    dnnl_primitive_desc_t pd = nullptr;
    dnnl_primitive_t made = nullptr;
    dnnl_memory_desc_clone(&desc, image.get());
    dnnl_memory_create(&raw, desc, cpu.get(), DNNL_MEMORY_ALLOCATE);
    dnnl_eltwise_forward_primitive_desc_create(&pd, cpu.get(), dnnl_forward, dnnl_eltwise_abs, desc,
                                               desc, 0, 0, nullptr);
    ASSERT_EQ(dnnl_primitive_create(&made, pd), dnnl_success);
    const std::string first = eltwise_forward::primitive_desc(pd).impl_info_str();
    while (dnnl_primitive_desc_next_impl(pd) == dnnl_success) continue;
    EXPECT_EQ(dnnl_primitive_desc_next_impl(pd), dnnl_last_impl_reached);
    EXPECT_TRUE(
        std::string(eltwise_forward::primitive_desc(pd).impl_info_str()).starts_with("ref"));
    dnnl_primitive_desc_destroy(pd);
    dnnl_memory_desc_destroy(desc);

    const memory values(raw);
    const primitive absolute(made);
    EXPECT_EQ(values.get_desc(), image);
    EXPECT_EQ(eltwise_forward::primitive_desc(absolute.get_primitive_desc()).impl_info_str(),
              first);
    std::fill_n(values.map_data<float>(), 8 * 6 * 6, -2.F);
    const dnnl_exec_arg_t args[] = {
        {DNNL_ARG_SRC, raw}, {DNNL_ARG_DST, raw}, {DNNL_ARG_BIAS, nullptr}};
    EXPECT_EQ(dnnl_primitive_execute_share(made, 3, args, 0, 1), dnnl_success);
    EXPECT_EQ(values.map_data<float>()[8 * 6 * 6 - 1], 2);
}

TEST(c_api, every_tag_and_type_converts_to_the_one_of_its_name) {
    for (int number = int(tag::a); number <= dnnl_format_tag_last - 1; ++number)
        EXPECT_NE(memory::convert_to_c(tag(number)), dnnl_format_tag_undef) << number;
    EXPECT_TRUE(tag::gOIhw4i16o4i == dnnl_gOIhw4i16o4i && dnnl_nhwc != tag::nchw);
    EXPECT_STREQ(dnnl_fmt_tag2str(dnnl_nChw16c), "aBcd16b");
    for (int type = 1; type <= int(memory::data_type::s64); ++type)
        EXPECT_EQ(dnnl_dt2str(memory::convert_to_c(memory::data_type(type))),
                  impl::text(memory::data_type(type)));
    EXPECT_EQ(convert_to_c(primitive::kind::matmul), dnnl_matmul);
    EXPECT_EQ(convert_to_c(query::scratchpad_md), dnnl_query_scratchpad_md);
}

TEST(c_api, reaches_the_attributes_that_onednn_lacks) {
    const primitive_attr attr;
    dnnl_primitive_attr_set_algorithms(attr.get(), dnnl_algorithms_fast);
    dnnl_primitive_attr_set_max_weights_growth(attr.get(), 3);
    dnnl_primitive_attr_set_max_threads(attr.get(), 5);
    dnnl_primitive_attr_set_padding_mode(attr.get(), dnnl_padding_mode_replicate);
    EXPECT_EQ(attr.get_algorithms(), algorithms::fast);
    EXPECT_EQ(attr.get_max_weights_growth(), 3);
    EXPECT_EQ(attr.get_max_threads(), 5);
    EXPECT_EQ(attr.get_padding_mode(), padding_mode::replicate);
}

TEST(c_api, reaches_the_windows_that_onednn_lacks) {
    EXPECT_EQ(result_of(made_by<pooling_forward>(
                  dnnl_adaptive_pooling_forward_primitive_desc_create, dnnl_forward_inference,
                  dnnl_pooling_max, image.get(), small.get(), nullptr)),
              result_of(pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_max,
                                                        image, small)));
    const resampling_rule rule{
        resampling_coordinates::asymmetric, resampling_rounding::down, {0.7F, 0.8F}};
    EXPECT_EQ(result_of(made_by<resampling_forward>(
                  dnnl_resampling_forward_primitive_desc_create_with_rule, dnnl_forward_inference,
                  dnnl_resampling_nearest, image.get(), small.get(),
                  dnnl_resampling_coordinates_asymmetric, dnnl_resampling_rounding_down,
                  rule.factors.data(), nullptr)),
              result_of(resampling_forward::primitive_desc(
                  cpu, inference, algorithm::resampling_nearest, image, small, rule)));
}

TEST(c_api, reaches_attention) {
    const memory::desc heads({1, 1, 2, 1}, f32, tag::abcd);
    const primitive attention(made_by<attention_forward>(
        dnnl_attention_forward_primitive_desc_create, heads.get(), heads.get(), heads.get(),
        nullptr, heads.get(), 0.F, dnnl_causal_mask_top_left, nullptr));
    std::array<float, 2> values{2, 6}, means{};
    const memory in(heads, cpu, values.data()), out(heads, cpu, means.data());
    const dnnl_exec_arg_t args[] = {{DNNL_ARG_QUERIES, in.get()},
                                    {DNNL_ARG_KEYS, in.get()},
                                    {DNNL_ARG_VALUES, in.get()},
                                    {DNNL_ARG_DST, out.get()}};
    ASSERT_EQ(dnnl_primitive_execute(attention.get(), stream(cpu).get(), 4, args), dnnl_success);
    EXPECT_FLOAT_EQ(means[0], 2);
    EXPECT_FLOAT_EQ(means[1], 4);
}

TEST(c_api, a_gemm_leaves_its_message) {
    float one = 1;
    EXPECT_EQ(dnnl_sgemm('X', 'N', 1, 1, 1, 1, &one, 1, &one, 1, 0, &one, 1),
              dnnl_invalid_arguments);
    EXPECT_EQ(message(), "the trans of A must be N or T, but is 'X'");
}

} // namespace
} // namespace kiln::test
