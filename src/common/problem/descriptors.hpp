// The checked problem of each primitive. An implementation replaces every `any` layout in it.
// Gradients stand in the place of the tensors that they belong to.
#pragma once

#include <span>
#include <vector>

#include "common/arithmetic.hpp"
#include "common/tensor/tensor.hpp"

namespace kiln::impl {

// One spatial axis of a window. Problems have three, d h w; those that they lack have size 1.
struct axis_t {
    dim_t in = 1, out = 1; // sizes of src and dst
    dim_t kernel = 1, stride = 1;
    dim_t dilation = 1; // the distance between taps: 1 is dense
    dim_t pad = 0;      // in front; the padding behind follows from the sizes

    bool operator==(const axis_t &) const = default;

    bool is_pointwise() const { return kernel == 1 && stride == 1 && pad == 0 && in == out; }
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

// Every tensor has four axes: batch, heads, positions and channels. The mask's last are the keys.
struct attention_desc_t {
    tensor_t queries, keys, values, mask, dst;
    float scale = 1;
    dim_t keys_ahead = 0; // query i sees the keys up to i + keys_ahead
};

struct pooling_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    axes_t axes;
    bool is_adaptive = false; // the windows follow from the axes' `in` and `out` alone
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

struct prelu_desc_t {
    prop_kind prop = prop_kind::undef;
    tensor_t src, weights, dst;
};

struct normalization_desc_t {
    enum class kind_t { batch, layer, group };
    kind_t kind = kind_t::batch;
    prop_kind prop = prop_kind::undef;
    tensor_t src, dst;
    float epsilon = 0;
    dim_t groups = 1;
    tensor_t mean = {}, variance = {}, scale = {}, shift = {}; // absent unless they are arguments
    bool reads_statistics = false, is_rms = false, fuses_relu = false, fuses_add = false;

    const char *name() const {
        if (kind == kind_t::batch) return "batch_normalization";
        return kind == kind_t::layer ? "layer_normalization" : "group_normalization";
    }
    // The axis of the scale and the shift.
    int scaled_axis() const { return kind == kind_t::layer ? src.ndims - 1 : 1; }
    // A bit for each axis that a statistic spans wholly.
    int reduced_axes() const {
        const int all = (1 << src.ndims) - 1;
        if (kind == kind_t::layer) return 1 << scaled_axis();
        return kind == kind_t::batch ? all & ~0b10 : all & ~0b11;
    }
};

struct lrn_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    dim_t size = 1;
    float alpha = 0, beta = 0, k = 0;

    // The window has so many neighbours on each side.
    dim_t reach() const { return (size - 1) / 2; }
    // The axes that it spans.
    range_t axes() const {
        return alg == algorithm::lrn_across_channels ? range_t{1, 2} : range_t{2, src.ndims};
    }
};

struct reduction_desc_t {
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    float p = 0, epsilon = 0;

    // The result of each set of `count` values, from their extreme, product, sum or sum of powers.
    void conclude(std::span<const double> totals, double count, float *results) const;
};

struct shuffle_desc_t {
    prop_kind prop = prop_kind::undef;
    tensor_t src, dst;
    int axis = 0;
    dim_t group_size = 1;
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

// Output o of an axis samples the position (start + o * step) / divisor. For the nearest pixel,
// that is rounded down.
struct sampling_t {
    dim_t in = 1, start = 0, step = 0, divisor = 1;
};

struct resampling_desc_t {
    prop_kind prop = prop_kind::undef;
    algorithm alg = algorithm::undef;
    tensor_t src, dst;
    std::array<sampling_t, 3> axes{}; // d h w
};

} // namespace kiln::impl
