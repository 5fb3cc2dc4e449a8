// Problems and arguments that are refused, and what the messages say.
#include "jobs.hpp"

namespace kiln::test {
namespace {

std::function<void()> describing(const layer_t &layer) {
    return [layer] { layer.describe(); };
}

layer_t int8_layer() {
    return {.src = {{2, 32, 20, 20}, u8, tag::nhwc}, .weights = {{2, 24, 16, 3, 3}, s8, tag::any}};
}

TEST(convolution, refuses_shapes_that_do_not_fit) {
    EXPECT_TRUE(is_invalid({"src has 30 channels", "need 32"},
                           describing({.src = {{2, 30, 20, 20}, f32, tag::any}})));
    EXPECT_TRUE(is_invalid({"bias has 47", "need 48"}, describing({.bias = {{47}, f32, tag::x}})));
    EXPECT_TRUE(is_invalid({"batch is 2 in src", "3 in dst"},
                           describing({.dst = {{3, 48, 20, 20}, f32, tag::any}})));
    EXPECT_TRUE(
        is_invalid({"dst has size 20", "needs 10", "stride 2"}, describing({.strides = {1, 2}})));
    EXPECT_TRUE(is_invalid({"strides needs 2", "has 1"}, describing({.strides = {1}})));
    EXPECT_TRUE(is_invalid({"strides must be from 1", "has 0"}, describing({.strides = {0, 1}})));
    EXPECT_TRUE(is_invalid({"dilations"}, describing({.dilates = {INT64_MAX, 0}})));
    EXPECT_TRUE(is_invalid({"padding_l", "-1"}, describing({.padding = {-1, 1}})));
    EXPECT_TRUE(
        is_invalid({"weights", "empty"}, describing({.weights = {{48, 32, 0, 3}, f32, tag::any}})));
    EXPECT_TRUE(is_invalid({"src", "zero descriptor"}, describing({.src = {}})));
    EXPECT_TRUE(is_invalid({"dst is written"},
                           describing({.dst = {{2, 48, 20, 20}, f32, {0, 1, 960, 48}}})));
    EXPECT_TRUE(is_invalid({"backward_data"}, describing({.prop = prop_kind::backward_data})));
    EXPECT_TRUE(is_invalid({"convolution_auto", "is eltwise_relu"},
                           describing({.alg = algorithm::eltwise_relu})));
    EXPECT_FALSE(layer_t{.strides = {1}}.describe(true));
}

TEST(convolution, refuses_types_and_names_the_accepted_ones) {
    EXPECT_TRUE(is_not_offered({"u8 src", "must be s8", "are f32"},
                               describing({.src = {{2, 32, 20, 20}, u8, tag::any}})));
    EXPECT_TRUE(
        is_not_offered({"dst", "is f64"}, describing({.dst = {{2, 48, 20, 20}, f64, tag::any}})));
}

TEST(convolution, refuses_masks_and_names_the_accepted_ones) {
    layer_t layer = int8_layer();
    layer.attr.set_scales_mask(KILN_ARG_WEIGHTS, 2);
    EXPECT_TRUE(is_not_offered({"weights scales", "0 or 1 or 3", "is 2"}, describing(layer)));
    layer = {};
    layer.attr.set_zero_points_mask(KILN_ARG_SRC, 0);
    EXPECT_TRUE(is_not_offered({"takes no src zero points"}, describing(layer)));
}

TEST(convolution, lists_why_each_candidate_declined) {
    const isa_cap_t cap(cpu_isa::sse41);
    EXPECT_TRUE(is_not_offered({"jit_conv: ", "ref: the portable path has no Winograd"},
                               describing({.alg = algorithm::convolution_winograd})));
}

TEST(post_ops, are_checked_against_dst) {
    const auto with = [](const std::function<void(post_ops &)> &append) {
        return [append] {
            post_ops ops;
            append(ops);
            layer_t layer;
            layer.attr.set_post_ops(ops);
            layer.describe();
        };
    };
    EXPECT_TRUE(
        is_invalid({"sum", "f32", "s8"}, with([](post_ops &ops) { ops.append_sum(1, 0, s8); })));
    EXPECT_TRUE(is_invalid({"below 16"}, with([](post_ops &ops) { ops.append_prelu(16); })));
    EXPECT_TRUE(
        is_invalid({"post-op 0's src_1", "2x48x20x20", "1x47x1x1"}, with([](post_ops &ops) {
                       ops.append_binary(algorithm::binary_add, {{1, 47, 1, 1}, f32, tag::nchw});
                   })));
    EXPECT_TRUE(is_invalid({"eltwise_*", "binary_add"}, with([](post_ops &ops) {
                               ops.append_eltwise(algorithm::binary_add, 0, 0);
                           })));
    EXPECT_TRUE(is_invalid({"at most 32"}, with([](post_ops &ops) {
                               for (int i = 0; i < 33; ++i) ops.append_prelu(0);
                           })));
}

TEST(other_primitives, refuse_shapes_that_do_not_fit) {
    const desc a({2, 3}, f32, tag::ab), b({4, 3}, f32, tag::ab), image({1, 2, 4}, f32, tag::ncw);
    EXPECT_TRUE(is_invalid({"2x3", "4x3"}, [&] { reorder::primitive_desc(cpu, a, cpu, b); }));
    EXPECT_TRUE(is_invalid({"K is 3 in src", "4 in weights"},
                           [&] { matmul::primitive_desc(cpu, a, b, a); }));
    EXPECT_TRUE(is_invalid({"OC is 4 in weights"}, [&] {
        inner_product_forward::primitive_desc(cpu, inference, a, b, a);
    }));
    EXPECT_TRUE(is_invalid({"src_1", "4x3"},
                           [&] { binary::primitive_desc(cpu, algorithm::binary_add, a, b, a); }));
    EXPECT_TRUE(is_invalid(
        {"src_2"}, [&] { binary::primitive_desc(cpu, algorithm::binary_select, a, a, a); }));
    EXPECT_TRUE(is_invalid({"scales", "2 sources"}, [&] {
        sum::primitive_desc(cpu, {1.F}, {a, a});
    }));
    EXPECT_TRUE(is_invalid({"src 1", "axis 1"}, [&] { concat::primitive_desc(cpu, 1, {a, b}); }));
    EXPECT_TRUE(is_invalid({"axis", "is 2"}, [&] {
        softmax_forward::primitive_desc(cpu, inference, algorithm::softmax_log, a, a, 2);
    }));
    EXPECT_TRUE(is_invalid({"needs 3"}, [&] {
        pooling_forward::primitive_desc(cpu, inference, algorithm::pooling_max, image, image, {1},
                                        {2}, {0}, {0}, {0});
    }));
    EXPECT_TRUE(is_invalid({"factor", "-1"}, [&] {
        resampling_forward::primitive_desc(cpu, inference, algorithm::resampling_linear,
                                           std::vector{-1.F}, image);
    }));
    EXPECT_TRUE(is_invalid({"flags", "32"}, [&] {
        batch_normalization_forward::primitive_desc(cpu, inference, a, a, 0,
                                                    normalization_flags::rms_norm);
    }));
}

// An int8 convolution with every kind of argument. Each test spoils one.
class execute : public testing::Test {
protected:
    static constexpr int scales = KILN_ARG_ATTR_SCALES | KILN_ARG_WEIGHTS;

