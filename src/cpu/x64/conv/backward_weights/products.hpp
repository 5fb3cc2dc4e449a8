// Adds one block of pixels to the sums: stages the operands and calls the kernels.
#pragma once

#include <memory>

#include "cpu/x64/conv/backward_weights/conf.hpp"

namespace kiln::impl::x64::backward_weights {

struct job_t {
    const char *x, *y;
    float *sums;
    char *staging; // the thread's own
    box_t pixels{};
    range_t rows{}, panels{};
    bool is_first = true; // the sums hold nothing yet
};

class products_t {
public:
    virtual ~products_t() = default;
    virtual void add(const job_t &job) const = 0;
};

// In f32. Each tap walks over the pixels for which it is not padding.
std::unique_ptr<products_t> direct_products(const conf_t &conf);
dim_t direct_staging_bytes(const conf_t &conf);

// In bf16. The taps are gathered side by side, and the pixels interleaved in pairs.
std::unique_ptr<products_t> bf16_products(const conf_t &conf);
dim_t bf16_staging_bytes(const conf_t &conf);

// A channels-last view of a box whose pixels lie `pitch` elements apart.
inline view_t pitched_view(data_type_t type, point_t extent, dim_t pitch) {
    extent[channel_axis] = pitch;
    return dense_view(type, extent);
}

inline box_t with_channels(box_t box, range_t channels) {
    box.origin[channel_axis] = channels.begin;
    box.extent[channel_axis] = channels.size();
    return box;
}

// Narrows one spatial axis of `y` to `valid`, and sets that of `x` to what `tap` then reads.
inline void select_tap(const problem_t &p, int axis, dim_t tap, range_t valid, box_t &x, box_t &y) {
    const axis_t &a = p.axes[axis];
    const int at = depth_axis + axis;
    const dim_t end = std::min(y.origin[at] + y.extent[at], valid.end);
    y.origin[at] = std::max(y.origin[at], valid.begin);
    x.extent[at] = y.extent[at] = std::max<dim_t>(end - y.origin[at], 0);
    x.origin[at] = y.origin[at] * a.stride + tap * a.dilation - a.pad;
    x.step[at] = a.stride;
}

} // namespace kiln::impl::x64::backward_weights
