// Weighs the sums of each tap, which are stored with the panels.
#include "cpu/x64/conv/winograd/zero_point.hpp"

namespace kiln::impl::x64::winograd {

zero_point_t::zero_point_t(const conf_t &conf, const int32_t *given)
    : p_(conf.problem), packing_(conf.geometry.packing) {
    if (!is_int8(p_.src.type)) return;
    const int32_t zero = given != nullptr ? read_unaligned<int32_t>(given) : 0;
    const int32_t centre = p_.src.type == data_type_t::u8 ? 128 : 0;
    padding_ = std::clamp(zero, centre - 128, centre + 127);
    all_taps_ = centre - padding_;
    valid_taps_ = uint32_t(padding_) - uint32_t(zero);
}

void zero_point_t::start(const strip_t &strip, uint32_t *to) const {
    std::fill_n(to, strip.columns.size(), 0);
    for (dim_t tap = 0; tap < packing_.taps; ++tap) add_tap_sums(strip, tap, all_taps_, to);
}

void zero_point_t::start(const strip_t &strip, const point_t &pixel, uint32_t *to) const {
    std::fill_n(to, strip.columns.size(), 0);
    for (dim_t tap = 0; tap < packing_.taps; ++tap)
        add_tap_sums(strip, tap, all_taps_ + (is_valid(pixel, tap) ? valid_taps_ : 0), to);
}

void zero_point_t::add_tap_sums(const strip_t &strip, dim_t tap, uint32_t factor,
                                uint32_t *to) const {
    const dim_t columns = strip.columns.size();
    const char *sums =
        strip.panel + packing_.sums_offset() + (tap * packing_.n_block + strip.columns.begin) * 4;
#pragma omp simd
    for (dim_t n = 0; n < columns; ++n) to[n] += factor * read_unaligned<uint32_t>(sums, n);
}

bool zero_point_t::is_valid(const point_t &pixel, dim_t tap) const {
    for (int axis = 2; axis >= 0; --axis) {
        const axis_t &a = p_.axes[axis];
        const dim_t reach = tap % a.kernel * a.dilation - a.pad, at = pixel[axis + 1];
        const dim_t input = p_.transposed ? at - reach : at * a.stride + reach;
        if (input < 0 || input >= a.in) return false;
        tap /= a.kernel;
    }
    return true;
}

} // namespace kiln::impl::x64::winograd
