// The one epilogue: from sums in registers through scales, bias, post-ops and the destination's
// scale and zero point to the store.
//
// The output is seen as rows of columns, the columns lying together. Element (row, column) of the
// destination, and of every operand that varies by row, is at the row's offset plus the column.
#pragma once

#include "common/problem/attributes.hpp"
#include "cpu/x64/injectors/eltwise.hpp"
#include "cpu/x64/jit/vector_io.hpp"

namespace kiln::impl::x64 {

// Where a step finds an operand.
enum class spread_t {
    none,       // it has no such operand
    factor,     // the step's factor is the operand
    scalar,     // one value in memory
    by_column,  // one for each column
    by_row,     // one for each row
    by_element, // laid out like the destination
};

struct operand_conf_t {
    spread_t spread = spread_t::none;
    data_type_t type = data_type_t::f32;
};

// One link of the chain. Scales, bias, sum and zero points are binary steps like any other.
struct step_t {
    enum class kind_t {
        load, // x = operand
        eltwise,
        derivative,
        binary,        // x = x op operand
        scaled_binary, // x = x op (operand * factor)
        sum,           // x += (operand - shift) * factor
        integer_sum,   // x += operand, in s32
        prelu,
        multiply_add, // x = x * operand + condition, fused; both are spread alike
    };
    kind_t kind = kind_t::binary;
    eltwise_t function; // a binary step uses its algorithm alone
    operand_conf_t operand, condition;
    int may_idle = 0; // some values make it needless, so the kernel asks is_idle first
};

// The post-ops, two steps before them and two after, and those of a primitive's own.
constexpr int max_steps = max_post_ops + 8;

// Part of a kernel's conf, so it holds no value that a caller may vary.
struct epilogue_conf_t {
    data_type_t sums = data_type_t::f32; // or s32
    data_type_t dst = data_type_t::f32;
    int length = 0;
    std::array<step_t, max_steps> steps{};
};

struct step_values_t {
    const char *operand, *condition;
    float factor, shift;
    bool is_idle;
};

// The addresses and values of one execution, which output_t fills in.
struct epilogue_values_t {
    char *dst;
    std::array<step_values_t, max_steps> steps;
};

// The vector registers that the epilogue needs beside the sums. It uses more if they are free.
int epilogue_registers(cpu_isa isa, const epilogue_conf_t &conf);

// The most vectors of a tile, in a kernel that holds no others, that stay in their registers.
int epilogue_tile_vectors(cpu_isa isa, const epilogue_conf_t &conf);

// Where a block of outputs lies. The epilogue keeps the registers and memory named here, and leases
// five general registers at most.
struct output_block_t {
    Address values;            // holds the address of the epilogue_values_t
    RegExp row_offsets;        // a dim_t for each row, in elements...
    int row_offset_bytes;      // ...this far apart
    const Operand &column;     // a register or memory: the block's first column in the whole output
    const lanes_t &last_lanes; // of the last vector in each row
    const Operand *row = nullptr; // the block's first row in its box, for operands by row
};

// Fetches into L2 what a block of this size would cover if dst began at `dst`, which is destroyed.
void emit_output_prefetch(jit_generator &g, const epilogue_conf_t &conf, const Reg64 &dst, int rows,
                          int columns, const output_block_t &block);

// Finishes and stores a tile whose columns are consecutive vectors. The sums are destroyed.
void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const register_tile_t &sums,
                   const output_block_t &block);

// The same in a loop, for `rows` (a register or memory, at least 1) rows of `vectors` whole
// vectors, which lie `row_bytes` apart from `sums` on.
void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const RegExp &sums, int row_bytes,
                   const Operand &rows, int vectors, const output_block_t &block);

} // namespace kiln::impl::x64
