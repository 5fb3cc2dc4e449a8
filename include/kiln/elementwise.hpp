// Primitives that treat each element on its own: eltwise, binary and sum.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Applies a function to KILN_ARG_SRC and writes KILN_ARG_DST, which may be the same memory.
struct eltwise_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::eltwise, prop_kind::forward) {}

        /// With both parameters of the function.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc, float alpha,
                       float beta, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
        /// With beta 0.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc, float alpha,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, dst_desc, alpha, 0.F, attr,
                             allow_empty) {}
        /// With both 0.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, src_desc, dst_desc, 0.F, 0.F, attr,
                             allow_empty) {}
    };

    /// An empty handle.
    eltwise_forward() = default;
    /// Generates the kernels of `pd`.
    eltwise_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    eltwise_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Multiplies KILN_ARG_DIFF_DST by the derivative at KILN_ARG_SRC, and writes KILN_ARG_DIFF_SRC.
/// The `_use_dst_for_bwd` algorithms read KILN_ARG_DST instead; `data_desc` describes whichever is
/// read.
struct eltwise_backward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::eltwise, prop_kind::backward_data) {}

        /// With both parameters of the function. The hint is not needed, and may be empty.
        primitive_desc(const engine &aengine, algorithm aalgorithm,
                       const memory::desc &diff_src_desc, const memory::desc &diff_dst_desc,
                       const memory::desc &data_desc, float alpha, float beta,
                       const eltwise_forward::primitive_desc &hint_fwd_pd,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
        /// With beta 0.
        primitive_desc(const engine &aengine, algorithm aalgorithm,
                       const memory::desc &diff_src_desc, const memory::desc &diff_dst_desc,
                       const memory::desc &data_desc, float alpha,
                       const eltwise_forward::primitive_desc &hint_fwd_pd,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, diff_src_desc, diff_dst_desc, data_desc, alpha,
                             0.F, hint_fwd_pd, attr, allow_empty) {}
        /// With both 0.
        primitive_desc(const engine &aengine, algorithm aalgorithm,
                       const memory::desc &diff_src_desc, const memory::desc &diff_dst_desc,
                       const memory::desc &data_desc,
                       const eltwise_forward::primitive_desc &hint_fwd_pd,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, diff_src_desc, diff_dst_desc, data_desc, 0.F, 0.F,
                             hint_fwd_pd, attr, allow_empty) {}
    };

    /// An empty handle.
    eltwise_backward() = default;
    /// Generates the kernels of `pd`.
    eltwise_backward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    eltwise_backward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Combines KILN_ARG_SRC_0 and KILN_ARG_SRC_1, each with an optional scale, into KILN_ARG_DST,
/// which may be the first source. Axes of size 1 broadcast. Takes post-ops.
struct binary : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::binary, prop_kind::undef) {}

        /// For binary_select: src0 where KILN_ARG_SRC_2 is not zero, and src1 elsewhere.
        primitive_desc(const engine &aengine, algorithm aalgorithm, const memory::desc &src0,
                       const memory::desc &src1, const memory::desc &src2, const memory::desc &dst,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
        /// For the other algorithms.
        primitive_desc(const engine &aengine, algorithm aalgorithm, const memory::desc &src0,
                       const memory::desc &src1, const memory::desc &dst,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aalgorithm, src0, src1, memory::desc(), dst, attr,
                             allow_empty) {}

        /// The first source.
        memory::desc src0_desc() const { return src_desc(0); }
        /// The second.
        memory::desc src1_desc() const { return src_desc(1); }
        /// The condition of a select.
        memory::desc src2_desc() const { return src_desc(2); }
    };

    /// An empty handle.
    binary() = default;
    /// Generates the kernels of `pd`.
    binary(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    binary(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Adds the tensors `KILN_ARG_MULTIPLE_SRC + i`, each times `scales[i]`, into KILN_ARG_DST, which
/// may be one of them.
struct sum : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : primitive_desc_base {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : primitive_desc_base(pd, primitive::kind::sum, prop_kind::undef) {}

        /// With a given destination.
        primitive_desc(const engine &aengine, const memory::desc &dst,
                       const std::vector<float> &scales, const std::vector<memory::desc> &srcs,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
        /// With a destination like the first source.
        primitive_desc(const engine &aengine, const std::vector<float> &scales,
                       const std::vector<memory::desc> &srcs,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, memory::desc(), scales, srcs, attr, allow_empty) {}
    };

    /// An empty handle.
    sum() = default;
    /// Generates the kernels of `pd`.
    sum(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    sum(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// dst = src if it is positive, else src * weights. KILN_ARG_DST may be the memory of KILN_ARG_SRC.
struct prelu_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::prelu, prop_kind::forward) {}

        /// Each axis of the weights has the source's size, or 1.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &weight_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    prelu_forward() = default;
    /// Generates the kernels of `pd`.
    prelu_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    prelu_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
