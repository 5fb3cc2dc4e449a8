// The bitwise operators of the enumerations that are sets of flags.
#pragma once

#include <type_traits>

namespace kiln {

namespace detail {
/// True for the enumerations that have the operators below.
template <typename flags_t>
inline constexpr bool is_flag_set = false;

/// flags_t itself, if it is one of them.
template <typename flags_t>
using flag_set_t = std::enable_if_t<is_flag_set<flags_t>, flags_t>;
} // namespace detail

/// The flags of either.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> operator|(flags_t a, flags_t b) {
    return flags_t(unsigned(a) | unsigned(b));
}
/// The flags of both.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> operator&(flags_t a, flags_t b) {
    return flags_t(unsigned(a) & unsigned(b));
}
/// The flags of just one.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> operator^(flags_t a, flags_t b) {
    return flags_t(unsigned(a) ^ unsigned(b));
}
/// All other flags.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> operator~(flags_t a) {
    return flags_t(~unsigned(a));
}

/// Adds the flags of `b`.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> &operator|=(flags_t &a, flags_t b) {
    return a = a | b;
}
/// Keeps only the flags of `b`.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> &operator&=(flags_t &a, flags_t b) {
    return a = a & b;
}
/// Flips the flags of `b`.
template <typename flags_t>
constexpr detail::flag_set_t<flags_t> &operator^=(flags_t &a, flags_t b) {
    return a = a ^ b;
}

} // namespace kiln
