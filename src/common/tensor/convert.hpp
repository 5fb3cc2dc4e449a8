// Loads and stores one value of any element type, at any alignment.
#pragma once

#include "common/types.hpp"

namespace kiln::impl {

float load_float(const char *from, data_type_t type);
// `type` is an integer type.
int32_t load_integer(const char *from, data_type_t type);

// Rounds to nearest-even. Integers saturate, and NaN gives their lowest.
void store_float(char *to, data_type_t type, float value);
// `type` is an integer type, to which the value saturates.
void store_integer(char *to, data_type_t type, int32_t value);

} // namespace kiln::impl
