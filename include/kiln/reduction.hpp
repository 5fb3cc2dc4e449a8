// Sums, extremes and norms along axes.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Combines the values of KILN_ARG_SRC along each axis on which KILN_ARG_DST has size 1. The
/// maximum and the minimum are NaN if one of the values is. Takes post-ops.
struct reduction : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::reduction, prop_kind::undef) {}

        /// Only the norms use `p`, which is at least 1, and `eps`.
        primitive_desc(const engine &aengine, algorithm aalgorithm, const memory::desc &src_desc,
                       const memory::desc &dst_desc, float p, float eps,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    reduction() = default;
    /// Generates the kernels of `pd`.
    reduction(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    reduction(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
