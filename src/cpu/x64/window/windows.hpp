// The windows of pooling, resampling or LRN on three axes, and the two engines that combine them.
#pragma once

#include "common/problem/plan.hpp"
#include "cpu/x64/injectors/links.hpp"
#include "cpu/x64/window/window_kernel.hpp"

namespace kiln::impl::x64 {

struct window_axis_t : axis_t {
    algorithm alg = algorithm::pooling_max; // of a pooling or resampling
    bool is_adaptive = false;               // `kernel` is then the most taps of an output
    sampling_t sampling = {};

    // Each output has the one input of its own index.
    static window_axis_t identity(dim_t size) { return {{.in = size, .out = size}}; }

    bool is_resampled() const {
        return alg == algorithm::resampling_nearest || alg == algorithm::resampling_linear;
    }
    bool is_regular() const { return !is_resampled() && !is_adaptive; }
    bool is_single() const { return in == 1 && out == 1 && kernel == 1 && pad == 0; }
    dim_t most_taps() const { return std::min(kernel, in); }

    taps_t taps_of(dim_t output) const {
        if (is_resampled()) return resampling_taps(alg, sampling, output);
        return is_adaptive ? adaptive_taps(*this, output) : pooling_taps(alg, *this, output);
    }
    // The inputs that some outputs may read, with the padding and without.
    range_t padded_inputs_of(range_t outputs) const;
    range_t inputs_of(range_t outputs) const;
    // The most that an output's first tap lies beyond that of the output so many before it.
    dim_t advance(dim_t outputs) const;
    // The most inputs, with the padding, that so many outputs in a row read.
    dim_t most_inputs(dim_t outputs) const { return advance(outputs - 1) + extent(); }
};

// The taps of an axis's outputs. Those of a short axis are worked out once, and those of a long one
// whenever they are needed, so that the cost of creation does not grow with the tensor.
class axis_taps_t {
public:
    static constexpr dim_t max_outputs = 1024;
    // The scratch that `of` needs.
    static dim_t room_for(const window_axis_t &axis) {
        return axis.out > max_outputs ? max_outputs : 0;
    }

    explicit axis_taps_t(const window_axis_t &axis);
    taps_t of(dim_t output) const {
        return held_.empty() ? axis_.taps_of(output) : held_[output].taps;
    }
    // For max_outputs at most.
    const pixel_taps_t *of(range_t outputs, pixel_taps_t *room) const;

private:
    void fill(range_t outputs, pixel_taps_t *taps) const;

    window_axis_t axis_;
    std::vector<pixel_taps_t> held_;
};

struct window_desc_t {
    const char *family;
    combination_t combination;
    std::array<window_axis_t, 3> axes;
    bound_tensor_t src, dst;
    std::vector<link_t> links;
    int max_threads;

    dim_t most_taps() const;
    // Whether each image has one window, which is the whole of it.
    bool is_global() const;
};

// Lanes are channels, and the axes are the depth, height and width of the tensors.
plan_t plan_pixels(window_desc_t desc);

// Lanes run along the last axis. The axes are the height, width and channels of the tensors, whose
// channels hold `pixel_size` elements for each index of that axis.
bool fits_lines(const window_desc_t &desc, dim_t pixel_size);
plan_t plan_lines(const window_desc_t &desc, dim_t pixel_size);

} // namespace kiln::impl::x64
