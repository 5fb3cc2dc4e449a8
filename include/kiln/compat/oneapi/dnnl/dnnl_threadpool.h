// The caller's thread pool in the C API.
#pragma once

#include "dnnl.h"

/// Makes a stream that runs on a kiln::threadpool_interop::threadpool_iface, or with null on the
/// calling thread.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_stream_create)
(dnnl_stream_t *stream, dnnl_engine_t engine, void *threadpool);
/// Gives that pool, or null.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_stream_get_threadpool)
(dnnl_stream_t stream, void **threadpool);
/// Sets the largest team of the descriptors that this thread makes through the C API, where their
/// attributes do not. 0 stands for OpenMP's thread count.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_set_max_concurrency)(int threads);
/// The size of that team.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_get_max_concurrency)(int *threads);

/// kiln::threadpool_interop::sgemm.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_sgemm)
(char transa, char transb, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha, const float *A,
 dnnl_dim_t lda, const float *B, dnnl_dim_t ldb, float beta, float *C, dnnl_dim_t ldc,
 void *threadpool);
/// kiln::threadpool_interop::gemm_u8s8s32.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_gemm_u8s8s32)
(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
 const uint8_t *A, dnnl_dim_t lda, uint8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo,
 float beta, int32_t *C, dnnl_dim_t ldc, const int32_t *co, void *threadpool);
/// kiln::threadpool_interop::gemm_s8s8s32.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_gemm_s8s8s32)
(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
 const int8_t *A, dnnl_dim_t lda, int8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo, float beta,
 int32_t *C, dnnl_dim_t ldc, const int32_t *co, void *threadpool);
