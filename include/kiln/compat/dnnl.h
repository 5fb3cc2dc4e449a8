// The short path of oneapi/dnnl/dnnl.h.
#pragma once

#include "oneapi/dnnl/dnnl.h"
