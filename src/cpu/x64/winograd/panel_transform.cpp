// The forward kernel sees all of a tap's weights as the channels of one pixel.
#include "cpu/x64/winograd/panel_transform.hpp"

#include <cstring>

namespace kiln::impl::x64::winograd {
namespace {

constexpr cpu_isa any_host = cpu_isa::avx2; // its vectors divide a panel of any width

} // namespace

panel_transform_t::panel_transform_t(const packing_t &packing) : packing_(packing) {
    if (packing.winograd.rows == 0) return;
    const scheme_ids_t schemes = schemes_of(packing);
    kernel_ = fetch_forward({any_host, schemes, operand_t::weights, packing.element});
    for (int tap = 0; tap < scheme_of(schemes[0]).taps() * scheme_of(schemes[1]).taps(); ++tap)
        offsets_.push_back((packing.winograd.flipped ? packing.taps - 1 - tap : tap) *
                           packing.tap_bytes());
}

void panel_transform_t::operator()(char *panel) const {
    if (!kernel_) return;
    const dim_t bytes = packing_.tap_bytes(), taps = std::ssize(offsets_);
    const dim_t depths = packing_.taps / taps;
    kernel_({panel, offsets_.data(), panel + packing_.transform_offset(), depths * bytes,
             bytes / vector_bytes(any_host), depths,
             (packing_.winograd.flipped ? -taps : taps) * bytes, bytes});
    const dim_t end = packing_.transform_offset() + packing_.winograd.rows * bytes;
    std::memset(panel + end, 0, packing_.panel_bytes() - end);
}

} // namespace kiln::impl::x64::winograd
