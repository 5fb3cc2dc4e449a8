// The engines, streams and settings of the C API. dnnl.h has the rules that all functions follow.
#pragma once

#include "dnnl_types.h"

/// Why this thread's last failed call failed, or "". It lasts until the next one. Not in oneDNN.
KILN_C(const char *, dnnl_get_last_error_message)(void);
/// The release of oneDNN that the library follows, and kiln's own.
KILN_C(const dnnl_version_t *, dnnl_version)(void);

/// 1 for dnnl_cpu, and otherwise 0.
KILN_C(size_t, dnnl_engine_get_count)(dnnl_engine_kind_t kind);
/// Makes the engine of dnnl_cpu number 0. What is made for it may outlive it.
KILN_C(dnnl_status_t, dnnl_engine_create)
(dnnl_engine_t *engine, dnnl_engine_kind_t kind, size_t index);
/// Gives dnnl_cpu.
KILN_C(dnnl_status_t, dnnl_engine_get_kind)(dnnl_engine_t engine, dnnl_engine_kind_t *kind);
/// Frees an engine.
KILN_C(dnnl_status_t, dnnl_engine_destroy)(dnnl_engine_t engine);

/// Makes a stream that runs on OpenMP's threads. dnnl_threadpool.h has the other kind.
KILN_C(dnnl_status_t, dnnl_stream_create)
(dnnl_stream_t *stream, dnnl_engine_t engine, unsigned flags);
/// Lends the stream's engine.
KILN_C(dnnl_status_t, dnnl_stream_get_engine)(const_dnnl_stream_t stream, dnnl_engine_t *engine);
/// Returns at once: an execution returns only when its work is done.
KILN_C(dnnl_status_t, dnnl_stream_wait)(dnnl_stream_t stream);
/// Frees a stream.
KILN_C(dnnl_status_t, dnnl_stream_destroy)(dnnl_stream_t stream);

/// kiln::set_verbose.
KILN_C(dnnl_status_t, dnnl_set_verbose)(int level);
/// kiln::set_max_cpu_isa.
KILN_C(dnnl_status_t, dnnl_set_max_cpu_isa)(dnnl_cpu_isa_t isa);
/// kiln::get_effective_cpu_isa, or dnnl_cpu_isa_default if that fails.
KILN_C(dnnl_cpu_isa_t, dnnl_get_effective_cpu_isa)(void);
/// kiln::set_cpu_isa_hints.
KILN_C(dnnl_status_t, dnnl_set_cpu_isa_hints)(dnnl_cpu_isa_hints_t hints);
/// kiln::get_cpu_isa_hints.
KILN_C(dnnl_cpu_isa_hints_t, dnnl_get_cpu_isa_hints)(void);
/// kiln::set_default_fpmath_mode.
KILN_C(dnnl_status_t, dnnl_set_default_fpmath_mode)(dnnl_fpmath_mode_t mode);
/// kiln::get_default_fpmath_mode.
KILN_C(dnnl_status_t, dnnl_get_default_fpmath_mode)(dnnl_fpmath_mode_t *mode);
/// kiln::set_primitive_cache_capacity.
KILN_C(dnnl_status_t, dnnl_set_primitive_cache_capacity)(int capacity);
/// kiln::get_primitive_cache_capacity.
KILN_C(dnnl_status_t, dnnl_get_primitive_cache_capacity)(int *capacity);
/// kiln::set_kernel_cache_capacity. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_set_kernel_cache_capacity)(size_t bytes);
/// kiln::get_kernel_cache_capacity. Not in oneDNN.
KILN_C(dnnl_status_t, dnnl_get_kernel_cache_capacity)(size_t *bytes);
/// Takes 0 only: the variable KILN_JIT_DUMP switches dumps on.
KILN_C(dnnl_status_t, dnnl_set_jit_dump)(int enable);
/// Takes DNNL_JIT_PROFILE_NONE only: the variable KILN_JIT_PROFILE names the kernels for perf.
KILN_C(dnnl_status_t, dnnl_set_jit_profiling_flags)(unsigned flags);
