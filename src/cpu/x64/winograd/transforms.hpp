// The kernels that take tiles of the source and of the weights to the positions where they are
// multiplied, and the sums back to outputs. Position (i, j) has the number j * height + i.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"
#include "cpu/x64/winograd/scheme.hpp"

namespace kiln::impl::x64::winograd {

enum class operand_t { source, weights };

// Floats become f32 and integers s16. u8 is centred: 128 is taken off.
struct forward_conf_t {
    cpu_isa isa;
    scheme_ids_t schemes;
    operand_t operand;
    data_type_t type;
};

struct forward_args_t {
    const char *from;
    const dim_t *offsets; // in bytes, of each input of a tile, row by row
    char *to;
    dim_t position_bytes;
    dim_t vectors; // of each position; at least 1
    dim_t tiles = 1, from_tile_bytes = 0, to_tile_bytes = 0;
};

kernel_t<forward_args_t> fetch_forward(const forward_conf_t &conf);

struct inverse_conf_t {
    cpu_isa isa;
    scheme_ids_t schemes;
    int columns, pixel_bytes;
    epilogue_conf_t epilogue;
};

// One tile of one panel.
struct inverse_args_t {
    const char *sums;
    dim_t position_bytes;
    const char *start; // integers only: what is added to each output of the whole tile
    dim_t start_pixel_bytes;
    // Receives the outputs row by row. Each row overwrites what the last has beyond `width`.
    char *pixels;
    dim_t width;

    dim_t finished; // so many of the pixels go through the epilogue; possibly none
    const dim_t *offsets;
    const epilogue_values_t *values;
    dim_t column;
};

kernel_t<inverse_args_t> fetch_inverse(const inverse_conf_t &conf);

} // namespace kiln::impl::x64::winograd
