// Brings a box of activations into the cache a few pixels at a time, while products keep the core
// busy. The transforms are too short to hide the latency of memory themselves.
#pragma once

#include <cstdint>

#include "common/arithmetic.hpp"
#include "common/tensor/view.hpp"

namespace kiln::impl::x64::winograd {

class lookahead_t {
public:
    lookahead_t() = default;
    // The view is channels-last, and `first` is the address of the box's first element.
    lookahead_t(const char *first, const view_t &view, const point_t &extent, dim_t turns)
        : first_(first), row_(first), view_(view), extent_(extent),
          pixels_left_(box_t{{}, extent}.pixels()), turn_pixels_(div_up(pixels_left_, turns)) {}

    void take_turn() {
        const dim_t size = size_of(view_.type), stride = view_.strides[width_axis] * size;
        const dim_t bytes = extent_[channel_axis] * size;
        for (dim_t left = std::min(turn_pixels_, pixels_left_); left > 0;) {
            const dim_t pixels = std::min(left, extent_[width_axis] - column_);
            const char *from = row_ + column_ * stride;
            if (stride == bytes)
                fetch(from, pixels * bytes);
            else
                for (dim_t i = 0; i < pixels; ++i) fetch(from + i * stride, bytes);
            left -= pixels;
            pixels_left_ -= pixels;
            column_ += pixels;
            if (column_ == extent_[width_axis] && pixels_left_ > 0) next_row();
        }
    }

private:
    static void fetch(const char *from, dim_t bytes) {
        constexpr int into_l2 = 2;
        for (dim_t at = 0; at < bytes; at += 64) __builtin_prefetch(from + at, 0, into_l2);
    }

    void next_row() {
        for (int axis = height_axis; ++at_[axis] == extent_[axis]; --axis) at_[axis] = 0;
        row_ = first_ + view_.offset_of(at_) * size_of(view_.type);
        column_ = 0;
    }

    const char *first_ = nullptr, *row_ = nullptr;
    view_t view_;
    point_t extent_{}, at_{};
    dim_t column_ = 0, pixels_left_ = 0, turn_pixels_ = 0;
};

} // namespace kiln::impl::x64::winograd
