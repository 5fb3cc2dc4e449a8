// The arithmetic of a quantizing copy, in f32 and in the order of its terms:
//   (src_scale * (x - src_zero_point) + sum_scale * (old - sum_zero_point)) * (1 / dst_scale)
//   + dst_zero_point
#pragma once

#include <array>
#include <cstdint>

namespace kiln::impl::x64 {

enum term_t { src_zero_point, src_scale, sum, dst_scale, dst_zero_point, term_count };

// A bit for each term that is present.
using terms_t = uint32_t;
constexpr bool has_term(terms_t terms, int term) { return (terms >> term & 1) != 0; }

// The terms that have one value for the whole tensor. `dst_scale` holds the reciprocal.
using term_values_t = std::array<float, term_count>;

} // namespace kiln::impl::x64
