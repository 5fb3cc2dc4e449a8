// The checks of batch normalization and softmax descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

batch_normalization_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
    const memory::desc &dst_desc, float epsilon, normalization_flags flags,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::batch_normalization, attr, allow_empty, [&](request_t &request) {
        using enum normalization_flags;
        const auto has = [&](normalization_flags flag) { return (flags & flag) != none; };
        batch_normalization_desc_t d{.prop = aprop_kind,
                                     .src = *src_desc.get(),
                                     .dst = *dst_desc.get(),
                                     .epsilon = epsilon,
                                     .has_scale = has(use_scale),
                                     .has_shift = has(use_shift),
                                     .fuses_relu = has(fuse_norm_relu | fuse_norm_add_relu),
                                     .fuses_add = has(fuse_norm_add_relu)};
        require_forward(d.prop);
        require(
            !has(~(use_global_stats | use_scale | use_shift | fuse_norm_relu | fuse_norm_add_relu)),
            "flags must be those of normalization_flags, but are ", unsigned(flags));
        supported(has(use_global_stats),
                  "flags must have use_global_stats: kiln does not compute the statistics");
        require(epsilon >= 0, "epsilon must not be negative, but is ", epsilon);
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        require_rank(arg::src, d.src, 2, 5);
        request.accept({.post_ops = {post_op_t::kind_t::eltwise}}, d.dst);
        request.parameters = {.prop = d.prop, .epsilon = epsilon, .flags = unsigned(flags)};
        return d;
    });
}

softmax_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                algorithm aalgorithm, const memory::desc &src_desc,
                                                const memory::desc &dst_desc, int axis,
                                                const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::softmax, attr, allow_empty, [&](request_t &request) {
        softmax_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get(), axis};
        require_forward(d.prop);
        require_algorithm(d.alg, {algorithm::softmax_accurate, algorithm::softmax_log});
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        require(axis >= 0 && axis < d.src.ndims, "axis must be from 0 to ", d.src.ndims - 1,
                ", but is ", axis);
        request.accept({{{arg::src, {0}}, {arg::dst, {0}}}, {}, post_ops_without_sum()}, d.dst);
        request.parameters = {.prop = d.prop, .axis = axis};
        return d;
    });
}

} // namespace kiln
