// A convolution with its ReLU: in f32 with both gradients, and quantized for inference.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <span>
#include <unordered_map>
#include <vector>

#include <kiln/kiln.hpp>

using kiln::memory;
using tag = memory::format_tag;
using type = memory::data_type;

template <typename value = float>
std::span<value> values(const memory &of) {
    return {static_cast<value *>(of.get_data_handle()), of.get_desc().get_size() / sizeof(value)};
}

inline memory reordered(kiln::stream &stream, const memory &from, const memory::desc &desc) {
    memory to(desc, stream.get_engine());
    kiln::reorder(from, to).execute(stream, from, to);
    return to;
}

inline memory vector_of(const kiln::engine &engine, std::span<const float> numbers) {
    memory vector({{memory::dim(numbers.size())}, type::f32, tag::a}, engine);
    std::ranges::copy(numbers, values(vector).begin());
    return vector;
}

struct layer_shape {
    memory::dim channels, kernel, stride, padding;
    bool has_relu = true;

    memory::dims strides() const { return {stride, stride}; }
    memory::dims paddings() const { return {padding, padding}; }
    memory::desc weights(const memory &src, type of, tag layout = tag::any) const {
        return {{channels, src.get_desc().get_dims()[1], kernel, kernel}, of, layout};
    }

    kiln::convolution_forward::primitive_desc forward(const memory &src, type weights_type,
                                                      type dst_type,
                                                      kiln::primitive_attr attr = {}) const {
        const memory::dims in = src.get_desc().get_dims();
        const memory::dim side = (in[2] + 2 * padding - kernel) / stride + 1;
        kiln::post_ops post_ops;
        if (has_relu) post_ops.append_eltwise(kiln::algorithm::eltwise_relu, 0, 0);
        attr.set_post_ops(post_ops);
        const bool trains = weights_type == type::f32;
        return {src.get_engine(),
                trains ? kiln::prop_kind::forward_training : kiln::prop_kind::forward_inference,
                kiln::algorithm::convolution_direct,
                src.get_desc(),
                weights(src, weights_type),
                {{channels}, type::f32, tag::a},
                {{in[0], channels, side, side}, dst_type, tag::nhwc},
                strides(),
                paddings(),
                paddings(),
                attr};
    }
};

// Numbers to learn, and Adam's running moments of their gradient, all in one layout.
struct parameter {
    memory value, gradient;
    std::vector<float> mean, square;

    parameter() = default;
    parameter(const memory::desc &desc, const kiln::engine &engine)
        : value(desc, engine), gradient(desc, engine), mean(values(value).size()), square(mean) {
        std::ranges::fill(values(value), 0.F);
    }

    void update(float rate, int step) {
        constexpr float keep_mean = 0.9F, keep_square = 0.99F, epsilon = 1e-8F, tiny = 1e-20F;
        rate *= std::sqrt(1 - std::pow(keep_square, float(step))) /
                (1 - std::pow(keep_mean, float(step)));
        const std::span<float> w = values(value), g = values(gradient);
        for (size_t i = 0; i < w.size(); ++i) {
            // `tiny` keeps the moments of dead channels from decaying into slow denormals.
            mean[i] = keep_mean * mean[i] + (1 - keep_mean) * g[i] + tiny;
            square[i] = keep_square * square[i] + (1 - keep_square) * g[i] * g[i] + tiny;
            w[i] -= rate * mean[i] / (std::sqrt(square[i]) + epsilon);
        }
    }
};

class layer {
public:
    layer_shape shape;
    memory src, dst, diff_dst;
    parameter weights, bias;

    // `diff_input` is empty for the first layer, whose source needs no gradient.
    layer(const layer_shape &of, const memory &input, const memory &diff_input,
          std::mt19937 &random)
        : shape(of), src(input), diff_src_(diff_input) {
        const kiln::engine engine = src.get_engine();
        const auto direct = kiln::algorithm::convolution_direct;
        const auto forward = shape.forward(src, type::f32, type::f32);
        const memory::desc any_weights = shape.weights(src, type::f32), output = forward.dst_desc();
        forward_ = forward;
        forward_weights_ = {forward.weights_desc(), engine};
        dst = {output, engine};
        diff_dst = {output, engine};

        // The weights are kept in the layout of their gradient, and reordered for the other passes.
        const kiln::convolution_backward_weights::primitive_desc backward_weights(
            engine, direct, src.get_desc(), any_weights, forward.bias_desc(), output,
            shape.strides(), shape.paddings(), shape.paddings(), forward);
        backward_weights_ = backward_weights;
        weights = {backward_weights.diff_weights_desc(), engine};
        bias = {forward.bias_desc(), engine};
        pack_forward_ = {weights.value, forward_weights_};
        const auto inputs = float(any_weights.get_dims()[1] * shape.kernel * shape.kernel);
        std::normal_distribution<float> normal(0, std::sqrt(2 / inputs));
        for (float &weight : values(weights.value)) weight = normal(random);

        if (diff_src_) {
            const kiln::convolution_backward_data::primitive_desc backward_data(
                engine, direct, src.get_desc(), any_weights, output, shape.strides(),
                shape.paddings(), shape.paddings(), forward);
            backward_data_ = backward_data;
            backward_data_weights_ = {backward_data.weights_desc(), engine};
            pack_backward_ = {weights.value, backward_data_weights_};
        }
        const auto relu = kiln::algorithm::eltwise_relu_use_dst_for_bwd;
        const kiln::eltwise_forward::primitive_desc hint(engine, kiln::prop_kind::forward_training,
                                                         relu, output, output, 0.F, 0.F);
        relu_backward_ = kiln::eltwise_backward::primitive_desc(engine, relu, output, output,
                                                                output, 0.F, 0.F, hint);
    }

