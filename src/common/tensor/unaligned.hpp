// Reads and writes values that may lie at any address, as all of the caller's may.
#pragma once

#include <cstring>

#include "common/types.hpp"

namespace kiln::impl {

template <typename value_t>
value_t read_unaligned(const void *list, dim_t index = 0) {
    value_t value;
    std::memcpy(&value, static_cast<const char *>(list) + index * sizeof value, sizeof value);
    return value;
}

template <typename value_t>
void write_unaligned(void *to, value_t value) {
    std::memcpy(to, &value, sizeof value);
}

} // namespace kiln::impl
