// Checks that throw kiln::error, and the text of their messages.
#pragma once

#include <string>
#include <type_traits>

#include "common/types.hpp"
#include "kiln/error.hpp"

namespace kiln::impl {

std::string name_of(data_type_t type);

// Strings, numbers, and anything that has a name_of, written one after the other.
template <typename... parts_t>
std::string text(const parts_t &...parts) {
    std::string all;
    const auto append = [&]<typename part_t>(const part_t &part) {
        if constexpr (std::is_arithmetic_v<part_t>)
            all += std::to_string(part);
        else if constexpr (std::is_same_v<part_t, data_type_t>)
            all += impl::name_of(part);
        else if constexpr (std::is_convertible_v<part_t, std::string_view>)
            all += part;
        else
            all += name_of(part);
    };
    (append(parts), ...);
    return all;
}

[[noreturn]] void fail(status kind, const std::string &message);

// The caller's arguments are wrong unless this holds.
template <typename... parts_t>
void require(bool holds, const parts_t &...message) {
    if (!holds) [[unlikely]]
        fail(status::invalid_arguments, text(message...));
}

// The request is valid but not offered unless this holds. A candidate declines in this way.
template <typename... parts_t>
void supported(bool holds, const parts_t &...message) {
    if (!holds) [[unlikely]]
        fail(status::unimplemented, text(message...));
}

} // namespace kiln::impl
