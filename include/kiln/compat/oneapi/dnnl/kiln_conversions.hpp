// From the enumerations of the C++ API to those of the C API.
#pragma once

#include "dnnl_types.h"
#include "kiln/kiln.hpp"

namespace kiln {

/// The C API's value for a family of primitives, which is not always that of the C++ enumerator.
KILN_API dnnl_primitive_kind_t convert_to_c(primitive::kind kind);
/// The same for a query.
KILN_API dnnl_query_t convert_to_c(query what);
/// The same for a kind of device.
inline dnnl_engine_kind_t convert_to_c(engine::kind value) { return dnnl_engine_kind_t(value); }
/// The same for a direction.
inline dnnl_prop_kind_t convert_to_c(prop_kind value) { return dnnl_prop_kind_t(value); }
/// The same for an algorithm.
inline dnnl_alg_kind_t convert_to_c(algorithm value) { return dnnl_alg_kind_t(value); }
/// The same for the flags of a normalization.
inline dnnl_normalization_flags_t convert_to_c(normalization_flags value) {
    return dnnl_normalization_flags_t(value);
}
/// The same for a scratchpad mode.
inline dnnl_scratchpad_mode_t convert_to_c(scratchpad_mode value) {
    return dnnl_scratchpad_mode_t(value);
}
/// The same for an fpmath mode.
inline dnnl_fpmath_mode_t convert_to_c(fpmath_mode value) { return dnnl_fpmath_mode_t(value); }
/// The same for an accumulation mode.
inline dnnl_accumulation_mode_t convert_to_c(accumulation_mode value) {
    return dnnl_accumulation_mode_t(value);
}
/// The same for a rounding mode.
inline dnnl_rounding_mode_t convert_to_c(rounding_mode value) {
    return dnnl_rounding_mode_t(value);
}
/// The same for a quantization mode.
inline dnnl_quantization_mode_t convert_to_c(quantization_mode value) {
    return dnnl_quantization_mode_t(value);
}

// Here, argument-dependent lookup finds them.
namespace detail {

/// Whether a C and a C++ enumerator mean the same.
inline bool operator==(dnnl_data_type_t a, memory::data_type b) {
    return a == memory::convert_to_c(b);
}
/// The same, the other way round.
inline bool operator==(memory::data_type a, dnnl_data_type_t b) {
    return memory::convert_to_c(a) == b;
}
/// Whether they differ.
inline bool operator!=(dnnl_data_type_t a, memory::data_type b) { return !(a == b); }
/// The same, the other way round.
inline bool operator!=(memory::data_type a, dnnl_data_type_t b) { return !(a == b); }

/// Whether a C and a C++ enumerator mean the same.
inline bool operator==(dnnl_format_tag_t a, memory::format_tag b) {
    return a == memory::convert_to_c(b);
}
/// The same, the other way round.
inline bool operator==(memory::format_tag a, dnnl_format_tag_t b) {
    return memory::convert_to_c(a) == b;
}
/// Whether they differ.
inline bool operator!=(dnnl_format_tag_t a, memory::format_tag b) { return !(a == b); }
/// The same, the other way round.
inline bool operator!=(memory::format_tag a, dnnl_format_tag_t b) { return !(a == b); }

} // namespace detail
} // namespace kiln
