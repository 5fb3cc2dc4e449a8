// Tile dot products in AVX2. Both operands are split into their even and odd elements, widened in
// place, so that int8 and bf16 share one loop of two chains.
#include "emulator/tile_multiply.hpp"

#include <immintrin.h>

#include "emulator/bf16_mode.hpp"

namespace kiln::emulator {
namespace {

enum class element_t { s8, u8, bf16 };

struct halves_t {
    tile_t even, odd;
};

[[gnu::target("avx2")]] halves_t split(const tile_t &tile, element_t element) {
    halves_t halves;
    const auto *source = reinterpret_cast<const __m256i *>(&tile);
    auto *even = reinterpret_cast<__m256i *>(&halves.even);
    auto *odd = reinterpret_cast<__m256i *>(&halves.odd);
    for (size_t i = 0; i < sizeof tile / sizeof *source; ++i) {
        if (element == element_t::s8) {
            even[i] = _mm256_srai_epi16(_mm256_slli_epi16(source[i], 8), 8);
            odd[i] = _mm256_srai_epi16(source[i], 8);
        } else if (element == element_t::u8) {
            even[i] = _mm256_srli_epi16(_mm256_slli_epi16(source[i], 8), 8);
            odd[i] = _mm256_srli_epi16(source[i], 8);
        } else {
            even[i] = _mm256_slli_epi32(source[i], 16);
            odd[i] = _mm256_slli_epi32(_mm256_srli_epi32(source[i], 16), 16);
        }
    }
    return halves;
}

struct integer_t {
    [[gnu::target("avx2")]] static __m256i add(__m256i a, __m256i b) {
        return _mm256_add_epi32(a, b);
    }
    [[gnu::target("avx2")]] static __m256i multiply_add(__m256i a, __m256i b, __m256i sum) {
        return add(sum, _mm256_madd_epi16(a, b));
    }
};

struct floating_t {
    [[gnu::target("avx2")]] static __m256i add(__m256i a, __m256i b) {
        return __m256i(_mm256_add_ps(__m256(a), __m256(b)));
    }
    [[gnu::target("avx2,fma")]] static __m256i multiply_add(__m256i a, __m256i b, __m256i sum) {
        return __m256i(_mm256_fmadd_ps(__m256(a), __m256(b), __m256(sum)));
    }
};

template <typename math_t>
[[gnu::target("avx2,fma"), gnu::noinline]] void accumulate(tile_t &c, const halves_t &a,
                                                           const halves_t &b, int rows, int depth) {
    for (int m = 0; m < rows; ++m) {
        for (int n = 0; n < max_row_bytes / 4; n += 8) {
            __m256i even = _mm256_setzero_si256(), odd = even;
            for (int k = 0; k < depth; ++k) {
                even = math_t::multiply_add(_mm256_set1_epi32(a.even.cells[m][k]),
                                            *reinterpret_cast<const __m256i *>(&b.even.cells[k][n]),
                                            even);
                odd = math_t::multiply_add(_mm256_set1_epi32(a.odd.cells[m][k]),
                                           *reinterpret_cast<const __m256i *>(&b.odd.cells[k][n]),
                                           odd);
            }
            auto *sum = reinterpret_cast<__m256i *>(&c.cells[m][n]);
            *sum = math_t::add(*sum, math_t::add(even, odd));
        }
    }
}

} // namespace

void multiply_tiles(opcode_t opcode, tile_t &c, const tile_t &a, const tile_t &b, int rows,
                    int depth) {
    if (opcode == opcode_t::tdpbf16ps) {
        const bf16_mode_t mode;
        return accumulate<floating_t>(c, split(a, element_t::bf16), split(b, element_t::bf16), rows,
                                      depth);
    }
    const bool a_signed = opcode == opcode_t::tdpbssd || opcode == opcode_t::tdpbsud;
    const bool b_signed = opcode == opcode_t::tdpbssd || opcode == opcode_t::tdpbusd;
    accumulate<integer_t>(c, split(a, a_signed ? element_t::s8 : element_t::u8),
                          split(b, b_signed ? element_t::s8 : element_t::u8), rows, depth);
}

} // namespace kiln::emulator
