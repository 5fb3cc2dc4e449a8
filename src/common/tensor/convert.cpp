// Scalar conversions that need nothing beyond SSE2.
#include "common/tensor/convert.hpp"

#include <xmmintrin.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "common/tensor/unaligned.hpp"

namespace kiln::impl {
namespace {

using enum detail::data_type;

float from_f16(uint16_t half) {
    const uint32_t exponent = half >> 10 & 31, fraction = half & 0x3ff;
    const uint32_t widened = (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13;
    const float size = exponent == 0 ? float(fraction) * 0x1p-24F : std::bit_cast<float>(widened);
    return (half & 0x8000) != 0 ? -size : size;
}

// Drops the low `count` bits, rounding to nearest-even.
uint32_t round_off(uint32_t bits, int count) {
    return (bits + (1U << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

uint16_t to_f16(float value) {
    const uint32_t bits = std::bit_cast<uint32_t>(value), sign = bits >> 16 & 0x8000;
    const float size = std::abs(value);
    if (std::isnan(value)) return sign | 0x7e00 | (bits >> 13 & 0x3ff);
    if (size < 0x1p-14F) return sign | _mm_cvt_ss2si(_mm_set_ss(size * 0x1p24F));
    return sign | std::min(round_off((bits & 0x7fffffff) - (112U << 23), 13), 0x7c00U);
}

uint16_t to_bf16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    return std::isnan(value) ? bits >> 16 | 0x40 : round_off(bits, 16);
}

} // namespace

float load_float(const char *from, data_type_t type) {
    if (type == f32) return read_unaligned<float>(from);
    if (type == bf16) return std::bit_cast<float>(uint32_t(read_unaligned<uint16_t>(from)) << 16);
    if (type == f16) return from_f16(read_unaligned<uint16_t>(from));
    return float(load_integer(from, type));
}

int32_t load_integer(const char *from, data_type_t type) {
    if (type == u8) return read_unaligned<uint8_t>(from);
    if (type == s8) return read_unaligned<int8_t>(from);
    return type == s16 ? read_unaligned<int16_t>(from) : read_unaligned<int32_t>(from);
}

void store_float(char *to, data_type_t type, float value) {
    if (type == f32) return write_unaligned(to, value);
    if (type == bf16) return write_unaligned(to, to_bf16(value));
    if (type == f16) return write_unaligned(to, to_f16(value));
    // The conversion gives the lowest s32 for NaN and for all that is too small.
    constexpr float largest_s32 = 2147483520.F;
    store_integer(to, type, _mm_cvt_ss2si(_mm_set_ss(value > largest_s32 ? largest_s32 : value)));
}

void store_integer(char *to, data_type_t type, int32_t value) {
    if (type == u8) return write_unaligned(to, uint8_t(std::clamp(value, 0, UINT8_MAX)));
    if (type == s8) return write_unaligned(to, int8_t(std::clamp(value, INT8_MIN, INT8_MAX)));
    if (type == s16) return write_unaligned(to, int16_t(std::clamp(value, INT16_MIN, INT16_MAX)));
    write_unaligned(to, value);
}

} // namespace kiln::impl
