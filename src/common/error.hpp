// Checks that throw kiln::error, and the text of their messages.
#pragma once

#include <string>
#include <type_traits>

#include "common/types.hpp"
#include "kiln/error.hpp"

namespace kiln::impl {

std::string name_of(data_type_t type);
// The fewest digits that read back as the same number.
std::string name_of(float number);
// Six significant digits: doubles are measurements and estimates.
std::string name_of(double number);

// Refers to a string, a number, or anything that has a name_of. Erasing the type keeps the code of
// a check small.
class text_part_t {
public:
    text_part_t(const char *literal);
    template <typename value_t>
    text_part_t(const value_t &value) : value_(&value), append_(append<value_t>) {}

    void append_to(std::string &all) const { append_(all, value_); }

private:
    template <typename value_t>
    static void append(std::string &all, const void *erased) {
        const auto &value = *static_cast<const value_t *>(erased);
        if constexpr (std::is_integral_v<value_t>)
            all += std::to_string(value);
        else if constexpr (std::is_floating_point_v<value_t> ||
                           std::is_same_v<value_t, data_type_t>)
            all += impl::name_of(value);
        else if constexpr (std::is_convertible_v<value_t, std::string_view>)
            all += value;
        else
            all += name_of(value);
    }

    const void *value_;
    void (*append_)(std::string &all, const void *value);
};

std::string joined_text(std::initializer_list<text_part_t> parts);
[[noreturn, gnu::cold]] void fail_with(status kind, std::initializer_list<text_part_t> message);

// Such parts, written one after the other.
template <typename... parts_t>
std::string text(const parts_t &...parts) {
    return joined_text({parts...});
}

[[noreturn]] void fail(status kind, const std::string &message);

// The caller's arguments are wrong unless this holds.
template <typename... parts_t>
void require(bool holds, const parts_t &...message) {
    if (!holds) [[unlikely]]
        fail_with(status::invalid_arguments, {message...});
}

// The request is valid but not offered unless this holds. A candidate declines in this way.
template <typename... parts_t>
void supported(bool holds, const parts_t &...message) {
    if (!holds) [[unlikely]]
        fail_with(status::unimplemented, {message...});
}

} // namespace kiln::impl
