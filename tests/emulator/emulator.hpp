// Lets the library's VNNI, BF16 and AMX kernels run on a host that lacks those instructions.
#pragma once

#include <kiln/types.hpp>

#include "emulator/counters.hpp"

namespace kiln::emulator {

// Whether the host runs `isa` by itself.
bool is_native(cpu_isa isa);

// Makes `isa` available to dispatch, by emulating what the host lacks of it. Returns false, and
// changes nothing, if the host lacks its base (AVX2 or AVX-512), which is not emulated.
// Each call replaces the last, so a native ISA or isa_default ends the pretence; primitives created
// earlier keep running. The ISA cap is left to the caller.
[[nodiscard]] bool enable(cpu_isa isa);

} // namespace kiln::emulator
