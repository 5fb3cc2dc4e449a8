// Sizes, and the traits of element types.
#pragma once

#include <cstdint>

#include "kiln/types.hpp"

namespace kiln::impl {

using dim_t = int64_t;
using data_type_t = detail::data_type;

// 8-bit values widened for exact 16-bit products. No user's tensor has this type.
constexpr auto s16 = data_type_t(100);

constexpr bool is_int8(data_type_t type) {
    return type == data_type_t::s8 || type == data_type_t::u8;
}
constexpr bool is_integer(data_type_t type) {
    return is_int8(type) || type == s16 || type == data_type_t::s32;
}
constexpr bool is_half_byte(data_type_t type) {
    return type >= data_type_t::f4_e2m1 && type <= data_type_t::u4;
}
constexpr int size_of(data_type_t type) {
    using enum detail::data_type;
    if (type == f32 || type == s32) return 4;
    if (type == f16 || type == bf16 || type == s16) return 2;
    return type == f64 || type == s64 ? 8 : type == undef ? 0 : 1;
}

} // namespace kiln::impl
