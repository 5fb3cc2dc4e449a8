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

/// What a primitive or post-op computes. The manual gives each formula.
enum class algorithm {
    undef = 0,
    convolution_direct = 0x1,
    convolution_winograd = 0x2,
    convolution_auto = 0x3,
    deconvolution_direct = 0xa,
    deconvolution_winograd = 0xb,
    eltwise_relu = 0x20,
    eltwise_tanh,
    eltwise_elu,
    eltwise_square,
    eltwise_abs,
    eltwise_sqrt,
    eltwise_linear,
    eltwise_soft_relu,
    eltwise_hardsigmoid,
    eltwise_logistic,
    eltwise_exp,
    eltwise_gelu_tanh,
    eltwise_swish,
    eltwise_log,
    eltwise_clip,
    eltwise_clip_v2,
    eltwise_pow,
    eltwise_gelu_erf,
    eltwise_round,
    eltwise_mish,
    eltwise_hardswish,
    eltwise_relu_use_dst_for_bwd = 0x100,
    eltwise_tanh_use_dst_for_bwd,
    eltwise_elu_use_dst_for_bwd,
    eltwise_sqrt_use_dst_for_bwd,
    eltwise_logistic_use_dst_for_bwd,
    eltwise_exp_use_dst_for_bwd,
    eltwise_clip_v2_use_dst_for_bwd,
    pooling_max = 0x1ff,
    pooling_avg_include_padding = 0x2ff,
    pooling_avg_exclude_padding = 0x3ff,
    binary_add = 0x1fff0,
    binary_mul,
    binary_max,
    binary_min,
    binary_div,
    binary_sub,
    binary_ge,
    binary_gt,
    binary_le,
    binary_lt,
    binary_eq,
    binary_ne,
    binary_select,
    resampling_nearest = 0x2fff0,
    resampling_linear,
    softmax_accurate = 0x30000,
    softmax_log,
};

/// An instruction set. As a cap, one that kiln has no kernels for stands for the best it includes.
enum class cpu_isa {
    isa_default = 0x0,
    sse41 = 0x1,
    avx = 0x3,
    avx2 = 0x7,
    avx2_vnni = 0xf,
    avx2_vnni_2 = 0x1f,
    avx512_core = 0x27,
    avx512_core_vnni = 0x67,
    avx512_core_bf16 = 0xe7,
    avx10_1_512 = 0x1ef,
    avx512_core_fp16 = avx10_1_512,
    avx10_1_512_amx = 0xfef,
    avx512_core_amx = avx10_1_512_amx,
    avx10_1_512_amx_fp16 = 0x1fef,
    avx512_core_amx_fp16 = avx10_1_512_amx_fp16,
};

namespace detail {

/// The type of a tensor's elements, known to programs as memory::data_type.
/// Descriptors can have any of them, but primitives refuse f64 and those that follow it.
enum class data_type {
    undef = 0,
    f16 = 1,
    bf16 = 2,
    f32 = 3,
    s32 = 4,
    s8 = 5,
    u8 = 6,
    f64 = 7,
    f8_e5m2,
    f8_e4m3,
    e8m0,
    f4_e2m1,
    f4_e3m0,
    s4,
    u4,
    s64,
};

/// The kind of a tensor's layout, known to programs as memory::format_kind.
enum class format_kind {
    undef,   ///< That of the zero descriptor.
    any,     ///< To be chosen by a primitive.
    blocked, ///< Given by strides, and possibly inner blocks.
    opaque,  ///< Packed weights, which only a reorder can make or read.
};

} // namespace detail
} // namespace kiln
