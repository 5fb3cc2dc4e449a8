// The checks of reduction descriptors.
#include <cfloat>

#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

// A block on an axis of size 1 would be nearly all padding.
tensor_t without_reduced_blocks(tensor_t src, const tensor_t &dst) {
    int kept = 0;
    for (int block = 0; block < src.inner_blocks; ++block) {
        const dim_t axis = src.inner_axes[block];
        if (dst.dims[axis] != src.dims[axis]) continue;
        src.inner_sizes[kept] = src.inner_sizes[block];
        src.inner_axes[kept++] = axis;
    }
    std::fill(src.inner_sizes.begin() + kept, src.inner_sizes.end(), 0);
    std::fill(src.inner_axes.begin() + kept, src.inner_axes.end(), 0);
    src.inner_blocks = kept;
    return src;
}

} // namespace

reduction::primitive_desc::primitive_desc(const engine &aengine, algorithm aalgorithm,
                                          const memory::desc &src_desc,
                                          const memory::desc &dst_desc, float p, float eps,
                                          const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::reduction, attr, allow_empty, [&](request_t &request) {
        using enum algorithm;
        reduction_desc_t d{aalgorithm, *src_desc.get(), *dst_desc.get(), p, eps};
        require(d.alg >= reduction_max && d.alg <= reduction_norm_lp_power_p_sum,
                "the algorithm must be one of reduction_*, but is ", algorithm_name_t{d.alg});
        require(d.alg < reduction_norm_lp_max || (p >= 1 && p <= FLT_MAX),
                "p must be finite and at least 1, but is ", p);
        require_fixed_tensor(arg::src, d.src);
        require_fixed_tensor(arg::dst, d.dst);
        require_rank(arg::dst, d.dst, d.src.ndims, d.src.ndims);
        for (int axis = 0; axis < d.src.ndims; ++axis)
            require(d.dst.dims[axis] == 1 || d.dst.dims[axis] == d.src.dims[axis],
                    "each axis of dst must have size 1 or that of src, ", shape_of{d.src},
                    ", but it is ", shape_of{d.dst});
        require(!is_empty(d.src) || is_empty(d.dst), "dst is ", shape_of{d.dst},
                ", but src is empty: ", shape_of{d.src});
        default_layout(d.src, d.dst);
        if (d.dst.is_any()) d.dst = with_layout_of(d.dst, without_reduced_blocks(d.src, d.dst));
        request.accept({.post_ops = all_post_ops()}, d.dst);
        request.parameters = {.epsilon = eps, .p = p};
        return d;
    });
}

} // namespace kiln
