// The short path of oneapi/dnnl/dnnl_types.h.
#pragma once

#include "oneapi/dnnl/dnnl_types.h"
