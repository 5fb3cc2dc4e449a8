// The VNNI and BF16 instructions, lane by lane, with masks and broadcasts.
#include "emulator/vectors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "emulator/bf16_mode.hpp"

namespace kiln::emulator {
namespace {

constexpr uint64_t all_lanes = ~uint64_t(0);
constexpr uint32_t quiet_bit = 0x400000;

bool is_nan(uint32_t bits) { return (bits & 0x7fffffff) > 0x7f800000; }

int64_t byte_products(uint32_t a, uint32_t b) {
    int64_t sum = 0;
    for (int shift = 0; shift < 32; shift += 8) sum += uint8_t(a >> shift) * int8_t(b >> shift);
    return sum;
}

int64_t word_products(uint32_t a, uint32_t b) {
    return int64_t(int16_t(a)) * int16_t(b) + int64_t(int16_t(a >> 16)) * int16_t(b >> 16);
}

uint32_t add_saturating(uint32_t sum, int64_t products) {
    return uint32_t(std::clamp<int64_t>(int32_t(sum) + products, INT32_MIN, INT32_MAX));
}

[[gnu::target("fma")]] uint32_t fused_multiply_add(uint32_t a, uint32_t b, uint32_t c) {
    // The instruction's own choice among several NaNs depends on the form that the compiler picks.
    for (const uint32_t operand : {a, b, c})
        if (is_nan(operand)) return operand | quiet_bit;
    return std::bit_cast<uint32_t>(
        __builtin_fmaf(std::bit_cast<float>(a), std::bit_cast<float>(b), std::bit_cast<float>(c)));
}

uint32_t dot_product(opcode_t opcode, uint32_t sum, uint32_t a, uint32_t b) {
    switch (opcode) {
    case opcode_t::vpdpbusd: return sum + uint32_t(byte_products(a, b));
    case opcode_t::vpdpbusds: return add_saturating(sum, byte_products(a, b));
    case opcode_t::vpdpwssd: return sum + uint32_t(word_products(a, b));
    case opcode_t::vpdpwssds: return add_saturating(sum, word_products(a, b));
    default: // vdpbf16ps takes the odd element first
        sum = fused_multiply_add(a & 0xffff0000, b & 0xffff0000, sum);
        return fused_multiply_add(a << 16, b << 16, sum);
    }
}

uint16_t round_to_bf16(uint32_t bits) {
    if (is_nan(bits)) return (bits | quiet_bit) >> 16;
    if ((bits & 0x7f800000) == 0) return bits >> 16 & 0x8000;
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

struct operands_t {
    const instruction_t &instruction;
    const context_t &context;
    int lanes = instruction.vector_bytes / 4;
    uint64_t mask = instruction.mask == 0 ? all_lanes : context.mask(instruction.mask);

    vector_t in_register(int position) const {
        return context.vector(instruction.registers[position]);
    }

    // Memory outside the `touched` lanes may be unmapped.
    vector_t in_register_or_memory(int position, uint64_t touched) const {
        if (!instruction.has_memory) return in_register(position);
        const uint8_t *memory = context.address(instruction);
        vector_t value{};
        for (int i = 0; i < lanes; ++i)
            if (touched >> i & 1)
                std::memcpy(&value[i], memory + (instruction.broadcast ? 0 : 4 * i), 4);
        return value;
    }

    // The new destination: `count` elements of compute(i) under the mask, then zeros.
    template <typename element_t, typename compute_t>
    vector_t masked(int count, compute_t compute) const {
        using elements_t = std::array<element_t, sizeof(vector_t) / sizeof(element_t)>;
        const auto old = std::bit_cast<elements_t>(in_register(0));
        elements_t result{};
        for (int i = 0; i < count; ++i) {
            if (mask >> i & 1)
                result[i] = compute(i);
            else if (!instruction.zeroing)
                result[i] = old[i];
        }
        return std::bit_cast<vector_t>(result);
    }
};

[[gnu::noinline]] vector_t dot_products(const operands_t &operands) {
    const vector_t sums = operands.in_register(0), a = operands.in_register(1);
    const vector_t b = operands.in_register_or_memory(2, operands.mask);
    return operands.masked<uint32_t>(operands.lanes, [&](int i) {
        return dot_product(operands.instruction.opcode, sums[i], a[i], b[i]);
    });
}

vector_t convert_one(const operands_t &operands) {
    const vector_t source = operands.in_register_or_memory(1, operands.mask);
    return operands.masked<uint16_t>(operands.lanes,
                                     [&](int i) { return round_to_bf16(source[i]); });
}

// This one reads all of its memory operand under any mask.
vector_t convert_two(const operands_t &operands) {
    const vector_t high = operands.in_register(1);
    const vector_t low = operands.in_register_or_memory(2, all_lanes);
    const int lanes = operands.lanes;
    return operands.masked<uint16_t>(
        2 * lanes, [&](int i) { return round_to_bf16(i < lanes ? low[i] : high[i - lanes]); });
}

vector_t result_of(const operands_t &operands) {
    if (operands.instruction.opcode == opcode_t::vcvtneps2bf16) return convert_one(operands);
    if (operands.instruction.opcode == opcode_t::vcvtne2ps2bf16) return convert_two(operands);
    const bf16_mode_t mode;
    return dot_products(operands);
}

} // namespace

void execute_on_vectors(const instruction_t &instruction, context_t &context) {
    context.set_vector(instruction.registers[0], result_of({instruction, context}));
}

} // namespace kiln::emulator
