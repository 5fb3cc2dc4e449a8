// kiln under oneDNN's names.
#pragma once

// Programs rely on getting these through oneDNN's header.
#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <string>

#include "dnnl.h"
#include "kiln_conversions.hpp"

namespace kiln {
/// dnnl_set_jit_dump.
inline status set_jit_dump(int enable) { return dnnl_set_jit_dump(enable); }
/// dnnl_set_jit_profiling_flags.
inline status set_jit_profiling_flags(unsigned flags) {
    return dnnl_set_jit_profiling_flags(flags);
}
} // namespace kiln

namespace dnnl {
using namespace kiln;
} // namespace dnnl

namespace oneapi {
namespace dnnl = ::dnnl;
} // namespace oneapi
