// The kernel that takes a statistic of each row, or of each column, of a small matrix.
#pragma once

#include <algorithm>
#include <array>

#include "common/types.hpp"
#include "cpu/x64/jit/kernel_cache.hpp"

namespace kiln::impl::x64 {

enum class statistic_t {
    sum,
    sum_of_magnitudes,
    sum_of_squares,
    sum_of_powers, // of the magnitudes
    product,
    maximum, // NaN if a value is, as is the minimum
    minimum,
    moments,      // three results: a centre c near the mean, Σ(x - c) and Σ(x - c)²
    exponentials, // two results: a finite m that no value exceeds, and Σ exp(x - m)
};

// A slot is one set of values, and the place of its statistic. This says which sets a matrix has.
enum class slots_t { rows, columns };

struct statistic_conf_t {
    cpu_isa isa;
    statistic_t statistic;
    slots_t slots;
    data_type_t src;

    uint32_t power_bits = 0; // of the f32 exponent of sum_of_powers
};

// The kernel takes so many rows at once where they are the slots. A slot's result does not depend
// on its neighbours.
constexpr int rows_together = 4;

// The mean of a few of a slot's values is near enough to the true one: the squares around it are at
// most 1 + count / these times as large, so few digits cancel.
constexpr dim_t centre_of_a_row = 64, centre_of_a_column = 16;
constexpr dim_t centre_values(slots_t slots, dim_t count) {
    return std::min(count, slots == slots_t::rows ? centre_of_a_row : centre_of_a_column);
}

struct statistic_args_t {
    const char *src;
    dim_t row_bytes, rows, first_column, columns;
    std::array<float *, 3> results; // one a slot, and room to round their count up to a vector
    // The centre of moments is the sum of a slot's first centre_values(), times this.
    float centre_weight;
};

kernel_t<statistic_args_t> fetch_statistic_kernel(const statistic_conf_t &conf);

} // namespace kiln::impl::x64
