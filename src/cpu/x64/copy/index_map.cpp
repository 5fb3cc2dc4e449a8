// Indices as digits, and the cutting of a range of them into plain loops.
#include "cpu/x64/copy/index_map.hpp"

namespace kiln::impl::x64 {
namespace {

constexpr dim_t unbounded = INT64_MAX;

} // namespace

index_map_t::index_map_t(dim_t block, dim_t block_stride) : digit_count_(2) {
    digits_[0] = {1, block, unbounded, 1};
    digits_[1] = {block, unbounded, unbounded, block_stride};
}

index_map_t::index_map_t(const tensor_t &tensor, std::span<const int> axes) {
    dim_t unit = 1;
    for (auto i = dim_t(axes.size()) - 1; i >= 0; --i) {
        const dim_t size = tensor.dims[axes[i]];
        if (size > 1 || i == 0) add_axis(tensor, axes[i], unit, i == 0 ? unbounded : unit * size);
        unit *= size;
    }
    if (digit_count_ == 1 && digits_[0].unit == 1) {
        stride_ = digits_[0].stride;
        digit_count_ = 0;
    }
}

void index_map_t::add_axis(const tensor_t &tensor, int axis, dim_t unit, dim_t period) {
    dim_t stride = 1;
    for (int block = tensor.inner_blocks - 1; block >= 0; --block) {
        const dim_t size = tensor.inner_sizes[block];
        if (tensor.inner_axes[block] == axis) {
            digits_[digit_count_++] = {unit, unit * size, period, stride};
            unit *= size;
        }
        stride *= size;
    }
    digits_[digit_count_++] = {unit, unbounded, period, tensor.strides[axis]};
}

dim_t index_map_t::offset_of(dim_t index) const {
    dim_t offset = index * stride_;
    for (const digit_t &digit : std::span(digits_.data(), digit_count_))
        offset += index % digit.period % digit.span / digit.unit * digit.stride;
    return offset;
}

// A digit is harmless if a run's length brings it back to the same value, or if it never wraps.
dim_t index_map_t::even_runs(dim_t first, dim_t length) const {
    dim_t room = unbounded;
    for (const digit_t &digit : std::span(digits_.data(), digit_count_)) {
        if (length % digit.period == 0) continue;
        const dim_t at = first % digit.period;
        room = std::min(room, digit.period - at);
        if (length % digit.span != 0) room = std::min(room, digit.span - at % digit.span);
    }
    return room / length;
}

dim_t add_loops(copy_nest_t &nest, const copy_range_t &range) {
    const dim_t from = range.from->offset_of(range.from_first);
    const dim_t to = range.to->offset_of(range.to_first);
    nest.from += from;
    nest.to += to;
    dim_t length = 1;
    while (2 * length <= range.count) {
        const dim_t runs =
            std::min({range.count / length, range.from->even_runs(range.from_first, length),
                      range.to->even_runs(range.to_first, length)});
        if (runs < 2) break;
        nest.add({runs, range.from->offset_of(range.from_first + length) - from,
                  range.to->offset_of(range.to_first + length) - to});
        length *= runs;
    }
    return length;
}

} // namespace kiln::impl::x64
