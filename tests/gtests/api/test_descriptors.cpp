// Memory descriptors, memories, and the queries of attributes and primitive descriptors.
#include "fixtures.hpp"

namespace kiln::test {
namespace {

using dims = memory::dims;

TEST(desc, tags_give_strides_blocks_and_padding) {
    EXPECT_EQ(desc({2, 3, 4, 5}, f32, tag::nhwc).get_strides(), (dims{60, 1, 15, 3}));
    const desc weights({20, 9, 3, 3}, s8, tag::OIhw4i16o4i);
    EXPECT_EQ(weights.get_padded_dims(), (dims{32, 16, 3, 3}));
    EXPECT_EQ(weights.get_strides(), (dims{2304, 2304, 768, 256}));
    EXPECT_EQ(weights.get_inner_blks(), (dims{4, 16, 4}));
    EXPECT_EQ(weights.get_inner_idxs(), (dims{1, 0, 1}));
    EXPECT_EQ(weights.get_size(), 32 * 16 * 9);
    EXPECT_EQ(desc({3}, u4, tag::a).get_size(), 2);
}

TEST(desc, every_tag_has_exactly_one_rank) {
    for (int value = int(tag::a); value <= int(tag::aCBdef16b16c); ++value) {
        int ranks = 0;
        for (size_t rank = 1; rank <= KILN_MAX_NDIMS; ++rank)
            ranks += int(bool(desc(dims(rank, 2), f32, tag(value), true)));
        EXPECT_EQ(ranks, 1) << "tag " << value;
    }
}

TEST(desc, equality_ignores_how_it_was_made_and_the_strides_of_unit_axes) {
    const desc channels_last({2, 3, 4, 5}, f32, tag::nhwc);
    EXPECT_TRUE(channels_last == desc({2, 3, 4, 5}, f32, {60, 1, 15, 3}));
    EXPECT_TRUE(channels_last != desc({2, 3, 4, 5}, f32, tag::nchw));
    EXPECT_TRUE(channels_last != desc({2, 3, 4, 5}, s32, tag::nhwc));
    EXPECT_TRUE(desc({2, 3, 1, 1}, f32, tag::nhwc) == desc({2, 3, 1, 1}, f32, tag::nchw));
    EXPECT_TRUE(desc() == desc({}, undef, tag::undef));
}

TEST(desc, bad_sizes_and_strides_are_refused) {
    EXPECT_TRUE(is_invalid({"abcd", "2x3"}, [] { desc({2, 3}, f32, tag::nchw); }));
    EXPECT_TRUE(is_invalid({"negative", "2x-3"}, [] { desc({2, -3}, f32, tag::ab); }));
    EXPECT_TRUE(is_invalid({"12", "13"}, [] { desc(dims(13, 1), f32, tag::any); }));
    EXPECT_TRUE(is_invalid({"too large"}, [] { desc({1LL << 40, 1LL << 40}, u8, tag::ab); }));
    EXPECT_TRUE(is_invalid({"too large"}, [] { desc({1 << 20, 2}, u8, {1LL << 47, 1}); }));
    EXPECT_TRUE(is_invalid({"overlap", "at least 3"}, [] { desc({2, 3}, f32, {2, 1}); }));
    EXPECT_TRUE(is_invalid({"-1"}, [] { desc({2, 3}, f32, {3, -1}); }));
    EXPECT_TRUE(is_invalid({"data type"}, [] { desc({2}, undef, tag::a); }));
    EXPECT_FALSE(desc({2, 3}, f32, tag::nchw, true));
}

TEST(desc, a_view_reads_its_box_of_the_whole_buffer) {
    const memory whole = holding({{3, 4}, f32, tag::ba}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
    const desc box = whole.get_desc().submemory_desc({2, 2}, {1, 2});
    EXPECT_EQ(values_of(memory(box, cpu, whole.get_data_handle())),
              (std::vector<float>{6, 7, 10, 11}));
    EXPECT_TRUE(is_invalid({"axis 1", "offset 3"}, [&] {
        whole.get_desc().submemory_desc({2, 2}, {0, 3});
    }));
    EXPECT_TRUE(is_not_offered({"blocks of 8"}, [] {
        desc({1, 16, 2}, f32, tag::nCw8c).submemory_desc({1, 8, 2}, {0, 4, 0});
    }));
}

TEST(desc, reshape_keeps_every_element_in_place) {
    const desc image({2, 12, 4, 6}, f32, tag::nhwc), blocked({2, 12, 4, 6}, f32, tag::nChw8c);
    const std::pair<desc, dims> cases[] = {{image, {2, 12, 24}},
                                           {image, {2, 3, 4, 2, 12}},
                                           {image, {1, 2, 12, 1, 24, 1}},
                                           {blocked, {2, 1, 12, 3, 8}},
                                           {{{1, 6, 1}, f32, tag::abc}, {2, 3}}};
    for (const auto &[from, sizes] : cases) {
        const memory data = random_memory(from);
        EXPECT_EQ(values_of(memory(from.reshape(sizes), cpu, data.get_data_handle())),
                  values_of(data));
    }
    EXPECT_TRUE(is_invalid({"adjacent"}, [&] { image.reshape({2, 288}); }));
    EXPECT_TRUE(is_invalid({"blocked axis 1"}, [&] { blocked.reshape({2, 3, 4, 4, 6}); }));
    EXPECT_TRUE(is_invalid({"element counts"}, [&] { image.reshape({2, 5}); }));
}

TEST(desc, permute_axes_renames_them) {
    EXPECT_TRUE(desc({2, 3, 4}, f32, tag::abc).permute_axes({2, 0, 1}) ==
                desc({3, 4, 2}, f32, tag::cab));
    EXPECT_TRUE(is_invalid({"once"}, [] { desc({2, 3}, f32, tag::ab).permute_axes({0, 0}); }));
}

TEST(desc, a_blob_restores_it_and_notices_damage) {
    const desc packed =
        layer_t{.weights = {{48, 32, 3, 3}, f32, tag::any}}.describe().weights_desc();
    std::vector<uint8_t> blob = packed.get_blob();
    EXPECT_TRUE(desc(blob) == packed);
    blob[9] ^= 1;
    EXPECT_TRUE(is_invalid({"damaged"}, [&] { return desc(blob); }));
}

TEST(memory, allocates_aligned_with_zero_padding) {
    const memory blocked({{1, 3, 2}, f32, tag::nCw8c}, cpu);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(blocked.get_data_handle()) % 64, 0);
    for (const int lane : {3, 7, 11, 15}) EXPECT_EQ(blocked.map_data<uint32_t>()[lane], 0);
    EXPECT_EQ(memory(desc(), cpu).get_data_handle(), nullptr);
    EXPECT_TRUE(is_invalid({"layout", "any"}, [] { memory({{2}, f32, tag::any}, cpu); }));
}

TEST(memory, holds_a_scalar) {
    const memory scale(desc::host_scalar(f32), 0.5F);
    EXPECT_EQ(scale.get_host_scalar_value<float>(), 0.5F);
    EXPECT_TRUE(is_invalid({"8 bytes", "f32"}, [&] { scale.set_host_scalar_value(0.5); }));
}

TEST(engine, only_the_cpu_exists) {
    EXPECT_EQ(engine::get_count(engine::kind::cpu), 1);
    EXPECT_EQ(engine::get_count(engine::kind::gpu), 0);
    EXPECT_TRUE(is_invalid({"cpu"}, [] { engine(engine::kind::gpu, 0); }));
    EXPECT_TRUE(is_invalid({"empty"}, [] { memory().get_desc(); }));
}

TEST(attributes, give_back_what_was_set_and_are_copied_by_the_descriptor) {
    post_ops ops;
    ops.append_sum(2, 0, f32);
    ops.append_eltwise(algorithm::eltwise_clip, -1, 6);
    ops.append_binary(algorithm::binary_mul, {{1, 48, 1, 1}, f32, tag::any});
    ops.append_prelu(2);
    layer_t layer;
    layer.attr.set_post_ops(ops);
    layer.attr.set_deterministic(true);
    layer.attr.set_max_threads(3);
    const auto pd = layer.describe();
    layer.attr.set_post_ops({});

    EXPECT_TRUE(pd.get_primitive_attr().get_deterministic());
    EXPECT_EQ(pd.get_primitive_attr().get_max_threads(), 3);
    const post_ops kept = pd.get_primitive_attr().get_post_ops();
    ASSERT_EQ(kept.len(), 4);
    EXPECT_EQ(kept.kind(3), primitive::kind::prelu);
    algorithm alg{};
    float alpha = 0, beta = 0;
    kept.get_params_eltwise(1, alg, alpha, beta);
    EXPECT_EQ(std::tuple(alg, alpha, beta), std::tuple(algorithm::eltwise_clip, -1.F, 6.F));
    desc operand;
    kept.get_params_binary(2, alg, operand);
    EXPECT_TRUE(operand == desc({1, 48, 1, 1}, f32, tag::nchw));
    EXPECT_TRUE(is_invalid({"eltwise, not sum"}, [&] { kept.get_params_sum(1, alpha); }));
}

TEST(primitive_desc, answers_queries_and_resolves_any) {
    const layer_t layer{.src = {{2, 32, 20, 20}, f32, tag::any},
                        .dst = {{2, 48, 9, 20}, f32, tag::any},
                        .strides = {2, 1},
                        .dilates = {1, 0},
                        .alg = algorithm::convolution_auto};
    const auto pd = layer.describe();
    EXPECT_TRUE(pd.src_desc() == desc({2, 32, 20, 20}, f32, tag::nhwc));
    EXPECT_TRUE(pd.dst_desc() == desc({2, 48, 9, 20}, f32, tag::nhwc));
    EXPECT_TRUE(pd.bias_desc() == layer.bias);
    EXPECT_TRUE(pd.diff_src_desc().is_zero());
    EXPECT_TRUE(pd.scratchpad_desc().is_zero());
    EXPECT_EQ(pd.get_algorithm(), algorithm::convolution_direct);
    EXPECT_EQ(pd.get_prop_kind(), inference);
    EXPECT_EQ(pd.get_strides(), layer.strides);
    EXPECT_EQ(pd.get_dilations(), layer.dilates);
    EXPECT_EQ(pd.query_s64(query::num_of_inputs_s32), 3);
    EXPECT_TRUE(pd.get_engine() == cpu);
}

TEST(primitive_desc, comes_back_from_a_plain_primitive_in_its_own_class_only) {
    const primitive any = convolution_forward(layer_t{}.describe());
    EXPECT_EQ(any.get_kind(), primitive::kind::convolution);
    EXPECT_TRUE(convolution_forward::primitive_desc(any.get_primitive_desc()).dst_desc() ==
                layer_t{}.dst);
    EXPECT_TRUE(is_invalid({"convolution"},
                           [&] { return matmul::primitive_desc(any.get_primitive_desc()); }));
}

TEST(primitive_desc, next_impl_ends_at_the_portable_path) {
    auto pd = layer_t{}.describe();
    while (pd.next_impl()) {
    }
    EXPECT_STREQ(pd.impl_info_str(), "ref_conv:any");
}

TEST(primitive_desc, the_isa_cap_acts_at_any_time) {
    const std::string uncapped = layer_t{}.describe().impl_info_str();
    {
        const isa_cap_t cap(cpu_isa::sse41);
        EXPECT_EQ(get_effective_cpu_isa(), cpu_isa::sse41);
        EXPECT_STREQ(layer_t{}.describe().impl_info_str(), "ref_conv:any");
    }
    EXPECT_EQ(layer_t{}.describe().impl_info_str(), uncapped);
}

TEST(verbose, reports_refusals_the_choice_and_times_only_when_asked) {
    const isa_cap_t cap(cpu_isa::sse41);
    const layer_t layer{.src = {{1, 32, 1, 1}, f32, tag::nchw},
                        .dst = {{1, 48, 1, 1}, f32, tag::nchw}};
    const arguments args = arguments_for(layer.describe());
    const auto output_at = [&](int level) {
        testing::internal::CaptureStdout();
        set_verbose(level);
        convolution_forward(layer.describe()).execute(on, args);
        return testing::internal::GetCapturedStdout();
    };
    const std::string output = output_at(1);
    for (const char *phrase :
         {"declined,convolution,jit_conv,", "needs AVX2", "chosen,convolution,ref_conv",
          "weights f32 48x32x3x3 abcd", "exec,", " ms\n"})
        EXPECT_NE(output.find(phrase), std::string::npos) << phrase << " is not in " << output;
    EXPECT_EQ(output_at(0), "");
}

} // namespace
} // namespace kiln::test
