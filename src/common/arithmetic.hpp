// Integer division with a stated rounding, and ranges of work.
#pragma once

#include <algorithm>

#include "common/types.hpp"

namespace kiln::impl {

// The divisor is positive. Only floor_div and ceil_div take a negative dividend.
constexpr dim_t div_up(dim_t a, dim_t b) { return (a + b - 1) / b; }
constexpr dim_t round_up(dim_t a, dim_t b) { return div_up(a, b) * b; }
constexpr dim_t floor_div(dim_t a, dim_t b) { return a / b - dim_t(a % b < 0); }
constexpr dim_t ceil_div(dim_t a, dim_t b) { return -floor_div(-a, b); }

// Buffers that lie an odd number of cache lines apart spread over all sets of a cache.
constexpr dim_t round_up_to_odd(dim_t a, dim_t unit) { return (div_up(a, unit) | 1) * unit; }

struct range_t {
    dim_t begin = 0, end = 0;
    constexpr dim_t size() const { return end - begin; }
    constexpr bool empty() const { return end <= begin; }
    bool operator==(const range_t &) const = default;
};

constexpr range_t intersection(range_t a, range_t b) {
    return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// The i below `count` for which first + i * step lies in [0, size). The step is positive.
constexpr range_t steps_within(dim_t first, dim_t step, dim_t count, dim_t size) {
    return intersection({0, count}, {ceil_div(-first, step), ceil_div(size - first, step)});
}

// Part `part` of [0, items), cut into `parts` whose sizes differ by one at most.
constexpr range_t split(dim_t items, dim_t parts, dim_t part) {
    const dim_t size = items / parts, larger = items % parts;
    const dim_t begin = part * size + std::min(part, larger);
    return {begin, begin + size + dim_t(part < larger)};
}

} // namespace kiln::impl
