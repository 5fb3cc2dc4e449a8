// The short path of oneapi/dnnl/dnnl_debug.h.
#pragma once

#include "oneapi/dnnl/dnnl_debug.h"
