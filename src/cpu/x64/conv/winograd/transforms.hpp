// The kernels that take tiles of the source and of the weights to the positions where they are
// multiplied, and the sums back to outputs. Position (i, j) has the number j * height + i.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"
#include "cpu/x64/weights/scheme.hpp"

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

// The outputs of a tile that lie within the image.
struct tile_t {
    dim_t width, pixels;
};

// All tiles of one panel. Positions, like pixels, lie pixel_bytes apart.
struct inverse_args_t {
    const char *sums;
    dim_t sums_tile_bytes, tile_count;
    // Integers only: what is added to each output of the whole tiles.
    const uint32_t *start = nullptr;
    dim_t start_pixel_bytes = 0;

    void *pixels;         // holds one tile on its way to the epilogue
    const tile_t *tiles;  // null: there is no epilogue, and `pixels` receives all tiles, whole
    const dim_t *offsets; // the epilogue's, of each pixel of each tile
    const epilogue_values_t *values;
    dim_t column;
};

kernel_t<inverse_args_t> fetch_inverse(const inverse_conf_t &conf);

} // namespace kiln::impl::x64::winograd
