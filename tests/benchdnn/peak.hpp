// The machine's measured limit on multiply-adds.
#pragma once

#include "problem.hpp"

namespace benchdnn {

// Operations a second, by the fastest exact instructions that `isa` has for sources of this type.
// 0 where it is not measured: without AVX2, and for the types that AMX takes.
double peak_rate(const std::string &isa, type_t type, int threads);

} // namespace benchdnn
