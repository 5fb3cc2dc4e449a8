// Primitives that change the size of an image: pooling and resampling.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// The maximum or average of each window of KILN_ARG_SRC, written to KILN_ARG_DST. Sizes follow the
/// rule of convolution. Takes all post-ops but sum.
struct pooling_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::pooling, prop_kind::forward) {}

        /// Each list has one entry for each spatial axis; a dilation of 0 is dense.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       const memory::dims &strides, const memory::dims &kernel,
                       const memory::dims &dilation, const memory::dims &padding_l,
                       const memory::dims &padding_r, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
    };

    /// An empty handle.
    pooling_forward() = default;
    /// Generates the kernels of `pd`.
    pooling_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    pooling_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Resizes the spatial axes of KILN_ARG_SRC into KILN_ARG_DST, by resampling_nearest or
/// resampling_linear. Output position o samples (o + 0.5) * input / output - 0.5. Takes post-ops.
struct resampling_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::resampling, prop_kind::forward) {}

        /// The sizes of `dst_desc` decide; `factors` only size a destination that is the zero
        /// descriptor.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const std::vector<float> &factors, const memory::desc &src_desc,
                       const memory::desc &dst_desc, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
        /// To the sizes of `dst_desc`.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, std::vector<float>(), src_desc,
                             dst_desc, attr, allow_empty) {}
        /// To the sizes of the source times `factors`, rounded down.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const std::vector<float> &factors, const memory::desc &src_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, aalgorithm, factors, src_desc, memory::desc(),
                             attr, allow_empty) {}
    };

    /// An empty handle.
    resampling_forward() = default;
    /// Generates the kernels of `pd`.
    resampling_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    resampling_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
