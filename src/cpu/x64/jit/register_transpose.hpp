// Transposes a square of 32-bit lanes that is held in registers.
#pragma once

#include <vector>

#include "cpu/x64/jit/jit_generator.hpp"

namespace kiln::impl::x64 {

// `tile` has a register for each row, and then a spare one. They are renamed as it goes.
void transpose_registers(jit_generator &g, std::vector<Vmm> &tile);

} // namespace kiln::impl::x64
