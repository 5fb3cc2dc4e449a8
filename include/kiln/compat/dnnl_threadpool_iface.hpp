// The short path of oneapi/dnnl/dnnl_threadpool_iface.hpp.
#pragma once

#include "oneapi/dnnl/dnnl_threadpool_iface.hpp"
