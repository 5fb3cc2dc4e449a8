// The registers of an interrupted thread, read and edited where Linux saved them.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>

#include "emulator/instruction.hpp"

namespace kiln::emulator {

using vector_t = std::array<uint32_t, 16>;

class context_t {
public:
    // Takes the third argument of an SA_SIGINFO handler.
    explicit context_t(void *saved) : saved_(static_cast<ucontext_t *>(saved)->uc_mcontext) {}

    const uint8_t *code() const { return reinterpret_cast<uint8_t *>(saved_.gregs[REG_RIP]); }
    void advance(int bytes) { saved_.gregs[REG_RIP] += bytes; }

    // The two parts of a memory operand. Tiles take the scaled index as their stride.
    uint64_t base_address(const instruction_t &instruction) const;
    uint64_t scaled_index(const instruction_t &instruction) const;
    uint8_t *address(const instruction_t &instruction) const {
        return reinterpret_cast<uint8_t *>(base_address(instruction) + scaled_index(instruction));
    }

    uint64_t mask(int number) const;
    vector_t vector(int number) const;
    void set_vector(int number, const vector_t &value);

    // The 64 bytes that ldtilecfg loaded, or null if the host has no AMX.
    uint8_t *tile_configuration() const;

private:
    uint64_t general(int number) const;
    uint8_t *component(int number) const;

    mcontext_t &saved_;
};

} // namespace kiln::emulator
