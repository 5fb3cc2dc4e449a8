// Post-ops and quantization, one element at a time.
#include "cpu/ref/output.hpp"

#include <cmath>

#include "cpu/ref/functions.hpp"

namespace kiln::impl::ref {

using kind_t = post_op_t::kind_t;

output_t::output_t(const execution_t &execution, const attributes_t &attributes, int id)
    : execution_(execution), post_ops_(attributes.post_ops), dst_(execution, id),
      quantization_(execution, attributes, id) {}

float output_t::apply(int position, const dims_t &index, float x) const {
    const post_op_t &op = post_ops_[position];
    if (op.is_void()) return x;
    if (op.kind == kind_t::eltwise) return eltwise(op.alg, x, op.alpha, op.beta);
    if (op.kind == kind_t::sum) {
        const data_type_t type = op.type == data_type_t::undef ? tensor().type : op.type;
        const float old = load_float(dst_.address(index), type) - float(op.zero_point);
        return is_integer(tensor().type) ? x + op.scale * old : std::fma(op.scale, old, x);
    }
    if (op.kind == kind_t::prelu) {
        const elements_t slopes(op.operand,
                                execution_.output(arg::post_op(position, arg::weights)));
        return x > 0 ? x : x * slopes.load(index);
    }
    const elements_t operand(execution_, arg::post_op(position, arg::src_1));
    const elements_t condition(execution_, arg::post_op(position, arg::src_2));
    return binary(op.alg, x, operand.load(index), condition ? condition.load(index) : 0);
}

void output_t::store(const dims_t &index, float x) const {
    for (int position = 0; position < int(post_ops_.size()); ++position)
        x = apply(position, index, x);
    if (quantization_.has_scales()) x *= 1.F / quantization_.scale(index);
    if (quantization_.has_zero_points()) x += float(quantization_.zero_point(index));
    dst_.store(index, x);
}

void output_t::store_exact(const dims_t &index, int32_t x) const {
    const auto is_plain_sum = [](const post_op_t &op) {
        return op.kind == kind_t::sum && op.scale == 1 && op.zero_point == 0 &&
               op.type != data_type_t::f32;
    };
    const bool adds =
        tensor().type == data_type_t::s32 && post_ops_.size() == 1 && is_plain_sum(post_ops_[0]);
    if (!is_integer(tensor().type) || quantization_.has_scales() ||
        quantization_.has_zero_points() || !(adds || is_bare()))
        return store(index, float(x));
    if (adds) x = int32_t(uint32_t(x) + uint32_t(dst_.load_exact(index)));
    dst_.store_exact(index, x);
}

void output_t::copy(const dims_t &index, const elements_t &from, const dims_t &from_index) const {
    if (is_bare() && is_integer(from.tensor().type))
        return store_exact(index, from.load_exact(from_index));
    store(index, from.load(from_index));
}

product_t::product_t(const execution_t &execution, const attributes_t &attributes, int src, int dst)
    : src_(execution, src), weights_(execution, arg::weights), bias_(execution, arg::bias),
      src_quantization_(execution, attributes, src),
      weights_quantization_(execution, attributes, arg::weights),
      output_(execution, attributes, dst), has_row_scales_(attributes.scale_mask(src) != 0) {}

} // namespace kiln::impl::ref
