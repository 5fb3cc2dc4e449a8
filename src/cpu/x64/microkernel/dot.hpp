// The dot-product policies of the vector body, and the register tiles that they allow.
#pragma once

#include "common/tensor/pairs.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// A step multiplies four bytes of A, broadcast, with each column's weights.
enum class dot_t {
    fma,     // f32 by f32, or by bf16 or f16 widened in the register
    dpbf16,  // two bf16
    dpbusd,  // four u8 by s8
    maddwd,  // two s16 by s16, or by s8 widened in the register; it cannot saturate on 8-bit values
    maddubs, // four u8 by s8, in pairs that the packing keeps from saturating
    // Paired products (common/tensor/pairs.hpp) of f32, and of s16 whose sums fit 16 bits.
    paired_fma,
    paired_maddwd, // needs VNNI
};

constexpr bool is_paired(dot_t dot) {
    return dot == dot_t::paired_fma || dot == dot_t::paired_maddwd;
}
// The policy of its products that are not in a pair.
constexpr dot_t unpaired(dot_t dot) {
    return dot == dot_t::paired_fma      ? dot_t::fma
           : dot == dot_t::paired_maddwd ? dot_t::maddwd
                                         : dot;
}

// The steps that one pass through the unrolled loop takes.
constexpr int reduction_unroll = 4;
constexpr int unrolled_steps(dot_t dot) { return is_paired(dot) ? round_steps : reduction_unroll; }

// How many of a pair's two steps keep their weights in registers. The widest tile has room for one,
// and reads the other's again for each row, which takes no instruction of its own.
constexpr int held_pair_steps(int vectors) { return vectors == 4 ? 1 : 2; }

constexpr dot_t dot_for(cpu_isa isa, data_type_t src) {
    if (is_int8(src)) return has_vnni(isa) ? dot_t::dpbusd : dot_t::maddwd;
    return src == data_type_t::bf16 && has_bf16(isa) ? dot_t::dpbf16 : dot_t::fma;
}

constexpr data_type_t operand_type(dot_t dot) {
    using enum detail::data_type;
    dot = unpaired(dot);
    return dot == dot_t::fma ? f32 : dot == dot_t::dpbf16 ? bf16 : dot == dot_t::maddwd ? s16 : u8;
}

constexpr data_type_t sum_type(dot_t dot) {
    return is_integer(operand_type(dot)) ? data_type_t::s32 : data_type_t::f32;
}

constexpr int values_per_step(dot_t dot) { return 4 / size_of(operand_type(dot)); }

// The time of one product of vectors, in instructions that multiply. Without VNNI, integers take
// additions of their own, for which a third pipe is free.
constexpr double product_instructions(cpu_isa isa, dot_t dot) {
    if (dot == dot_t::maddubs) return 2.25;
    return dot == dot_t::maddwd && !has_vnni(isa) ? 1.5 : 1;
}

// The most rows in a tile that is `vectors` wide. Each row also takes a general register.
constexpr int tile_rows(cpu_isa isa, dot_t dot, int vectors) {
    if (is_paired(dot)) {
        // Beside the weights, a pair has two source values and two factors.
        const int spare = held_pair_steps(vectors) * vectors + 4;
        return std::min((vector_registers(isa) - spare) / vectors, 8);
    }
    const int spare = dot == dot_t::maddubs ? 2 : dot == dot_t::maddwd && !has_vnni(isa) ? 1 : 0;
    return std::min((vector_registers(isa) - vectors - 1 - spare) / vectors, 8);
}

// The cycles of one step of a tile on a core that issues two products and two loads a cycle.
constexpr double step_cycles(int rows, int vectors) {
    constexpr int latency = 4;
    return std::max({rows * vectors, rows + 2 * vectors, 2 * latency}) / 2.0;
}

// The cycles of one step for any number of rows, cut into even tiles.
constexpr double step_cycles(cpu_isa isa, dot_t dot, dim_t rows, int vectors) {
    const dim_t tiles = div_up(rows, tile_rows(isa, dot, vectors)), larger = rows % tiles;
    const int size = int(rows / tiles);
    return double(larger) * step_cycles(size + 1, vectors) +
           double(tiles - larger) * step_cycles(size, vectors);
}

// Completes a packing whose sizes are filled in, with the panel width that wastes least.
packing_t packing_for(cpu_isa isa, dot_t dot, data_type_t element, packing_t sizes);

// How many steps of such a packing share a vector, for having few columns: 1, 2 or 4.
int shared_steps(const packing_t &packing, int lanes);

} // namespace kiln::impl::x64
