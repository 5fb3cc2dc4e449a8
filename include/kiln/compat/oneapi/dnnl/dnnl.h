// The C API, for C99 and C++. docs/c-api.md is the guide to it.
//
// A function does what the C++ class or method in its comment does, and returns a status in place
// of throwing; dnnl_get_last_error_message then says why. What a create or clone function gives,
// the caller frees with the matching destroy function, which also takes null. What a function
// lends lasts as long as the object that it came from. Lists of strides, dilations, paddings and
// factors have one entry for each spatial axis. `attr` may be null, and a `hint` is never read.
#pragma once

#include "kiln_attributes.h"

/// kiln::convolution_forward. `bias` and `dilates` may be null.
KILN_C(dnnl_status_t, dnnl_convolution_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
 const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr);
/// kiln::convolution_backward_data.
KILN_C(dnnl_status_t, dnnl_convolution_backward_data_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t weights,
 const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t hint,
 const_dnnl_primitive_attr_t attr);
/// kiln::convolution_backward_weights. `diff_bias` may be null.
KILN_C(dnnl_status_t, dnnl_convolution_backward_weights_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src,
 const_dnnl_memory_desc_t diff_weights, const_dnnl_memory_desc_t diff_bias,
 const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t hint,
 const_dnnl_primitive_attr_t attr);
/// kiln::deconvolution_forward. `bias` and `dilates` may be null.
KILN_C(dnnl_status_t, dnnl_deconvolution_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
 const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr);
/// kiln::deconvolution_backward_data.
KILN_C(dnnl_status_t, dnnl_deconvolution_backward_data_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t weights,
 const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t hint,
 const_dnnl_primitive_attr_t attr);
/// kiln::deconvolution_backward_weights. `diff_bias` may be null.
KILN_C(dnnl_status_t, dnnl_deconvolution_backward_weights_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src,
 const_dnnl_memory_desc_t diff_weights, const_dnnl_memory_desc_t diff_bias,
 const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
 const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t hint,
 const_dnnl_primitive_attr_t attr);
/// kiln::matmul. `bias` may be null.
KILN_C(dnnl_status_t, dnnl_matmul_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, const_dnnl_memory_desc_t src,
 const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias, const_dnnl_memory_desc_t dst,
 const_dnnl_primitive_attr_t attr);
/// kiln::inner_product_forward. `bias` may be null.
KILN_C(dnnl_status_t, dnnl_inner_product_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
 const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr);
/// kiln::attention_forward. `mask` may be null. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_attention_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, const_dnnl_memory_desc_t queries,
 const_dnnl_memory_desc_t keys, const_dnnl_memory_desc_t values, const_dnnl_memory_desc_t mask,
 const_dnnl_memory_desc_t dst, float scale, dnnl_causal_mask_t causal,
 const_dnnl_primitive_attr_t attr);

/// kiln::reorder.
KILN_C(dnnl_status_t, dnnl_reorder_primitive_desc_create)
(dnnl_primitive_desc_t *pd, const_dnnl_memory_desc_t src, dnnl_engine_t src_engine,
 const_dnnl_memory_desc_t dst, dnnl_engine_t dst_engine, const_dnnl_primitive_attr_t attr);
/// kiln::concat of `count` sources. With a null `dst` the library chooses it.
KILN_C(dnnl_status_t, dnnl_concat_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, const_dnnl_memory_desc_t dst, int count, int axis,
 const const_dnnl_memory_desc_t *srcs, const_dnnl_primitive_attr_t attr);
/// kiln::shuffle_forward.
KILN_C(dnnl_status_t, dnnl_shuffle_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, int axis, dnnl_dim_t group_size,
 const_dnnl_primitive_attr_t attr);

/// kiln::sum of `count` sources. With a null `dst` the library chooses it.
KILN_C(dnnl_status_t, dnnl_sum_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, const_dnnl_memory_desc_t dst, int count,
 const float *scales, const const_dnnl_memory_desc_t *srcs, const_dnnl_primitive_attr_t attr);
/// kiln::binary.
KILN_C(dnnl_status_t, dnnl_binary_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src0, const_dnnl_memory_desc_t src1, const_dnnl_memory_desc_t dst,
 const_dnnl_primitive_attr_t attr);
/// The same, with the condition of a select.
KILN_C(dnnl_status_t, dnnl_binary_primitive_desc_create_v2)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src0, const_dnnl_memory_desc_t src1, const_dnnl_memory_desc_t src2,
 const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr);
/// kiln::eltwise_forward.
KILN_C(dnnl_status_t, dnnl_eltwise_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, float alpha, float beta,
 const_dnnl_primitive_attr_t attr);
/// kiln::eltwise_backward.
KILN_C(dnnl_status_t, dnnl_eltwise_backward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t diff_dst,
 const_dnnl_memory_desc_t data, float alpha, float beta, const_dnnl_primitive_desc_t hint,
 const_dnnl_primitive_attr_t attr);
/// kiln::prelu_forward.
KILN_C(dnnl_status_t, dnnl_prelu_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t dst,
 const_dnnl_primitive_attr_t attr);

/// kiln::pooling_forward. `dilates` may be null.
KILN_C(dnnl_status_t, dnnl_pooling_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const dnnl_dims_t strides,
 const dnnl_dims_t kernel, const dnnl_dims_t dilates, const dnnl_dims_t padding_l,
 const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr);
/// The same, with windows that follow from the sizes. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_adaptive_pooling_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr);
/// kiln::resampling_forward. Either `factors` or `dst` may be null.
KILN_C(dnnl_status_t, dnnl_resampling_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const float *factors, const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst,
 const_dnnl_primitive_attr_t attr);
