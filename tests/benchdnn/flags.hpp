// The words of oneDNN's benchdnn: which flags and drivers there are, and how each flag behaves.
#pragma once

#include "case.hpp"

namespace benchdnn {

// Includes the drivers of primitives that kiln lacks, whose cases are skipped.
bool is_driver(const std::string &name);
// A flag that holds for the descriptors that follow it.
bool is_case_flag(const std::string &name);
// An option that steers a part of oneDNN's tool or library that has no counterpart here.
bool is_inert_option(const std::string &name);
bool survives_reset(const std::string &name);
// The values that a flag stands for, each of which makes a case. There is at least one.
strings_t values_of(const std::string &name, const std::string &text);

// Throws unsupported_t if a flag turns on a feature of oneDNN that kiln lacks.
void skip_missing_features(reader_t &reader);
// Checks the value of a flag that no descriptor follows, and that no case would thus read.
// Throws input_error_t unless it is good for one of `drivers`.
void check_unused_flag(const std::string &name, const token_t &value, const strings_t &drivers);

} // namespace benchdnn
