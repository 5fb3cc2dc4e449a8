// dnnl::threadpool_interop, which kiln always has.
#pragma once

#include "dnnl.hpp"
#include "dnnl_threadpool.h"
