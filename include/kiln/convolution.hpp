// Convolution and deconvolution in all three directions.
//
// Activations are N, C and one to three spatial axes. Weights are [G,] OC, IC and the kernel's
// axes, with OC and IC counted per group; the bias is a vector of all output channels. Strides,
// dilations and paddings have one entry for each spatial axis, and a dilation of 0 is dense. With
// extent = (kernel - 1) * (dilation + 1) + 1, a convolution has
//
//     output = (input + padding_l + padding_r - extent) / stride + 1
//
// and a deconvolution has the same with input and output exchanged. Ask for format_tag::any and
// reorder the weights once to get the best speed.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

namespace detail {
/// What the constructors below come to. Each tensor stands for itself or for its gradient.
KILN_API void describe_convolution(primitive_desc &pd, primitive::kind family, prop_kind direction,
                                   const engine &aengine, prop_kind aprop_kind,
                                   algorithm aalgorithm, const memory::desc &src,
                                   const memory::desc &weights, const memory::desc &bias,
                                   const memory::desc &dst, const memory::dims &strides,
                                   const memory::dims &dilates, const memory::dims &padding_l,
                                   const memory::dims &padding_r, const primitive_attr &attr,
                                   bool allow_empty);
} // namespace detail

/// Reads KILN_ARG_SRC, KILN_ARG_WEIGHTS and KILN_ARG_BIAS, and writes KILN_ARG_DST. Takes scales,
/// zero points and all post-ops.
template <primitive::kind family>
struct basic_convolution_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, family, prop_kind::forward) {}

        /// The general form. `aprop_kind` is either forward kind.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &weights_desc,
                       const memory::desc &bias_desc, const memory::desc &dst_desc,
                       const memory::dims &strides, const memory::dims &dilates,
                       const memory::dims &padding_l, const memory::dims &padding_r,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false) {
            detail::describe_convolution(*this, family, prop_kind::forward, aengine, aprop_kind,
                                         aalgorithm, src_desc, weights_desc, bias_desc, dst_desc,
                                         strides, dilates, padding_l, padding_r, attr, allow_empty);
        }
        /// Without dilation.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &weights_desc,
                       const memory::desc &bias_desc, const memory::desc &dst_desc,
                       const memory::dims &strides, const memory::dims &padding_l,
                       const memory::dims &padding_r, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc, bias_desc,
                             dst_desc, strides, memory::dims(strides.size()), padding_l, padding_r,
                             attr, allow_empty) {}
        /// Without bias.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &weights_desc,
                       const memory::desc &dst_desc, const memory::dims &strides,
                       const memory::dims &dilates, const memory::dims &padding_l,
                       const memory::dims &padding_r, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc,
                             memory::desc(), dst_desc, strides, dilates, padding_l, padding_r, attr,
                             allow_empty) {}
        /// Without either.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &weights_desc,
                       const memory::desc &dst_desc, const memory::dims &strides,
                       const memory::dims &padding_l, const memory::dims &padding_r,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, weights_desc,
                             memory::desc(), dst_desc, strides, memory::dims(strides.size()),
                             padding_l, padding_r, attr, allow_empty) {}
    };

    /// An empty handle.
    basic_convolution_forward() = default;
    /// Generates the kernels of `pd`.
    basic_convolution_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    basic_convolution_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Reads KILN_ARG_DIFF_DST and KILN_ARG_WEIGHTS, and writes KILN_ARG_DIFF_SRC. Takes sum and
