// Sends trapped instructions to their executors, and reports faults.
#include "emulator/trap.hpp"

#include <cstdio>
#include <utility>

#include "emulator/tiles.hpp"
#include "emulator/vectors.hpp"

namespace kiln::emulator {
namespace {

// Zydis checks the faults that depend on the encoding alone.
fault_t refusal(const instruction_t &instruction) {
    if (instruction.opcode != opcode_t::undecodable)
        return invalid_opcode("the instruction is not one that is emulated");
    return invalid_opcode("the encoding is invalid (in AMX: a repeated tile, a tile above 7, "
                          "no SIB byte, or VEX.L or VEX.W set)");
}

// The trap is synchronous and comes from outside libc, so stdio is safe to call.
void report(const fault_t &fault, const uint8_t *code) {
    constexpr int shortest_amx_encoding = 5;
    const int length = decode(code).length;
    std::fprintf(stderr, "kiln emulator: %s: %s; at %p:", fault.signal == SIGILL ? "#UD" : "#GP",
                 fault.reason, static_cast<const void *>(code));
    for (int i = 0; i < (length != 0 ? length : shortest_amx_encoding); ++i)
        std::fprintf(stderr, " %02x", code[i]);
    std::fputc('\n', stderr);
}

// qemu-user 7 enters handlers with a misaligned stack.
[[gnu::force_align_arg_pointer]] void on_illegal_instruction(int, siginfo_t *, void *saved) {
    context_t context(saved);
    uint8_t *const hosts_tiles = context.tile_configuration();
    if (hosts_tiles != nullptr) take_configuration(hosts_tiles);
    if (const fault_t fault = emulate(context)) {
        report(fault, context.code());
        pass_on(fault.signal);
    }
    if (hosts_tiles != nullptr) give_configuration(hosts_tiles);
}

} // namespace

fault_t emulate(context_t &context) {
    instruction_t instruction = decode(context.code());
    const family_t family = instruction.family;
    if (family == family_t::none) return refusal(instruction);
    for (; instruction.family == family; instruction = decode(context.code())) {
        if (family != family_t::amx)
            execute_on_vectors(instruction, context);
        else if (const fault_t fault = execute_on_tiles(instruction, context))
            return fault;
        context.advance(instruction.length);
    }
    return {};
}

void handle_signal(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO;
    struct sigaction previous = {};
    sigaction(signal, &action, &previous);
    if (previous.sa_sigaction != handler) fallback(signal) = previous;
}

std::optional<struct sigaction> &fallback(int signal) {
    static constinit std::array<std::optional<struct sigaction>, NSIG> actions;
    return actions[signal];
}

void pass_on(int signal) {
    if (const auto action = std::exchange(fallback(signal), std::nullopt))
        sigaction(signal, &*action, nullptr);
    std::raise(signal);
}

void install_trap_handler() { handle_signal(SIGILL, on_illegal_instruction); }

} // namespace kiln::emulator
