// Joining tensors along an axis.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Copies the tensors `KILN_ARG_MULTIPLE_SRC + i`, each with an optional scale, side by side into
/// KILN_ARG_DST. Their other axes must agree.
struct concat : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : primitive_desc_base {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : primitive_desc_base(pd, primitive::kind::concat, prop_kind::undef) {}

        /// With a given destination.
        primitive_desc(const engine &aengine, const memory::desc &dst, int concat_dimension,
                       const std::vector<memory::desc> &srcs,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
        /// With a destination in the type and order of axes of the first source.
        primitive_desc(const engine &aengine, int concat_dimension,
                       const std::vector<memory::desc> &srcs,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(aengine, memory::desc(), concat_dimension, srcs, attr, allow_empty) {}
    };

    /// An empty handle.
    concat() = default;
    /// Generates the kernels of `pd`.
    concat(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    concat(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
