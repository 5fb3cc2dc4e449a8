// The decoded form of an instruction, and the fault that carrying it out may raise.
#pragma once

#include <array>
#include <csignal>
#include <cstdint>

namespace kiln::emulator {

enum class opcode_t : uint8_t {
    undecodable,
    not_emulated,
    vpdpbusd,
    vpdpbusds,
    vpdpwssd,
    vpdpwssds,
    vdpbf16ps,
    vcvtneps2bf16,
    vcvtne2ps2bf16,
    ldtilecfg,
    sttilecfg,
    tilerelease,
    tilezero,
    tileloadd,
    tileloaddt1,
    tilestored,
    tdpbssd,
    tdpbsud,
    tdpbusd,
    tdpbuud,
    tdpbf16ps,
};

// Instructions that a host has or lacks together.
enum class family_t : uint8_t { none, vex_vnni, evex_vnni, bf16, amx };

constexpr int8_t no_register = -1;

// Registers go by their numbers in the encoding.
struct address_t {
    int32_t displacement = 0;
    int8_t base = no_register, index = no_register;
    uint8_t scale = 0;
    bool rip_relative = false;
};

struct instruction_t {
    opcode_t opcode = opcode_t::undecodable;
    family_t family = family_t::none;
    uint8_t length = 0;
    uint8_t vector_bytes = 0;           // of the sources
    std::array<uint8_t, 3> registers{}; // vectors or tiles, in Intel's operand order
    uint8_t mask = 0;                   // k0 is no mask
    bool zeroing = false, broadcast = false, has_memory = false;
    address_t memory;
};

// Reads no byte past the instruction's last.
instruction_t decode(const uint8_t *code);

// The signal is the one that Linux sends for the exception.
struct fault_t {
    int signal = 0;
    const char *reason = nullptr;
    explicit operator bool() const { return signal != 0; }
};

constexpr fault_t invalid_opcode(const char *reason) { return {SIGILL, reason}; }
constexpr fault_t general_protection(const char *reason) { return {SIGSEGV, reason}; }

} // namespace kiln::emulator
