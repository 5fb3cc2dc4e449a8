// Throws errors and names element types for their messages.
#include "common/error.hpp"

#include <array>

namespace kiln::impl {

std::string name_of(data_type_t type) {
    constexpr std::array names = {"undef",   "f16", "bf16",    "f32",     "s32",  "s8",
                                  "u8",      "f64", "f8_e5m2", "f8_e4m3", "e8m0", "f4_e2m1",
                                  "f4_e3m0", "s4",  "u4",      "s64"};
    if (type == s16) return "s16";
    return size_t(type) < names.size() ? names[size_t(type)] : text("type ", int(type));
}

void fail(status kind, const std::string &message) { throw error(kind, message); }

} // namespace kiln::impl
