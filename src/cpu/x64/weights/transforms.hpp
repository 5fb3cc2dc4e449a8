// The kernels that take tiles of the source and of the weights to the positions where they are
// multiplied, and the sums back to outputs. Position (i, j) has the number j * height + i.
#pragma once

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"
#include "cpu/x64/weights/scheme.hpp"

namespace kiln::impl::x64::winograd {

enum class operand_t { source, weights };

// Floats become f32 and integers s16. u8 is centred: 128 is taken off.
struct forward_conf_t {
    cpu_isa isa;
    schemes_t schemes;
    operand_t operand;
    data_type_t type;
    std::array<int, 2> zeros{}; // so many inputs at the end of each axis are not read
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
    schemes_t schemes;
    data_type_t sums;
    int vectors;     // of a position, and of a pixel
    int pixel_bytes; // from one position, or pixel, to the next
};

// The outputs of a tile that lie within the image.
struct tile_t {
    dim_t width, pixels;
    dim_t first_pixel; // the count of those of the tiles before it
};

struct inverse_args_t {
    const char *sums;
    dim_t sums_tile_bytes, tile_count;
    const tile_t *tiles;
    dim_t tile_bytes; // from one tile_t to the next
    // Receives those outputs one after another, and has room for one more whole tile.
    void *pixels;
    // Integers only: what is added to each output of the whole tiles.
    const uint32_t *start = nullptr;
    dim_t start_pixel_bytes = 0;
};

kernel_t<inverse_args_t> fetch_inverse(const inverse_conf_t &conf);

} // namespace kiln::impl::x64::winograd