    void forward(kiln::stream &stream) {
        pack_forward_.execute(stream, weights.value, forward_weights_);
        forward_.execute(stream, {{KILN_ARG_SRC, src},
                                  {KILN_ARG_WEIGHTS, forward_weights_},
                                  {KILN_ARG_BIAS, bias.value},
                                  {KILN_ARG_DST, dst}});
    }

    // From diff_dst, the gradients of the parameters and of the source.
    void backward(kiln::stream &stream) {
        if (shape.has_relu)
            relu_backward_.execute(stream, {{KILN_ARG_DST, dst},
                                            {KILN_ARG_DIFF_DST, diff_dst},
                                            {KILN_ARG_DIFF_SRC, diff_dst}});
        backward_weights_.execute(stream, {{KILN_ARG_SRC, src},
                                           {KILN_ARG_DIFF_DST, diff_dst},
                                           {KILN_ARG_DIFF_WEIGHTS, weights.gradient},
                                           {KILN_ARG_DIFF_BIAS, bias.gradient}});
        if (!diff_src_) return;
        pack_backward_.execute(stream, weights.value, backward_data_weights_);
        backward_data_.execute(stream, {{KILN_ARG_DIFF_DST, diff_dst},
                                        {KILN_ARG_WEIGHTS, backward_data_weights_},
                                        {KILN_ARG_DIFF_SRC, diff_src_}});
    }

private:
    memory diff_src_, forward_weights_, backward_data_weights_;
    kiln::convolution_forward forward_;
    kiln::convolution_backward_data backward_data_;
    kiln::convolution_backward_weights backward_weights_;
    kiln::eltwise_backward relu_backward_;
    kiln::reorder pack_forward_, pack_backward_;
};

// u8 activations with one scale, and s8 weights with a scale for each output channel. A layer
// without ReLU gives f32.
class quantized_layer {
public:
    memory dst;

    quantized_layer(kiln::stream &stream, const layer &trained, const memory &src, float src_scale,
                    float dst_scale) {
        const kiln::engine engine = stream.get_engine();
        const layer_shape &shape = trained.shape;
        kiln::primitive_attr attr;
        attr.set_scales_mask(KILN_ARG_SRC, 0);
        attr.set_scales_mask(KILN_ARG_WEIGHTS, per_channel);
        attr.set_scales_mask(KILN_ARG_DST, 0);
        const auto forward =
            shape.forward(src, type::s8, shape.has_relu ? type::u8 : type::f32, attr);
        forward_ = forward;
        dst = {forward.dst_desc(), engine};

        const memory plain =
            reordered(stream, trained.weights.value, shape.weights(src, type::f32, tag::oihw));
        const memory scales = vector_of(engine, scales_of(values(plain), shape.channels));
        const memory weights(forward.weights_desc(), engine);
        kiln::primitive_attr quantize;
        quantize.set_scales_mask(KILN_ARG_DST, per_channel);
        kiln::reorder(plain, weights, quantize)
            .execute(stream, {{KILN_ARG_SRC, plain},
                              {KILN_ARG_DST, weights},
                              {KILN_ARG_ATTR_SCALES | KILN_ARG_DST, scales}});

        arguments_ = {{KILN_ARG_SRC, src},
                      {KILN_ARG_WEIGHTS, weights},
                      {KILN_ARG_BIAS, trained.bias.value},
                      {KILN_ARG_DST, dst},
                      {KILN_ARG_ATTR_SCALES | KILN_ARG_SRC, vector_of(engine, {&src_scale, 1})},
                      {KILN_ARG_ATTR_SCALES | KILN_ARG_WEIGHTS, scales},
                      {KILN_ARG_ATTR_SCALES | KILN_ARG_DST, vector_of(engine, {&dst_scale, 1})}};
    }

    void forward(kiln::stream &stream) const { forward_.execute(stream, arguments_); }

private:
    static constexpr int per_channel = 1;

    static std::vector<float> scales_of(std::span<const float> weights, size_t channels) {
        std::vector<float> scales(channels, 1e-12F);
        for (size_t i = 0; i < weights.size(); ++i) {
            float &scale = scales[i / (weights.size() / channels)];
            scale = std::max(scale, std::abs(weights[i]) / 127);
        }
        return scales;
    }

    kiln::convolution_forward forward_;
    std::unordered_map<int, memory> arguments_;
};
