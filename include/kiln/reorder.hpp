// Copies between layouts and types, which also packs weights.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Reads KILN_ARG_FROM and writes KILN_ARG_TO, of the same shape:
///
///     dst = (src_scale * (src - src_zero_point) + sum post-op) / dst_scale + dst_zero_point
///
/// Conversions round to nearest-even, and saturate for integers.
struct reorder : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : primitive_desc_base {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : primitive_desc_base(pd, primitive::kind::reorder, prop_kind::undef) {}

        /// Between two descriptors, neither of which is `any`.
        primitive_desc(const engine &src_engine, const memory::desc &src_md,
                       const engine &dst_engine, const memory::desc &dst_md,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
        /// Between the descriptors of two memories.
        primitive_desc(const memory &src, const memory &dst,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false)
            : primitive_desc(src.get_engine(), src.get_desc(), dst.get_engine(), dst.get_desc(),
                             attr, allow_empty) {}

        /// The engine of the source.
        engine get_src_engine() const { return get_engine(); }
        /// The engine of the destination.
        engine get_dst_engine() const { return get_engine(); }
    };

    /// An empty handle.
    reorder() = default;
    /// Generates the kernels of `pd`.
    reorder(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    reorder(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
    /// A reorder between the descriptors of two memories. It does not execute yet.
    reorder(const memory &src, const memory &dst, const primitive_attr &attr = primitive_attr())
        : primitive(primitive_desc(src, dst, attr)) {}

    using primitive::execute;
    /// Executes a reorder that has no other arguments.
    void execute(const stream &astream, const memory &src, const memory &dst) const {
        execute(astream, {{KILN_ARG_FROM, src}, {KILN_ARG_TO, dst}});
    }
};

} // namespace kiln
