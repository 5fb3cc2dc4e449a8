// The forward kernel sees all of a tap's weights as the channels of one pixel.
#include "cpu/x64/weights/panel_transform.hpp"

#include <cstring>

namespace kiln::impl::x64::winograd {
namespace {

constexpr cpu_isa any_host = cpu_isa::avx2; // its vectors divide a panel of any width
constexpr dim_t buffer_bytes = 24 << 10;

} // namespace

panel_transform_t::panel_transform_t(const packing_t &packing) : packing_(packing) {
    if (packing.winograd.rows == 0) return;
    const scheme_ids_t schemes = schemes_of(packing);
    kernel_ = fetch_forward({any_host, schemes, operand_t::weights, packing.element});
    const int taps = scheme_of(schemes[0]).taps() * scheme_of(schemes[1]).taps();
    for (int tap = 0; tap < taps; ++tap)
        offsets_.push_back((packing.winograd.flipped ? taps - 1 - tap : tap) * packing.tap_bytes());
}

// The rows of a transform often lie a power of two apart, and so in one set of the cache. Short
// runs of them are made in a buffer, and copied out one after another.
void panel_transform_t::operator()(char *panel) const {
    if (!kernel_) return;
    const dim_t bytes = packing_.tap_bytes(), taps = std::ssize(offsets_);
    const dim_t depths = packing_.taps / taps, rows = packing_.winograd.rows / depths;
    alignas(64) std::array<char, buffer_bytes> buffer; // NOLINT(*-member-init): written, then read
    const dim_t run = ((buffer_bytes / rows / 64 - 1) | 1) * 64;
    for (dim_t depth = 0; depth < depths; ++depth) {
        const dim_t taken = packing_.winograd.flipped ? depths - 1 - depth : depth;
        const char *from = panel + taken * taps * bytes;
        char *to = panel + packing_.transform_offset() + depth * bytes;
        for (dim_t at = 0; at < bytes; at += run) {
            const dim_t size = std::min(run, bytes - at);
            kernel_(
                {from + at, offsets_.data(), buffer.data(), run, size / vector_bytes(any_host)});
            for (dim_t row = 0; row < rows; ++row)
                std::memcpy(to + row * depths * bytes + at, &buffer[row * run], size);
        }
    }
    const dim_t end = packing_.transform_offset() + packing_.winograd.rows * bytes;
    std::memset(panel + end, 0, packing_.panel_bytes() - end);
}

} // namespace kiln::impl::x64::winograd
