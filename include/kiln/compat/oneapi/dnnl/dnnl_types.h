// The constants and types of the C API. In C++, a status is a kiln::status, and a handle is what
// get() of the C++ object gives.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "dnnl_config.h"
#include "kiln_enumerations.h"

/// The keys of dnnl_exec_arg_t, as in kiln/arguments.hpp.
#define DNNL_ARG_UNDEF 0
#define DNNL_ARG_SRC 1
#define DNNL_ARG_SRC_0 1
#define DNNL_ARG_FROM 1
#define DNNL_ARG_SRC_1 2
#define DNNL_ARG_SRC_2 3
#define DNNL_ARG_SRC_3 4
#define DNNL_ARG_QUERIES 9
#define DNNL_ARG_KEYS 10
#define DNNL_ARG_VALUES 11
#define DNNL_ARG_MASK 12
#define DNNL_ARG_DST 17
#define DNNL_ARG_DST_0 17
#define DNNL_ARG_TO 17
#define DNNL_ARG_WEIGHTS 33
#define DNNL_ARG_WEIGHTS_0 33
#define DNNL_ARG_BIAS 41
#define DNNL_ARG_MEAN 49
#define DNNL_ARG_VARIANCE 50
#define DNNL_ARG_SCALE 51
#define DNNL_ARG_SHIFT 52
#define DNNL_ARG_WORKSPACE 64
#define DNNL_ARG_SCRATCHPAD 80
#define DNNL_ARG_DIFF_SRC 129
#define DNNL_ARG_DIFF_SRC_0 129
#define DNNL_ARG_DIFF_DST 145
#define DNNL_ARG_DIFF_DST_0 145
#define DNNL_ARG_DIFF_WEIGHTS 161
#define DNNL_ARG_DIFF_WEIGHTS_0 161
#define DNNL_ARG_DIFF_BIAS 169
#define DNNL_ARG_DIFF_SCALE 255
#define DNNL_ARG_DIFF_SHIFT 256
#define DNNL_ARG_MULTIPLE_SRC 1024
#define DNNL_ARG_ATTR_SCALES 4096
#define DNNL_ARG_ATTR_ZERO_POINTS 8192
#define DNNL_ARG_ATTR_POST_OP_DW 16384
#define DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE 32768
#define DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) (DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE * ((index) + 1))

/// A size or stride of a matmul that is only known at execution.
#define DNNL_RUNTIME_DIM_VAL INT64_MIN
/// The size in bytes of a tensor that has one.
#define DNNL_RUNTIME_SIZE_VAL ((size_t)DNNL_RUNTIME_DIM_VAL)
/// The most axes that a tensor can have.
#define DNNL_MAX_NDIMS 12

/// A size, stride or offset, in elements.
typedef int64_t dnnl_dim_t;
/// One of those for each axis.
typedef dnnl_dim_t dnnl_dims_t[DNNL_MAX_NDIMS];

#ifdef __cplusplus

#include "kiln/primitive.hpp"

#define DNNL_MEMORY_NONE KILN_MEMORY_NONE
#define DNNL_MEMORY_ALLOCATE KILN_MEMORY_ALLOCATE

using dnnl_status_t = kiln::status;
constexpr dnnl_status_t dnnl_success = kiln::status::success;
constexpr dnnl_status_t dnnl_out_of_memory = kiln::status::out_of_memory;
constexpr dnnl_status_t dnnl_invalid_arguments = kiln::status::invalid_arguments;
constexpr dnnl_status_t dnnl_unimplemented = kiln::status::unimplemented;
constexpr dnnl_status_t dnnl_last_impl_reached = kiln::status::last_impl_reached;
constexpr dnnl_status_t dnnl_runtime_error = kiln::status::runtime_error;
constexpr dnnl_status_t dnnl_not_required = kiln::status::not_required;

