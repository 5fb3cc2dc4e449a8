// Whether two tensors have a byte in common.
#pragma once

#include "common/tensor/tensor.hpp"

namespace kiln::impl {

// The bytes that a tensor's elements and padding take up. The gaps between them are not part of it.
class footprint_t {
public:
    // `first` is the first element, or null for a tensor with no buffer. It refers to `tensor`.
    footprint_t(const char *first, const tensor_t &tensor);
    footprint_t(const char *first, dim_t bytes) : first_(intptr_t(first)), bytes_(bytes) {}

    // From the first byte to the last.
    dim_t bytes() const { return bytes_; }

    // Exact for views of one tensor. Unrelated strides that interleave so finely that no answer
    // comes in a few thousand steps count as overlapping.
    bool may_overlap(const footprint_t &other) const {
        const dim_t start = std::max(first_, other.first_);
        return start < std::min(first_ + bytes_, other.first_ + other.bytes_) && meets(other);
    }

private:
    bool meets(const footprint_t &other) const;

    dim_t first_, bytes_ = 0;
    const tensor_t *strided_ = nullptr; // null if there are no gaps
};

} // namespace kiln::impl
