// The caller's thread pool in the C API.
#pragma once

#include "dnnl.h"

/// Makes a stream that runs on a kiln::threadpool_interop::threadpool_iface, or with null on the
/// calling thread.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_stream_create)
(dnnl_stream_t *stream, dnnl_engine_t engine, void *threadpool);
/// Gives that pool, or null.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_stream_get_threadpool)
(dnnl_stream_t stream, void **threadpool);
/// Sets the largest team of the descriptors that this thread makes through the C API, where their
/// attributes do not. 0 stands for OpenMP's thread count.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_set_max_concurrency)(int threads);
/// The size of that team.
KILN_C(dnnl_status_t, dnnl_threadpool_interop_get_max_concurrency)(int *threads);
