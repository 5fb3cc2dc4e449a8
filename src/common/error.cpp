// Throws errors and spells types and numbers for their messages.
#include "common/error.hpp"

#include <array>
#include <charconv>

namespace kiln::impl {

std::string name_of(data_type_t type) {
    constexpr std::array names = {"undef",   "f16", "bf16",    "f32",     "s32",  "s8",
                                  "u8",      "f64", "f8_e5m2", "f8_e4m3", "e8m0", "f4_e2m1",
                                  "f4_e3m0", "s4",  "u4",      "s64"};
    if (type == s16) return "s16";
    return size_t(type) < names.size() ? names[size_t(type)] : text("type ", int(type));
}

std::string name_of(float number) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

std::string name_of(double number) {
    std::array<char, 32> digits{};
    return {digits.data(),
            std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 6).ptr};
}

text_part_t::text_part_t(const char *literal)
    : value_(literal), append_([](std::string &all, const void *value) {
          all += static_cast<const char *>(value);
      }) {}

std::string joined_text(std::initializer_list<text_part_t> parts) {
    std::string all;
    for (const text_part_t &part : parts) part.append_to(all);
    return all;
}

void fail_with(status kind, std::initializer_list<text_part_t> message) {
    fail(kind, joined_text(message));
}

void fail(status kind, const std::string &message) { throw error(kind, message); }

} // namespace kiln::impl
