// Packed weights, and the primitives that were last used with them.
#pragma once

#include <list>
#include <mutex>

#include "kiln/primitive.hpp"
#include "quantized/shape.hpp"

namespace kiln::impl::quantized {

// All that a primitive depends on. The values of scales and zero points are not among it.
struct problem_t {
    shape_t shape;
    memory::desc src, dst, addend; // the zero descriptor where nothing is added
    bool has_bias = false;
    size_t weight_scales = 1, weight_zero_points = 0; // how many are passed
    algorithm activation = algorithm::undef;
    float alpha = 0, beta = 0;
    int threads = 0;

    bool operator==(const problem_t &) const = default;
};

// A quantized addend is not a sum post-op, whose scale and zero point belong to the descriptor.
// It enters as ((x / scale + addend) - zero_point) * scale, with an operand for each step.
enum add_step_t { divide_step, addend_step, zero_point_step, scale_step };

// The count of zero points that a primitive needs: none if they are all 0.
size_t zero_points_to_pass(const api::weight_quantization &quantization);

// The largest team that a stream has now.
int threads_of(const stream &on);

// A list of `count` values, or with `axes` above 1, one value that broadcasts.
memory::desc list_desc(size_t count, memory::data_type type, size_t axes = 1);

class packed_t {
public:
    // With an empty stream, this and unpack() work on the calling thread.
    packed_t(const api::weights &weights, const shape_t &shape, const stream &on);

    const memory::dims &dims() const { return dims_; }
    const shape_t &shape() const { return shape_; }
    memory unpack(const stream &on) const;

    struct kernel_t {
        primitive convolution;
        memory weights;
    };
    kernel_t kernel_for(const problem_t &problem) const;

private:
    struct entry_t {
        problem_t problem;
        kernel_t kernel;
    };

    kernel_t make_kernel(const problem_t &problem) const;
    memory in_primitive_order(const memory &values) const;

    memory::dims dims_;  // in PyTorch's order
    shape_t shape_;      // that they were packed for
    memory packed_;      // for the direct convolution, which takes any call
    memory transformed_; // for Winograd, if that is faster on an image of middling size
    dim_t least_transformed_side_ = 0; // of an output for which they are the faster

    mutable std::mutex mutex_;
    mutable std::list<entry_t> recent_; // most recently used first
};

} // namespace kiln::impl::quantized
