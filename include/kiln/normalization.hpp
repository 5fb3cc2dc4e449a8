// Batch normalization and softmax.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Options of a batch normalization.
enum class normalization_flags : unsigned {
    /// No option.
    none = 0,
    /// KILN_ARG_MEAN and KILN_ARG_VARIANCE are inputs.
    use_global_stats = 1,
    /// Multiplies by KILN_ARG_SCALE.
    use_scale = 2,
    /// Adds KILN_ARG_SHIFT.
    use_shift = 4,
    /// Ends with a ReLU.
    fuse_norm_relu = 8,
    /// Adds KILN_ARG_SRC_1, then ends with a ReLU.
    fuse_norm_add_relu = 16,
};

/// Gives them the operators of kiln/flags.hpp.
template <>
inline constexpr bool detail::is_flag_set<normalization_flags> = true;

/// dst = scale * (src - mean) / sqrt(variance + epsilon) + shift, with f32 vectors that hold one
/// value for each channel. KILN_ARG_DST may be the memory of KILN_ARG_SRC.
struct batch_normalization_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::batch_normalization, prop_kind::forward) {}

        /// `flags` says which of the vectors are given.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, float epsilon, normalization_flags flags,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);

        /// The means.
        memory::desc mean_desc() const { return query_md(query::exec_arg_md, KILN_ARG_MEAN); }
        /// The variances.
        memory::desc variance_desc() const {
            return query_md(query::exec_arg_md, KILN_ARG_VARIANCE);
        }
        /// The flags.
        normalization_flags get_flags() const {
            return primitive_desc_base::get_flags<normalization_flags>();
        }
    };

    /// An empty handle.
    batch_normalization_forward() = default;
    /// Generates the kernels of `pd`.
    batch_normalization_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    batch_normalization_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Softmax (softmax_accurate) or its logarithm (softmax_log) of KILN_ARG_SRC, written to
/// KILN_ARG_DST, which may be the same memory. Takes one scale for each, and all post-ops
/// but sum.
struct softmax_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::softmax, prop_kind::forward) {}

        /// Normalizes along `axis`.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc, int axis,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    softmax_forward() = default;
    /// Generates the kernels of `pd`.
    softmax_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    softmax_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
