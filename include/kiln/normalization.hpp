// Batch, layer, group and local response normalization, and softmax.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Options of a batch, layer or group normalization.
enum class normalization_flags : unsigned {
    /// No option.
    none = 0,
    /// KILN_ARG_MEAN and KILN_ARG_VARIANCE are inputs. Otherwise they are computed, and
    /// forward_training writes them.
    use_global_stats = 1,
    /// Multiplies by KILN_ARG_SCALE.
    use_scale = 2,
    /// Adds KILN_ARG_SHIFT.
    use_shift = 4,
    /// Ends a batch normalization with a ReLU.
    fuse_norm_relu = 8,
    /// Adds KILN_ARG_SRC_1 to it, then ends with a ReLU.
    fuse_norm_add_relu = 16,
    /// A layer normalization takes the mean as zero, and has no KILN_ARG_MEAN.
    rms_norm = 32,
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

/// The formula of batch_normalization_forward, with the statistics taken along the last axis.
/// The scale and the shift have one value for each index of that axis. KILN_ARG_DST may be the
/// memory of KILN_ARG_SRC. Takes one scale for each, and post-ops.
struct layer_normalization_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::layer_normalization, prop_kind::forward) {}

        /// `stat_desc` is f32 and has all axes but the last. If it is `any` or the zero descriptor,
        /// they lie in the source's order. The scale and the shift are f32, bf16 or f16.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, const memory::desc &stat_desc,
                       memory::data_type scale_shift_data_type, float epsilon,
                       normalization_flags flags, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
        /// With an f32 scale and shift.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, const memory::desc &stat_desc, float epsilon,
                       normalization_flags flags, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, stat_desc,
                             memory::data_type::f32, epsilon, flags, attr, allow_empty) {}
        /// With statistics in the source's order.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, memory::data_type scale_shift_data_type,
                       float epsilon, normalization_flags flags,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, memory::desc(),
                             scale_shift_data_type, epsilon, flags, attr, allow_empty) {}
        /// With both.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, float epsilon, normalization_flags flags,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, aprop_kind, src_desc, dst_desc, memory::desc(),
                             memory::data_type::f32, epsilon, flags, attr, allow_empty) {}

        /// The means, if they are an argument.
        memory::desc mean_desc() const { return query_md(query::exec_arg_md, KILN_ARG_MEAN); }
        /// The variances, if they are an argument.
        memory::desc variance_desc() const {
            return query_md(query::exec_arg_md, KILN_ARG_VARIANCE);
        }
        /// The flags.
        normalization_flags get_flags() const {
            return primitive_desc_base::get_flags<normalization_flags>();
        }
    };

    /// An empty handle.
    layer_normalization_forward() = default;
    /// Generates the kernels of `pd`.
    layer_normalization_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    layer_normalization_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// The formula of batch_normalization_forward, with statistics for each image and each group of
/// neighbouring channels: a matrix of batch by groups. KILN_ARG_DST may be the memory of
/// KILN_ARG_SRC. Takes one scale for each, and post-ops.
struct group_normalization_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::group_normalization, prop_kind::forward) {}

        /// `groups` divides the channels. As many as those make an instance normalization.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, memory::dim groups, float epsilon,
                       normalization_flags flags, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);

        /// The means, if they are an argument.
        memory::desc mean_desc() const { return query_md(query::exec_arg_md, KILN_ARG_MEAN); }
        /// The variances, if they are an argument.
        memory::desc variance_desc() const {
            return query_md(query::exec_arg_md, KILN_ARG_VARIANCE);
        }
        /// The flags.
        normalization_flags get_flags() const {
            return primitive_desc_base::get_flags<normalization_flags>();
        }
    };

    /// An empty handle.
    group_normalization_forward() = default;
    /// Generates the kernels of `pd`.
    group_normalization_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    group_normalization_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Local response normalization: dst = src * (k + alpha * m)^-beta, where m is the mean of the
/// squares in a window around the element. What the window has outside the tensor counts as zeros.
struct lrn_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::lrn, prop_kind::forward) {}

        /// The window spans `local_size` channels (lrn_across_channels), or as many pixels on each
        /// spatial axis (lrn_within_channel). Of an even size, the last place counts as a zero.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       memory::dim local_size, float alpha, float beta, float k,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    lrn_forward() = default;
    /// Generates the kernels of `pd`.
    lrn_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    lrn_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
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
