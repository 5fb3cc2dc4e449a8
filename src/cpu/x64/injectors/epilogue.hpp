// The one epilogue: from sums in registers through scales, bias, post-ops and the destination's
// scale and zero point to the store.
//
// The output is seen as rows of columns, the columns lying together. Element (row, column) of the
// destination, and of every operand that varies by row, is at the row's offset plus the column.
#pragma once

#include "cpu/x64/vector_io.hpp"

namespace kiln::impl::x64 {

// Part of a kernel's conf, so it holds no value that a caller may vary.
struct epilogue_conf_t {
    data_type_t sums = data_type_t::f32; // or s32
    data_type_t dst = data_type_t::f32;
};

// The addresses and values of one execution, which output_t fills in.
struct epilogue_values_t {
    char *dst;
};

// The vector registers that the epilogue needs beside the sums. It uses more if they are free.
int epilogue_registers(cpu_isa isa, const epilogue_conf_t &conf);

// Where a block of outputs lies. The epilogue keeps the registers and memory named here, and leases
// five general registers at most.
struct output_block_t {
    Address values;            // holds the address of the epilogue_values_t
    RegExp row_offsets;        // a dim_t for each row, in elements...
    int row_offset_bytes;      // ...this far apart
    const Operand &column;     // a register or memory: the block's first column in the whole output
    const lanes_t &last_lanes; // of the last vector in each row
};

// Finishes and stores a tile whose columns are consecutive vectors. The sums are destroyed.
void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const register_tile_t &sums,
                   const output_block_t &block);

// The same in a loop, for `rows` (a register or memory, at least 1) rows of `vectors` whole
// vectors, which lie `row_bytes` apart from `sums` on.
void emit_epilogue(jit_generator &g, const epilogue_conf_t &conf, const RegExp &sums, int row_bytes,
                   const Operand &rows, int vectors, const output_block_t &block);

} // namespace kiln::impl::x64
