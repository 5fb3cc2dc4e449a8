// The gemm functions in C.
#include "c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::impl;

extern "C" {

dnnl_status_t dnnl_sgemm(char transa, char transb, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K,
                         float alpha, const float *A, dnnl_dim_t lda, const float *B,
                         dnnl_dim_t ldb, float beta, float *C, dnnl_dim_t ldc) {
    return sgemm(transa, transb, M, N, K, alpha, A, lda, B, ldb, beta, C, ldc);
}

dnnl_status_t dnnl_gemm_u8s8s32(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N,
                                dnnl_dim_t K, float alpha, const uint8_t *A, dnnl_dim_t lda,
                                uint8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo, float beta,
                                int32_t *C, dnnl_dim_t ldc, const int32_t *co) {
    return gemm_u8s8s32(transa, transb, offsetc, M, N, K, alpha, A, lda, ao, B, ldb, bo, beta, C,
                        ldc, co);
}

dnnl_status_t dnnl_gemm_s8s8s32(char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N,
                                dnnl_dim_t K, float alpha, const int8_t *A, dnnl_dim_t lda,
                                int8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo, float beta,
                                int32_t *C, dnnl_dim_t ldc, const int32_t *co) {
    return gemm_s8s8s32(transa, transb, offsetc, M, N, K, alpha, A, lda, ao, B, ldb, bo, beta, C,
                        ldc, co);
}

dnnl_status_t dnnl_threadpool_interop_sgemm(char transa, char transb, dnnl_dim_t M, dnnl_dim_t N,
                                            dnnl_dim_t K, float alpha, const float *A,
                                            dnnl_dim_t lda, const float *B, dnnl_dim_t ldb,
                                            float beta, float *C, dnnl_dim_t ldc,
                                            void *threadpool) {
    return threadpool_interop::sgemm(
        transa, transb, M, N, K, alpha, A, lda, B, ldb, beta, C, ldc,
        static_cast<threadpool_interop::threadpool_iface *>(threadpool));
}

dnnl_status_t dnnl_threadpool_interop_gemm_u8s8s32(
    char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
    const uint8_t *A, dnnl_dim_t lda, uint8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo,
    float beta, int32_t *C, dnnl_dim_t ldc, const int32_t *co, void *threadpool) {
    return threadpool_interop::gemm_u8s8s32(
        transa, transb, offsetc, M, N, K, alpha, A, lda, ao, B, ldb, bo, beta, C, ldc, co,
        static_cast<threadpool_interop::threadpool_iface *>(threadpool));
}

dnnl_status_t dnnl_threadpool_interop_gemm_s8s8s32(
    char transa, char transb, char offsetc, dnnl_dim_t M, dnnl_dim_t N, dnnl_dim_t K, float alpha,
    const int8_t *A, dnnl_dim_t lda, int8_t ao, const int8_t *B, dnnl_dim_t ldb, int8_t bo,
    float beta, int32_t *C, dnnl_dim_t ldc, const int32_t *co, void *threadpool) {
    return threadpool_interop::gemm_s8s8s32(
        transa, transb, offsetc, M, N, K, alpha, A, lda, ao, B, ldb, bo, beta, C, ldc, co,
        static_cast<threadpool_interop::threadpool_iface *>(threadpool));
}

} // extern "C"
