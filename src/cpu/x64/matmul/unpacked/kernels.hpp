// The kernels of unpacked products. They hold no size, and loop over the instances of a batch.
#pragma once

#include "cpu/x64/injectors/epilogue.hpp"
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64::unpacked {

// How a kernel reads B.
enum class order_t {
    by_rows,    // a row is contiguous; the rows of one step are interleaved in registers
    by_columns, // a column is contiguous; squares are transposed in registers
    dots,       // a column is contiguous, and the lanes hold parts of one sum; floats only
};

// Strides are in bytes.
struct matrices_t {
    const char *first;
    dim_t pitch, instance_stride;
};

// A is of the dot product's type, with contiguous rows. No count is 0.
struct product_args_t {
    matrices_t a, b, sums;
    dim_t instances = 1, rows;
    dim_t panels; // the number of columns instead, for dots or where the panel is narrow
    dim_t depth;
    dim_t resumes = 0;        // if not 0, the products are added to what the sums hold
    dim_t prefetch_bytes = 0; // by rows: from each line of B to the one that is fetched
};
using product_kernel_t = kernel_t<product_args_t>;

struct product_conf_t {
    cpu_isa isa; // with AMX, the caller configures the tiles
    dot_t dot;
    data_type_t b_type;
    order_t order;
    int tile_rows = 1;
    int vectors = 1;    // of a panel
    int is_narrow = 0;  // by rows: there is one panel, of less than a vector
    int prefetches = 0; // by columns: the next panel, whose columns must follow without gaps
    // For one row and B by columns, AMX multiplies B where it lies by that row, seen as a column.
    int swaps_tiles = 0;
};

// On AMX, the first four tiles are sums and the next is A. They have as many rows as A, or if they
// are swapped, 16 rows of four bytes.
constexpr int tiles_with_rows_of_a = 5;

product_kernel_t fetch_product_kernel(const product_conf_t &conf);
product_kernel_t fetch_dots_kernel(const product_conf_t &conf);

// Takes sums, which lie in rows of whole vectors, through the epilogue.
struct finishing_args_t {
    matrices_t sums;
    dim_t instances, rows, columns;
    dim_t instance_offset, row_offset; // what the epilogue's row offset moves on by
    dim_t column;
    const epilogue_values_t *values;
};

kernel_t<finishing_args_t> fetch_finishing_kernel(cpu_isa isa, const epilogue_conf_t &epilogue);

} // namespace kiln::impl::x64::unpacked
