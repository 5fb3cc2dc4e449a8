// The tensors of a matmul that are indexed like its destination.
#pragma once

#include "common/problem/attributes.hpp"
#include "common/problem/descriptors.hpp"

namespace kiln::impl::x64 {

// Calls visit(argument, tensor) for dst, the bias, the scales by row and the post-ops' operands.
template <typename visit_t>
void for_each_output_tensor(matmul_desc_t &desc, attributes_t &attributes, const visit_t &visit) {
    visit(arg::dst, desc.dst);
    if (!desc.bias.is_absent()) visit(arg::bias, desc.bias);
    if (attributes.row_scales) visit(arg::scales(arg::src), *attributes.row_scales);
    for (int i = 0; i < int(attributes.post_ops.size()); ++i) {
        post_op_t &op = attributes.post_ops[i];
        const bool is_prelu = op.kind == post_op_t::kind_t::prelu;
        if (!op.operand.is_absent())
            visit(arg::post_op(i, is_prelu ? arg::weights : arg::src_1), op.operand);
        if (!op.condition.is_absent()) visit(arg::post_op(i, arg::src_2), op.condition);
    }
}

} // namespace kiln::impl::x64
