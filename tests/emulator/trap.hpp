// The SIGILL handler, and the step that it takes.
#pragma once

#include <optional>

#include "emulator/context.hpp"

namespace kiln::emulator {

// From now on, instructions that the host refuses are emulated. A fault, or an instruction that is
// not emulated, is explained on stderr and passed on as the hardware's signal.
void install_trap_handler();

// Carries out the instruction at the context's RIP, then those of its family that directly follow,
// which saves their traps. A fault leaves RIP on its cause.
fault_t emulate(context_t &context);

// Runs `handler` on `signal`, with the saved context as its third argument. The action that it
// displaces becomes the signal's fallback.
void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *));

// Empty where the emulator does not hold the signal.
std::optional<struct sigaction> &fallback(int signal);

// Gives `signal` back to its fallback and raises it, which by default ends the process.
void pass_on(int signal);

} // namespace kiln::emulator
