// The short path of oneapi/dnnl/dnnl.hpp.
#pragma once

#include "oneapi/dnnl/dnnl.hpp"
