// Eltwise, binary, sum, batch normalization and softmax.
#include <cmath>

#include "common/problem/signature.hpp"
#include "cpu/ref/functions.hpp"
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

void eltwise_forward(const eltwise_desc_t &d, const attributes_t &attributes,
                     const execution_t &execution) {
    const elements_t src(execution, arg::src);
    store_each(execution, attributes, arg::dst,
               [&](const dims_t &at) { return eltwise(d.alg, src.load(at), d.alpha, d.beta); });
}

void eltwise_backward(const eltwise_desc_t &d, const attributes_t &attributes,
                      const execution_t &execution) {
    const elements_t diff_dst(execution, arg::diff_dst);
    const elements_t data(execution, uses_dst_for_backward(d.alg) ? arg::dst : arg::src);
    store_each(execution, attributes, arg::diff_src, [&](const dims_t &at) {
        return eltwise_gradient(d.alg, diff_dst.load(at), data.load(at), d.alpha, d.beta);
    });
}

void combine(algorithm alg, const attributes_t &attributes, const execution_t &execution) {
    const elements_t src0(execution, arg::src), src1(execution, arg::src_1);
    const elements_t condition(execution, arg::src_2);
    const float scale0 = quantization_t(execution, attributes, arg::src).scale({});
    const float scale1 = quantization_t(execution, attributes, arg::src_1).scale({});
    store_each(execution, attributes, arg::dst, [&](const dims_t &at) {
        return binary(alg, src0.load(at) * scale0, src1.load(at) * scale1,
                      condition ? condition.load(at) : 0);
    });
}

void sum(const std::vector<float> &scales, const attributes_t &attributes,
         const execution_t &execution) {
    store_each(execution, attributes, arg::dst, [&](const dims_t &at) {
        float total = 0;
        for (int i = 0; i < int(scales.size()); ++i)
            total += scales[i] * elements_t(execution, arg::multiple_src(i)).load(at);
        return total;
    });
}

void batch_normalization(const batch_normalization_desc_t &d, const attributes_t &attributes,
                         const execution_t &execution) {
    const elements_t src(execution, arg::src), addend(execution, arg::src_1);
    const elements_t mean(execution, arg::mean), variance(execution, arg::variance);
    const elements_t scale(execution, arg::scale), shift(execution, arg::shift);
    store_each(execution, attributes, arg::dst, [&](const dims_t &at) {
        const dims_t channel{at[1]};
        const float factor =
            1 / std::sqrt(variance.load(channel) + d.epsilon) * (scale ? scale.load(channel) : 1);
        const float centre = mean.load(channel), offset = shift ? shift.load(channel) : 0;
        // Narrow types fold the mean into the offset, as generated code does.
        float x = size_of(d.src.type) < 4 ? std::fma(src.load(at), factor, offset - centre * factor)
                                          : std::fma(src.load(at) - centre, factor, offset);
        if (addend) x += addend.load(at);
        return d.fuses_relu && x < 0 ? 0 : x;
    });
}

void softmax(const softmax_desc_t &d, const attributes_t &attributes,
             const execution_t &execution) {
    const elements_t src(execution, arg::src);
    const output_t output(execution, attributes);
    const float scale = quantization_t(execution, attributes, arg::src).scale({});
    tensor_t lines = d.src;
    lines.dims[d.axis] = 1;
    for_each_index(execution, attributes.max_threads, lines, [&](dims_t at) {
        const auto along_line = [&](const auto &visit) {
            for (at[d.axis] = 0; at[d.axis] < d.src.dims[d.axis]; ++at[d.axis]) visit(src.load(at));
        };
        double largest = -HUGE_VAL, total = 0;
        along_line([&](double x) { largest = std::fmax(largest, x); });
        along_line([&](double x) { total += std::exp(x - largest); });
        along_line([&](double x) {
            const double y = d.alg == algorithm::softmax_log ? x - largest - std::log(total)
                                                             : std::exp(x - largest) / total;
            output.store(at, float(y) * scale);
        });
    });
}

} // namespace

plan_t plan_eltwise(eltwise_desc_t &desc, const attributes_t &attributes) {
    const bool forward = desc.data.is_absent();
    return plan_function(
        "eltwise", forward ? arg::dst : arg::diff_src,
        std::bind_front(forward ? eltwise_forward : eltwise_backward, desc, attributes));
}

plan_t plan_binary(binary_desc_t &desc, const attributes_t &attributes) {
    return plan_function("binary", arg::dst, std::bind_front(combine, desc.alg, attributes));
}

plan_t plan_sum(sum_desc_t &desc, const attributes_t &attributes) {
    return plan_function("sum", arg::dst, std::bind_front(sum, desc.scales, attributes));
}

plan_t plan_batch_normalization(batch_normalization_desc_t &desc, const attributes_t &attributes) {
    return plan_function("batch_normalization", arg::dst,
                         std::bind_front(batch_normalization, desc, attributes));
}

plan_t plan_softmax(softmax_desc_t &desc, const attributes_t &attributes) {
    return plan_function("softmax", arg::dst, std::bind_front(softmax, desc, attributes));
}

} // namespace kiln::impl::ref
