// The candidates in which an output reads one element of each source.
#pragma once

#include "common/problem/plan.hpp"

namespace kiln::impl::x64 {

plan_t jit_eltwise(eltwise_desc_t &desc, const attributes_t &attributes);
plan_t jit_binary(binary_desc_t &desc, const attributes_t &attributes);
plan_t jit_sum(sum_desc_t &desc, const attributes_t &attributes);
plan_t jit_prelu(prelu_desc_t &desc, const attributes_t &attributes);
plan_t jit_given_batch_normalization(normalization_desc_t &desc, const attributes_t &attributes);
plan_t jit_concat(concat_desc_t &desc, const attributes_t &attributes);
plan_t jit_shuffle(shuffle_desc_t &desc, const attributes_t &attributes);

} // namespace kiln::impl::x64
