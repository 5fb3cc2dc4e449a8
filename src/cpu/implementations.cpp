// The implementation lists: the one place outside cpu/x64 that names its implementations.
#include "cpu/implementations.hpp"

#include "common/error.hpp"
#include "common/problem/forward_problem.hpp"
#include "cpu/chain.hpp"
#include "cpu/ref/ref.hpp"
#include "cpu/unsigned_weights.hpp"
#include "cpu/x64/attention/attention.hpp"
#include "cpu/x64/conv/backward_weights/backward_weights.hpp"
#include "cpu/x64/conv/convolution.hpp"
#include "cpu/x64/matmul/matmul.hpp"
#include "cpu/x64/pointwise/candidates.hpp"
#include "cpu/x64/reorder/jit_reorder.hpp"
#include "cpu/x64/reorder/plain_copies.hpp"
#include "cpu/x64/rows/candidates.hpp"
#include "cpu/x64/window/candidates.hpp"

namespace kiln::impl {
namespace {

plan_t jit_convolution_of_unpacked(conv_desc_t &desc, const attributes_t &attributes) {
    const candidate_t<conv_desc_t> direct = [](conv_desc_t &plain, const attributes_t &same) {
        choose_direct(plain);
        return x64::jit_convolution(plain, same);
    };
    return x64::with_unpacked_weights(direct, desc, attributes);
}

template <typename desc_t>
constexpr std::array<entry_t<desc_t>, 1> of_unsigned_weights{
    {{"unsigned_weights", plan_unsigned_weights<desc_t>}}};

} // namespace

list_t<conv_desc_t> implementations(const conv_desc_t &desc) {
    // Convolution, deconvolution and the backward-data of both. conv/algorithms.cpp ranks the
    // algorithms, and those after the best serve next_impl().
    static constexpr entry_t<conv_desc_t> forward[] = {
        {"jit_conv", x64::jit_convolution<0>},
        {"jit_conv_second", x64::jit_convolution<1>},
        {"jit_conv_third", x64::jit_convolution<2>},
        {"jit_conv_unpacking", jit_convolution_of_unpacked},
        {"ref", ref::plan_convolution},
    };
    static constexpr entry_t<conv_desc_t> backward_weights[] = {
        {"jit_conv_backward_weights", x64::jit_conv_backward_weights},
        {"ref", ref::plan_backward_weights},
    };
    if (desc.prop == prop_kind::backward_weights) return backward_weights;
    if (desc.weights.type == data_type_t::u8) return of_unsigned_weights<conv_desc_t>;
    return forward;
}

dim_t chain_cache_bytes() {
    try {
        return x64::this_machine(1).l2_bytes;
    } catch (const error &) {
        return dim_t(256) << 10; // only the portable path runs
    }
}

list_t<chain_desc_t> implementations(const chain_desc_t &) {
    static constexpr entry_t<chain_desc_t> list[] = {{"chain", plan_chain}};
    return list;
}

list_t<reorder_desc_t> implementations(const reorder_desc_t &desc) {
    static constexpr entry_t<reorder_desc_t> lowering[] = {
        {"unsigned_weights", plan_unsigned_packing}};
    if (is_packed_unsigned(desc.src) || is_packed_unsigned(desc.dst)) return lowering;
    static constexpr entry_t<reorder_desc_t> list[] = {
        {"jit_reorder", x64::jit_reorder},
        {"jit_unpacking_reorder", x64::jit_reorder_of_unpacked},
        {"ref", ref::plan_reorder},
    };
    return list;
}

list_t<eltwise_desc_t> implementations(const eltwise_desc_t &) {
    static constexpr entry_t<eltwise_desc_t> list[] = {
        {"jit_eltwise", x64::jit_eltwise},
        {"ref", ref::plan_eltwise},
    };
    return list;
}

list_t<matmul_desc_t> implementations(const matmul_desc_t &desc) {
    if (desc.weights.type == data_type_t::u8) return of_unsigned_weights<matmul_desc_t>;
    static constexpr entry_t<matmul_desc_t> list[] = {
        {"jit_matmul", x64::jit_matmul},
        {"ref", ref::plan_matmul},
    };
    return list;
}

list_t<inner_product_desc_t> implementations(const inner_product_desc_t &desc) {
    if (desc.weights.type == data_type_t::u8) return of_unsigned_weights<inner_product_desc_t>;
    static constexpr entry_t<inner_product_desc_t> list[] = {
        {"jit_inner_product", x64::jit_inner_product},
        {"ref", ref::plan_inner_product},
    };
    return list;
}

list_t<attention_desc_t> implementations(const attention_desc_t &) {
    static constexpr entry_t<attention_desc_t> list[] = {
        {"jit_attention", x64::jit_attention},
        {"ref", ref::plan_attention},
    };
    return list;
}

list_t<pooling_desc_t> implementations(const pooling_desc_t &) {
    static constexpr entry_t<pooling_desc_t> list[] = {
        {"jit_pooling", x64::jit_pooling},
        {"ref", ref::plan_pooling},
    };
    return list;
}

list_t<binary_desc_t> implementations(const binary_desc_t &) {
    static constexpr entry_t<binary_desc_t> list[] = {
        {"jit_binary", x64::jit_binary},
        {"ref", ref::plan_binary},
    };
    return list;
}

list_t<sum_desc_t> implementations(const sum_desc_t &) {
    static constexpr entry_t<sum_desc_t> list[] = {
        {"jit_sum", x64::jit_sum},
        {"ref", ref::plan_sum},
    };
    return list;
}

list_t<prelu_desc_t> implementations(const prelu_desc_t &) {
    static constexpr entry_t<prelu_desc_t> list[] = {
        {"jit_prelu", x64::jit_prelu},
        {"ref", ref::plan_prelu},
    };
    return list;
}

list_t<normalization_desc_t> implementations(const normalization_desc_t &desc) {
    static constexpr entry_t<normalization_desc_t> given_batch[] = {
        {"jit_batch_normalization", x64::jit_given_batch_normalization},
        {"ref", ref::plan_normalization},
    };
    if (desc.kind == normalization_desc_t::kind_t::batch && desc.reads_statistics)
        return given_batch;
    static constexpr entry_t<normalization_desc_t> list[] = {
        {"jit_normalization", x64::jit_normalization},
        {"ref", ref::plan_normalization},
    };
    return list;
}

list_t<lrn_desc_t> implementations(const lrn_desc_t &) {
    static constexpr entry_t<lrn_desc_t> list[] = {
        {"jit_lrn", x64::jit_lrn},
        {"ref", ref::plan_lrn},
    };
    return list;
}

list_t<reduction_desc_t> implementations(const reduction_desc_t &) {
    static constexpr entry_t<reduction_desc_t> list[] = {
        {"jit_reduction", x64::jit_reduction},
        {"ref", ref::plan_reduction},
    };
    return list;
}

list_t<shuffle_desc_t> implementations(const shuffle_desc_t &) {
    static constexpr entry_t<shuffle_desc_t> list[] = {
        {"jit_shuffle", x64::jit_shuffle},
        {"ref", ref::plan_shuffle},
    };
    return list;
}

list_t<softmax_desc_t> implementations(const softmax_desc_t &) {
    static constexpr entry_t<softmax_desc_t> list[] = {
        {"jit_softmax", x64::jit_softmax},
        {"ref", ref::plan_softmax},
    };
    return list;
}

list_t<concat_desc_t> implementations(const concat_desc_t &) {
    static constexpr entry_t<concat_desc_t> list[] = {
        {"jit_concat", x64::jit_concat},
        {"ref", ref::plan_concat},
    };
    return list;
}

list_t<resampling_desc_t> implementations(const resampling_desc_t &) {
    static constexpr entry_t<resampling_desc_t> list[] = {
        {"jit_resampling", x64::jit_resampling},
        {"ref", ref::plan_resampling},
    };
    return list;
}

} // namespace kiln::impl
