// The build options that oneDNN programs test with #if. kiln answers as a CPU-only build with
// OpenMP.
#pragma once

#define DNNL_RUNTIME_NONE 0U
#define DNNL_RUNTIME_SEQ 1U
#define DNNL_RUNTIME_OMP 2U
#define DNNL_RUNTIME_TBB 4U
#define DNNL_RUNTIME_THREADPOOL 8U
#define DNNL_RUNTIME_OCL 256U
#define DNNL_RUNTIME_SYCL 512U
#define DNNL_RUNTIME_DPCPP DNNL_RUNTIME_SYCL
#define DNNL_RUNTIME_ZE 1024U

#define DNNL_CPU_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_CPU_THREADING_RUNTIME DNNL_RUNTIME_OMP
#define DNNL_GPU_RUNTIME DNNL_RUNTIME_NONE

// The release of oneDNN whose API kiln follows.
#define DNNL_VERSION_MAJOR 3
#define DNNL_VERSION_MINOR 13
#define DNNL_VERSION_PATCH 0
