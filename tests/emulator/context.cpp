// Finds registers in the signal frame and its XSAVE area.
#include "emulator/context.hpp"

#include <cpuid.h>

#include <cstring>

namespace kiln::emulator {
namespace {

enum component_number_t {
    xmm = 1,
    ymm_upper = 2,
    opmask = 5,
    zmm_upper = 6,
    zmm_16_to_31 = 7,
    tile_shapes = 17
};

struct extent_t {
    unsigned offset = 0, bytes = 0; // no bytes where the host lacks the component
};

// AMD and Intel place the AVX-512 components differently, so the processor is asked.
const std::array<extent_t, 18> &layout() {
    static const auto extents = [] {
        std::array<extent_t, 18> found;
        found[xmm] = {160, 256};
        unsigned ecx = 0, edx = 0;
        for (const int number : {ymm_upper, opmask, zmm_upper, zmm_16_to_31, tile_shapes})
            __get_cpuid_count(0xd, number, &found[number].bytes, &found[number].offset, &ecx, &edx);
        return found;
    }();
    return extents;
}

// Calls visit(component, offset in it, first lane, bytes) for each piece of a vector register.
template <typename visit_t>
void for_each_piece(int number, visit_t visit) {
    if (number >= 16) return visit(zmm_16_to_31, 64 * (number - 16), 0, 64);
    visit(xmm, 16 * number, 0, 16);
    visit(ymm_upper, 16 * number, 4, 16);
    if (layout()[zmm_upper].bytes != 0) visit(zmm_upper, 32 * number, 8, 32);
}

} // namespace

uint64_t context_t::general(int number) const {
    static constexpr std::array<int, 16> slots = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    return number == no_register ? 0 : saved_.gregs[slots[number]];
}

uint64_t context_t::base_address(const instruction_t &instruction) const {
    const address_t &memory = instruction.memory;
    const uint64_t next = uint64_t(code()) + instruction.length;
    return (memory.rip_relative ? next : general(memory.base)) + int64_t(memory.displacement);
}

uint64_t context_t::scaled_index(const instruction_t &instruction) const {
    return general(instruction.memory.index) * instruction.memory.scale;
}

// A component whose bit is clear is all zeros, whatever its bytes hold, and would not be restored.
uint8_t *context_t::component(int number) const {
    auto *area = reinterpret_cast<uint8_t *>(saved_.fpregs);
    uint8_t &in_use = area[512 + number / 8];
    const extent_t extent = layout()[number];
    if ((in_use >> number % 8 & 1) == 0) {
        std::memset(area + extent.offset, 0, extent.bytes);
        in_use |= 1 << number % 8;
    }
    return area + extent.offset;
}

uint8_t *context_t::tile_configuration() const {
    // CPUID also lists components that the system has not enabled, and that no frame holds.
    const auto *area = reinterpret_cast<const uint8_t *>(saved_.fpregs);
    constexpr int saved_components = 472; // where Linux lists those in the frame
    if ((area[saved_components + tile_shapes / 8] >> tile_shapes % 8 & 1) == 0) return nullptr;
    return component(tile_shapes);
}

uint64_t context_t::mask(int number) const {
    uint64_t value = 0;
    std::memcpy(&value, component(opmask) + 8 * number, sizeof value);
    return value;
}

vector_t context_t::vector(int number) const {
    vector_t value{};
    for_each_piece(number, [&](int part, int offset, int lane, size_t bytes) {
        std::memcpy(&value[lane], component(part) + offset, bytes);
    });
    return value;
}

void context_t::set_vector(int number, const vector_t &value) {
    for_each_piece(number, [&](int part, int offset, int lane, size_t bytes) {
        std::memcpy(component(part) + offset, &value[lane], bytes);
    });
}

} // namespace kiln::emulator
