// Lays out the regions of a scratchpad.
#include "common/runtime/scratchpad.hpp"

#include "common/error.hpp"
#include "common/runtime/audit.hpp"

namespace kiln::impl {
namespace {

constexpr dim_t max_scratch_bytes = dim_t(1) << 48;

} // namespace

scratchpad_t::place_t scratchpad_t::reserve(dim_t count, dim_t value_bytes, int threads) {
    supported(count >= 0 &&
                  count <= (max_scratch_bytes - bytes_) / value_bytes / std::max(threads, 1),
              "the scratchpad would pass the limit of 2^48 bytes");
    const dim_t bytes = round_up(count * value_bytes, 64);
    const dim_t gap = auditor != nullptr && bytes > 0 ? auditor->guard_bytes : 0;
    const place_t place{bytes_, bytes + gap};
    for (int thread = 0; gap > 0 && thread < threads; ++thread)
        guards_.push_back(place.offset + thread * place.thread_stride + bytes);
    if (bytes > 0) share_bytes_ = bytes_ + place.thread_stride;
    bytes_ += place.thread_stride * threads;
    return place;
}

scratch_t<char> scratchpad_t::book(const scratchpad_t &nested, int threads) {
    const place_t place = reserve(nested.bytes_, 1, threads);
    if (nested.bytes_ > 0) share_bytes_ = place.offset + nested.share_bytes_;
    for (const dim_t guard : nested.guards_)
        for (int thread = 0; thread < threads; ++thread)
            guards_.push_back(place.offset + thread * place.thread_stride + guard);
    return {place.offset, place.thread_stride, nested.bytes_};
}

scratchpad_t scratchpad_t::of_one_share() const {
    scratchpad_t front = *this;
    front.bytes_ = share_bytes_;
    std::erase_if(front.guards_, [&](dim_t guard) { return guard >= share_bytes_; });
    return front;
}

} // namespace kiln::impl
