// Lists the tensors of each descriptor under their argument numbers.
#include "common/problem/signature.hpp"

#include "common/tensor/layout.hpp"

namespace kiln::impl {
namespace {

signature_t from_to(int from, const tensor_t &src, int to, const tensor_t &dst) {
    signature_t signature;
    signature.tensors.reserve(4);
    signature.reads(from, src);
    signature.writes(to, dst);
    return signature;
}

signature_t pointwise(int from, const tensor_t &src, int to, const tensor_t &dst) {
    signature_t signature = from_to(from, src, to, dst);
    signature.works_in_place = true;
    return signature;
}

template <typename desc_t>
signature_t weighted(const desc_t &desc) {
    signature_t signature = from_to(arg::src, desc.src, arg::dst, desc.dst);
    signature.reads(arg::weights, desc.weights);
    signature.reads(arg::bias, desc.bias);
    return signature;
}

signature_t of_many(const std::vector<tensor_t> &srcs, const tensor_t &dst) {
    signature_t signature = pointwise(arg::multiple_src(0), srcs[0], arg::dst, dst);
    for (size_t i = 1; i < srcs.size(); ++i) signature.reads(arg::multiple_src(int(i)), srcs[i]);
    return signature;
}

} // namespace

void signature_t::add(int id, role_t role, const tensor_t &tensor) {
    if (!tensor.is_absent()) tensors.push_back({id, role, tensor});
}

void signature_t::add(const attributes_t &attributes) {
    for (const auto &[of, mask] : attributes.scale_masks)
        values.push_back({arg::scales(of), data_type_t::f32, of, mask});
    for (const auto &[of, mask] : attributes.zero_point_masks) {
        const auto narrow = attributes.zero_point_types.find(of);
        const data_type_t type =
            narrow == attributes.zero_point_types.end() ? data_type_t::s32 : narrow->second;
        values.push_back({arg::zero_points(of), type, of, mask});
    }
    for (int i = 0; i < int(attributes.post_ops.size()); ++i) {
        const post_op_t &op = attributes.post_ops[i];
        if (op.kind == post_op_t::kind_t::prelu)
            values.push_back({arg::post_op(i, arg::weights), data_type_t::f32, arg::dst, op.mask});
        if (op.kind != post_op_t::kind_t::binary) continue;
        add(arg::post_op(i, arg::src_1), role_t::post_op_operand, op.operand);
        add(arg::post_op(i, arg::src_2), role_t::post_op_operand, op.condition);
    }
}

const tensor_t *signature_t::find(int id) const {
    for (const tensor_slot_t &slot : tensors)
        if (slot.id == id) return &slot.tensor;
    return nullptr;
}

signature_t signature_of(const conv_desc_t &desc) {
    if (desc.prop == prop_kind::backward_data) {
        signature_t signature = from_to(arg::diff_dst, desc.dst, arg::diff_src, desc.src);
        signature.reads(arg::weights, desc.weights);
        return signature;
    }
    if (desc.prop != prop_kind::backward_weights) return weighted(desc);
    signature_t signature = from_to(arg::src, desc.src, arg::diff_weights, desc.weights);
    signature.reads(arg::diff_dst, desc.dst);
    signature.writes(arg::diff_bias, desc.bias);
    return signature;
}

signature_t signature_of(const reorder_desc_t &desc) {
    return pointwise(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const eltwise_desc_t &desc) {
    if (desc.data.is_absent()) return pointwise(arg::src, desc.src, arg::dst, desc.dst);
    signature_t signature = pointwise(arg::diff_dst, desc.dst, arg::diff_src, desc.src);
    signature.reads(uses_dst_for_backward(desc.alg) ? arg::dst : arg::src, desc.data);
    return signature;
}

signature_t signature_of(const matmul_desc_t &desc) { return weighted(desc); }

signature_t signature_of(const inner_product_desc_t &desc) { return weighted(desc); }

signature_t signature_of(const attention_desc_t &desc) {
    signature_t signature = from_to(arg::queries, desc.queries, arg::dst, desc.dst);
    signature.reads(arg::keys, desc.keys);
    signature.reads(arg::values, desc.values);
    signature.reads(arg::mask, desc.mask);
    return signature;
}

signature_t signature_of(const pooling_desc_t &desc) {
    return from_to(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const binary_desc_t &desc) {
    signature_t signature = pointwise(arg::src, desc.src0, arg::dst, desc.dst);
    signature.reads(arg::src_1, desc.src1);
    signature.reads(arg::src_2, desc.condition);
    return signature;
}

signature_t signature_of(const sum_desc_t &desc) { return of_many(desc.srcs, desc.dst); }

signature_t signature_of(const prelu_desc_t &desc) {
    signature_t signature = pointwise(arg::src, desc.src, arg::dst, desc.dst);
    signature.reads(arg::weights, desc.weights);
    return signature;
}

signature_t signature_of(const normalization_desc_t &desc) {
    signature_t signature = pointwise(arg::src, desc.src, arg::dst, desc.dst);
    const role_t statistics = desc.reads_statistics ? role_t::input : role_t::output;
    signature.add(arg::mean, statistics, desc.mean);
    signature.add(arg::variance, statistics, desc.variance);
    signature.reads(arg::scale, desc.scale);
    signature.reads(arg::shift, desc.shift);
    if (desc.fuses_add) signature.reads(arg::src_1, desc.src);
    return signature;
}

signature_t signature_of(const lrn_desc_t &desc) {
    return from_to(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const reduction_desc_t &desc) {
    return from_to(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const shuffle_desc_t &desc) {
    return from_to(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const softmax_desc_t &desc) {
    return pointwise(arg::src, desc.src, arg::dst, desc.dst);
}

signature_t signature_of(const concat_desc_t &desc) {
    signature_t signature = of_many(desc.srcs, desc.dst);
    signature.concatenates = true;
    const dim_t block = block_of(desc.dst, desc.axis), end = desc.dst.dims[desc.axis];
    dim_t at = 0;
    for (tensor_slot_t &slot : signature.tensors) {
        if (slot.role != role_t::input) continue;
        const dim_t next = at + slot.tensor.dims[desc.axis];
        const bool lines_up = at % block == 0 && (next % block == 0 || next == end);
        slot.place = lines_up ? desc.dst.offset_along(desc.axis, at) : -1;
        at = next;
    }
    return signature;
}

signature_t signature_of(const resampling_desc_t &desc) {
    return from_to(arg::src, desc.src, arg::dst, desc.dst);
}

} // namespace kiln::impl
