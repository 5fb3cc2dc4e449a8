// A program written for oneDNN that uses every primitive kiln offers. Built against either library
// it prints the same: the data are small integers, and inexact results are rounded for printing.
#include <cmath>
#include <cstdio>

#include "dnnl.hpp"
#include "dnnl_debug.h"

#if DNNL_GPU_RUNTIME == DNNL_RUNTIME_SYCL || DNNL_CPU_THREADING_RUNTIME == DNNL_RUNTIME_NONE
#error "This program needs a threaded CPU build."
#endif

using namespace dnnl;
using tag = memory::format_tag;
using dt = memory::data_type;
using desc = memory::desc;
using arguments = std::unordered_map<int, memory>;

namespace {

const engine cpu(engine::kind::cpu, 0);
const auto inference = prop_kind::forward_inference;

memory converted(memory from, const desc &to) {
    memory result(to, cpu);
    stream on(cpu);
    reorder(from, result).execute(on, from, result);
    on.wait();
    return result;
}

desc plain_f32(const desc &like) { return {like.get_dims(), dt::f32, memory::dims{}}; }

// Integers from `low` to `low + 4`.
memory filled(const desc &as, int low = -2) {
    static unsigned state = 1;
    const memory values(plain_f32(as), cpu);
    for (size_t i = 0; i < values.get_desc().get_size() / 4; ++i) {
        state = state * 1103515245 + 12345;
        values.map_data<float>()[i] = float(low + int(state >> 16 & 0x7fff) % 5);
    }
    return converted(values, as);
}

// Fills the arguments that `args` lacks, runs, and prints a digest of the argument `result`.
void run(const char *name, const primitive &p, const primitive_desc_base &pd, arguments args = {},
         int result = DNNL_ARG_DST) {
    for (const int id : {DNNL_ARG_SRC, DNNL_ARG_SRC_1, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS,
                         DNNL_ARG_DST, DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS,
                         DNNL_ARG_DIFF_DST, DNNL_ARG_MULTIPLE_SRC, DNNL_ARG_MULTIPLE_SRC + 1}) {
        const desc wanted = pd.query_md(query::exec_arg_md, id);
        if (args.count(id) == 0 && !wanted.is_zero()) args[id] = filled(wanted);
    }
    stream on(cpu);
    p.execute(on, args);
    on.wait();
    const memory values = converted(args[result], plain_f32(args[result].get_desc()));
    double digest = 0;
    for (size_t i = 0; i < values.get_desc().get_size() / 4; ++i)
        digest += values.map_data<float>()[i] * double(i % 7 + 1);
    std::printf("%s %.1f\n", name, digest + 1.0 / 1024 / 3);
}

template <typename primitive_t>
void run(const char *name, const typename primitive_t::primitive_desc &pd,
         const arguments &args = {}, int result = DNNL_ARG_DST) {
    run(name, primitive_t(pd), pd, args, result);
}

void show(const char *name, const desc &md) {
    std::printf("%s: offset %d", name, int(md.get_submemory_offset()));
    for (const memory::dims &list : {md.get_dims(), md.get_padded_dims(), md.get_strides(),
                                     md.get_inner_blks(), md.get_inner_idxs()}) {
        std::printf(" |");
        for (const memory::dim value : list) std::printf(" %d", int(value));
    }
    std::printf("\n");
}

void descriptors() {
    const desc blocked({2, 19, 5, 4}, dt::f32, tag::nChw8c), rows({3, 5}, dt::bf16, {8, 1});
    show("blocked", blocked);
    show("weights", {{2, 20, 9, 3, 3}, dt::s8, tag::gOIhw4i16o4i});
    show("box", blocked.submemory_desc({1, 11, 2, 4}, {1, 8, 3, 0}));
    show("reshaped", blocked.reshape({2, 19, 20}));
    show("permuted", blocked.permute_axes({1, 0, 3, 2}));
    std::printf("sizes %zu %zu %zu\n", blocked.get_size(), rows.get_size(), desc().get_size());
    std::printf("equal %d\n",
                desc({2, 1, 3}, dt::f32, tag::ncw) == desc({2, 1, 3}, dt::f32, {3, 1, 1}));
    show("extra strides", {{2, 3}, dt::f32, {4, 1, 9}});
    std::printf("no tag %d\n", desc({2, 3}, dt::f32, tag::undef).is_zero());
    post_ops().append_eltwise(algorithm::eltwise_soft_relu, 0, 0);
    try {
        show("misfit", {{2, 3}, dt::f32, tag::nchw});
    } catch (const error &refusal) {
        std::printf("%s %d\n", dnnl_status2str(refusal.status),
                    refusal.status == dnnl_unimplemented);
    }
}

template <typename forward_t, typename data_t, typename weights_t>
void all_directions(algorithm alg, const desc &src, const desc &dst) {
    const desc weights({2, 3, 4, 3, 2}, dt::f32, tag::any), bias({6}, dt::f32, tag::x);
    const memory::dims strides{2, 1}, dilates{0, 1}, before{1, 0}, after{1, 2};
    const typename forward_t::primitive_desc pd(cpu, prop_kind::forward_training, alg, src, weights,
                                                bias, dst, strides, dilates, before, after);
    run<forward_t>("forward", pd);
    run<data_t>("backward data", {cpu, alg, src, weights, dst, strides, dilates, before, after, pd},
                {}, DNNL_ARG_DIFF_SRC);
    for (const int result : {DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_BIAS})
        run<weights_t>("backward weights",
                       {cpu, alg, src, weights, bias, dst, strides, dilates, before, after, pd}, {},
                       result);
}

void quantized_convolution() {
    const desc channels({1, 6, 1, 1}, dt::f32, tag::nchw), one({1}, dt::s32, tag::x);
    post_ops ops;
    ops.append_sum(2, 1);
    ops.append_binary(algorithm::binary_mul, channels);
    ops.append_prelu(2);
    ops.append_eltwise(algorithm::eltwise_clip, -100, 90);
    primitive_attr attr;
    attr.set_post_ops(ops);
    attr.set_scales_mask(DNNL_ARG_WEIGHTS, 1);
    attr.set_zero_points_mask(DNNL_ARG_SRC, 0);
    attr.set_zero_points_mask(DNNL_ARG_DST, 0);
    attr.set_fpmath_mode(fpmath_mode::strict);
    attr.set_scratchpad_mode(scratchpad_mode::user);
    const convolution_forward::primitive_desc pd(
        cpu, inference, algorithm::convolution_direct, {{1, 8, 5, 5}, dt::u8, tag::any},
        {{6, 8, 3, 3}, dt::s8, tag::any}, {{6}, dt::f32, tag::x}, {{1, 6, 5, 5}, dt::s8, tag::any},
        {1, 1}, {1, 1}, {1, 1}, attr);
    run<convolution_forward>(
        "int8", pd,
        {{DNNL_ARG_ATTR_MULTIPLE_POST_OP(1) | DNNL_ARG_SRC_1, filled(channels)},
         {DNNL_ARG_ATTR_MULTIPLE_POST_OP(2) | DNNL_ARG_WEIGHTS, filled(channels)},
         {DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, filled({{6}, dt::f32, tag::x}, 1)},
         {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, filled(one, 1)},
         {DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_DST, filled(one, 1)},
         {DNNL_ARG_SCRATCHPAD, memory(pd.scratchpad_desc(), cpu)}});
}

void products() {
    run<matmul>("matmul", {cpu,
                           {{2, 3, 5}, dt::f32, tag::acb},
                           {{1, 5, 4}, dt::f32, tag::any},
                           {{1, 1, 4}, dt::f32, tag::abc},
                           {{2, 3, 4}, dt::f32, tag::abc}});
    const memory::dim later = DNNL_RUNTIME_DIM_VAL;
    run<matmul>("run-time matmul",
                {cpu,
                 {{later, 5}, dt::f32, tag::ab},
                 {{5, 4}, dt::f32, tag::ba},
                 {{later, 4}, dt::f32, {later, 1}}},
                {{DNNL_ARG_SRC, filled({{7, 5}, dt::f32, tag::ab})},
                 {DNNL_ARG_DST, filled({{7, 4}, dt::f32, tag::ab})}});
    run<inner_product_forward>("inner product", {cpu,
                                                 inference,
                                                 {{2, 3, 2, 2}, dt::f32, tag::nchw},
                                                 {{5, 3, 2, 2}, dt::f32, tag::any},
                                                 {{5}, dt::f32, tag::x},
                                                 {{2, 5}, dt::f32, tag::nc}});
}

void gemms() {
    const memory a = filled({{4, 5}, dt::f32, tag::ab}), b = filled({{3, 5}, dt::f32, tag::ab});
    const memory u = filled({{5, 4}, dt::u8, tag::ab}, 0), s = filled({{5, 4}, dt::s8, tag::ab});
    std::vector<float> floats(12, 1);
    std::vector<int32_t> integers(12, 1);
    const int32_t offsets[] = {10, 20, 30, 40};
    sgemm('N', 'T', 4, 3, 5, 2, a.map_data<float>(), 5, b.map_data<float>(), 5, 3, floats.data(),
          3);
    gemm_u8s8s32('T', 'N', 'R', 4, 3, 5, 1, u.map_data<uint8_t>(), 4, 1, s.map_data<int8_t>(), 4,
                 -2, 0, integers.data(), 3, offsets);
    gemm_s8s8s32('T', 'N', 'C', 4, 3, 5, 1, s.map_data<int8_t>(), 4, 0, s.map_data<int8_t>(), 4, 0,
                 1, integers.data(), 3, offsets);
    for (size_t i = 0; i < floats.size(); ++i) std::printf("%g %d, ", floats[i], integers[i]);
    std::printf("gemms\n");

    primitive_attr attr;
    attr.set_host_scale(DNNL_ARG_SRC);
    run<matmul>("host scalar",
                {cpu, a.get_desc(), {{5, 2}, dt::f32, tag::ab}, {{4, 2}, dt::f32, tag::ab}, attr},
                {{DNNL_ARG_ATTR_SCALES | DNNL_ARG_SRC, memory(desc::host_scalar(dt::f32), 3.F)}});
}

void eltwise_algorithms(const desc &image) {
    using a = algorithm;
    for (const a alg : {a::eltwise_relu,
                        a::eltwise_tanh,
                        a::eltwise_elu,
                        a::eltwise_square,
                        a::eltwise_abs,
                        a::eltwise_sqrt,
                        a::eltwise_linear,
                        a::eltwise_soft_relu,
                        a::eltwise_hardsigmoid,
                        a::eltwise_logistic,
                        a::eltwise_exp,
                        a::eltwise_gelu_tanh,
                        a::eltwise_swish,
                        a::eltwise_log,
                        a::eltwise_clip,
                        a::eltwise_clip_v2,
                        a::eltwise_pow,
                        a::eltwise_gelu_erf,
                        a::eltwise_mish,
                        a::eltwise_hardswish,
                        a::eltwise_elu_use_dst_for_bwd,
                        a::eltwise_tanh_use_dst_for_bwd,
                        a::eltwise_logistic_use_dst_for_bwd}) {
        const bool positive = alg == a::eltwise_sqrt || alg == a::eltwise_log;
        const arguments args{{DNNL_ARG_SRC, filled(image, positive ? 1 : -3)}};
        const eltwise_forward::primitive_desc pd(cpu, prop_kind::forward, alg, image, image, 0.5F,
                                                 1.F);
        run<eltwise_forward>("eltwise", pd, args);
        run<eltwise_backward>("its gradient", {cpu, alg, image, image, image, 0.5F, 1.F, pd}, args,
                              DNNL_ARG_DIFF_SRC);
    }
}

void glue(const desc &image) {
    for (const algorithm alg : {algorithm::pooling_max, algorithm::pooling_avg_include_padding,
                                algorithm::pooling_avg_exclude_padding})
        run<pooling_forward>("pooling", {cpu,
                                         inference,
                                         alg,
                                         image,
                                         {{2, 5, 2, 4}, dt::f32, tag::any},
                                         {2, 1},
                                         {3, 2},
                                         {0, 1},
                                         {1, 1},
                                         {1, 1}});
    for (const algorithm alg : {algorithm::resampling_nearest, algorithm::resampling_linear})
        run<resampling_forward>("resampling",
                                {cpu, inference, alg, std::vector<float>{2.5F, 0.5F}, image});
    for (const algorithm alg : {algorithm::softmax_accurate, algorithm::softmax_log})
        run<softmax_forward>("softmax", {cpu, inference, alg, image, image, 1});
    for (const algorithm alg : {algorithm::binary_sub, algorithm::binary_max, algorithm::binary_le})
        run<binary>("binary", {cpu, alg, image, {{1, 5, 1, 4}, dt::f32, tag::nchw}, image});
    run<sum>("sum", {cpu, {2.F, -3.F}, {image, plain_f32(image)}});
    run<concat>("concat", {cpu, 1, {image, desc({2, 2, 4, 4}, dt::f32, tag::nhwc)}});

    const auto flags = normalization_flags::use_global_stats | normalization_flags::use_scale |
                       normalization_flags::use_shift | normalization_flags::fuse_norm_relu;
    const batch_normalization_forward::primitive_desc pd(cpu, inference, image, image, 0.5F, flags);
    run<batch_normalization_forward>("batch normalization", pd,
                                     {{DNNL_ARG_MEAN, filled(pd.mean_desc())},
                                      {DNNL_ARG_VARIANCE, filled(pd.variance_desc(), 1)},
                                      {DNNL_ARG_SCALE, filled(pd.weights_desc())},
                                      {DNNL_ARG_SHIFT, filled(pd.weights_desc())},
                                      {DNNL_ARG_WORKSPACE, memory(pd.workspace_desc(), cpu)}});
}

void normalizations(const desc &image) {
    using flags = normalization_flags;
    const auto affine = flags::use_scale | flags::use_shift;
    const auto with_statistics = [](const char *name, const auto &p, const auto &pd) {
        const arguments args{{DNNL_ARG_SRC, filled(pd.src_desc())},
                             {DNNL_ARG_SCALE, filled(pd.weights_desc())},
                             {DNNL_ARG_SHIFT, filled(pd.weights_desc())},
                             {DNNL_ARG_MEAN, memory(pd.mean_desc(), cpu)},
                             {DNNL_ARG_VARIANCE, memory(pd.variance_desc(), cpu)}};
        for (const int result : {DNNL_ARG_DST, DNNL_ARG_MEAN, DNNL_ARG_VARIANCE})
            run(name, p, pd, args, result);
    };
    const auto training = prop_kind::forward_training;
    const desc rows({2, 3, 16}, dt::f32, tag::abc), wide({2, 6, 4, 4}, dt::f32, tag::nhwc);
    const batch_normalization_forward::primitive_desc batch(cpu, training, image, image, 0.5F,
                                                            affine);
    const layer_normalization_forward::primitive_desc layer(cpu, training, rows, rows, 0.5F,
                                                            affine);
    const group_normalization_forward::primitive_desc group(cpu, training, wide, wide, 3, 0.5F,
                                                            affine);
    with_statistics("batch statistics", batch_normalization_forward(batch), batch);
    with_statistics("layer normalization", layer_normalization_forward(layer), layer);
    with_statistics("group normalization", group_normalization_forward(group), group);
    run<layer_normalization_forward>("RMS", {cpu, inference, rows, rows, 0.5F, flags::rms_norm});
    for (const algorithm alg : {algorithm::lrn_across_channels, algorithm::lrn_within_channel})
        run<lrn_forward>("LRN", {cpu, inference, alg, image, image, 3, 0.5F, 0.75F, 2.F});
    run<shuffle_forward>("shuffle", {cpu, inference, wide, wide, 1, 2});
    run<prelu_forward>("prelu", {cpu, inference, image, {{1, 5, 1, 1}, dt::f32, tag::any}, image});
    for (const algorithm alg :
         {algorithm::reduction_max, algorithm::reduction_mean, algorithm::reduction_norm_lp_sum})
        run<reduction>("reduction",
                       {cpu, alg, image, {{2, 1, 4, 1}, dt::f32, tag::any}, 2.F, 0.5F});
}

void queries(const desc &image) {
    post_ops ops;
    ops.append_binary(algorithm::binary_add, {{1, 5, 1, 1}, dt::f32, tag::nchw});
    primitive_attr attr;
    attr.set_post_ops(ops);
    const pooling_forward::primitive_desc pd(cpu, inference, algorithm::pooling_max, image,
                                             {{2, 5, 2, 4}, dt::f32, tag::any}, {2, 1}, {3, 2},
                                             {0, 1}, {1, 1}, {0, 1}, attr);
    for (const memory::dims &list : {pd.get_strides(), pd.get_kernel(), pd.get_dilations(),
                                     pd.get_padding_l(), pd.get_padding_r()})
        std::printf("%d %d, ", int(list.at(0)), int(list.at(1)));
    std::printf("%s %s %s\n", dnnl_prim_kind2str(convert_to_c(pd.get_kind())),
                dnnl_alg_kind2str(convert_to_c(pd.get_algorithm())),
                dnnl_prop_kind2str(convert_to_c(pd.get_prop_kind())));
    algorithm alg{};
    desc operand;
    pd.get_primitive_attr().get_post_ops().get_params_binary(0, alg, operand);
    show("operand", desc(operand.get_blob()));
    const lrn_forward::primitive_desc lrn(cpu, inference, algorithm::lrn_across_channels, image,
                                          image, 3, 0.5F, 0.75F, 2.F);
    std::printf("%d %g %g %g\n", int(lrn.get_local_size()), lrn.get_alpha(), lrn.get_beta(),
                lrn.get_k());
}

void hints_and_idle_queries() {
    set_primitive_cache_capacity(7);
    set_default_fpmath_mode(fpmath_mode::bf16);
    primitive_attr attr;
    set_default_fpmath_mode(fpmath_mode::strict);
    attr.set_scales(DNNL_ARG_SRC, 0, {}, dt::f32, false, quantization_mode::static_sazp);
    desc dropout({1}, dt::u8, tag::a);
    attr.get_dropout(dropout);
    auto flags = stream::flags::in_order | stream::flags::out_of_order;
    flags &= ~stream::flags::out_of_order;
    std::printf("hints %d %d %d %d %d\n", get_primitive_cache_capacity(),
                int(attr.get_fpmath_mode() == fpmath_mode::bf16), int(dropout.is_zero()),
                int(flags == stream::flags::in_order),
                int(get_cpu_isa_hints() == cpu_isa_hints::no_hints));

    const desc list({4}, dt::f32, tag::a);
    const eltwise_forward::primitive_desc pd(cpu, inference, algorithm::eltwise_abs, list, list);
    std::printf("queries %g %g %d %d %d %d %d\n", pd.get_k(), pd.get_p(), int(pd.get_local_size()),
                int(pd.get_group_size()), int(pd.get_cell_kind()), int(pd.get_direction()),
                int(list.get_sparse_encoding()));
}

} // namespace

int main() {
    hints_and_idle_queries();
    descriptors();
    all_directions<convolution_forward, convolution_backward_data, convolution_backward_weights>(
        algorithm::convolution_direct, {{2, 8, 6, 5}, dt::f32, tag::nchw},
        {{2, 6, 3, 5}, dt::f32, tag::nchw});
    all_directions<deconvolution_forward, deconvolution_backward_data,
                   deconvolution_backward_weights>(algorithm::deconvolution_direct,
                                                   {{2, 8, 3, 5}, dt::f32, tag::any},
                                                   {{2, 6, 6, 5}, dt::f32, tag::any});
    quantized_convolution();
    products();
    gemms();
    const desc image({2, 5, 4, 4}, dt::f32, tag::nhwc);
    eltwise_algorithms(image);
    glue(image);
    normalizations(image);
    queries(image);
    return 0;
}
