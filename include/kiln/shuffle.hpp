// The channel shuffle, on any axis.
#pragma once

#include "kiln/attributes.hpp"

namespace kiln {

/// Sees an axis of KILN_ARG_SRC as a matrix with rows of `group_size`, and writes its transpose to
/// KILN_ARG_DST. PyTorch's channel_shuffle of C channels in g groups has the group size C / g.
struct shuffle_forward : primitive {
    /// The problem. kiln/primitive.hpp has its queries and errors.
    struct KILN_API primitive_desc : kiln::primitive_desc {
        /// An empty handle.
        primitive_desc() = default;
        /// From primitive::get_primitive_desc().
        primitive_desc(const impl::choice_t *pd)
            : kiln::primitive_desc(pd, primitive::kind::shuffle, prop_kind::forward) {}

        /// `group_size` divides the size of `axis`.
        primitive_desc(const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
                       const memory::desc &dst_desc, int axis, int group_size,
                       const primitive_attr &attr = default_attr(), bool allow_empty = false);
    };

    /// An empty handle.
    shuffle_forward() = default;
    /// Generates the kernels of `pd`.
    shuffle_forward(const primitive_desc &pd) : primitive(pd) {}
    /// The same; `cache_blob` is not read.
    shuffle_forward(const primitive_desc &pd, const std::vector<uint8_t> &cache_blob)
        : primitive(pd, cache_blob) {}
};

} // namespace kiln
