// Eltwise, prelu, binary, sum and shuffle.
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

void prelu(const attributes_t &attributes, const execution_t &execution) {
    const elements_t src(execution, arg::src), slopes(execution, arg::weights);
    store_each(execution, attributes, arg::dst, [&](const dims_t &at) {
        const float x = src.load(at);
        return x > 0 ? x : x * slopes.load(at);
    });
}

void shuffle(const shuffle_desc_t &d, const attributes_t &attributes,
             const execution_t &execution) {
    const elements_t src(execution, arg::src);
    const output_t output(execution, attributes);
    const dim_t groups = d.src.dims[d.axis] / d.group_size;
    for_each_index(execution, attributes.max_threads, d.dst, [&](const dims_t &to) {
        dims_t from = to;
        from[d.axis] = to[d.axis] % groups * d.group_size + to[d.axis] / groups;
        output.copy(to, src, from);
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

plan_t plan_prelu(prelu_desc_t &, const attributes_t &attributes) {
    return plan_function("prelu", arg::dst, std::bind_front(prelu, attributes));
}

plan_t plan_shuffle(shuffle_desc_t &desc, const attributes_t &attributes) {
    return plan_function("shuffle", arg::dst, std::bind_front(shuffle, desc, attributes));
}

} // namespace kiln::impl::ref
