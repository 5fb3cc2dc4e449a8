// The post-ops and attributes of the C API. dnnl.h has the rules that all functions follow.
#pragma once

#include "kiln_memory.h"

/// Makes an empty chain of post-ops.
KILN_C(dnnl_status_t, dnnl_post_ops_create)(dnnl_post_ops_t *ops);
/// Copies a chain.
KILN_C(dnnl_status_t, dnnl_post_ops_clone)(dnnl_post_ops_t *ops, const_dnnl_post_ops_t from);
/// The number of its operations, or -1 for null.
KILN_C(int, dnnl_post_ops_len)(const_dnnl_post_ops_t ops);
/// The kind of one, or dnnl_undefined_primitive if there is none.
KILN_C(dnnl_primitive_kind_t, dnnl_post_ops_get_kind)(const_dnnl_post_ops_t ops, int index);
/// kiln::post_ops::append_sum.
KILN_C(dnnl_status_t, dnnl_post_ops_append_sum)
(dnnl_post_ops_t ops, float scale, int32_t zero_point, dnnl_data_type_t type);
/// Reads that back. Here and below, a null pointer leaves a value out.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_sum)
(const_dnnl_post_ops_t ops, int index, float *scale, int32_t *zero_point, dnnl_data_type_t *type);
/// kiln::post_ops::append_eltwise.
KILN_C(dnnl_status_t, dnnl_post_ops_append_eltwise)
(dnnl_post_ops_t ops, dnnl_alg_kind_t alg, float alpha, float beta);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_eltwise)
(const_dnnl_post_ops_t ops, int index, dnnl_alg_kind_t *alg, float *alpha, float *beta);
/// kiln::post_ops::append_binary.
KILN_C(dnnl_status_t, dnnl_post_ops_append_binary)
(dnnl_post_ops_t ops, dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src1);
/// The same, with the condition of a select.
KILN_C(dnnl_status_t, dnnl_post_ops_append_binary_v2)
(dnnl_post_ops_t ops, dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src1,
 const_dnnl_memory_desc_t src2);
/// Reads that back, and lends the descriptor until the chain changes.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_binary)
(const_dnnl_post_ops_t ops, int index, dnnl_alg_kind_t *alg, const_dnnl_memory_desc_t *src1);
/// The same, with the condition of a select.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_binary_v2)
(const_dnnl_post_ops_t ops, int index, dnnl_alg_kind_t *alg, const_dnnl_memory_desc_t *src1,
 const_dnnl_memory_desc_t *src2);
/// kiln::post_ops::append_prelu.
KILN_C(dnnl_status_t, dnnl_post_ops_append_prelu)(dnnl_post_ops_t ops, int mask);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_prelu)
(const_dnnl_post_ops_t ops, int index, int *mask);
/// kiln::post_ops::append_dw.
KILN_C(dnnl_status_t, dnnl_post_ops_append_dw)
(dnnl_post_ops_t ops, dnnl_data_type_t weights, dnnl_data_type_t bias, dnnl_data_type_t dst,
 dnnl_dim_t kernel, dnnl_dim_t stride, dnnl_dim_t padding_l);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_post_ops_get_params_dw)
(const_dnnl_post_ops_t ops, int index, dnnl_data_type_t *weights, dnnl_data_type_t *bias,
 dnnl_data_type_t *dst, dnnl_dim_t *kernel, dnnl_dim_t *stride, dnnl_dim_t *padding_l);
/// Frees a chain.
KILN_C(dnnl_status_t, dnnl_post_ops_destroy)(dnnl_post_ops_t ops);

/// Makes the default attributes.
KILN_C(dnnl_status_t, dnnl_primitive_attr_create)(dnnl_primitive_attr_t *attr);
/// Copies attributes.
KILN_C(dnnl_status_t, dnnl_primitive_attr_clone)
(dnnl_primitive_attr_t *attr, const_dnnl_primitive_attr_t from);
/// Frees them.
KILN_C(dnnl_status_t, dnnl_primitive_attr_destroy)(dnnl_primitive_attr_t attr);
/// Copies a chain of post-ops in.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_post_ops)
(dnnl_primitive_attr_t attr, const_dnnl_post_ops_t ops);
/// Lends that chain.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_post_ops)
(const_dnnl_primitive_attr_t attr, const_dnnl_post_ops_t *ops);

