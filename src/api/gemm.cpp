// The gemm functions, as matmuls on the caller's matrices.
#include <emmintrin.h>

#include <optional>

#include "api/failure.hpp"
#include "api/state.hpp"
#include "common/runtime/scratch_lease.hpp"
#include "common/runtime/team.hpp"

namespace kiln {

using namespace impl;

namespace {

// Without a value, OpenMP runs the work.
using gemm_pool_t = std::optional<threadpool_interop::threadpool_iface *>;

struct gemm_matrix_t {
    char trans;
    const void *data;
    dim_t ld;
};

struct gemm_t {
    gemm_matrix_t a, b;
    dim_t m, n, k;
    float alpha, beta;
    void *c;
    dim_t ldc;
};

struct gemm_offsets_t {
    data_type_t a_type;
    int32_t a, b;
    char spread; // of `c`
    const int32_t *c;
};

bool is_letter(char given, char upper) { return given == upper || given == upper - 'A' + 'a'; }

// One matmul, built up step by step.
class gemm_call_t {
public:
    gemm_call_t(const gemm_t &g, data_type_t a, data_type_t b, data_type_t c, gemm_pool_t pool)
        : stream_(pool ? threadpool_interop::make_stream(cpu_, *pool) : stream(cpu_)) {
        require(g.m >= 0 && g.n >= 0 && g.k >= 0, "M, N and K must not be negative, but are ", g.m,
                ", ", g.n, " and ", g.k);
        const dim_t k = g.alpha == 0 ? 0 : g.k;
        arguments_[KILN_ARG_SRC] = matrix("A", g.a, g.m, k, a);
        arguments_[KILN_ARG_WEIGHTS] = matrix("B", g.b, k, g.n, b);
        arguments_[KILN_ARG_DST] = matrix("C", {'N', g.c, g.ldc}, g.m, g.n, c);
        if (pool) attr_.set_max_threads(*pool ? std::max((*pool)->get_num_threads(), 1) : 1);
    }

    void scale(float alpha) {
        attr_.set_scales_mask(KILN_ARG_SRC, 0);
        arguments_[arg::scales(arg::src)] = {memory::desc::host_scalar(data_type_t::f32), alpha};
    }
    void subtract(int from, int32_t zero_point) {
        attr_.set_zero_points_mask(from, 0);
        arguments_[arg::zero_points(from)] = {memory::desc::host_scalar(data_type_t::s32),
                                              zero_point};
    }
    void add_old(float beta) {
        post_ops chain;
        chain.append_sum(beta);
        attr_.set_post_ops(chain);
    }
    void write_to(int32_t *dense) {
        memory &dst = arguments_[KILN_ARG_DST];
        dst = {{dst.get_desc().get_dims(), data_type_t::s32, memory::format_tag::ab}, cpu_, dense};
    }

    void run() const {
        const auto desc = [&](int id) { return arguments_.at(id).get_desc(); };
        matmul(matmul::primitive_desc(cpu_, desc(KILN_ARG_SRC), desc(KILN_ARG_WEIGHTS),
                                      desc(KILN_ARG_DST), attr_))
            .execute(stream_, arguments_);
    }

private:
    memory matrix(const char *name, const gemm_matrix_t &given, dim_t rows, dim_t columns,
                  data_type_t type) const {
        const bool transposed = is_letter(given.trans, 'T');
        require(transposed || is_letter(given.trans, 'N'), "the trans of ", name,
                " must be N or T, but is '", std::string(1, given.trans), "'");
        if (rows == 0 || columns == 0)
            return {{{rows, columns}, type, memory::format_tag::ab}, cpu_, nullptr};
        const dim_t least = transposed ? rows : columns;
        require(given.ld >= least, "the ld of ", name, " must be at least ", least, ", but is ",
                given.ld);
        require(given.data != nullptr, name, " must not be null");
        const memory::dims strides =
            transposed ? memory::dims{1, given.ld} : memory::dims{given.ld, 1};
        return {{{rows, columns}, type, strides}, cpu_, const_cast<void *>(given.data)};
    }

