// Decoding with Zydis, behind a cache for each thread.
#include "emulator/instruction.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <span>

namespace kiln::emulator {
namespace {

opcode_t opcode_of(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_VPDPBUSD: return opcode_t::vpdpbusd;
    case ZYDIS_MNEMONIC_VPDPBUSDS: return opcode_t::vpdpbusds;
    case ZYDIS_MNEMONIC_VPDPWSSD: return opcode_t::vpdpwssd;
    case ZYDIS_MNEMONIC_VPDPWSSDS: return opcode_t::vpdpwssds;
    case ZYDIS_MNEMONIC_VDPBF16PS: return opcode_t::vdpbf16ps;
    case ZYDIS_MNEMONIC_VCVTNEPS2BF16: return opcode_t::vcvtneps2bf16;
    case ZYDIS_MNEMONIC_VCVTNE2PS2BF16: return opcode_t::vcvtne2ps2bf16;
    case ZYDIS_MNEMONIC_LDTILECFG: return opcode_t::ldtilecfg;
    case ZYDIS_MNEMONIC_STTILECFG: return opcode_t::sttilecfg;
    case ZYDIS_MNEMONIC_TILERELEASE: return opcode_t::tilerelease;
    case ZYDIS_MNEMONIC_TILEZERO: return opcode_t::tilezero;
    case ZYDIS_MNEMONIC_TILELOADD: return opcode_t::tileloadd;
    case ZYDIS_MNEMONIC_TILELOADDT1: return opcode_t::tileloaddt1;
    case ZYDIS_MNEMONIC_TILESTORED: return opcode_t::tilestored;
    case ZYDIS_MNEMONIC_TDPBSSD: return opcode_t::tdpbssd;
    case ZYDIS_MNEMONIC_TDPBSUD: return opcode_t::tdpbsud;
    case ZYDIS_MNEMONIC_TDPBUSD: return opcode_t::tdpbusd;
    case ZYDIS_MNEMONIC_TDPBUUD: return opcode_t::tdpbuud;
    case ZYDIS_MNEMONIC_TDPBF16PS: return opcode_t::tdpbf16ps;
    default: return opcode_t::not_emulated;
    }
}

family_t family_of(opcode_t opcode, const ZydisDecodedInstruction &decoded) {
    const bool evex = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
    if (opcode == opcode_t::not_emulated) return family_t::none;
    if (decoded.address_width != 64 || (decoded.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) != 0)
        return family_t::none;
    if (opcode >= opcode_t::ldtilecfg) return family_t::amx;
    // The VEX form of vcvtneps2bf16 belongs to AVX-NE-CONVERT.
    if (opcode >= opcode_t::vdpbf16ps) return evex ? family_t::bf16 : family_t::none;
    return evex ? family_t::evex_vnni : family_t::vex_vnni;
}

address_t address_of(const ZydisDecodedOperandMem &memory) {
    const auto number = [](ZydisRegister reg) -> int8_t {
        return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? ZydisRegisterGetId(reg)
                                                                  : no_register;
    };
    return {int32_t(memory.disp.value), number(memory.base), number(memory.index), memory.scale,
            memory.base == ZYDIS_REGISTER_RIP};
}

void add_operands(instruction_t &instruction, std::span<const ZydisDecodedOperand> operands) {
    size_t count = 0;
    for (const auto &operand : operands) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            instruction.has_memory = true;
            instruction.memory = address_of(operand.mem);
        } else if (ZydisRegisterGetClass(operand.reg.value) == ZYDIS_REGCLASS_MASK) {
            instruction.mask = ZydisRegisterGetId(operand.reg.value);
        } else {
            instruction.registers[count++] = ZydisRegisterGetId(operand.reg.value);
        }
    }
}

instruction_t decode_afresh(const uint8_t *code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    instruction_t instruction;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded,
                                           operands.data())))
        return instruction;

    instruction.length = decoded.length;
    instruction.opcode = opcode_of(decoded.mnemonic);
    instruction.family = family_of(instruction.opcode, decoded);
    if (instruction.family == family_t::none) return instruction;
    instruction.vector_bytes = decoded.avx.vector_length / 8;
    instruction.zeroing = decoded.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING;
    instruction.broadcast = decoded.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID;
    add_operands(instruction, {operands.data(), decoded.operand_count_visible});
    return instruction;
}

// A slot is chosen by address but matched by bytes, since new kernels reuse the pages of old ones.
struct slot_t {
    std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
    instruction_t instruction;

    // Stops at the first difference: a shorter instruction may end the last mapped page.
    bool holds(const uint8_t *code) const {
        for (int i = 0; i < instruction.length; ++i)
            if (bytes[i] != code[i]) return false;
        return instruction.length != 0;
    }
};

constinit thread_local std::array<slot_t, 1024> cache;

} // namespace

instruction_t decode(const uint8_t *code) {
    slot_t &slot = cache[uintptr_t(code) / 4 % cache.size()];
    if (!slot.holds(code)) {
        slot.instruction = decode_afresh(code);
        std::copy_n(code, slot.instruction.length, slot.bytes.begin());
    }
    return slot.instruction;
}

} // namespace kiln::emulator
