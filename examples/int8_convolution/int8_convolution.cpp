// The end of a residual block in int8, as one primitive: relu(convolution(x) + bias + shortcut).
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;
using tag = memory::format_tag;
using type = memory::data_type;

constexpr int pixels = 14 * 14, inputs = 64, outputs = 32;

// A quantized value q stands for scale * (q - zero_point).
float src_scale = 0.02F, shortcut_scale = 0.05F, dst_scale = 0.04F;
int32_t src_zero_point = 128, shortcut_zero_point = 100, dst_zero_point = 10;

int main() try {
    const engine cpu(engine::kind::cpu, 0);
    const stream on(cpu);
    const auto list = [&](memory::dim count, type of, void *values) {
        return memory({{count}, of, tag::x}, cpu, values);
    };

    std::vector<uint8_t> src(pixels * inputs), shortcut(pixels * outputs);
    std::vector<float> weights(outputs * inputs), bias(outputs, 0.25F), weights_scales(outputs);
    for (size_t i = 0; i < src.size(); ++i) src[i] = uint8_t(i * 37 % 251);
    for (size_t i = 0; i < shortcut.size(); ++i) shortcut[i] = uint8_t(i * 11 % 200);
    for (size_t i = 0; i < weights.size(); ++i) {
        weights[i] = 0.1F * std::sin(float(i));
        weights_scales[i / inputs] =
            std::max(weights_scales[i / inputs], std::abs(weights[i]) / 127);
    }

    // The attributes say which scales and zero points there are. Their values come at execution.
    constexpr int per_tensor = 0, per_output_channel = 1;
    primitive_attr attr;
    attr.set_scales_mask(KILN_ARG_SRC, per_tensor);
    attr.set_scales_mask(KILN_ARG_WEIGHTS, per_output_channel);
    attr.set_scales_mask(KILN_ARG_DST, per_tensor);
    attr.set_zero_points_mask(KILN_ARG_SRC, per_tensor);
    attr.set_zero_points_mask(KILN_ARG_DST, per_tensor);
    post_ops ops;
    ops.append_sum(shortcut_scale, shortcut_zero_point); // adds what dst holds beforehand
    ops.append_eltwise(algorithm::eltwise_relu, 0, 0);
    attr.set_post_ops(ops);

    const memory::dims weights_dims{outputs, inputs, 1, 1};
    const convolution_forward::primitive_desc pd(
        cpu, prop_kind::forward_inference, algorithm::convolution_direct,
        {{1, inputs, 14, 14}, type::u8, tag::nhwc}, {weights_dims, type::s8, tag::any},
        {{outputs}, type::f32, tag::x}, {{1, outputs, 14, 14}, type::u8, tag::nhwc}, {1, 1}, {0, 0},
        {0, 0}, attr);

    // One reorder quantizes the weights and packs them.
    const memory real_weights({weights_dims, type::f32, tag::oihw}, cpu, weights.data());
    const memory packed(pd.weights_desc(), cpu);
    const memory scales = list(outputs, type::f32, weights_scales.data());
    primitive_attr quantize;
    quantize.set_scales_mask(KILN_ARG_DST, per_output_channel);
    reorder(real_weights, packed, quantize)
        .execute(on, {{KILN_ARG_FROM, real_weights},
                      {KILN_ARG_TO, packed},
                      {KILN_ARG_ATTR_SCALES | KILN_ARG_DST, scales}});

    std::vector<uint8_t> dst = shortcut;
    convolution_forward(pd).execute(
        on, {{KILN_ARG_SRC, memory(pd.src_desc(), cpu, src.data())},
             {KILN_ARG_WEIGHTS, packed},
             {KILN_ARG_BIAS, memory(pd.bias_desc(), cpu, bias.data())},
             {KILN_ARG_DST, memory(pd.dst_desc(), cpu, dst.data())},
             {KILN_ARG_ATTR_SCALES | KILN_ARG_SRC, list(1, type::f32, &src_scale)},
             {KILN_ARG_ATTR_SCALES | KILN_ARG_WEIGHTS, scales},
             {KILN_ARG_ATTR_SCALES | KILN_ARG_DST, list(1, type::f32, &dst_scale)},
             {KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_SRC, list(1, type::s32, &src_zero_point)},
             {KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_DST, list(1, type::s32, &dst_zero_point)}});

    // The same block in real numbers.
    float worst = 0;
    for (int i = 0; i < pixels * outputs; ++i) {
        float real = bias[i % outputs] + shortcut_scale * float(shortcut[i] - shortcut_zero_point);
        for (int k = 0; k < inputs; ++k)
            real += src_scale * float(src[i / outputs * inputs + k] - src_zero_point) *
                    weights[i % outputs * inputs + k];
        const float steps = std::max(real, 0.F) / dst_scale;
        worst = std::max(worst, std::abs(steps - float(dst[i] - dst_zero_point)));
    }
    std::printf("%s: within %.2f quantization steps of f32\n", pd.impl_info_str(), worst);
    return worst < 1 ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