    execute() {
        layer_t layer = int8_layer();
        layer.attr.set_scales_mask(KILN_ARG_WEIGHTS, 3);
        layer.attr.set_scratchpad_mode(scratchpad_mode::user);
        layer.dst = {{2, 48, 20, 20}, f32, tag::nChw8c};
        const auto pd = layer.describe();
        convolution_ = convolution_forward(pd);
        args_ = arguments_for(pd);
        args_[scales] = random_memory({{48}, f32, tag::x});
    }

    void expect_refused(int id, const memory &given, const std::vector<std::string> &phrases) {
        const std::vector<char> before = bytes_of(args_[KILN_ARG_DST]);
        arguments spoiled = args_;
        spoiled[id] = given;
        if (!given) spoiled.erase(id);
        EXPECT_TRUE(is_invalid(phrases, [&] { convolution_.execute(on, spoiled); }));
        EXPECT_TRUE(bytes_of(args_[KILN_ARG_DST]) == before);
    }

    primitive convolution_;
    arguments args_;
};

TEST_F(execute, refuses_missing_arguments) {
    expect_refused(KILN_ARG_BIAS, {}, {"lack bias"});
    expect_refused(scales, {}, {"lack weights scales"});
    expect_refused(KILN_ARG_SCRATCHPAD, {}, {"lack scratchpad"});
    expect_refused(KILN_ARG_SRC, {args_[KILN_ARG_SRC].get_desc(), cpu, KILN_MEMORY_NONE},
                   {"src has no buffer"});
    EXPECT_TRUE(is_invalid({"stream"}, [&] { convolution_.execute({}, args_); }));
    EXPECT_TRUE(is_invalid({"empty"}, [&] { primitive().execute(on, args_); }));
}

TEST_F(execute, refuses_other_sizes_types_and_layouts) {
    const auto of = [](const desc &md) { return memory(md, cpu); };
    expect_refused(KILN_ARG_SRC, of({{1, 32, 20, 20}, u8, tag::nhwc}),
                   {"src must be u8 2x32x20x20 acdb", "is u8 1x32x20x20"});
    expect_refused(KILN_ARG_SRC, of({{2, 32, 20, 20}, s8, tag::nhwc}), {"is s8"});
    expect_refused(KILN_ARG_SRC, of({{2, 32, 20, 20}, u8, tag::nchw}), {"is u8 2x32x20x20 abcd"});
    expect_refused(KILN_ARG_WEIGHTS, of({{2, 24, 16, 3, 3}, s8, tag::hwigo}), {"weights must be"});
    expect_refused(scales, of({{47}, f32, tag::x}), {"48 dense f32", "f32 47"});
    expect_refused(scales, of({{48}, s32, tag::x}), {"s32 48"});
    expect_refused(scales, of({{48}, f32, memory::dims{2}}), {"strides 2"});
    expect_refused(KILN_ARG_SCRATCHPAD, of({{1}, u8, tag::x}), {"scratchpad needs", "has 1"});
}

TEST_F(execute, refuses_to_overwrite_its_source) {
    const memory overlaid(args_[KILN_ARG_SRC].get_desc(), cpu,
                          args_[KILN_ARG_DST].get_data_handle());
    expect_refused(KILN_ARG_SRC, overlaid, {"src and dst", "in place"});
}

TEST_F(execute, takes_unit_axes_or_none_and_ignores_unused_entries) {
    convolution_.execute(on, args_);
    const std::vector<char> expected = bytes_of(args_[KILN_ARG_DST]);
    const memory bias = args_[KILN_ARG_BIAS];
    args_[KILN_ARG_BIAS] = memory({{1, 48, 1}, f32, tag::abc}, cpu, bias.get_data_handle());
    args_[KILN_ARG_DST] = random_memory(args_[KILN_ARG_DST].get_desc());
    args_[KILN_ARG_MEAN] = {};
    convolution_.execute(on, args_);
    EXPECT_TRUE(bytes_of(args_[KILN_ARG_DST]) == expected);
}

TEST(every_primitive, refuses_each_spoiled_argument_before_it_writes) {
    for_each_job([](const job_t &job) {
        for (const int id : tensor_ids(job.pd)) {
            const desc right = job.args.at(id).get_desc();
            memory::dims sizes = right.get_dims(), gapped(sizes.size(), 2);
            for (size_t i = 1; i < sizes.size(); ++i) gapped[i] = gapped[i - 1] * sizes[i - 1];
            const memory misplaced({sizes, right.get_data_type(), gapped}, cpu);
            const memory mistyped({sizes, s32, memory::dims{}}, cpu);
            --sizes.back();
            const memory undersized({sizes, right.get_data_type(), memory::dims{}}, cpu);
            for (const memory &wrong : {memory(), memory(right, cpu, KILN_MEMORY_NONE), misplaced,
                                        mistyped, undersized}) {
                job.agrees([&](arguments args) {
                    const memory output = args[output_id(job.pd)];
                    const std::vector<char> before = bytes_of(output);
                    args[id] = wrong;
                    EXPECT_TRUE(is_invalid({}, [&] { job.operation.execute(on, args); })) << id;
                    EXPECT_TRUE(bytes_of(output) == before) << id;
                });
            }
        }
    });
}

TEST(runtime_sizes, must_agree_at_execution) {
    constexpr memory::dim later = KILN_RUNTIME_DIM_VAL;
    const desc open({later, later}, f32, tag::ab);
    const matmul product({cpu, open, open, {{1, later}, f32, tag::ab}, open});
    const auto of = [](memory::dim rows, memory::dim columns, tag layout = tag::ab) {
        return holding({{rows, columns}, f32, layout}, {1, 2});
    };
    const arguments good{{KILN_ARG_SRC, of(1, 3)},
                         {KILN_ARG_WEIGHTS, of(3, 2)},
                         {KILN_ARG_BIAS, of(1, 2)},
                         {KILN_ARG_DST, of(1, 2)}};
    product.execute(on, good);
    EXPECT_EQ(values_of(good.at(KILN_ARG_DST)), (std::vector<float>{5, 10}));

    const auto with = [&](int id, const memory &other) {
        arguments args = good;
        args[id] = other;
        return [=] { product.execute(on, args); };
    };
    EXPECT_TRUE(is_invalid({"K is 3 in src", "4 in weights"}, with(KILN_ARG_WEIGHTS, of(4, 2))));
    EXPECT_TRUE(is_invalid({"bias", "1x5"}, with(KILN_ARG_BIAS, of(1, 5))));
    EXPECT_TRUE(
        is_invalid({"weights must be f32 *x* ab"}, with(KILN_ARG_WEIGHTS, of(3, 2, tag::ba))));
}

} // namespace
} // namespace kiln::test
