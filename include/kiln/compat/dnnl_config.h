// The short path of oneapi/dnnl/dnnl_config.h.
#pragma once

#include "oneapi/dnnl/dnnl_config.h"