using dnnl_engine_t = const kiln::impl::engine_state_t *;
using dnnl_stream_t = kiln::impl::stream_state_t *;
using const_dnnl_stream_t = const kiln::impl::stream_state_t *;
using dnnl_memory_desc_t = const kiln::impl::tensor_t *;
using const_dnnl_memory_desc_t = const kiln::impl::tensor_t *;
using dnnl_memory_t = kiln::impl::memory_state_t *;
using const_dnnl_memory_t = const kiln::impl::memory_state_t *;
using dnnl_post_ops_t = kiln::impl::post_ops_state_t *;
using const_dnnl_post_ops_t = const kiln::impl::post_ops_state_t *;
using dnnl_primitive_attr_t = kiln::impl::attr_state_t *;
using const_dnnl_primitive_attr_t = const kiln::impl::attr_state_t *;
using dnnl_primitive_desc_t = const kiln::impl::choice_t *;
using const_dnnl_primitive_desc_t = const kiln::impl::choice_t *;
using dnnl_primitive_t = const kiln::impl::executable_t *;
using const_dnnl_primitive_t = const kiln::impl::executable_t *;

#else

/// As a buffer: none yet.
#define DNNL_MEMORY_NONE (NULL)
/// As a buffer: the library allocates and owns one.
#define DNNL_MEMORY_ALLOCATE ((void *)SIZE_MAX)

/// How a call ended: kiln::status.
typedef enum dnnl_status_t {
    dnnl_success,
    dnnl_out_of_memory,
    dnnl_invalid_arguments,
    dnnl_unimplemented,
    dnnl_last_impl_reached,
    dnnl_runtime_error,
    dnnl_not_required,
} dnnl_status_t;

/// A device.
typedef struct dnnl_engine *dnnl_engine_t;
/// The threads that execute primitives.
typedef struct dnnl_stream *dnnl_stream_t;
/// The same, to read only.
typedef const struct dnnl_stream *const_dnnl_stream_t;
/// The shape, type and layout of a tensor.
typedef struct dnnl_memory_desc *dnnl_memory_desc_t;
/// The same, to read only.
typedef const struct dnnl_memory_desc *const_dnnl_memory_desc_t;
/// A descriptor and a buffer.
typedef struct dnnl_memory *dnnl_memory_t;
/// The same, to read only.
typedef const struct dnnl_memory *const_dnnl_memory_t;
/// A chain of post-ops.
typedef struct dnnl_post_ops *dnnl_post_ops_t;
/// The same, to read only.
typedef const struct dnnl_post_ops *const_dnnl_post_ops_t;
/// The options of a primitive descriptor.
typedef struct dnnl_primitive_attr *dnnl_primitive_attr_t;
/// The same, to read only.
typedef const struct dnnl_primitive_attr *const_dnnl_primitive_attr_t;
/// A checked problem and its implementation.
typedef struct dnnl_primitive_desc *dnnl_primitive_desc_t;
/// The same, to read only.
typedef const struct dnnl_primitive_desc *const_dnnl_primitive_desc_t;
/// An operation with its code generated.
typedef struct dnnl_primitive *dnnl_primitive_t;
/// The same, to read only.
typedef const struct dnnl_primitive *const_dnnl_primitive_t;

#endif

/// An argument of an execution.
typedef struct dnnl_exec_arg_t {
    int arg;              ///< A DNNL_ARG_* key.
    dnnl_memory_t memory; ///< Its memory. If that is null, the entry is ignored.
} dnnl_exec_arg_t;

/// The release of oneDNN whose API the library follows.
typedef struct dnnl_version_t {
    int major;            ///< DNNL_VERSION_MAJOR.
    int minor;            ///< DNNL_VERSION_MINOR.
    int patch;            ///< DNNL_VERSION_PATCH.
    const char *hash;     ///< kiln's own release, such as "kiln 0.2.0".
    unsigned cpu_runtime; ///< DNNL_RUNTIME_OMP.
    unsigned gpu_runtime; ///< DNNL_RUNTIME_NONE.
} dnnl_version_t;
