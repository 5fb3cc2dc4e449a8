// Where an index lies in memory when its axis is blocked, or is several axes counted as one.
#pragma once

#include <span>

#include "common/tensor/tensor.hpp"

namespace kiln::impl::x64 {

// One loop of a copy. Strides are in elements.
struct copy_loop_t {
    dim_t extent, from, to;
};

// Loops in any order, and the offsets at which they start.
struct copy_nest_t {
    // Enough for any tensor: a loop has two passes at least, and offsets have 63 bits.
    static constexpr int max_loops = 63;
    std::array<copy_loop_t, max_loops> loops; // not cleared: a nest is made for every copy
    int depth = 0;
    dim_t from = 0, to = 0;

    void add(const copy_loop_t &loop) {
        if (loop.extent > 1) loops[depth++] = loop;
    }
};

class index_map_t {
public:
    index_map_t() = default; // every index lies at offset 0
    explicit index_map_t(dim_t stride) : stride_(stride) {}
    // Dense blocks that lie `block_stride` apart.
    index_map_t(dim_t block, dim_t block_stride);
    // The axes of a strided tensor, counted as one with the last of them fastest.
    index_map_t(const tensor_t &tensor, std::span<const int> axes);

    dim_t offset_of(dim_t index) const;
    // How many runs of `length` indices, from `first` on, are evenly spaced copies of each other.
    dim_t even_runs(dim_t first, dim_t length) const;

private:
    // A digit of the index, index % period % span / unit, and its stride. The period is that of
    // the digit's axis, whose size need not be a multiple of its blocks.
    struct digit_t {
        dim_t unit, span, period, stride;
    };
    static constexpr int max_digits = 2 * max_ndims;

    void add_axis(const tensor_t &tensor, int axis, dim_t unit, dim_t period);

    std::array<digit_t, max_digits> digits_; // only the first `digit_count_` are set
    int digit_count_ = 0;
    dim_t stride_ = 0; // of the whole index, where there are no digits
};

// `count` indices of one axis of a copy.
struct copy_range_t {
    const index_map_t *from, *to;
    dim_t from_first, to_first, count;
};

// Adds loops for as long a start of the range as loops can cover, and returns its length.
dim_t add_loops(copy_nest_t &nest, const copy_range_t &range);

// Calls visit(nest) for nests that extend the given one and together cover the ranges' product.
template <typename visit_t>
void for_each_nest(copy_nest_t &nest, std::span<const copy_range_t> ranges, const visit_t &visit) {
    if (ranges.empty()) return visit(nest);
    const int depth = nest.depth;
    const dim_t from = nest.from, to = nest.to;
    for (copy_range_t rest = ranges.front(); rest.count > 0;) {
        const dim_t covered = add_loops(nest, rest);
        for_each_nest(nest, ranges.subspan(1), visit);
        rest.from_first += covered;
        rest.to_first += covered;
        rest.count -= covered;
        nest.depth = depth;
        nest.from = from;
        nest.to = to;
    }
}

} // namespace kiln::impl::x64
