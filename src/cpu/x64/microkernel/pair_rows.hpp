// Readies rows of the source for paired products (common/tensor/pairs.hpp).
#pragma once

#include "cpu/x64/jit/kernel_cache.hpp"
#include "cpu/x64/microkernel/dot.hpp"

namespace kiln::impl::x64 {

// A ready row is whole cache lines of steps, and then a line that starts with its terms: minus the
// row's term, and in floats then its scale.
constexpr dim_t row_terms_offset(dim_t steps) { return round_up(steps * 4, 64); }
constexpr dim_t paired_row_bytes(dim_t steps) { return row_terms_offset(steps) + 64; }

// Floats are scaled on their way from `from` to `to`, which may be the same. Integers stay where
// they are, so for them the two must be the same.
struct pair_rows_args_t {
    const char *from;
    char *to;   // has room for whole vectors
    dim_t rows; // at least 1
    dim_t from_row_bytes, to_row_bytes;
    dim_t terms;                // bytes from a row of `to` to its terms
    const char *channel_scales; // of floats
};

// For rows of so many steps.
kernel_t<pair_rows_args_t> fetch_pair_rows(cpu_isa isa, dot_t dot, int steps);

} // namespace kiln::impl::x64
