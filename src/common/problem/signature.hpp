// The arguments that each primitive takes at execution.
#pragma once

#include <vector>

#include "common/problem/attributes.hpp"
#include "common/problem/descriptors.hpp"

namespace kiln::impl {

enum class role_t { input, output, post_op_operand };

// A tensor that must match its descriptor.
struct tensor_slot_t {
    int id;
    role_t role;
    tensor_t tensor;
    // A source of a concat: the offset in dst at which it is written, or -1 if its blocks do not
    // line up there.
    dim_t place = 0;
};

// Scales, zero points or slopes: a dense list in any shape, with one value for each index of the
// axes of tensor `of` that are in `mask`.
struct values_slot_t {
    int id;
    data_type_t type;
    int of, mask;
};

struct signature_t {
    std::vector<tensor_slot_t> tensors;
    std::vector<values_slot_t> values;
    bool works_in_place = false; // an input may be the output, if their elements coincide
    bool concatenates = false;   // each input fills a part of the output

    // Absent tensors are left out.
    void reads(int id, const tensor_t &tensor) { add(id, role_t::input, tensor); }
    void writes(int id, const tensor_t &tensor) { add(id, role_t::output, tensor); }
    void add(int id, role_t role, const tensor_t &tensor);
    void add(const attributes_t &attributes);

    const tensor_t *find(int id) const;
};

signature_t signature_of(const conv_desc_t &desc);
signature_t signature_of(const reorder_desc_t &desc);
signature_t signature_of(const eltwise_desc_t &desc);
signature_t signature_of(const matmul_desc_t &desc);
signature_t signature_of(const inner_product_desc_t &desc);
signature_t signature_of(const attention_desc_t &desc);
signature_t signature_of(const pooling_desc_t &desc);
signature_t signature_of(const binary_desc_t &desc);
signature_t signature_of(const sum_desc_t &desc);
signature_t signature_of(const prelu_desc_t &desc);
signature_t signature_of(const normalization_desc_t &desc);
signature_t signature_of(const lrn_desc_t &desc);
signature_t signature_of(const reduction_desc_t &desc);
signature_t signature_of(const shuffle_desc_t &desc);
signature_t signature_of(const softmax_desc_t &desc);
signature_t signature_of(const concat_desc_t &desc);
signature_t signature_of(const resampling_desc_t &desc);

constexpr bool uses_dst_for_backward(algorithm alg) {
    return alg >= algorithm::eltwise_relu_use_dst_for_bwd &&
           alg <= algorithm::eltwise_clip_v2_use_dst_for_bwd;
}

} // namespace kiln::impl
