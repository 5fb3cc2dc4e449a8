// The build options that oneDNN programs test with #if. kiln answers as a CPU-only build with
// OpenMP.
#pragma once

#include "dnnl_version.h"

/// The runtimes that oneDNN can be built for.
#define DNNL_RUNTIME_NONE 0U
#define DNNL_RUNTIME_SEQ 1U
#define DNNL_RUNTIME_OMP 2U
#define DNNL_RUNTIME_TBB 4U
#define DNNL_RUNTIME_THREADPOOL 8U
#define DNNL_RUNTIME_OCL 256U
#define DNNL_RUNTIME_SYCL 512U
#define DNNL_RUNTIME_DPCPP DNNL_RUNTIME_SYCL
#define DNNL_RUNTIME_ZE 1024U

/// Those of kiln. The caller's thread pools work all the same.
#define DNNL_CPU_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_CPU_THREADING_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_GPU_RUNTIME DNNL_RUNTIME_NONE

/// The values of dnnl_set_jit_profiling_flags.
#define DNNL_JIT_PROFILE_NONE 0U
#define DNNL_JIT_PROFILE_VTUNE 1U
#define DNNL_JIT_PROFILE_LINUX_PERFMAP 2U
#define DNNL_JIT_PROFILE_LINUX_JITDUMP 4U
#define DNNL_JIT_PROFILE_LINUX_JITDUMP_USE_TSC 8U
#define DNNL_JIT_PROFILE_LINUX_PERF 6U
