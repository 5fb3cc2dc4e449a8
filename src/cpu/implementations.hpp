// The candidates for each primitive, in the order in which they are tried.
#pragma once

#include <span>

#include "common/error.hpp"
#include "common/problem/plan.hpp"

namespace kiln::impl {

struct chain_desc_t;

template <typename desc_t>
struct entry_t {
    const char *name; // for the reasons of a refusal
    candidate_t<desc_t> plan;
};

template <typename desc_t>
using list_t = std::span<const entry_t<desc_t>>;

list_t<conv_desc_t> implementations(const conv_desc_t &desc);
list_t<chain_desc_t> implementations(const chain_desc_t &desc);
list_t<reorder_desc_t> implementations(const reorder_desc_t &desc);
list_t<eltwise_desc_t> implementations(const eltwise_desc_t &desc);
list_t<matmul_desc_t> implementations(const matmul_desc_t &desc);
list_t<inner_product_desc_t> implementations(const inner_product_desc_t &desc);
list_t<attention_desc_t> implementations(const attention_desc_t &desc);
list_t<pooling_desc_t> implementations(const pooling_desc_t &desc);
list_t<binary_desc_t> implementations(const binary_desc_t &desc);
list_t<sum_desc_t> implementations(const sum_desc_t &desc);
list_t<prelu_desc_t> implementations(const prelu_desc_t &desc);
list_t<normalization_desc_t> implementations(const normalization_desc_t &desc);
list_t<lrn_desc_t> implementations(const lrn_desc_t &desc);
list_t<reduction_desc_t> implementations(const reduction_desc_t &desc);
list_t<shuffle_desc_t> implementations(const shuffle_desc_t &desc);
list_t<softmax_desc_t> implementations(const softmax_desc_t &desc);
list_t<concat_desc_t> implementations(const concat_desc_t &desc);
list_t<resampling_desc_t> implementations(const resampling_desc_t &desc);

// The cache of one core in which a chain keeps its bands and its weights.
dim_t chain_cache_bytes();

// The plan of the first candidate that takes a nested problem. The last one's refusal stands.
template <typename desc_t>
plan_t first_plan(desc_t &desc, const attributes_t &attributes) {
    const list_t<desc_t> list = implementations(desc);
    for (const entry_t<desc_t> &entry : list.first(list.size() - 1)) {
        try {
            desc_t own = desc;
            plan_t plan = entry.plan(own, attributes);
            desc = own;
            return plan;
        } catch (const error &declined) {
            if (declined.status != status::unimplemented) throw;
        }
    }
    return list.back().plan(desc, attributes);
}

} // namespace kiln::impl
