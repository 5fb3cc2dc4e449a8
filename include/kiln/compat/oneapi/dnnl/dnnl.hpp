// kiln under oneDNN's names.
#pragma once

// Programs rely on getting these through oneDNN's header.
#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <string>

#include "dnnl_config.h"
#include "dnnl_types.h"
#include "kiln/kiln.hpp"

namespace dnnl {
using namespace kiln;
} // namespace dnnl

namespace oneapi {
namespace dnnl = ::dnnl;
} // namespace oneapi
