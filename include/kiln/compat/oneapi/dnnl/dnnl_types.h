// oneDNN's names for kiln's constants and C types. Only C++ can include this.
#pragma once

#include "kiln/primitive.hpp"

#define DNNL_ARG_SRC KILN_ARG_SRC
#define DNNL_ARG_SRC_0 KILN_ARG_SRC_0
#define DNNL_ARG_SRC_1 KILN_ARG_SRC_1
#define DNNL_ARG_SRC_2 KILN_ARG_SRC_2
#define DNNL_ARG_DST KILN_ARG_DST
#define DNNL_ARG_DST_0 KILN_ARG_DST_0
#define DNNL_ARG_FROM KILN_ARG_FROM
#define DNNL_ARG_TO KILN_ARG_TO
#define DNNL_ARG_WEIGHTS KILN_ARG_WEIGHTS
#define DNNL_ARG_WEIGHTS_0 KILN_ARG_WEIGHTS_0
#define DNNL_ARG_BIAS KILN_ARG_BIAS
#define DNNL_ARG_MEAN KILN_ARG_MEAN
#define DNNL_ARG_VARIANCE KILN_ARG_VARIANCE
#define DNNL_ARG_SCALE KILN_ARG_SCALE
#define DNNL_ARG_SHIFT KILN_ARG_SHIFT
#define DNNL_ARG_WORKSPACE KILN_ARG_WORKSPACE
#define DNNL_ARG_SCRATCHPAD KILN_ARG_SCRATCHPAD
#define DNNL_ARG_DIFF_SRC KILN_ARG_DIFF_SRC
#define DNNL_ARG_DIFF_SRC_0 KILN_ARG_DIFF_SRC_0
#define DNNL_ARG_DIFF_DST KILN_ARG_DIFF_DST
#define DNNL_ARG_DIFF_DST_0 KILN_ARG_DIFF_DST_0
#define DNNL_ARG_DIFF_WEIGHTS KILN_ARG_DIFF_WEIGHTS
#define DNNL_ARG_DIFF_WEIGHTS_0 KILN_ARG_DIFF_WEIGHTS_0
#define DNNL_ARG_DIFF_BIAS KILN_ARG_DIFF_BIAS
#define DNNL_ARG_MULTIPLE_SRC KILN_ARG_MULTIPLE_SRC
#define DNNL_ARG_ATTR_SCALES KILN_ARG_ATTR_SCALES
#define DNNL_ARG_ATTR_ZERO_POINTS KILN_ARG_ATTR_ZERO_POINTS
#define DNNL_ARG_ATTR_MULTIPLE_POST_OP_BASE KILN_ARG_ATTR_MULTIPLE_POST_OP_BASE
#define DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) KILN_ARG_ATTR_MULTIPLE_POST_OP(index)

#define DNNL_RUNTIME_DIM_VAL KILN_RUNTIME_DIM_VAL
#define DNNL_RUNTIME_SIZE_VAL KILN_RUNTIME_SIZE_VAL
#define DNNL_MAX_NDIMS KILN_MAX_NDIMS
#define DNNL_MEMORY_NONE KILN_MEMORY_NONE
#define DNNL_MEMORY_ALLOCATE KILN_MEMORY_ALLOCATE

using dnnl_dim_t = kiln::memory::dim;
using dnnl_dims_t = dnnl_dim_t[KILN_MAX_NDIMS];
using dnnl_primitive_desc_t = const kiln::impl::choice_t *;
using const_dnnl_primitive_desc_t = dnnl_primitive_desc_t;

using dnnl_status_t = kiln::status;
constexpr dnnl_status_t dnnl_success = kiln::status::success;
constexpr dnnl_status_t dnnl_out_of_memory = kiln::status::out_of_memory;
constexpr dnnl_status_t dnnl_invalid_arguments = kiln::status::invalid_arguments;
constexpr dnnl_status_t dnnl_unimplemented = kiln::status::unimplemented;
constexpr dnnl_status_t dnnl_last_impl_reached = kiln::status::last_impl_reached;
constexpr dnnl_status_t dnnl_runtime_error = kiln::status::runtime_error;
constexpr dnnl_status_t dnnl_not_required = kiln::status::not_required;
