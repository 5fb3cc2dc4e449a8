// Addresses the vectors of a block of outputs, and stores a whole tile there.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"

namespace kiln::impl::x64 {

// Finds the block in the destination or in an operand, with two general registers.
class tile_cursor_t {
public:
    // `pointer` holds the tensor's address.
    tile_cursor_t(jit_generator &g, const output_block_t &block, const Address &pointer,
                  const operand_conf_t &operand);

    // May emit a load of the row's offset. The address holds until another row is asked for.
    RegExp at(int row, int column);

private:
    jit_generator &g_;
    const output_block_t &block_;
    operand_conf_t operand_;
    lease_t<Reg64> base_, offset_;
    int row_ = -1; // whose offset is loaded
};

// store_floats for a tile, packing narrow values from several vectors into one store. Rows are
// stored in order, so of several that share an offset the last one stays.
void store_tile(jit_generator &g, tile_cursor_t &to, const register_tile_t &tile, data_type_t type,
                const lanes_t &last_lanes);

int tile_store_registers(cpu_isa isa, data_type_t type);

} // namespace kiln::impl::x64
