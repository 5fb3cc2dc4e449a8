// Walks over strided tensors, and reads and writes their elements, in plain C++.
#pragma once

#include <array>

#include "common/arithmetic.hpp"
#include "common/tensor/tensor.hpp"
#include "graph/net/layout.hpp"

namespace kiln::graph {

using impl::range_t;

// Loops over the same sizes in several tensors. They follow the first tensor through its memory,
// and neighbouring axes are merged where all tensors allow it.
class nest_t {
public:
    static constexpr size_t max_tensors = 4;
    using offsets_t = std::array<dim_t, max_tensors>; // in elements

    nest_t(const dims_t &dims, const std::vector<dims_t> &strides_of_tensors);

    dim_t elements() const { return elements_; }
    // A tensor's stride along the innermost loop.
    dim_t stride(size_t tensor) const { return loops_[0].strides[tensor]; }

    // Calls visit(offsets, count) for each stretch of the innermost loop within these elements.
    template <typename visit_t>
    void for_each_run(range_t range, const visit_t &visit, dim_t longest = INT64_MAX) const {
        for (dim_t at = range.begin, count = 0; at < range.end; at += count) {
            offsets_t offsets{};
            dim_t rest = at;
            for (const loop_t &loop : loops_) {
                for (size_t i = 0; i < max_tensors; ++i)
                    offsets[i] += rest % loop.size * loop.strides[i];
                rest /= loop.size;
            }
            count = std::min({loops_[0].size - at % loops_[0].size, range.end - at, longest});
            visit(offsets, count);
        }
    }

private:
    struct loop_t {
        dim_t size = 1;
        offsets_t strides{};
    };
    std::vector<loop_t> loops_; // the innermost first
    dim_t elements_;
};

// number_t is double or dim_t. A float becomes an integer towards zero, and then wraps around.
template <typename number_t>
void load(type_t type, const char *from, dim_t stride, std::span<number_t> numbers);
template <typename number_t>
void store(type_t type, char *to, dim_t stride, std::span<const number_t> numbers);

void copy_elements(int bytes, const char *from, dim_t from_stride, char *to, dim_t to_stride,
                   dim_t count);

} // namespace kiln::graph
