// The inputs and the taps of ranges of outputs.
#include "cpu/x64/window/windows.hpp"

namespace kiln::impl::x64 {

range_t window_axis_t::padded_inputs_of(range_t outputs) const {
    if (is_regular()) {
        const dim_t begin = outputs.begin * stride - pad;
        return {begin, begin + extent(outputs.size())};
    }
    const taps_t last = taps_of(outputs.end - 1);
    return {taps_of(outputs.begin).first, last.first + last.count};
}

range_t window_axis_t::inputs_of(range_t outputs) const {
    const range_t padded = padded_inputs_of(outputs);
    return {std::clamp<dim_t>(padded.begin, 0, in), std::clamp<dim_t>(padded.end, 0, in)};
}

dim_t window_axis_t::advance(dim_t outputs) const {
    if (is_resampled()) return div_up(outputs * sampling.step, sampling.divisor);
    return is_adaptive ? div_up(outputs * in, std::max<dim_t>(out, 1)) : outputs * stride;
}

axis_taps_t::axis_taps_t(const window_axis_t &axis)
    : axis_(axis), held_(axis.out > max_outputs ? 0 : axis.out) {
    fill({0, dim_t(held_.size())}, held_.data());
}

const pixel_taps_t *axis_taps_t::of(range_t outputs, pixel_taps_t *room) const {
    if (!held_.empty()) return &held_[outputs.begin];
    fill(outputs, room);
    return room;
}

void axis_taps_t::fill(range_t outputs, pixel_taps_t *taps) const {
    for (dim_t i = outputs.size() - 1; i >= 0; --i) {
        taps[i] = {axis_.taps_of(outputs.begin + i)};
        if (i + 1 < outputs.size() && taps[i].taps.count == taps[i + 1].taps.count)
            taps[i].alike += taps[i + 1].alike;
    }
}

dim_t window_desc_t::most_taps() const {
    return axes[0].most_taps() * axes[1].most_taps() * axes[2].most_taps();
}

bool window_desc_t::is_global() const {
    return std::ranges::all_of(axes, [](const window_axis_t &axis) {
        return axis.is_regular() && axis.out == 1 && axis.kernel == axis.in && axis.pad == 0 &&
               axis.dilation == 1;
    });
}

} // namespace kiln::impl::x64
