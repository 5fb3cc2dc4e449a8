// The gemm functions against their definitions.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "kiln/kiln.hpp"

namespace kiln::test {
namespace {

// Whole numbers, with a gap after each row.
template <typename value_t>
struct stored_matrix_t {
    char trans;
    memory::dim ld;
    std::vector<value_t> values;

    stored_matrix_t(char how, memory::dim rows, memory::dim columns, int low, int high)
        : trans(how), ld((is_transposed() ? rows : columns) + 3),
          values((is_transposed() ? columns : rows) * ld) {
        std::mt19937 random(unsigned(values.size()));
        for (value_t &value : values)
            value = value_t(low + int(random() % unsigned(high - low + 1)));
    }
    bool is_transposed() const { return trans == 'T' || trans == 't'; }
    value_t &at(memory::dim row, memory::dim column) {
        return values[is_transposed() ? column * ld + row : row * ld + column];
    }
};

struct gemm_case_t {
    char transa, transb, offsetc;
    memory::dim m, n, k;
    float alpha, beta;
};

const std::array<gemm_case_t, 9> gemm_cases{{
    {'N', 'N', 'F', 37, 70, 1500, 1, 0},
    {'n', 't', 'R', 1, 33, 1100, 1, 1},
    {'T', 'N', 'C', 20, 1, 65, 1, 0},
    {'t', 'T', 'r', 5, 4, 3, -0.5F, 2},
    {'N', 'T', 'c', 18, 17, 900, 1024, 0},
    {'N', 'N', 'f', 3, 5, 0, 1, 3},
    {'N', 'N', 'R', 3, 5, 7, 0, 1},
    {'N', 'N', 'F', 3, 5, 0, 1, 0},
    {'N', 'N', 'F', 0, 5, 7, 1, 0},
}};

TEST(gemm, floats_follow_the_definition_and_leave_the_gaps_alone) {
    for (const gemm_case_t &g : gemm_cases) {
        stored_matrix_t<float> a(g.transa, g.m, g.k, -4, 4), b(g.transb, g.k, g.n, -4, 4),
            c('N', g.m, g.n, -9, 9);
        stored_matrix_t<float> wanted = c;
        for (memory::dim i = 0; i < g.m * g.n; ++i) {
            const memory::dim row = i / g.n, column = i % g.n;
            float sum = 0;
            for (memory::dim k = 0; k < g.k; ++k) sum += a.at(row, k) * b.at(k, column);
            wanted.at(row, column) = g.alpha * sum + g.beta * c.at(row, column);
            if (g.beta == 0) c.at(row, column) = NAN;
        }
        if (g.alpha == 0) a.values.assign(a.values.size(), NAN);
        ASSERT_EQ(sgemm(g.transa, g.transb, g.m, g.n, g.k, g.alpha, a.values.data(), a.ld,
                        b.values.data(), b.ld, g.beta, c.values.data(), c.ld),
                  status::success);
        EXPECT_EQ(c.values, wanted.values) << g.m << 'x' << g.n << 'x' << g.k;
    }
}

// The sums pass 2^24, where f32 would round them.
template <typename a_t, typename gemm_t>
void expect_exact_gemm(int low, int ao, const gemm_t &gemm) {
    constexpr int bo = -100;
    for (const gemm_case_t &g : gemm_cases) {
        stored_matrix_t<a_t> a(g.transa, g.m, g.k, low, low + 255);
        stored_matrix_t<int8_t> b(g.transb, g.k, g.n, -128, 127);
        stored_matrix_t<int32_t> c('N', g.m, g.n, -(1 << 27), 1 << 27),
            co('N', 1, 99, 1 << 25, 1 << 26), wanted = c;
        for (memory::dim i = 0; i < g.m * g.n; ++i) {
            const memory::dim row = i / g.n, column = i % g.n;
            double sum = 0;
            for (memory::dim k = 0; k < g.k; ++k)
                sum += (a.at(row, k) - ao) * (b.at(k, column) - bo);
            const int kind = std::toupper(g.offsetc);
            const double result = g.alpha * sum + double(g.beta) * c.at(row, column) +
                                  co.values[kind == 'F'   ? 0
                                            : kind == 'C' ? row
                                                          : column];
            wanted.at(row, column) =
                int32_t(std::clamp<double>(std::nearbyint(result), INT32_MIN, INT32_MAX));
        }
        ASSERT_EQ(gemm(g.transa, g.transb, g.offsetc, g.m, g.n, g.k, g.alpha, a.values.data(), a.ld,
                       a_t(ao), b.values.data(), b.ld, int8_t(bo), g.beta, c.values.data(), c.ld,
                       co.values.data()),
                  status::success);
        EXPECT_EQ(c.values, wanted.values) << g.m << 'x' << g.n << 'x' << g.k;
    }
}

TEST(gemm, integers_are_exact) {
    expect_exact_gemm<uint8_t>(0, 3, gemm_u8s8s32);
    expect_exact_gemm<int8_t>(-128, 120, gemm_s8s8s32);
    expect_exact_gemm<uint8_t>(
        0, 0, [](auto... given) { return threadpool_interop::gemm_u8s8s32(given..., nullptr); });
}

TEST(gemm, bad_arguments_give_a_status_and_change_nothing) {
    const std::array<float, 4> a{1, 2, 3, 4};
    std::array<float, 4> c{};
    const auto call = [&](char trans, memory::dim m, const float *from, memory::dim ld) {
        return sgemm(trans, 'N', m, 2, 2, 1, from, ld, a.data(), 2, 0, c.data(), 2);
    };
    EXPECT_EQ(call('X', 2, a.data(), 2), status::invalid_arguments);
    EXPECT_EQ(call('N', -1, a.data(), 2), status::invalid_arguments);
    EXPECT_EQ(call('N', 2, nullptr, 2), status::invalid_arguments);
    EXPECT_EQ(call('N', 2, a.data(), 1), status::invalid_arguments);
    EXPECT_EQ(c, (std::array<float, 4>{}));
    EXPECT_EQ(call('N', 2, a.data(), 2), status::success);
    EXPECT_EQ(c, (std::array<float, 4>{7, 10, 15, 22}));
}

} // namespace
} // namespace kiln::test
