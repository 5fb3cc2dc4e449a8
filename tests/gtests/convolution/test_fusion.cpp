// Convolutions as post-ops of another give the bytes of the same layers run one by one.
#include <cstring>

#include "api/fusion.hpp"
#include "convolution/forward.hpp"

namespace kiln::test {
namespace {

using fusion_tag = memory::format_tag;
using fusion_arguments_t = std::unordered_map<int, memory>;

class fusion : public testing::Test {
protected:
    // One convolution, and how the fused primitive names its arguments.
    struct part_t {
        memory::dims weights;
        memory::dim stride = 1, pad = 0;
        int key = 0;
    };

    memory::dim between(memory::dim low, memory::dim high) {
        return std::uniform_int_distribution(low, high)(random_);
    }

    memory converted(const memory &from, const memory::desc &desc) const {
        memory to(desc, cpu_);
        reorder(from, to).execute(stream(cpu_), from, to);
        return to;
    }

    memory drawn(const memory::desc &desc, float low, float high) {
        const memory plain({desc.get_dims(), f32, memory::dims{}}, cpu_);
        for (size_t i = 0; i < plain.get_desc().get_size() / 4; ++i)
            plain.map_data<float>()[i] = std::uniform_real_distribution(low, high)(random_);
        return converted(plain, desc);
    }

    static std::string bytes(const memory &of) {
        return {of.map_data<char>(), of.get_desc().get_size()};
    }

    std::vector<part_t> draw_parts(memory::dim channels, bool is_int8) {
        const memory::dim wide = between(1, 70), first = between(0, 3) == 0 ? 3 : 1;
        std::vector<part_t> parts{{{wide, channels, first, first}, between(1, 2), first / 2}};
        const bool has_depthwise = is_int8 || between(0, 4) > 0;
        if (const memory::dim k = between(1, 5); has_depthwise)
            parts.push_back(
                {{wide, 1, 1, k, k}, between(1, 3), between(0, k - 1), KILN_ARG_ATTR_POST_OP_DW});
        // Each part has a ReLU after it, so the index of a post-op is twice that of its part.
        if (!has_depthwise || (!is_int8 && between(0, 1) == 0))
            parts.push_back({.weights = {between(1, 40), wide, 1, 1},
                             .key = KILN_ARG_ATTR_MULTIPLE_POST_OP(2 * int(parts.size()) - 1)});
        return parts;
    }

    convolution_forward::primitive_desc describe(const part_t &part, const memory::desc &src,
                                                 memory::data_type weights,
                                                 const primitive_attr &attr) const {
        memory::dims dst = src.get_dims(), behind;
        dst[1] = part.weights[0];
        for (const int axis : {2, 3}) {
            const memory::dim in = std::exchange(dst[axis], (dst[axis] - 1) / part.stride + 1);
            behind.push_back((dst[axis] - 1) * part.stride + part.weights.back() - part.pad - in);
        }
        return {cpu_,
                prop_kind::forward_inference,
                algorithm::convolution_direct,
                src,
                {part.weights, weights, fusion_tag::any},
                {{dst[1]}, f32, fusion_tag::a},
                {dst, src.get_data_type(), layout_},
                {part.stride, part.stride},
                {part.pad, part.pad},
                behind,
                attr};
    }

