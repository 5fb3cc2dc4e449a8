// The seam through which tests watch what sanitizers cannot see: generated code and its scratch.
#pragma once

#include "common/types.hpp"

namespace kiln::impl {

class scratchpad_t;

using kernel_entry_t = void (*)(const void *arguments);

struct auditor_t {
    // The gap after each thread's part of each scratch region; a multiple of 64.
    dim_t guard_bytes;
    void (*before_execution)(const scratchpad_t &scratchpad, char *scratch);
    void (*after_execution)(const scratchpad_t &scratchpad, const char *scratch);
    // Stands in for every call of a kernel.
    void (*call_kernel)(const void *arguments, kernel_entry_t kernel);
};

// Null outside tests, which set it before they make their first descriptor.
inline const auditor_t *auditor = nullptr;

} // namespace kiln::impl
