// Matrix products.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// dst[..., M, N] = src[..., M, K] x weights[..., K, N] + bias, with the arguments, scales, zero
/// points and post-ops of a convolution. All tensors have the same rank; batch axes and the bias
/// broadcast where their size is 1. Sizes and strides may be KILN_RUNTIME_DIM_VAL, and then come
/// from the memories that `execute` is given.
struct matmul : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::matmul, prop_kind::undef) {}

        /// With a bias.
        primitive_desc(const engine &aengine, const memory::desc &src_desc,
                       const memory::desc &weights_desc, const memory::desc &bias_desc,
                       const memory::desc &dst_desc, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
        /// Without.
        primitive_desc(const engine &aengine, const memory::desc &src_desc,
                       const memory::desc &weights_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, src_desc, weights_desc, memory::desc(), dst_desc, attr,
                             allow_empty) {}
    };

    /// An empty handle.
    matmul() = default;
    /// Generates the kernels of `pd`.
    matmul(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    matmul(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// A fully connected layer: dst[N, OC] from src[N, IC, ...], weights[OC, IC, ...] and bias[OC],
/// with the arguments, scales, zero points and post-ops of a convolution.
struct inner_product_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::inner_product, prop_kind::forward) {}

        /// With a bias.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &weights_desc, const memory::desc &bias_desc,
                       const memory::desc &dst_desc, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
        /// Without.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &weights_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, weights_desc, memory::desc(), dst_desc,
                             attr, allow_empty) {}
    };

    /// An empty handle.
    inner_product_forward() = default;
    /// Generates the kernels of `pd`.
    inner_product_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    inner_product_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
