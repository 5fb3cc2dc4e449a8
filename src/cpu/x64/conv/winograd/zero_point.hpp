// What each integer output starts from, so that it ends as the sum with the source's zero point.
//
// The kernels multiply x − centre, and padding holds the value nearest to the zero point z:
//   Σ_valid (x − z)·w = Σ_all (x − centre)·w + (centre − padding)·Σ_all w + (padding − z)·Σ_valid w
// Every output meets all taps, so a transposed problem must have stride 1.
#pragma once

#include "cpu/x64/conv/winograd/strip_weights.hpp"

namespace kiln::impl::x64::winograd {

class zero_point_t {
public:
    zero_point_t(const conf_t &conf, const int32_t *given);

    int32_t padding() const { return padding_; }
    // Only a zero point that the source's type cannot hold makes the pixels start differently.
    bool varies() const { return valid_taps_ != 0; }

    // Each writes a row for the strip's columns: what all pixels share, and that of one pixel.
    void start(const strip_t &strip, uint32_t *to) const;
    void start(const strip_t &strip, const point_t &pixel, uint32_t *to) const;

private:
    void add_tap_sums(const strip_t &strip, dim_t tap, uint32_t factor, uint32_t *to) const;
    bool is_valid(const point_t &pixel, dim_t tap) const;

    const forward_problem_t &p_;
    const packing_t &packing_;
    int32_t padding_ = 0;
    uint32_t all_taps_ = 0, valid_taps_ = 0; // the factors of those sums
};

} // namespace kiln::impl::x64::winograd
