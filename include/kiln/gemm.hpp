// Matrix products in the manner of BLAS, on row-major matrices. A call makes a matmul and runs it.
#pragma once

#include "kiln/memory.hpp"
#include "kiln/threadpool.hpp"

namespace kiln {

/// C = alpha * op(A) x op(B) + beta * C, where op(A) is M x K and op(B) is K x N. A `trans` of 'N'
/// takes its matrix as it is, and 'T' transposes it. An `ld` is the distance between the rows of
/// the matrix as it is stored. With a beta of 0, C is not read; with an alpha of 0, A and B are
/// not.
///
/// These functions throw nothing. After status::invalid_arguments C is unchanged, and KILN_VERBOSE
/// shows the cause.
KILN_API status sgemm(char transa, char transb, memory::dim M, memory::dim N, memory::dim K,
                      float alpha, const float *A, memory::dim lda, const float *B, memory::dim ldb,
                      float beta, float *C, memory::dim ldc);

/// C = alpha * (op(A) - ao) x (op(B) - bo) + beta * C + co. With an `offsetc` of 'F', `co` is one
/// value; with 'C', a column of M; with 'R', a row of N. Where alpha is 1 and beta 0 or 1, the
/// result is exact modulo 2³². Otherwise the exact sum is scaled in f64, rounded and saturated.
KILN_API status gemm_u8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                             memory::dim K, float alpha, const uint8_t *A, memory::dim lda,
                             uint8_t ao, const int8_t *B, memory::dim ldb, int8_t bo, float beta,
                             int32_t *C, memory::dim ldc, const int32_t *co);

/// The same for a signed A.
KILN_API status gemm_s8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                             memory::dim K, float alpha, const int8_t *A, memory::dim lda,
                             int8_t ao, const int8_t *B, memory::dim ldb, int8_t bo, float beta,
                             int32_t *C, memory::dim ldc, const int32_t *co);

namespace threadpool_interop {

/// kiln::sgemm on a pool. With a null pool the calling thread does all the work.
KILN_API status sgemm(char transa, char transb, memory::dim M, memory::dim N, memory::dim K,
                      float alpha, const float *A, memory::dim lda, const float *B, memory::dim ldb,
                      float beta, float *C, memory::dim ldc, threadpool_iface *threadpool);

/// kiln::gemm_u8s8s32 on a pool.
KILN_API status gemm_u8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                             memory::dim K, float alpha, const uint8_t *A, memory::dim lda,
                             uint8_t ao, const int8_t *B, memory::dim ldb, int8_t bo, float beta,
                             int32_t *C, memory::dim ldc, const int32_t *co,
                             threadpool_iface *threadpool);

/// kiln::gemm_s8s8s32 on a pool.
KILN_API status gemm_s8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                             memory::dim K, float alpha, const int8_t *A, memory::dim lda,
                             int8_t ao, const int8_t *B, memory::dim ldb, int8_t bo, float beta,
                             int32_t *C, memory::dim ldc, const int32_t *co,
                             threadpool_iface *threadpool);

} // namespace threadpool_interop
} // namespace kiln
