// The short path of oneapi/dnnl/dnnl_threadpool.hpp.
#pragma once

#include "oneapi/dnnl/dnnl_threadpool.hpp"
