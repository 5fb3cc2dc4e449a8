// Decides overlap as a question about sums. Count a byte of one tensor from its first byte, and a
// byte of the other back from its last: they are the same byte if the two offsets add up to the
// distance between those ends. Each offset is a sum of index * stride over the axes.
#include "common/tensor/overlap.hpp"

#include <numeric>

#include "common/tensor/layout.hpp"

namespace kiln::impl {
namespace {

// Calls visit(stride in bytes, last index) for each axis, and for the bytes of the inner blocks.
template <typename visit_t>
void for_each_step(const tensor_t &tensor, const visit_t &visit) {
    const dim_t size = size_of(tensor.type);
    dim_t run = size;
    for (int axis = 0; axis < tensor.ndims; ++axis) {
        dim_t count = tensor.dims[axis];
        if (tensor.inner_blocks > 0) {
            const dim_t block = block_of(tensor, axis);
            count = div_up(count, block);
            run *= block;
        }
        visit(tensor.strides[axis] * size, count - 1);
    }
    visit(1, run - 1);
}

// The sums of index * stride, with an index from 0 to `last` for each term.
class offset_sums_t {
public:
    void add(dim_t stride, dim_t last) {
        if (stride > 0 && last > 0) terms_[count_++] = {stride, last};
    }

    bool may_include(dim_t wanted) {
        merge_terms();
        return search(count_, wanted);
    }

private:
    struct term_t {
        dim_t stride, last;
        dim_t below = 0; // the largest sum of the terms with smaller strides
        dim_t gcd = 0;   // of the strides up to this one, but for a stride of 1
    };

    // A term joins the one before it if it steps by a multiple that leaves no gap.
    void merge_terms() {
        std::ranges::sort(std::span(terms_).first(count_), {}, &term_t::stride);
        int kept = 0;
        for (term_t term : std::span(terms_).first(count_)) {
            if (kept > 0) {
                term_t &before = terms_[kept - 1];
                const dim_t ratio = term.stride / before.stride;
                if (term.stride % before.stride == 0 && ratio <= before.last + 1) {
                    before.last += ratio * term.last;
                    continue;
                }
                term.below = before.below + before.stride * before.last;
                term.gcd = before.gcd;
            }
            if (term.stride > 1) term.gcd = std::gcd(term.gcd, term.stride);
            terms_[kept++] = term;
        }
        count_ = kept;
    }

    // Tries each index of the largest of the first `count` terms that the others could complete.
    bool search(int count, dim_t wanted) { // NOLINT(misc-no-recursion): as deep as the axes
        if (count == 0) return wanted == 0;
        const term_t &term = terms_[count - 1];
        const dim_t single_bytes = terms_[0].stride == 1 ? terms_[0].last : 0;
        if (term.gcd > 0 && wanted % term.gcd > single_bytes) return false;
        const dim_t lowest = div_up(std::max<dim_t>(wanted - term.below, 0), term.stride);
        for (dim_t index = std::min(term.last, wanted / term.stride); index >= lowest; --index)
            if (--steps_left_ < 0 || search(count - 1, wanted - index * term.stride)) return true;
        return false;
    }

    std::array<term_t, 2 * (max_ndims + 1)> terms_{};
    int count_ = 0, steps_left_ = 4096;
};

} // namespace

footprint_t::footprint_t(const char *first, const tensor_t &tensor) : first_(intptr_t(first)) {
    if (first == nullptr || is_empty(tensor)) return;
    if (tensor.is_packed()) {
        bytes_ = tensor.packing.bytes();
        return;
    }
    strided_ = &tensor;
    bytes_ = 1;
    for_each_step(tensor, [&](dim_t stride, dim_t last) { bytes_ += stride * last; });
}

bool footprint_t::meets(const footprint_t &other) const {
    if (first_ == other.first_) return true;
    offset_sums_t sums;
    for (const footprint_t *side : {this, &other}) {
        if (side->strided_ == nullptr)
            sums.add(1, side->bytes_ - 1);
        else
            for_each_step(*side->strided_,
                          [&](dim_t stride, dim_t last) { sums.add(stride, last); });
    }
    return sums.may_include(other.first_ + other.bytes_ - 1 - first_);
}

} // namespace kiln::impl