    void check_drawn_chain(memory::data_type type) {
        const bool is_int8 = type == u8;
        const memory::data_type weights_type = is_int8 ? s8 : type;
        // Sums of these small integers are exact in any order.
        const auto integers = [&](const memory::desc &desc, float low, float high) {
            return converted(drawn({desc.get_dims(), s8, memory::dims{}}, low, high), desc);
        };
        const memory::dims sizes{between(1, 2), between(1, 20), between(1, 30), between(1, 12)};
        layout_ = between(0, 3) == 0 ? fusion_tag::nchw : fusion_tag::nhwc;
        const memory src = integers({sizes, type, layout_}, 0, 3);
        const std::vector<part_t> parts = draw_parts(sizes[1], is_int8);

        memory result = src, scale;
        post_ops all_ops;
        primitive_attr all;
        fusion_arguments_t all_args{{KILN_ARG_SRC, src}};
        for (const part_t &part : parts) {
            if (part.key == KILN_ARG_ATTR_POST_OP_DW)
                all_ops.append_dw(weights_type, f32, type, part.weights.back(), part.stride,
                                  part.pad);
            else if (part.key != 0)
                impl::append_pointwise(all_ops, weights_type, f32, type, part.weights[0]);
            post_ops ops;
            primitive_attr attr;
            fusion_arguments_t args{{KILN_ARG_SRC, result}};
            const auto pass = [&](int id, const memory &value) {
                all_args[part.key | id] = args[id] = value;
            };
            const auto pass_scales = [&](int of, int mask, const memory &values) {
                attr.set_scales_mask(of, mask);
                all.set_scales_mask(part.key | of, mask);
                pass(KILN_ARG_ATTR_SCALES | of, values);
            };
            if (scale) {
                attr.set_scales_mask(KILN_ARG_SRC, 0);
                args[KILN_ARG_ATTR_SCALES | KILN_ARG_SRC] = scale;
            }
            if (is_int8) {
                pass_scales(KILN_ARG_WEIGHTS, 1,
                            drawn({{part.weights[0]}, f32, fusion_tag::a}, 1, 2));
                pass_scales(KILN_ARG_DST, 0, scale = drawn({{1}, f32, fusion_tag::a}, 0.5F, 2));
            }
            for (post_ops *list : {&ops, &all_ops})
                list->append_eltwise(algorithm::eltwise_relu, 0, 0);
            if (&part == &parts.back()) {
                const memory::desc like =
                    describe(part, result.get_desc(), weights_type, attr).dst_desc();
                all_args[KILN_ARG_ATTR_MULTIPLE_POST_OP(all_ops.len()) | KILN_ARG_SRC_1] =
                    args[KILN_ARG_ATTR_MULTIPLE_POST_OP(1) | KILN_ARG_SRC_1] = integers(like, 0, 9);
                for (post_ops *list : {&ops, &all_ops})
                    list->append_binary(algorithm::binary_add, like);
            }
            attr.set_post_ops(ops);
            const auto pd = describe(part, result.get_desc(), weights_type, attr);
            pass(KILN_ARG_WEIGHTS, integers(pd.weights_desc(), -2, 2));
            pass(KILN_ARG_BIAS, integers(pd.bias_desc(), -2, 2));
            args[KILN_ARG_DST] = result = memory(pd.dst_desc(), cpu_);
            primitive(pd).execute(stream(cpu_), args);
        }

        all.set_post_ops(all_ops);
        all.set_max_threads(int(between(1, 9)));
        const auto pd = describe(parts[0], src.get_desc(), weights_type, all);
        SCOPED_TRACE(pd.impl_info_str());
        ASSERT_EQ(pd.dst_desc(), result.get_desc());
        for (const part_t &part : parts) {
            const int id = part.key | KILN_ARG_WEIGHTS;
            all_args[id] = converted(all_args[id], pd.query_md(query::exec_arg_md, id));
        }
        // One share runs each band after the one above it, and many run each band afresh.
        const primitive fused(pd);
        const memory output = all_args[KILN_ARG_DST] = memory(pd.dst_desc(), cpu_);
        for (const int shares : {1, 2, 30}) {
            std::memset(output.get_data_handle(), 0xff, output.get_desc().get_size());
            for (int share = 0; share < shares; ++share)
                fused.execute_share(all_args, share, shares);
            ASSERT_TRUE(bytes(output) == bytes(result)) << "in " << shares << " shares";
        }
    }

    // What is said of a pointwise convolution with these attributes; nothing if it is accepted.
    std::string complaint(const primitive_attr &attr, const post_ops &ops = {}) const {
        primitive_attr own = attr;
        own.set_post_ops(ops);
        try {
            describe({{8, 4, 1, 1}}, {{1, 4, 6, 6}, f32, fusion_tag::nhwc}, f32, own);
            return "";
        } catch (const error &failure) {
            return failure.what();
        }
    }

private:
    engine cpu_{engine::kind::cpu, 0};
    std::mt19937 random_{1};
    fusion_tag layout_ = fusion_tag::nhwc;
};

TEST_F(fusion, gives_the_bytes_of_separate_layers) {
    for (int i = 0; i < 90 && !HasFailure(); ++i) {
        SCOPED_TRACE(i);
        set_max_cpu_isa(i % 10 == 0  ? cpu_isa::sse41
                        : i % 2 == 0 ? cpu_isa::avx2
                                     : cpu_isa::isa_default);
        check_drawn_chain(std::array{f32, bf16, u8}[i % 3]);
    }
    set_max_cpu_isa(cpu_isa::isa_default);
}

TEST_F(fusion, reads_back_its_parameters) {
    post_ops ops;
    ops.append_dw(s8, f32, u8, 5, 2, 1);
    memory::data_type weights{}, bias{}, dst{};
    memory::dim kernel = 0, stride = 0, padding = 0;
    ops.get_params_dw(0, weights, bias, dst, kernel, stride, padding);
    EXPECT_EQ(ops.kind(0), primitive::kind::convolution);
    EXPECT_EQ(std::tie(weights, bias, dst, kernel, stride, padding),
              std::tuple(s8, f32, u8, 5, 2, 1));
}

TEST_F(fusion, names_what_it_refuses) {
    const auto says = [](const std::string &message, const char *phrase) {
        return message.find(phrase) != std::string::npos;
    };
    post_ops one, two, after_sum;
    after_sum.append_sum();
    for (post_ops *ops : {&one, &two, &two, &after_sum}) ops->append_dw(f32, f32, f32, 3, 1, 1);
    EXPECT_EQ(complaint({}, one), "");
    EXPECT_PRED2(says, complaint({}, two), "one depthwise post-op, but has 2");
    EXPECT_PRED2(says, complaint({}, after_sum), "must come after");
    EXPECT_THROW(one.append_dw(f32, f32, f32, 3, 1, 3), error);
    EXPECT_THROW(one.append_dw(f32, f32, f32, 3, 0, 1), error);

    primitive_attr reflecting, scaled;
    reflecting.set_padding_mode(padding_mode::reflect);
    EXPECT_PRED2(says, complaint(reflecting, one), "padding mode must be zeros");
    scaled.set_scales_mask(KILN_ARG_ATTR_POST_OP_DW | KILN_ARG_WEIGHTS, 0);
    EXPECT_PRED2(says, complaint(scaled), "takes no fused depthwise weights scales");
}

} // namespace
} // namespace kiln::test
