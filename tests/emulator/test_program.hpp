// For the emulator's own tests: generated code in which chosen instructions are emulated, even on a
// host that has them.
#pragma once

#include <xbyak/xbyak.h>

#include <csetjmp>

#include "emulator/trap.hpp"

namespace kiln::emulator {

// A function of one pointer, which arrives in rdi.
struct program_t : Xbyak::CodeGenerator {
    // The emulator takes the next instruction, and those of its family that directly follow.
    void emulate_next() { ud2(); }

    void call_with(void *argument) { getCode<void (*)(void *)>()(argument); }

    // Like call_with, but a fault is returned and does not end the process.
    fault_t run(void *argument) {
        struct sigaction action = {}, previous = {};
        action.sa_sigaction = on_trap;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGILL, &action, &previous);
        fault = {};
        if (sigsetjmp(escape, 1) == 0) call_with(argument);
        sigaction(SIGILL, &previous, nullptr);
        return fault;
    }

private:
    [[gnu::force_align_arg_pointer]] static void on_trap(int, siginfo_t *, void *saved) {
        constexpr int ud2_length = 2;
        context_t context(saved);
        context.advance(ud2_length);
        fault = emulate(context);
        if (fault) siglongjmp(escape, 1);
    }

    static inline sigjmp_buf escape;
    static inline fault_t fault;
};

// The operand of ldtilecfg, written by byte offset so as not to share the emulator's own layout.
struct tile_shapes_t {
    std::array<uint8_t, 64> bytes = {1};

    void set(int tile, int rows, int row_bytes) {
        bytes[16 + 2 * tile] = row_bytes & 0xff;
        bytes[17 + 2 * tile] = row_bytes >> 8;
        bytes[48 + tile] = rows;
    }
};

} // namespace kiln::emulator