/// The same, by the parts of a kiln::resampling_rule. `factors` may be null. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_resampling_forward_primitive_desc_create_with_rule)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst,
 dnnl_resampling_coordinates_t coordinates, dnnl_resampling_rounding_t rounding,
 const float *factors, const_dnnl_primitive_attr_t attr);
/// kiln::reduction.
KILN_C(dnnl_status_t, dnnl_reduction_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src,
 const_dnnl_memory_desc_t dst, float p, float eps, const_dnnl_primitive_attr_t attr);

/// kiln::softmax_forward.
KILN_C(dnnl_status_t, dnnl_softmax_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, int axis,
 const_dnnl_primitive_attr_t attr);
/// kiln::batch_normalization_forward.
KILN_C(dnnl_status_t, dnnl_batch_normalization_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, float epsilon, unsigned flags,
 const_dnnl_primitive_attr_t attr);
/// kiln::group_normalization_forward.
KILN_C(dnnl_status_t, dnnl_group_normalization_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, dnnl_dim_t groups, float epsilon,
 unsigned flags, const_dnnl_primitive_attr_t attr);
/// kiln::layer_normalization_forward, with an f32 scale and shift. `stat` may be null.
KILN_C(dnnl_status_t, dnnl_layer_normalization_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_memory_desc_t stat,
 float epsilon, unsigned flags, const_dnnl_primitive_attr_t attr);
/// The same, with their type.
KILN_C(dnnl_status_t, dnnl_layer_normalization_forward_primitive_desc_create_v2)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_memory_desc_t stat,
 dnnl_data_type_t scale_shift_type, float epsilon, unsigned flags,
 const_dnnl_primitive_attr_t attr);
/// kiln::lrn_forward.
KILN_C(dnnl_status_t, dnnl_lrn_forward_primitive_desc_create)
(dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
 const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, dnnl_dim_t local_size, float alpha,
 float beta, float k, const_dnnl_primitive_attr_t attr);

/// Answers a query. `result` points to the type that ends the query's name, or else to the
/// enumeration, handle, string or list that it names; those are lent. A list that does not apply
/// gives dnnl_unimplemented.
KILN_C(dnnl_status_t, dnnl_primitive_desc_query)
(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index, void *result);
/// Lends the descriptor of a tensor: the zero descriptor if there is no such tensor, and null if
/// the query fails.
KILN_C(const_dnnl_memory_desc_t, dnnl_primitive_desc_query_md)
(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index);
/// The number of inputs or of outputs, and 0 for any other query.
KILN_C(int, dnnl_primitive_desc_query_s32)
(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index);
/// Lends the descriptor's attributes.
KILN_C(dnnl_status_t, dnnl_primitive_desc_get_attr)
(const_dnnl_primitive_desc_t pd, const_dnnl_primitive_attr_t *attr);
/// Moves on to the next implementation, or gives dnnl_last_impl_reached. `pd` must come from a
/// function of the C API.
KILN_C(dnnl_status_t, dnnl_primitive_desc_next_impl)(dnnl_primitive_desc_t pd);
/// Copies a primitive descriptor.
KILN_C(dnnl_status_t, dnnl_primitive_desc_clone)
(dnnl_primitive_desc_t *pd, const_dnnl_primitive_desc_t from);
/// Frees one.
KILN_C(dnnl_status_t, dnnl_primitive_desc_destroy)(dnnl_primitive_desc_t pd);

/// Generates the kernels of `pd`, which can then be freed.
KILN_C(dnnl_status_t, dnnl_primitive_create)
(dnnl_primitive_t *primitive, const_dnnl_primitive_desc_t pd);
/// The same. There are no cache blobs, so none is read.
KILN_C(dnnl_status_t, dnnl_primitive_create_from_cache_blob)
(dnnl_primitive_t *primitive, const_dnnl_primitive_desc_t pd, size_t size, const uint8_t *blob);
/// Gives the size 0.
KILN_C(dnnl_status_t, dnnl_primitive_get_cache_blob)
(const_dnnl_primitive_t primitive, size_t *size, uint8_t *blob);
/// Lends the primitive's descriptor.
KILN_C(dnnl_status_t, dnnl_primitive_get_primitive_desc)
(const_dnnl_primitive_t primitive, const_dnnl_primitive_desc_t *pd);
/// kiln::primitive::execute.
KILN_C(dnnl_status_t, dnnl_primitive_execute)
(const_dnnl_primitive_t primitive, dnnl_stream_t stream, int nargs, const dnnl_exec_arg_t *args);
/// kiln::primitive::execute_share. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_primitive_execute_share)
(const_dnnl_primitive_t primitive, int nargs, const dnnl_exec_arg_t *args, int share, int shares);
/// Frees a primitive.
KILN_C(dnnl_status_t, dnnl_primitive_destroy)(dnnl_primitive_t primitive);

/// kiln::sgemm.
KILN_C(dnnl_status_t, dnnl_sgemm)
(char transa, char transb, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha, const float *A,
 dnnl_dim_t lda, const float *B, dnnl_dim_t ldb, float beta, float *C, dnnl_dim_t ldc);
/// kiln::gemm_u8s8s32.
KILN_C(dnnl_status_t, dnnl_gemm_u8s8s32)
(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
 const uint8_t *A, dnnl_dim_t lda, uint8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo,
 float beta, int32_t *C, dnnl_dim_t ldc, const int32_t *co);
/// kiln::gemm_s8s8s32.
KILN_C(dnnl_status_t, dnnl_gemm_s8s8s32)
(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
 const int8_t *A, dnnl_dim_t lda, int8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo, float beta,
 int32_t *C, dnnl_dim_t ldc, const int32_t *co);
