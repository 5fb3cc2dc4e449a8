// The checked problem of each primitive. An implementation replaces every `any` layout in it.
// Gradients stand in the place of the tensors that they belong to.
#pragma once

#include <vector>

#include "common/tensor/tensor.hpp"

namespace kiln::impl {

// One spatial axis of a window. Problems have three, d h w; those that they lack have size 1.
struct axis_t {
    dim_t in = 1, out = 1; // sizes of src and dst
    dim_t kernel = 1, stride = 1;
    dim_t dilation = 1; // the distance between taps: 1 is dense
    dim_t pad = 0;      // in front; the padding behind follows from the sizes

    bool operator==(const axis_t &) const = default;

    // The inputs from the first tap to the last of so many windows in a row.
    dim_t extent(dim_t windows = 1) const {
        return (windows - 1) * stride + (kernel - 1) * dilation + 1;
    }
};
using axes_t = std::array<axis_t, 3>;

struct conv_desc_t {
    prop_kind prop = prop_kind::undef;
    bool deconvolution = false;
    algorithm alg = algorithm::undef; // an implementation replaces convolution_auto
    tensor_t src, weights, bias, dst;
    bool grouped_weights = false;
    dim_t mb = 0, groups = 1, ic = 0, oc = 0; // channels of one group
    axes_t axes{};
    padding_mode padding = padding_mode::zeros;
    // False where the pixels are the rows of a matrix, or one band of an image. Their number then
    // has no say in the order of a sum.
    bool is_whole_image = false;

    bool operator==(const conv_desc_t &) const = default;
};

struct reorder_desc_t {
    tensor_t src, dst;
};

struct eltwise_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    float alpha = 0, beta = 0;
    tensor_t src, dst;
    tensor_t data; // backward: the forward pass's src, or its dst where the algorithm says so
};

// A size or stride that is given at execution, where execution_t::tensor has it.
constexpr dim_t runtime_dim = INT64_MIN;

struct matmul_desc_t {
    tensor_t src, weights, bias, dst;
};

struct inner_product_desc_t {
    prop_kind prop = prop_kind::undef;
    tensor_t src, weights, bias, dst;
};

struct pooling_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    axes_t axes;
};

struct binary_desc_t {
    algorithm alg = algorithm::undef;
    tensor_t src0, src1, condition, dst;
};

struct sum_desc_t {
    std::vector<tensor_t> srcs;
    std::vector<float> scales;
    tensor_t dst;
};

struct batch_normalization_desc_t {
    prop_kind prop = prop_kind::undef;
    tensor_t src, dst;
    float epsilon = 0;
    bool has_scale = false, has_shift = false, fuses_relu = false, fuses_add = false;
};

struct softmax_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    int axis = 0;
};

struct concat_desc_t {
    std::vector<tensor_t> srcs;
    tensor_t dst;
    int axis = 0;
};

struct resampling_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
};

} // namespace kiln::impl
