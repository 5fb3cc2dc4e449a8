/// @file
/// The enumerations that all primitives share.
#pragma once

/// Marks what the shared library exports.
#define KILN_API __attribute__((visibility("default")))

namespace kiln {

/// How a call ended.
enum class status {
    success = 0,           ///< It did its work.
    out_of_memory = 1,     ///< An allocation failed.
    invalid_arguments = 2, ///< The arguments contradict each other or the manual.
    unimplemented = 3,     ///< The request is valid, but kiln does not offer it.
    last_impl_reached = 4, ///< No further implementation takes the problem.
    runtime_error = 5,     ///< Something outside kiln failed.
    not_required = 6,      ///< The queried item does not apply.
};

/// The direction in which a primitive runs.
enum class prop_kind {
    undef = 0,                  ///< None.
    forward_training = 64,      ///< Forward, before a backward pass.
    forward_inference = 96,     ///< Forward alone.
    forward = forward_training, ///< The same as forward_training.
    backward = 128,             ///< All gradients.
    backward_data = 160,        ///< The gradient of the source.
    backward_weights = 192,     ///< The gradients of weights and bias.
    backward_bias = 193,        ///< The gradient of the bias.
};

/// What a primitive or post-op computes. docs/post-ops.md has the numerics of the functions.
enum class algorithm {
    undef = 0,                            ///< None.
    convolution_direct = 0x1,             ///< Sums of products.
    convolution_winograd = 0x2,           ///< Fewer products, between two transforms.
    convolution_auto = 0x3,               ///< Whichever of those kiln expects to be faster.
    deconvolution_direct = 0xa,           ///< Transposed convolution, by sums of products.
    deconvolution_winograd = 0xb,         ///< The same by Winograd's transforms.
    eltwise_relu = 0x20,                  ///< x if positive, else alpha * x.
    eltwise_tanh,                         ///< tanh(x).
    eltwise_elu,                          ///< x if positive, else alpha * (exp(x) - 1).
    eltwise_square,                       ///< x * x.
    eltwise_abs,                          ///< |x|.
    eltwise_sqrt,                         ///< sqrt(x).
    eltwise_linear,                       ///< alpha * x + beta.
    eltwise_soft_relu,                    ///< log(1 + exp(alpha * x)) / alpha.
    eltwise_hardsigmoid,                  ///< alpha * x + beta, clipped to [0, 1].
    eltwise_logistic,                     ///< 1 / (1 + exp(-x)).
    eltwise_exp,                          ///< exp(x).
    eltwise_gelu_tanh,                    ///< GELU, by its tanh approximation.
    eltwise_swish,                        ///< x * logistic(alpha * x).
    eltwise_log,                          ///< The natural logarithm.
    eltwise_clip,                         ///< x clipped to [alpha, beta].
    eltwise_clip_v2,                      ///< The same, with a derivative of 0 at beta.
    eltwise_pow,                          ///< alpha * pow(x, beta).
    eltwise_gelu_erf,                     ///< x * (1 + erf(x / sqrt(2))) / 2.
    eltwise_round,                        ///< The nearest integer, ties to even.
    eltwise_mish,                         ///< x * tanh(log(1 + exp(x))).
    eltwise_hardswish,                    ///< x * hardsigmoid(x).
    eltwise_relu_use_dst_for_bwd = 0x100, ///< relu; its backward pass reads dst.
    eltwise_tanh_use_dst_for_bwd,         ///< tanh; its backward pass reads dst.
    eltwise_elu_use_dst_for_bwd,          ///< elu; its backward pass reads dst.
    eltwise_sqrt_use_dst_for_bwd,         ///< sqrt; its backward pass reads dst.
    eltwise_logistic_use_dst_for_bwd,     ///< logistic; its backward pass reads dst.
    eltwise_exp_use_dst_for_bwd,          ///< exp; its backward pass reads dst.
    eltwise_clip_v2_use_dst_for_bwd,      ///< clip_v2; its backward pass reads dst.
    pooling_max = 0x1ff,                  ///< The largest value in the window.
    pooling_avg_include_padding = 0x2ff,  ///< The mean, with padding counted as zeros.
    pooling_avg_exclude_padding = 0x3ff,  ///< The mean of the values inside the image.
    lrn_across_channels = 0xaff,          ///< Normalizes by neighbouring channels.
    lrn_within_channel = 0xbff,           ///< Normalizes by neighbouring pixels.
    binary_add = 0x1fff0,                 ///< x + y.
    binary_mul,                           ///< x * y.
    binary_max,                           ///< The larger.
    binary_min,                           ///< The smaller.
    binary_div,                           ///< x / y.
    binary_sub,                           ///< x - y.
    binary_ge,                            ///< 1 if x >= y, else 0.
    binary_gt,                            ///< 1 if x > y, else 0.
    binary_le,                            ///< 1 if x <= y, else 0.
    binary_lt,                            ///< 1 if x < y, else 0.
    binary_eq,                            ///< 1 if x == y, else 0.
    binary_ne,                            ///< 1 if x != y, else 0.
    binary_select,                        ///< x where a third tensor is not zero, else y.
    resampling_nearest = 0x2fff0,         ///< The nearest pixel.
    resampling_linear,                    ///< Linear along each spatial axis.
    reduction_max,                        ///< The largest value.
    reduction_min,                        ///< The smallest.
    reduction_sum,                        ///< The sum.
    reduction_mul,                        ///< The product.
    reduction_mean,                       ///< The mean.
    reduction_norm_lp_max,                ///< The p-th root of max(sum of |x|^p, eps).
    reduction_norm_lp_sum,                ///< The p-th root of (sum of |x|^p) + eps.
    reduction_norm_lp_power_p_max,        ///< max(sum of |x|^p, eps).
    reduction_norm_lp_power_p_sum,        ///< (sum of |x|^p) + eps.
    softmax_accurate = 0x30000,           ///< exp(x) over its sum along an axis.
    softmax_log,                          ///< The logarithm of that.
};

/// Whether a primitive may take a faster algorithm that rounds differently, such as Winograd's.
/// docs/fast-algorithms.md has the costs in memory and accuracy. Not in oneDNN.
enum class algorithms {
    undef,  ///< As KILN_ALGORITHMS says, or without it as the descriptor's algorithm says.
    direct, ///< Plain sums of products, under convolution_auto too.
    fast,   ///< The fastest, for convolution_direct, deconvolution and matrix products too.
};

/// What a convolution reads beyond the ends of an axis `a b c d`. Not in oneDNN.
enum class padding_mode {
    zeros,     ///< `0 0 | a b c d | 0 0`, or the source's zero point.
    reflect,   ///< `c b | a b c d | c b`
    replicate, ///< `a a | a b c d | d d`
    circular,  ///< `c d | a b c d | a b`
};

/// Permission to compute f32 in a narrower type. kiln uses only that of `bf16` and `any`.
enum class fpmath_mode { strict, bf16, f16, any, tf32 };

/// An instruction set. As a cap, one that kiln has no kernels for stands for the best it includes.
enum class cpu_isa {
    isa_default = 0x0,                           ///< No cap.
    sse41 = 0x1,                                 ///< The portable path.
    avx = 0x3,                                   ///< The portable path.
    avx2 = 0x7,                                  ///< AVX2 with FMA, F16C and BMI.
    avx2_vnni = 0xf,                             ///< The same with AVX-VNNI.
    avx2_vnni_2 = 0x1f,                          ///< Stands for avx2_vnni.
    avx512_core = 0x27,                          ///< AVX-512 F, BW, DQ and VL.
    avx512_core_vnni = 0x67,                     ///< The same with VNNI.
    avx512_core_bf16 = 0xe7,                     ///< The same with BF16.
    avx10_1_512 = 0x1ef,                         ///< Stands for avx512_core_bf16.
    avx512_core_fp16 = avx10_1_512,              ///< Stands for avx512_core_bf16.
    avx10_1_512_amx = 0xfef,                     ///< Another name for avx512_core_amx.
    avx512_core_amx = avx10_1_512_amx,           ///< The same with AMX for int8 and bf16.
    avx10_1_512_amx_fp16 = 0x1fef,               ///< Stands for avx512_core_amx.
    avx512_core_amx_fp16 = avx10_1_512_amx_fp16, ///< Stands for avx512_core_amx.
    avx10_2 = 0x201ff,                           ///< Stands for avx512_core_bf16.
    avx10_2_512 = avx10_2,                       ///< Stands for avx512_core_bf16.
    avx10_2_amx_2 = 0x22fff,                     ///< Stands for avx512_core_amx.
    avx10_2_512_amx_2 = avx10_2_amx_2,           ///< Stands for avx512_core_amx.
};

namespace detail {

/// The type of a tensor's elements, known to programs as memory::data_type.
/// Descriptors can have any of them, but primitives refuse f64 and those that follow it.
enum class data_type {
    undef = 0, ///< None.
    f16 = 1,   ///< IEEE half precision.
    bf16 = 2,  ///< The upper half of an f32.
    f32 = 3,   ///< IEEE single precision.
    s32 = 4,   ///< A signed 32-bit integer.
    s8 = 5,    ///< A signed byte.
    u8 = 6,    ///< An unsigned byte.
    f64 = 7,   ///< IEEE double precision.
    f8_e5m2,   ///< An 8-bit float with 5 bits of exponent.
    f8_e4m3,   ///< An 8-bit float with 4.
    e8m0,      ///< A power of two in 8 bits.
    f4_e2m1,   ///< A 4-bit float with 2 bits of exponent.
    f4_e3m0,   ///< A 4-bit float with 3.
    s4,        ///< A signed 4-bit integer.
    u4,        ///< An unsigned one.
    s64,       ///< A signed 64-bit integer.
};

/// The kind of a tensor's layout, known to programs as memory::format_kind.
enum class format_kind {
    undef,   ///< That of the zero descriptor.
    any,     ///< To be chosen by a primitive.
    blocked, ///< Given by strides, and possibly inner blocks.
    opaque,  ///< Packed weights, which only a reorder can make or read. They live in memory only.
    sparse,  ///< Never reported.
    host_scalar, ///< Never reported: a scalar is a `blocked` tensor of one element.
};

} // namespace detail
} // namespace kiln
