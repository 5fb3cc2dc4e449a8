// The matrix products of attention: rows of keys or of transposed values, times one panel.
#pragma once

#include "cpu/x64/attention/conf.hpp"
#include "cpu/x64/microkernel/vector_body.hpp"

namespace kiln::impl::x64::attention {

struct rows_t {
    const char *first;
    dim_t pitch; // in bytes
};

struct tile_product_args_t {
    rows_t a;
    const char *panel;
    float *result;
    dim_t row_tiles, steps;
};

class product_t {
public:
    product_t() = default;
    product_t(const conf_t &conf, int vectors);

    // `result` is dense and gets whole_rows(rows). Both operands are padded(length) long.
    void operator()(const rows_t &a, dim_t rows, dim_t length, const char *panel,
                    float *result) const;

private:
    dim_t row_bytes_ = 0, step_values_ = 1;
    reduction_kernel_t on_vectors_;
    kernel_t<tile_product_args_t> on_tiles_;
};

// Cuts rows of f32 into pieces. Neither count is 0.
struct cutting_args_t {
    rows_t from;
    char *to;
    dim_t to_pitch, rows, steps;
};
kernel_t<cutting_args_t> fetch_cutting_kernel();

} // namespace kiln::impl::x64::attention
