// Matmul and inner product, one output at a time.
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

template <typename sum_t>
void matmul(const attributes_t &attributes, const execution_t &execution) {
    const product_t product(execution, attributes, arg::src, arg::dst);
    const tensor_t &dst = execution.tensor(arg::dst);
    const int last = dst.ndims - 1;
    const dim_t depth = execution.tensor(arg::src).dims[last];
    for_each_index(execution, attributes.max_threads, dst, [&](const dims_t &index) {
        dims_t in_src = index, in_weights = index;
        sum_t sum = 0;
        for (dim_t k = 0; k < depth; ++k) {
            in_src[last] = in_weights[last - 1] = k;
            sum += product.src<sum_t>(in_src) * product.weight<sum_t>(in_weights);
        }
        product.store(index, in_weights, index, sum);
    });
}

template <typename sum_t>
void inner_product(const attributes_t &attributes, const execution_t &execution) {
    const product_t product(execution, attributes, arg::src, arg::dst);
    const tensor_t &src = execution.tensor(arg::src), &dst = execution.tensor(arg::dst);
    dims_t reduced = src.dims;
    reduced[0] = 1;
    for_each_index(execution, attributes.max_threads, dst, [&](const dims_t &index) {
        dims_t step{};
        sum_t sum = 0;
        for (bool more = !is_empty(src); more; more = advance(step, reduced, src.ndims)) {
            dims_t in_src = step, in_weights = step;
            in_src[0] = index[0];
            in_weights[0] = index[1];
            sum += product.src<sum_t>(in_src) * product.weight<sum_t>(in_weights);
        }
        product.store(index, {index[1]}, {index[1]}, sum);
    });
}

} // namespace

plan_t plan_matmul(matmul_desc_t &desc, const attributes_t &attributes) {
    if (desc.weights.is_any()) desc.weights = desc.weights.as_row_major();
    const auto run = is_int8(desc.src.type) ? matmul<uint32_t> : matmul<double>;
    return plan_function("matmul", arg::dst, std::bind_front(run, attributes));
}

plan_t plan_inner_product(inner_product_desc_t &desc, const attributes_t &attributes) {
    for (tensor_t *tensor : {&desc.src, &desc.weights, &desc.bias, &desc.dst})
        if (tensor->is_any()) *tensor = tensor->as_channels_last();
    const auto run = is_int8(desc.src.type) ? inner_product<uint32_t> : inner_product<double>;
    return plan_function("inner_product", arg::dst, std::bind_front(run, attributes));
}

} // namespace kiln::impl::ref
