// The enumerations of the C API, with oneDNN's values. An enumerator means what the C++ one of the
// same name does.
#pragma once

#include "kiln_format_tags.h"

#ifdef __cplusplus
namespace kiln::detail::c_api {
#endif

// clang-format off

/// Element types: kiln::memory::data_type. No tensor can be boolean.
typedef enum dnnl_data_type_t KILN_DETAIL_INT {
    dnnl_data_type_undef, dnnl_f16, dnnl_bf16, dnnl_f32, dnnl_s32, dnnl_s8, dnnl_u8, dnnl_f64,
    dnnl_boolean, dnnl_f8_e5m2, dnnl_f8_e4m3, dnnl_s4, dnnl_u4, dnnl_e8m0, dnnl_f4_e2m1,
    dnnl_f4_e3m0, dnnl_s64, dnnl_data_type_max = 0x7fff
} dnnl_data_type_t;

/// Kinds of layout: kiln::memory::format_kind.
typedef enum dnnl_format_kind_t KILN_DETAIL_INT {
    dnnl_format_kind_undef, dnnl_format_kind_any, dnnl_blocked, dnnl_format_kind_opaque,
    dnnl_format_kind_sparse, dnnl_format_kind_host_scalar, dnnl_format_kind_max = 0x7fff
} dnnl_format_kind_t;

/// Ways to store a sparse tensor, of which kiln has none.
typedef enum dnnl_sparse_encoding_t KILN_DETAIL_INT {
    dnnl_sparse_encoding_undef, dnnl_csr, dnnl_packed, dnnl_coo
} dnnl_sparse_encoding_t;

/// Kinds of device: kiln::engine::kind.
typedef enum dnnl_engine_kind_t KILN_DETAIL_INT {
    dnnl_any_engine, dnnl_cpu, dnnl_gpu
} dnnl_engine_kind_t;

/// kiln::stream::flags.
typedef enum dnnl_stream_flags_t KILN_DETAIL_INT {
    dnnl_stream_in_order = 1, dnnl_stream_out_of_order = 2, dnnl_stream_default_flags = 1
} dnnl_stream_flags_t;

/// Directions: kiln::prop_kind.
typedef enum dnnl_prop_kind_t KILN_DETAIL_INT {
    dnnl_prop_kind_undef, dnnl_forward_training = 64, dnnl_forward = 64,
    dnnl_forward_inference = 96, dnnl_backward = 128, dnnl_backward_data = 160,
    dnnl_backward_weights = 192, dnnl_backward_bias = 193
} dnnl_prop_kind_t;

/// Families of primitives: kiln::primitive::kind. Attention is not in oneDNN.
typedef enum dnnl_primitive_kind_t KILN_DETAIL_INT {
    dnnl_undefined_primitive, dnnl_reorder, dnnl_shuffle, dnnl_concat, dnnl_sum, dnnl_convolution,
    dnnl_deconvolution, dnnl_eltwise, dnnl_lrn, dnnl_batch_normalization, dnnl_inner_product,
    dnnl_rnn, dnnl_gemm, dnnl_binary, dnnl_matmul, dnnl_resampling, dnnl_pooling, dnnl_reduction,
    dnnl_prelu, dnnl_softmax, dnnl_layer_normalization, dnnl_group_normalization,
    dnnl_attention = 0x4000, dnnl_primitive_kind_max = 0x7fff
} dnnl_primitive_kind_t;

/// What a primitive or post-op computes: kiln::algorithm.
typedef enum dnnl_alg_kind_t KILN_DETAIL_INT {
    dnnl_alg_kind_undef, dnnl_convolution_direct, dnnl_convolution_winograd, dnnl_convolution_auto,
    dnnl_deconvolution_direct = 0xa, dnnl_deconvolution_winograd, dnnl_eltwise_relu = 0x20,
    dnnl_eltwise_tanh, dnnl_eltwise_elu, dnnl_eltwise_square, dnnl_eltwise_abs, dnnl_eltwise_sqrt,
    dnnl_eltwise_linear, dnnl_eltwise_soft_relu, dnnl_eltwise_hardsigmoid, dnnl_eltwise_logistic,
    dnnl_eltwise_exp, dnnl_eltwise_gelu_tanh, dnnl_eltwise_swish, dnnl_eltwise_log,
    dnnl_eltwise_clip, dnnl_eltwise_clip_v2, dnnl_eltwise_pow, dnnl_eltwise_gelu_erf,
    dnnl_eltwise_round, dnnl_eltwise_mish, dnnl_eltwise_hardswish,
    dnnl_eltwise_relu_use_dst_for_bwd = 0x100, dnnl_eltwise_tanh_use_dst_for_bwd,
    dnnl_eltwise_elu_use_dst_for_bwd, dnnl_eltwise_sqrt_use_dst_for_bwd,
    dnnl_eltwise_logistic_use_dst_for_bwd, dnnl_eltwise_exp_use_dst_for_bwd,
    dnnl_eltwise_clip_v2_use_dst_for_bwd, dnnl_pooling_max = 0x1ff,
    dnnl_pooling_avg_include_padding = 0x2ff, dnnl_pooling_avg_exclude_padding = 0x3ff,
    dnnl_lrn_across_channels = 0xaff, dnnl_lrn_within_channel = 0xbff, dnnl_binary_add = 0x1fff0,
    dnnl_binary_mul, dnnl_binary_max, dnnl_binary_min, dnnl_binary_div, dnnl_binary_sub,
    dnnl_binary_ge, dnnl_binary_gt, dnnl_binary_le, dnnl_binary_lt, dnnl_binary_eq, dnnl_binary_ne,
    dnnl_binary_select, dnnl_resampling_nearest = 0x2fff0, dnnl_resampling_linear,
    dnnl_reduction_max, dnnl_reduction_min, dnnl_reduction_sum, dnnl_reduction_mul,
    dnnl_reduction_mean, dnnl_reduction_norm_lp_max, dnnl_reduction_norm_lp_sum,
    dnnl_reduction_norm_lp_power_p_max, dnnl_reduction_norm_lp_power_p_sum,
    dnnl_softmax_accurate = 0x30000, dnnl_softmax_log
} dnnl_alg_kind_t;

/// kiln::normalization_flags.
typedef enum dnnl_normalization_flags_t KILN_DETAIL_INT {
    dnnl_normalization_flags_none, dnnl_use_global_stats = 1, dnnl_use_scale = 2,
    dnnl_use_shift = 4, dnnl_fuse_norm_relu = 8, dnnl_fuse_norm_add_relu = 16, dnnl_rms_norm = 32
} dnnl_normalization_flags_t;

/// kiln::scratchpad_mode.
typedef enum dnnl_scratchpad_mode_t KILN_DETAIL_INT {
    dnnl_scratchpad_mode_library, dnnl_scratchpad_mode_user
} dnnl_scratchpad_mode_t;

/// kiln::fpmath_mode.
typedef enum dnnl_fpmath_mode_t KILN_DETAIL_INT {
    dnnl_fpmath_mode_strict, dnnl_fpmath_mode_bf16, dnnl_fpmath_mode_f16, dnnl_fpmath_mode_any,
    dnnl_fpmath_mode_tf32
} dnnl_fpmath_mode_t;

/// kiln::accumulation_mode.
typedef enum dnnl_accumulation_mode_t KILN_DETAIL_INT {
    dnnl_accumulation_mode_strict, dnnl_accumulation_mode_relaxed, dnnl_accumulation_mode_any,
    dnnl_accumulation_mode_s32, dnnl_accumulation_mode_f32, dnnl_accumulation_mode_f16
} dnnl_accumulation_mode_t;

/// kiln::rounding_mode.
typedef enum dnnl_rounding_mode_t KILN_DETAIL_INT {
    dnnl_rounding_mode_environment, dnnl_rounding_mode_stochastic
} dnnl_rounding_mode_t;

/// kiln::quantization_mode.
typedef enum dnnl_quantization_mode_t KILN_DETAIL_INT {
    dnnl_quantization_mode_undef, dnnl_quantization_mode_static_sazp,
    dnnl_quantization_mode_dynamic_mx, dnnl_quantization_mode_dynamic_fp
} dnnl_quantization_mode_t;

/// kiln::algorithms. Not in oneDNN.
typedef enum dnnl_algorithms_t KILN_DETAIL_INT {
    dnnl_algorithms_undef, dnnl_algorithms_direct, dnnl_algorithms_fast
} dnnl_algorithms_t;

/// kiln::padding_mode. Not in oneDNN.
typedef enum dnnl_padding_mode_t KILN_DETAIL_INT {
    dnnl_padding_mode_zeros, dnnl_padding_mode_reflect, dnnl_padding_mode_replicate,
    dnnl_padding_mode_circular
} dnnl_padding_mode_t;

/// kiln::resampling_coordinates. Not in oneDNN.
typedef enum dnnl_resampling_coordinates_t KILN_DETAIL_INT {
    dnnl_resampling_coordinates_half_pixel, dnnl_resampling_coordinates_pytorch_half_pixel,
    dnnl_resampling_coordinates_half_pixel_symmetric, dnnl_resampling_coordinates_align_corners,
    dnnl_resampling_coordinates_asymmetric
} dnnl_resampling_coordinates_t;

/// kiln::resampling_rounding. Not in oneDNN.
typedef enum dnnl_resampling_rounding_t KILN_DETAIL_INT {
    dnnl_resampling_rounding_half_up, dnnl_resampling_rounding_half_down,
    dnnl_resampling_rounding_down, dnnl_resampling_rounding_up
} dnnl_resampling_rounding_t;

/// kiln::causal_mask. Not in oneDNN.
typedef enum dnnl_causal_mask_t KILN_DETAIL_INT {
    dnnl_causal_mask_none, dnnl_causal_mask_top_left, dnnl_causal_mask_bottom_right
} dnnl_causal_mask_t;

/// Instruction sets: kiln::cpu_isa.
typedef enum dnnl_cpu_isa_t KILN_DETAIL_INT {
    dnnl_cpu_isa_default, dnnl_cpu_isa_sse41 = 0x1, dnnl_cpu_isa_avx = 0x3, dnnl_cpu_isa_avx2 = 0x7,
    dnnl_cpu_isa_avx2_vnni = 0xf, dnnl_cpu_isa_avx2_vnni_2 = 0x1f, dnnl_cpu_isa_avx512_core = 0x27,
    dnnl_cpu_isa_avx512_core_vnni = 0x67, dnnl_cpu_isa_avx512_core_bf16 = 0xe7,
    dnnl_cpu_isa_avx10_1_512 = 0x1ef, dnnl_cpu_isa_avx512_core_fp16 = 0x1ef,
    dnnl_cpu_isa_avx10_1_512_amx = 0xfef, dnnl_cpu_isa_avx512_core_amx = 0xfef,
    dnnl_cpu_isa_avx10_1_512_amx_fp16 = 0x1fef, dnnl_cpu_isa_avx512_core_amx_fp16 = 0x1fef,
    dnnl_cpu_isa_avx10_2 = 0x201ff, dnnl_cpu_isa_avx10_2_512 = 0x201ff,
    dnnl_cpu_isa_avx10_2_amx_2 = 0x22fff, dnnl_cpu_isa_avx10_2_512_amx_2 = 0x22fff
} dnnl_cpu_isa_t;

/// kiln::cpu_isa_hints.
typedef enum dnnl_cpu_isa_hints_t KILN_DETAIL_INT {
    dnnl_cpu_isa_no_hints, dnnl_cpu_isa_prefer_ymm
} dnnl_cpu_isa_hints_t;

/// What dnnl_primitive_desc_query and, from dnnl_query_ndims_s32 on, dnnl_memory_desc_query take.
typedef enum dnnl_query_t KILN_DETAIL_INT {
    dnnl_query_undef, dnnl_query_engine, dnnl_query_primitive_kind, dnnl_query_num_of_inputs_s32,
    dnnl_query_num_of_outputs_s32, dnnl_query_time_estimate_f64, dnnl_query_memory_consumption_s64,
    dnnl_query_scratchpad_engine, dnnl_query_impl_info_str, dnnl_query_reorder_src_engine,
    dnnl_query_reorder_dst_engine, dnnl_query_prop_kind, dnnl_query_cache_blob_id_size_s64,
    dnnl_query_cache_blob_id, dnnl_query_strides, dnnl_query_dilations, dnnl_query_padding_l,
    dnnl_query_padding_r, dnnl_query_epsilon_f32, dnnl_query_flags, dnnl_query_alg_kind,
    dnnl_query_alpha_f32, dnnl_query_beta_f32, dnnl_query_axis_s32, dnnl_query_local_size_s64,
    dnnl_query_k_f32, dnnl_query_p_f32, dnnl_query_factors, dnnl_query_cell_kind,
    dnnl_query_direction, dnnl_query_activation_kind, dnnl_query_kernel, dnnl_query_group_size_s64,
    dnnl_query_some_md = 128, dnnl_query_src_md, dnnl_query_diff_src_md, dnnl_query_weights_md,
    dnnl_query_diff_weights_md, dnnl_query_dst_md, dnnl_query_diff_dst_md, dnnl_query_workspace_md,
    dnnl_query_scratchpad_md, dnnl_query_exec_arg_md = 255, dnnl_query_ndims_s32, dnnl_query_dims,
    dnnl_query_data_type, dnnl_query_submemory_offset_s64, dnnl_query_padded_dims,
    dnnl_query_padded_offsets, dnnl_query_format_kind, dnnl_query_inner_nblks_s32,
    dnnl_query_inner_blks, dnnl_query_inner_idxs, dnnl_query_sparse_encoding, dnnl_query_nnz_s64,
    dnnl_query_num_handles_s32, dnnl_query_max = 0x7fff
} dnnl_query_t;

// clang-format on

#ifdef __cplusplus
} // namespace kiln::detail::c_api

using namespace kiln::detail::c_api;
#endif