    engine cpu_{engine::kind::cpu, 0};
    stream stream_;
    primitive_attr attr_;
    std::unordered_map<int, memory> arguments_;
};

status float_gemm(const gemm_t &g, gemm_pool_t pool) {
    return status_of([&] {
        gemm_call_t call(g, data_type_t::f32, data_type_t::f32, data_type_t::f32, pool);
        if (g.alpha != 1) call.scale(g.alpha);
        if (g.beta != 0) call.add_old(g.beta);
        call.run();
    });
}

// Sets each element of C to finish(element, row, column, offset).
template <typename finish_t>
void finish_gemm(const gemm_t &g, const gemm_offsets_t &offsets, const finish_t &finish) {
    const bool by_column = is_letter(offsets.spread, 'R');
    for (dim_t row = 0; row < g.m; ++row) {
        int32_t *const c = static_cast<int32_t *>(g.c) + row * g.ldc;
        const int32_t of_row = offsets.c[is_letter(offsets.spread, 'C') ? row : 0];
        for (dim_t i = 0; i < g.n; ++i)
            c[i] = finish(c[i], row, i, by_column ? offsets.c[i] : of_row);
    }
}

// The epilogue of a matmul works in f32, so it may only add the old C to the sums.
void run_integer_gemm(const gemm_t &g, const gemm_offsets_t &offsets, gemm_pool_t pool) {
    gemm_call_t call(g, offsets.a_type, data_type_t::s8, data_type_t::s32, pool);
    const bool is_fixed = is_letter(offsets.spread, 'F');
    require(is_fixed || is_letter(offsets.spread, 'C') || is_letter(offsets.spread, 'R'),
            "offsetc must be F, C or R, but is '", std::string(1, offsets.spread), "'");
    if (g.m == 0 || g.n == 0) return;
    require(offsets.c != nullptr, "co must not be null");
    if (offsets.a != 0) call.subtract(KILN_ARG_SRC, offsets.a);
    if (offsets.b != 0) call.subtract(KILN_ARG_WEIGHTS, offsets.b);

    if (g.alpha == 1 && (g.beta == 0 || g.beta == 1)) {
        if (g.beta == 1) call.add_old(1);
        call.run();
        if (is_fixed && *offsets.c == 0) return;
        return finish_gemm(g, offsets, [](int32_t sum, dim_t, dim_t, int32_t offset) {
            return int32_t(uint32_t(sum) + uint32_t(offset));
        });
    }
    const scratch_lease_t lease(g.m * g.n * dim_t(sizeof(int32_t)));
    auto *const sums = reinterpret_cast<int32_t *>(lease.data());
    call.write_to(sums);
    call.run();
    const float_mode_t mode;
    finish_gemm(g, offsets, [&](const int32_t &old, dim_t row, dim_t column, int32_t offset) {
        const double kept = g.beta == 0 ? 0 : double(g.beta) * old;
        const double result = double(g.alpha) * sums[row * g.n + column] + kept + offset;
        // NaN gives the lowest value, as in every conversion to an integer.
        return _mm_cvtsd_si32(_mm_set_sd(std::min<double>(result, INT32_MAX)));
    });
}

status integer_gemm(const gemm_t &g, const gemm_offsets_t &offsets, gemm_pool_t pool) {
    return status_of([&] { run_integer_gemm(g, offsets, pool); });
}

} // namespace

status sgemm(char transa, char transb, memory::dim M, memory::dim N, memory::dim K, float alpha,
             const float *A, memory::dim lda, const float *B, memory::dim ldb, float beta, float *C,
             memory::dim ldc) {
    return float_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                      std::nullopt);
}

status gemm_u8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                    memory::dim K, float alpha, const uint8_t *A, memory::dim lda, uint8_t ao,
                    const int8_t *B, memory::dim ldb, int8_t bo, float beta, int32_t *C,
                    memory::dim ldc, const int32_t *co) {
    return integer_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                        {data_type_t::u8, ao, bo, offsetc, co}, std::nullopt);
}

status gemm_s8s8s32(char transa, char transb, char offsetc, memory::dim M, memory::dim N,
                    memory::dim K, float alpha, const int8_t *A, memory::dim lda, int8_t ao,
                    const int8_t *B, memory::dim ldb, int8_t bo, float beta, int32_t *C,
                    memory::dim ldc, const int32_t *co) {
    return integer_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                        {data_type_t::s8, ao, bo, offsetc, co}, std::nullopt);
}

status threadpool_interop::sgemm(char transa, char transb, memory::dim M, memory::dim N,
                                 memory::dim K, float alpha, const float *A, memory::dim lda,
                                 const float *B, memory::dim ldb, float beta, float *C,
                                 memory::dim ldc, threadpool_iface *threadpool) {
    return float_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                      threadpool);
}

status threadpool_interop::gemm_u8s8s32(char transa, char transb, char offsetc, memory::dim M,
                                        memory::dim N, memory::dim K, float alpha, const uint8_t *A,
                                        memory::dim lda, uint8_t ao, const int8_t *B,
                                        memory::dim ldb, int8_t bo, float beta, int32_t *C,
                                        memory::dim ldc, const int32_t *co,
                                        threadpool_iface *threadpool) {
    return integer_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                        {data_type_t::u8, ao, bo, offsetc, co}, threadpool);
}

status threadpool_interop::gemm_s8s8s32(char transa, char transb, char offsetc, memory::dim M,
                                        memory::dim N, memory::dim K, float alpha, const int8_t *A,
                                        memory::dim lda, int8_t ao, const int8_t *B,
                                        memory::dim ldb, int8_t bo, float beta, int32_t *C,
                                        memory::dim ldc, const int32_t *co,
                                        threadpool_iface *threadpool) {
    return integer_gemm({{transa, A, lda}, {transb, B, ldb}, M, N, K, alpha, beta, C, ldc},
                        {data_type_t::s8, ao, bo, offsetc, co}, threadpool);
}

} // namespace kiln
