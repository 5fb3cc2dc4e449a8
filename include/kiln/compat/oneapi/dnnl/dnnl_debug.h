// The names of enumerators. The strings last for good, and one for no enumerator starts with
// "unknown".
#pragma once

#include "dnnl.h"

/// The name of a status, such as "unimplemented".
KILN_C(const char *, dnnl_status2str)(dnnl_status_t value);
/// The name of a data type.
KILN_C(const char *, dnnl_dt2str)(dnnl_data_type_t value);
/// The name of a kind of layout.
KILN_C(const char *, dnnl_fmt_kind2str)(dnnl_format_kind_t value);
/// The spelling of a layout, such as "acdb" for dnnl_nhwc.
KILN_C(const char *, dnnl_fmt_tag2str)(dnnl_format_tag_t value);
/// The name of a sparse encoding.
KILN_C(const char *, dnnl_sparse_encoding2str)(dnnl_sparse_encoding_t value);
/// The name of a kind of device.
KILN_C(const char *, dnnl_engine_kind2str)(dnnl_engine_kind_t value);
/// The name of a direction.
KILN_C(const char *, dnnl_prop_kind2str)(dnnl_prop_kind_t value);
/// The name of an algorithm.
KILN_C(const char *, dnnl_alg_kind2str)(dnnl_alg_kind_t value);
/// The name of a family of primitives.
KILN_C(const char *, dnnl_prim_kind2str)(dnnl_primitive_kind_t value);
/// The name of a scratchpad mode.
KILN_C(const char *, dnnl_scratchpad_mode2str)(dnnl_scratchpad_mode_t value);
/// The name of an fpmath mode.
KILN_C(const char *, dnnl_fpmath_mode2str)(dnnl_fpmath_mode_t value);
/// The name of an accumulation mode.
KILN_C(const char *, dnnl_accumulation_mode2str)(dnnl_accumulation_mode_t value);
/// The name of a rounding mode.
KILN_C(const char *, dnnl_rounding_mode2str)(dnnl_rounding_mode_t value);
/// The name of a quantization mode.
KILN_C(const char *, dnnl_quantization_mode2str)(dnnl_quantization_mode_t value);
/// The name of a hint on instructions.
KILN_C(const char *, dnnl_cpu_isa_hints2str)(dnnl_cpu_isa_hints_t value);
/// The name of an instruction set, such as "cpu_isa_avx2".
KILN_C(const char *, dnnl_cpu_isa2str)(dnnl_cpu_isa_t value);
/// The name of a DNNL_RUNTIME_* value.
KILN_C(const char *, dnnl_runtime2str)(unsigned value);
