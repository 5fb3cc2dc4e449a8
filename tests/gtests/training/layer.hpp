// A convolution or deconvolution that runs in each direction on row-major floats, and the plain
// sums that its gradients must equal.
#pragma once

#include <random>
#include <string>
#include <vector>

#include <kiln/kiln.hpp>

namespace kiln::test {

using floats_t = std::vector<float>;
using type = memory::data_type;

// `wide` is the size of a convolution's source, or of a deconvolution's destination.
struct window_t {
    memory::dim wide = 1, kernel = 1, stride = 1, dilation = 0, pad_l = 0, pad_r = 0;
    memory::dim narrow() const {
        return (wide + pad_l + pad_r - (kernel - 1) * (dilation + 1) - 1) / stride + 1;
    }
};

enum class layout_t { any, plain, blocked };

struct gradients_t {
    floats_t weights, bias;
    bool operator==(const gradients_t &) const = default;
};

struct layer_t {
    memory::dim mb = 1, groups = 1, ic = 1, oc = 1; // channels of one group
    std::vector<window_t> windows;
    bool deconvolution = false;
    type data = type::f32, gradient = type::f32;
    layout_t src_layout = layout_t::any, dst_layout = layout_t::any, weights_layout = layout_t::any;
    int threads = 2;

    memory::dims src_dims() const;
    memory::dims dst_dims() const;
    memory::dims weights_dims() const;
    std::string name() const;

    floats_t forward(const floats_t &src, const floats_t &weights) const;
    floats_t backward_data(const floats_t &diff_dst, const floats_t &weights) const;
    // The scratchpad and the outputs start as NaN.
    gradients_t backward_weights(const floats_t &src, const floats_t &diff_dst) const;
    gradients_t naive_backward_weights(const floats_t &src, const floats_t &diff_dst) const;
    primitive_desc backward_weights_desc() const;
};

layer_t random_layer(std::mt19937 &random);

// Values from -2 to 2, whose sums are exact.
floats_t small_integers(const memory::dims &dims, std::mt19937 &random);
floats_t fractions(const memory::dims &dims, std::mt19937 &random);

// The values after a round trip through `through`.
floats_t rounded(const floats_t &values, type through);

} // namespace kiln::test
