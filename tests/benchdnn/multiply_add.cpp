// The reference's one hot loop, left to the compiler to vectorise for the host.
#include "reference.hpp"

namespace benchdnn {
namespace {

[[gnu::always_inline]] inline void add_rows(double *c, const double *a, const double *b, dim_t k,
                                            dim_t n) {
    for (; k >= 4; k -= 4, a += 4, b += 4 * n) {
        const double a0 = a[0], a1 = a[1], a2 = a[2], a3 = a[3];
#pragma omp simd
        for (dim_t j = 0; j < n; ++j)
            c[j] += a0 * b[j] + a1 * b[n + j] + a2 * b[2 * n + j] + a3 * b[3 * n + j];
    }
    for (; k > 0; --k, ++a, b += n) {
        const double a0 = a[0];
#pragma omp simd
        for (dim_t j = 0; j < n; ++j) c[j] += a0 * b[j];
    }
}

[[gnu::target("avx2")]] void add_rows_avx2(double *c, const double *a, const double *b, dim_t k,
                                           dim_t n) {
    add_rows(c, a, b, k, n);
}

} // namespace

void multiply_add(double *c, const double *a, const double *b, dim_t k, dim_t n) {
    if (n >= 4 && __builtin_cpu_supports("avx2"))
        add_rows_avx2(c, a, b, k, n);
    else
        add_rows(c, a, b, k, n);
}

} // namespace benchdnn
