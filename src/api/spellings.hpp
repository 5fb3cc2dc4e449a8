// The names of format tags as text. A name such as aBcd8b spells out its layout.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "common/error.hpp"
#include "kiln/memory.hpp"

#define KILN_QUOTE(...) #__VA_ARGS__
#define KILN_QUOTE_EXPANDED(...) KILN_QUOTE(__VA_ARGS__) ", "
// The spellings_t of a macro that lists enumerators.
#define KILN_SPELLINGS(list)                                                                       \
    spellings_t<std::ranges::count(KILN_QUOTE_EXPANDED(list), ',')>(KILN_QUOTE_EXPANDED(list))

namespace kiln::impl {

template <size_t count>
class spellings_t {
public:
    // Each name in `all` ends with a comma and a space.
    constexpr explicit spellings_t(std::string_view all) : all_(all) {
        for (size_t at = 0, found = 0; at < all.size(); ++at)
            if (all[at] == ',') starts_[++found] = uint16_t(at + 2);
    }

    // In C as in C++, the listed tags follow `undef` and `any`.
    std::string_view of_tag(int tag) const {
        const size_t index = size_t(tag) - size_t(memory::format_tag::a);
        require(index < count, "the format tag must be `any` or name a layout, but is ", tag);
        return all_.substr(starts_[index], starts_[index + 1] - starts_[index] - 2);
    }

private:
    std::string_view all_;
    std::array<uint16_t, count + 1> starts_{};
};

std::string_view spelling_of(memory::format_tag tag);

} // namespace kiln::impl
