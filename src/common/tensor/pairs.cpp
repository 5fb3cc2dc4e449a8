// Finds the scales and the terms of the weights. Doubles hold the square of any float.
#include "common/tensor/pairs.hpp"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "common/tensor/unaligned.hpp"

namespace kiln::impl {
namespace {

constexpr int most_panel_columns = 64;
using by_column_t = std::array<double, most_panel_columns>;

template <typename value_t>
void write_word(char *values, dim_t index, value_t value) {
    std::memcpy(values + index * 4, &value, sizeof value);
}

// Weights that are not finite spoil their own column whatever its scale, and must spoil no other.
double square_of(double weight) { return weight - weight == 0 ? weight * weight : 0; }

// The power of two that is nearest to the root of `square`, which is positive.
double scale_for(double square) {
    return std::ldexp(1.0, std::clamp((std::ilogb(square) + 1) >> 1, FLT_MIN_EXP, FLT_MAX_EXP - 1));
}

// For each column, the mean square of its weights times factor(step).
template <typename factor_t>
by_column_t mean_squares(const paired_weights_t &w, const char *panel, const factor_t &factor) {
    by_column_t sums{};
    for (dim_t step = 0; step < w.steps; ++step, panel += w.n_block * 4) {
        const double by = factor(step);
#pragma omp simd
        for (dim_t n = 0; n < w.n_block; ++n)
            sums[n] += square_of(read_unaligned<float>(panel, n) * by);
    }
    for (double &sum : sums) sum /= double(w.steps);
    return sums;
}

// Columns count alike in a channel's size, whatever their units. The largest scale is 1, so that
// the source cannot overflow, and that of a channel without weights 0.
void find_channel_scales(const paired_weights_t &w, const char *first_panel, char *scales) {
    std::memset(scales, 0, w.steps * 4);
    for (dim_t panel = 0; panel < w.panels; ++panel) {
        const char *weights = first_panel + panel * w.panel_bytes;
        by_column_t factors = mean_squares(w, weights, [](dim_t) { return 1.0; });
        for (double &factor : factors) factor = factor > 0 ? 1 / factor : 0;
        for (dim_t step = 0; step < w.steps; ++step, weights += w.n_block * 4) {
            double sum = 0, nonzero = 0;
#pragma omp simd reduction(+ : sum, nonzero)
            for (dim_t n = 0; n < w.n_block; ++n) {
                const double weight = read_unaligned<float>(weights, n);
                sum += square_of(weight) * factors[n];
                nonzero += weight != 0 ? 1 : 0;
            }
            const float size = std::max(float(sum), nonzero > 0 ? FLT_MIN : 0);
            write_word(scales, step, read_unaligned<float>(scales, step) + size);
        }
    }
    float largest = FLT_MIN;
    for (dim_t step = 0; step < w.steps; ++step)
        largest = std::max(largest, read_unaligned<float>(scales, step));
    constexpr double least_square = 0x1p-120; // keeps the source's values clear of denormals
    for (dim_t step = 0; step < w.steps; ++step)
        if (const double square = read_unaligned<float>(scales, step); square > 0)
            write_word(scales, step, float(scale_for(std::max(square / largest, least_square))));
}

// The panel already has its channel scales. A column of zeros gets scale 0, and so exact zeros.
void pair_panel(const paired_weights_t &w, char *panel) {
    const auto inverse_channel_scale = [&](dim_t step) {
        const double scale = read_unaligned<float>(panel + w.channel_scales_offset(), step);
        return scale > 0 ? 1 / scale : 1;
    };
    const by_column_t squares = mean_squares(w, panel, inverse_channel_scale);
    by_column_t inverses{}, terms{};
    for (dim_t n = 0; n < w.n_block; ++n)
        inverses[n] = squares[n] > 0 ? 1 / scale_for(squares[n]) : 1;

    for (dim_t step = 0; step < w.steps; ++step) {
        char *const row = panel + step * w.n_block * 4;
        const double by = inverse_channel_scale(step);
#pragma omp simd
        for (dim_t n = 0; n < w.n_block; ++n)
            write_word(row, n, float(read_unaligned<float>(row, n) * by * inverses[n]));
        const double sign = step > 0 ? pair_sign(step - 1, w.steps) : 0;
        if (sign == 0) continue;
#pragma omp simd
        for (dim_t n = 0; n < w.n_block; ++n)
            terms[n] -= sign * read_unaligned<float>(row - w.n_block * 4, n) *
                        read_unaligned<float>(row, n);
    }
    for (dim_t n = 0; n < w.n_block; ++n) {
        write_word(panel + w.terms_offset, n, float(terms[n]));
        write_word(panel + w.terms_offset, w.n_block + n,
                   squares[n] > 0 ? float(1 / inverses[n]) : 0.F);
    }
}

} // namespace

paired_weights_t paired_weights_t::of(const packing_t &packing) {
    return {.steps = packing.padded_k(),
            .n_block = packing.n_block,
            .panels = packing.panels_per_run(),
            .panel_bytes = packing.panel_bytes(),
            .terms_offset = packing.transform_offset()};
}

void paired_weights_t::pair_floats(char *first_panel) const {
    char *const scales = first_panel + channel_scales_offset();
    find_channel_scales(*this, first_panel, scales);
    for (dim_t panel = 0; panel < panels; ++panel) {
        if (panel > 0) std::memcpy(scales + panel * panel_bytes, scales, steps * 4);
        pair_panel(*this, first_panel + panel * panel_bytes);
    }
}

void paired_weights_t::pair_integers(char *panel) const {
    std::array<uint32_t, most_panel_columns> terms{};
    for (dim_t step = 0; step < steps; ++step) {
        if (pair_sign(step, steps) == 0) continue;
        const char *const row = panel + step * n_block * 4;
        for (dim_t i = 0; i < 2 * n_block; ++i)
            terms[i / 2] -= uint32_t(read_unaligned<int16_t>(row, i) *
                                     read_unaligned<int16_t>(row, 2 * n_block + i));
    }
    std::memcpy(panel + terms_offset, terms.data(), n_block * 4);
}

float paired_weights_t::restored(const char *panel, dim_t step, dim_t column) const {
    const double weight = read_unaligned<float>(panel, step * n_block + column);
    if (!std::isfinite(weight)) return float(weight);
    return float(weight * read_unaligned<float>(panel + terms_offset, n_block + column) *
                 read_unaligned<float>(panel + channel_scales_offset(), step));
}

} // namespace kiln::impl
