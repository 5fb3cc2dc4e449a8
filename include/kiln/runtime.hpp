// Settings of the whole process: the ISA cap, the kernel cache and diagnostics.
#pragma once

#include <cstddef>

#include "kiln/attributes.hpp"

namespace kiln {

/// Caps the ISA of the descriptors that are made from now on, in place of KILN_MAX_CPU_ISA. It can
/// be called at any time; cpu_isa::isa_default lifts the cap.
KILN_API status set_max_cpu_isa(cpu_isa isa);

/// The best ISA that the CPU has and the cap allows.
KILN_API cpu_isa get_effective_cpu_isa();

/// Bounds the generated code that is kept for later primitives, in bytes; 0 keeps none. Primitives
/// hold on to their own kernels either way. Not in oneDNN.
KILN_API void set_kernel_cache_capacity(size_t bytes);

/// That bound.
KILN_API size_t get_kernel_cache_capacity();

/// A hint that is kept and has no effect: kiln caches kernels, not primitives. It must not be
/// negative.
KILN_API void set_primitive_cache_capacity(int capacity);

/// That hint, at first 1024.
KILN_API int get_primitive_cache_capacity();

/// Preferences among the instructions of an ISA. To keep to ymm registers, cap the ISA instead.
enum class cpu_isa_hints { no_hints, prefer_ymm };

/// A hint that is kept and has no effect.
KILN_API status set_cpu_isa_hints(cpu_isa_hints isa_hints);

/// That hint.
KILN_API cpu_isa_hints get_cpu_isa_hints();

/// Sets the fpmath mode that attributes made from now on start with.
KILN_API status set_default_fpmath_mode(fpmath_mode mode);

/// That mode, at first fpmath_mode::strict.
KILN_API fpmath_mode get_default_fpmath_mode();

/// Turns the output that KILN_VERBOSE asks for off (0) or on (any higher level).
KILN_API status set_verbose(int level);

/// The version of the library that is loaded.
struct version_t {
    int major; ///< Changes when programs must.
    int minor; ///< Changes with additions.
    int patch; ///< Changes with fixes.
};

/// That version.
KILN_API const version_t *version();

} // namespace kiln
