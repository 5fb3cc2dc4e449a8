// The VNNI and BF16 instructions.
#pragma once

#include "emulator/context.hpp"

namespace kiln::emulator {

void execute_on_vectors(const instruction_t &instruction, context_t &context);

} // namespace kiln::emulator
