// The portable implementations, for hosts that cannot run generated code. They take every valid
// problem in every layout.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::ref {

plan_t plan_convolution(conv_desc_t &desc, const attributes_t &attributes);
plan_t plan_backward_weights(conv_desc_t &desc, const attributes_t &attributes);
plan_t plan_reorder(reorder_desc_t &desc, const attributes_t &attributes);
plan_t plan_eltwise(eltwise_desc_t &desc, const attributes_t &attributes);
plan_t plan_matmul(matmul_desc_t &desc, const attributes_t &attributes);
plan_t plan_inner_product(inner_product_desc_t &desc, const attributes_t &attributes);
plan_t plan_attention(attention_desc_t &desc, const attributes_t &attributes);
plan_t plan_pooling(pooling_desc_t &desc, const attributes_t &attributes);
plan_t plan_binary(binary_desc_t &desc, const attributes_t &attributes);
plan_t plan_sum(sum_desc_t &desc, const attributes_t &attributes);
plan_t plan_prelu(prelu_desc_t &desc, const attributes_t &attributes);
plan_t plan_normalization(normalization_desc_t &desc, const attributes_t &attributes);
plan_t plan_lrn(lrn_desc_t &desc, const attributes_t &attributes);
plan_t plan_reduction(reduction_desc_t &desc, const attributes_t &attributes);
plan_t plan_shuffle(shuffle_desc_t &desc, const attributes_t &attributes);
plan_t plan_softmax(softmax_desc_t &desc, const attributes_t &attributes);
plan_t plan_concat(concat_desc_t &desc, const attributes_t &attributes);
plan_t plan_resampling(resampling_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::ref
