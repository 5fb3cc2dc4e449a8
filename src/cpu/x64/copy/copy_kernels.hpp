// The kernels that copy and convert elements. Extents and strides are all given at run time.
#pragma once

#include "cpu/x64/copy/quantization.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/machine/cpu_isa.hpp"

namespace kiln::impl::x64 {

// Between equal types bits are copied. Between integer types values are exact or saturate; all
// else goes through f32 and rounds to nearest-even.
enum class conversion_t {
    by_value,
    plus_128, // s8 to u8
};

// What happens to each element.
struct element_conf_t {
    cpu_isa isa = cpu_isa::isa_default;
    data_type_t from = data_type_t::undef, to = data_type_t::undef;
    conversion_t conversion = conversion_t::by_value;
    terms_t terms = 0; // any but the sum
};

// `planes` times `rows` times `count` elements, none of them zero. Strides are in bytes.
struct copy_args_t {
    const char *from;
    char *to;
    dim_t count, rows, planes;
    dim_t from_row, to_row, from_plane, to_plane;
    dim_t step; // of a transposition's source: 1 or 2
    const term_values_t *terms;
};
using copy_kernel_t = kernel_t<copy_args_t>;

// to[row][i] = from[row][i]
copy_kernel_t fetch_run_kernel(const element_conf_t &element);
// to[row][i] = from[row][0]
copy_kernel_t fetch_broadcast_kernel(const element_conf_t &element);
// to[i][row] = from[row][i * step]
copy_kernel_t fetch_transpose_kernel(const element_conf_t &element);

// Transpositions whose one side has dense rows of `width` elements, such as the colours of a pixel.
// The other extent is at least a vector.
constexpr int max_narrow_width = 8;
// Whether they are faster than the general one, where `count` elements of each row are copied.
constexpr bool repays_permuting(cpu_isa isa, dim_t width, dim_t count) {
    return width >= 2 && width <= max_narrow_width && count <= width &&
           width * count <= (has_avx512(isa) ? 64 : 18);
}
copy_kernel_t fetch_interleave_kernel(const element_conf_t &element, int width); // rows = width
// It takes the first `count` elements of each row, and reads nothing after the last that it takes.

copy_kernel_t fetch_deinterleave_kernel(const element_conf_t &element, int width, int count);

// A destination's pixel has room for `padded` channels, and those beyond its own may be zeroed.
struct channel_padding_t {
    int channels = 0, padded = 0;
};

enum class colours_t {
    by_pixel, // a run with count = channels, from dense rows
    planar,   // a transposition with rows = channels
};

// Copies to dense padded pixels, of which each channel must have `pad_round_bytes` at least. The
// kernel is empty unless the pixels are tiny and the element keeps its bits.
constexpr int pad_round_bytes = 16;
copy_kernel_t fetch_pad_kernel(element_conf_t element, channel_padding_t padding,
                               colours_t colours);

} // namespace kiln::impl::x64