/// kiln::primitive_attr::set_scales_mask.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_scales_mask)
(dnnl_primitive_attr_t attr, int arg, int mask);
/// kiln::primitive_attr::set_scales, with `ndims` sizes of groups.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_scales)
(dnnl_primitive_attr_t attr, int arg, int mask, int ndims, const dnnl_dims_t groups,
 dnnl_data_type_t type);
/// The same, for a host scalar too.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_scales_v2)
(dnnl_primitive_attr_t attr, int arg, int mask, int ndims, const dnnl_dims_t groups,
 dnnl_data_type_t type, int is_on_host);
/// The same, with a mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_scales_v3)
(dnnl_primitive_attr_t attr, int arg, int mask, int ndims, const dnnl_dims_t groups,
 dnnl_data_type_t type, int is_on_host, dnnl_quantization_mode_t mode);
/// kiln::primitive_attr::set_zero_points_mask.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_zero_points_mask)
(dnnl_primitive_attr_t attr, int arg, int mask);
/// kiln::primitive_attr::set_zero_points, with `ndims` sizes of groups.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_zero_points)
(dnnl_primitive_attr_t attr, int arg, int mask, int ndims, const dnnl_dims_t groups,
 dnnl_data_type_t type);
/// The same, for a host scalar too.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_zero_points_v2)
(dnnl_primitive_attr_t attr, int arg, int mask, int ndims, const dnnl_dims_t groups,
 dnnl_data_type_t type, int is_on_host);

/// kiln::primitive_attr::set_scratchpad_mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_scratchpad_mode)
(dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_scratchpad_mode)
(const_dnnl_primitive_attr_t attr, dnnl_scratchpad_mode_t *value);
/// kiln::primitive_attr::set_fpmath_mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_fpmath_mode)
(dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_fpmath_mode)
(const_dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t *value);
/// Sets both parts of the mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_fpmath_mode_v2)
(dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t value, int apply_to_int);
/// Reads both back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_fpmath_mode_v2)
(const_dnnl_primitive_attr_t attr, dnnl_fpmath_mode_t *value, int *apply_to_int);
/// kiln::primitive_attr::set_accumulation_mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_accumulation_mode)
(dnnl_primitive_attr_t attr, dnnl_accumulation_mode_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_accumulation_mode)
(const_dnnl_primitive_attr_t attr, dnnl_accumulation_mode_t *value);
/// kiln::primitive_attr::set_deterministic.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_deterministic)(dnnl_primitive_attr_t attr, int value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_deterministic)
(const_dnnl_primitive_attr_t attr, int *value);
/// kiln::primitive_attr::set_rounding_mode.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_rounding)
(dnnl_primitive_attr_t attr, int arg, dnnl_rounding_mode_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_rounding)
(dnnl_primitive_attr_t attr, int arg, dnnl_rounding_mode_t *value);
/// Lends the zero descriptor: kiln has no dropout.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_dropout)
(const_dnnl_primitive_attr_t attr, const_dnnl_memory_desc_t *mask);
/// The same, with no type and zeros for its options.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_dropout_v2)
(const_dnnl_primitive_attr_t attr, const_dnnl_memory_desc_t *mask, dnnl_data_type_t *seed_type,
 int *use_offset, int *use_host_scalars);

/// kiln::primitive_attr::set_max_threads. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_max_threads)(dnnl_primitive_attr_t attr, int value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_max_threads)
(const_dnnl_primitive_attr_t attr, int *value);
/// kiln::primitive_attr::set_algorithms. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_algorithms)
(dnnl_primitive_attr_t attr, dnnl_algorithms_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_algorithms)
(const_dnnl_primitive_attr_t attr, dnnl_algorithms_t *value);
/// kiln::primitive_attr::set_max_weights_growth. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_max_weights_growth)
(dnnl_primitive_attr_t attr, float value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_max_weights_growth)
(const_dnnl_primitive_attr_t attr, float *value);
/// kiln::primitive_attr::set_padding_mode. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_primitive_attr_set_padding_mode)
(dnnl_primitive_attr_t attr, dnnl_padding_mode_t value);
/// Reads that back.
KILN_C(dnnl_status_t, dnnl_primitive_attr_get_padding_mode)
(const_dnnl_primitive_attr_t attr, dnnl_padding_mode_t *value);
