// Padding that repeats the pixels of an image.
#pragma once

#include <array>

#include "common/types.hpp"

namespace kiln::impl {

// So many consecutive places of a padded axis hold the pixels first, first + step, and so on.
struct border_run_t {
    dim_t first, step, length;
};

// The run that starts at `place`, counted from the first of `size` pixels. The mode is not `zeros`.
constexpr border_run_t border_run(padding_mode mode, dim_t place, dim_t size) {
    constexpr dim_t endless = dim_t(1) << 60;
    if (place >= 0 && place < size) return {place, 1, size - place};
    if (mode == padding_mode::replicate || size == 1)
        return place < 0 ? border_run_t{0, 0, -place} : border_run_t{size - 1, 0, endless};
    const dim_t period = mode == padding_mode::circular ? size : 2 * (size - 1);
    const dim_t at = (place % period + period) % period;
    if (mode == padding_mode::circular || at < size - 1) return {at, 1, size - at};
    return {period - at, -1, period - at};
}

// What a view adds around an image, on depth, height and width.
struct border_t {
    padding_mode mode = padding_mode::zeros; // stands for no border
    std::array<dim_t, 3> before{}, sizes{};  // the places in front of the image, and its own

    bool operator==(const border_t &) const = default;
    bool exists() const { return mode != padding_mode::zeros; }
    border_run_t run_at(int axis, dim_t place) const {
        return border_run(mode, place - before[axis], sizes[axis]);
    }
};

} // namespace kiln::impl
