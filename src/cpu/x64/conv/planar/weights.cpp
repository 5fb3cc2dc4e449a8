// Finds the columns of packed weights, and widens them value by value.
#include "cpu/x64/conv/planar/weights.hpp"

#include <bit>

#include "common/tensor/convert.hpp"

namespace kiln::impl::x64 {
namespace {

// The values down a packed column from one tap to the next.
dim_t tap_depth(const packing_t &packing) {
    return packing.folded_taps ? packing.k : packing.padded_k();
}

} // namespace

planar_weights_strides_t planar_weights_strides(const planar_conf_t &conf) {
    const packing_t &packing = conf.weights.packing;
    if (conf.widens_weights()) return {4 * packing.k, 4};
    return {tap_depth(packing) * packing.step_bytes(), packing.step_bytes()};
}

void planar_weights_t::start_block(range_t groups) {
    using enum detail::data_type;
    const packing_t &packing = c_.weights.packing;
    groups_ = groups;
    panels_ = reader_.read(
        {packing.panel_of(groups.begin, 0), packing.panel_of(groups.end - 1, packing.n - 1) + 1});
    if (packing.element == bf16)
        widen([](const char *from) { return uint32_t(read_unaligned<uint16_t>(from)) << 16; });
    else if (packing.element == f16)
        widen([](const char *from) { return std::bit_cast<uint32_t>(load_float(from, f16)); });
    else if (packing.element != f32) // an s8 that was packed as s16 is whole in its first byte
        widen([](const char *from) { return uint32_t(uint16_t(read_unaligned<int8_t>(from))); });
}

template <typename load_t>
void planar_weights_t::widen(const load_t &load) const {
    const packing_t &packing = c_.weights.packing;
    const dim_t step_bytes = packing.step_bytes(), size = size_of(packing.element);
    const dim_t taps = packing.taps, channels = packing.k, in_step = packing.v - 1;
    const dim_t depths = tap_depth(packing);
    const int shift = std::countr_zero(unsigned(packing.v));
    uint32_t *to = widened_;
    for (dim_t i = 0; i < groups_.size() * packing.n; ++i) {
        const char *const from = packed_column(groups_.begin + i / packing.n, i % packing.n);
        for (dim_t first = 0; first < taps * depths; first += depths)
            for (dim_t depth = first; depth < first + channels; ++depth)
                *to++ = load(from + (depth >> shift) * step_bytes + (depth & in_step) * size);
    }
}

const char *planar_weights_t::packed_column(dim_t group, dim_t n) const {
    const packing_t &packing = c_.weights.packing;
    const dim_t panel = packing.panel_of(group, n) - packing.panel_of(groups_.begin, 0);
    return panels_ + panel * c_.weights.strides.panel +
           packing.column_of(group, n) % packing.n_block * packing.v * size_of(packing.element);
}

const char *planar_weights_t::column(dim_t group, dim_t n) const {
    if (!c_.widens_weights()) return packed_column(group, n);
    const packing_t &packing = c_.weights.packing;
    const dim_t index = (group - groups_.begin) * packing.n + n;
    return reinterpret_cast<const char *>(widened_ + index * packing.taps * packing.k);
}

} // namespace kiln::impl::x64
