// The short path of oneapi/dnnl/dnnl_threadpool.h.
#pragma once

#include "oneapi/dnnl/dnnl_threadpool.h"
