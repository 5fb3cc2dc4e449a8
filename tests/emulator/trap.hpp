// The SIGILL handler, and the step that it takes.
#pragma once

#include "emulator/context.hpp"

namespace kiln::emulator {

// From now on, instructions that the host refuses are emulated. A fault, or an instruction that is
// not emulated, is explained on stderr and ends the process by the hardware's signal.
void install_trap_handler();

// Carries out the instruction at the context's RIP, then those of its family that directly follow,
// which saves their traps. A fault leaves RIP on its cause.
fault_t emulate(context_t &context);

// Runs `handler` on `signal`, with the saved context as its third argument.
void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *));

// Ends the process as an unhandled `signal` does, once the running handler returns at the latest.
void die_of(int signal);

} // namespace kiln::emulator
