// The short path of oneapi/dnnl/dnnl_version.h.
#pragma once

#include "oneapi/dnnl/dnnl_version.h"