/// eltwise post-ops.
template <primitive::kind family>
struct basic_convolution_backward_data : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, family, prop_kind::backward_data) {}

        /// The general form. The hint is not needed, and may be empty.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &diff_src_desc,
            const memory::desc &weights_desc, const memory::desc &diff_dst_desc,
            const memory::dims &strides, const memory::dims &dilates, const memory::dims &padding_l,
            const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc & /*hint_fwd_pd*/,
            const primitive_attr &attr = default_attr(), bool allow_empty = false) {
            detail::describe_convolution(*this, family, prop_kind::backward_data, aengine,
                                         prop_kind::backward_data, aalgorithm, diff_src_desc,
                                         weights_desc, memory::desc(), diff_dst_desc, strides,
                                         dilates, padding_l, padding_r, attr, allow_empty);
        }
        /// Without dilation.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &diff_src_desc,
            const memory::desc &weights_desc, const memory::desc &diff_dst_desc,
            const memory::dims &strides, const memory::dims &padding_l,
            const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc &hint_fwd_pd,
            const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, diff_src_desc, weights_desc, diff_dst_desc,
                             strides, memory::dims(strides.size()), padding_l, padding_r,
                             hint_fwd_pd, attr, allow_empty) {}
    };

    /// An empty handle.
    basic_convolution_backward_data() = default;
    /// Generates the kernels of `pd`.
    basic_convolution_backward_data(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    basic_convolution_backward_data(const primitive_desc &pd,
                                    const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Reads KILN_ARG_SRC and KILN_ARG_DIFF_DST, and writes KILN_ARG_DIFF_WEIGHTS and
/// KILN_ARG_DIFF_BIAS.
template <primitive::kind family>
struct basic_convolution_backward_weights : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, family, prop_kind::backward_weights) {}

        /// The general form. The hint is not needed, and may be empty.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &src_desc,
            const memory::desc &diff_weights_desc, const memory::desc &diff_bias_desc,
            const memory::desc &diff_dst_desc, const memory::dims &strides,
            const memory::dims &dilates, const memory::dims &padding_l,
            const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc & /*hint_fwd_pd*/,
            const primitive_attr &attr = default_attr(), bool allow_empty = false) {
            detail::describe_convolution(*this, family, prop_kind::backward_weights, aengine,
                                         prop_kind::backward_weights, aalgorithm, src_desc,
                                         diff_weights_desc, diff_bias_desc, diff_dst_desc, strides,
                                         dilates, padding_l, padding_r, attr, allow_empty);
        }
        /// Without dilation.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &src_desc,
            const memory::desc &diff_weights_desc, const memory::desc &diff_bias_desc,
            const memory::desc &diff_dst_desc, const memory::dims &strides,
            const memory::dims &padding_l, const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc &hint_fwd_pd,
            const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, src_desc, diff_weights_desc, diff_bias_desc,
                             diff_dst_desc, strides, memory::dims(strides.size()), padding_l,
                             padding_r, hint_fwd_pd, attr, allow_empty) {}
        /// Without bias.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &src_desc,
            const memory::desc &diff_weights_desc, const memory::desc &diff_dst_desc,
            const memory::dims &strides, const memory::dims &dilates, const memory::dims &padding_l,
            const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc &hint_fwd_pd,
            const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, src_desc, diff_weights_desc, memory::desc(),
                             diff_dst_desc, strides, dilates, padding_l, padding_r, hint_fwd_pd,
                             attr, allow_empty) {}
        /// Without either.
        primitive_desc(
            const engine &aengine, algorithm aalgorithm, const memory::desc &src_desc,
            const memory::desc &diff_weights_desc, const memory::desc &diff_dst_desc,
            const memory::dims &strides, const memory::dims &padding_l,
            const memory::dims &padding_r,
            const typename basic_convolution_forward<family>::primitive_desc &hint_fwd_pd,
            const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, src_desc, diff_weights_desc, memory::desc(),
                             diff_dst_desc, strides, memory::dims(strides.size()), padding_l,
                             padding_r, hint_fwd_pd, attr, allow_empty) {}
    };

    /// An empty handle.
    basic_convolution_backward_weights() = default;
    /// Generates the kernels of `pd`.
    basic_convolution_backward_weights(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    basic_convolution_backward_weights(const primitive_desc &pd,
                                       const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Convolution, by convolution_direct, convolution_winograd or convolution_auto.
using convolution_forward = basic_convolution_forward<primitive::kind::convolution>;
/// The gradient of its source.
using convolution_backward_data = basic_convolution_backward_data<primitive::kind::convolution>;
/// The gradients of its weights and bias.
using convolution_backward_weights =
    basic_convolution_backward_weights<primitive::kind::convolution>;
/// Transposed convolution, direct or by Winograd. OC counts its own output channels.
using deconvolution_forward = basic_convolution_forward<primitive::kind::deconvolution>;
/// The gradient of its source.
using deconvolution_backward_data = basic_convolution_backward_data<primitive::kind::deconvolution>;
/// The gradients of its weights and bias.
using deconvolution_backward_weights =
    basic_convolution_backward_weights<primitive::kind::deconvolution>;

} // namespace kiln
