// Primitives that change the size of an image: pooling and resampling.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// The maximum or average of each window of KILN_ARG_SRC, written to KILN_ARG_DST. Sizes follow the
/// rule of convolution. The maximum is NaN if one of the values is. Takes all post-ops but sum.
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
        /// Adaptive pooling, as in PyTorch: output o of an axis takes the inputs from
        /// floor(o * input / output) to before ceil((o + 1) * input / output). There is no padding,
        /// so the two averages are the same. Not in oneDNN.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    pooling_forward() = default;
    /// Generates the kernels of `pd`.
    pooling_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    pooling_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

/// Where a resampling looks for output o of an axis. The names are those of ONNX's Resize, and f is
/// the axis's factor. Not in oneDNN.
enum class resampling_coordinates {
    half_pixel,           ///< (o + 0.5) / f - 0.5: PyTorch's linear modes and "nearest-exact".
    pytorch_half_pixel,   ///< The same, but 0 if there is one output.
    half_pixel_symmetric, ///< As half_pixel, moved so that the centres of the images coincide.
    align_corners,        ///< o * (input - 1) / (output - 1), whatever f is.
    asymmetric,           ///< o / f: rounded down, this is PyTorch's "nearest".
};

/// How resampling_nearest picks a pixel for a position between two. Not in oneDNN.
enum class resampling_rounding {
    half_up,   ///< The nearer, or the later of two as near: ONNX's round_prefer_ceil.
    half_down, ///< The nearer, or the earlier: round_prefer_floor.
    down,      ///< The earlier: floor.
    up,        ///< The later: ceil.
};

/// How a resampling maps outputs to inputs. The defaults are oneDNN's only rule. Positions are
/// exact fractions, and those beyond the image take its edge.
struct resampling_rule {
    /// The position of an output.
    resampling_coordinates coordinates = resampling_coordinates::half_pixel;
    /// The pixel that stands for it.
    resampling_rounding rounding = resampling_rounding::half_up;
    /// The factor of each spatial axis; if there are none, output / input. A factor stands for a
    /// simple fraction that rounds to it, so 1.1f is 11 / 10.
    std::vector<float> factors = {};
};

/// Resizes the spatial axes of KILN_ARG_SRC into KILN_ARG_DST, by resampling_nearest or
/// resampling_linear. Without a rule, output o samples (o + 0.5) * input / output - 0.5.
/// Takes post-ops.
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
        /// To the sizes of `dst_desc`, by another rule. Not in oneDNN.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                       const memory::desc &src_desc, const memory::desc &dst_desc,
                       const resampling_rule &rule, const primitive_attr &attr = default_attr(),
                       bool allow_empty = false);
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
