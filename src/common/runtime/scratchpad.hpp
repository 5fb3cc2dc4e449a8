// The scratchpad registrar. A booking gives the handle through which its memory is found.
#pragma once

#include <vector>

#include "common/runtime/execution.hpp"

namespace kiln::impl {

template <typename value_t>
class scratch_t {
public:
    scratch_t() = default;
    scratch_t(dim_t offset, dim_t thread_stride, dim_t count)
        : offset_(offset), thread_stride_(thread_stride), count_(count) {}

    dim_t size() const { return count_; }
    // Aligned to 64 bytes, and holding anything. `thread` is the number that parallel() passes.
    value_t *get(const execution_t &execution, int thread = 0) const {
        return reinterpret_cast<value_t *>(execution.scratch + offset_ + thread * thread_stride_);
    }

    // The same for a booking of one thread, in the scratch that starts here.
    value_t *get(char *scratch) const { return reinterpret_cast<value_t *>(scratch + offset_); }

private:
    dim_t offset_ = 0, thread_stride_ = 0, count_ = 0;
};

class scratchpad_t {
public:
    // `count` values for each of `threads` threads.
    template <typename value_t>
    scratch_t<value_t> book(dim_t count, int threads = 1) {
        const place_t place = reserve(count, sizeof(value_t), threads);
        return {place.offset, place.thread_stride, count};
    }
    // The whole scratchpad of an inner plan, for each of `threads` threads.
    scratch_t<char> book(const scratchpad_t &nested, int threads = 1);

    dim_t bytes() const { return bytes_; }
    // The front of it that one share of a forward primitive uses: it runs as thread 0.
    scratchpad_t of_one_share() const;
    // Where the gaps that an auditor asked for begin.
    std::span<const dim_t> guards() const { return guards_; }

private:
    struct place_t {
        dim_t offset, thread_stride;
    };
    place_t reserve(dim_t count, dim_t value_bytes, int threads);

    dim_t bytes_ = 0, share_bytes_ = 0;
    std::vector<dim_t> guards_;
};

} // namespace kiln::impl
