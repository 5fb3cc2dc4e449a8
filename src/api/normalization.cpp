// The checks of the descriptors of normalizations and softmax.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

using normalization_kind_t = normalization_desc_t::kind_t;

tensor_t dense_tensor(std::initializer_list<dim_t> sizes, data_type_t type = data_type_t::f32) {
    return any_tensor({sizes.begin(), sizes.size()}, type).as_row_major();
}

// What all kinds share. `own_flags` are those that this kind alone takes.
void check_normalization(request_t &request, normalization_desc_t &d, normalization_flags flags,
                         normalization_flags own_flags, data_type_t scale_type = data_type_t::f32) {
    using enum normalization_flags;
    const auto has = [&](normalization_flags flag) { return (flags & flag) != none; };
    const normalization_flags accepted = use_global_stats | use_scale | use_shift | own_flags;
    require_forward(d.prop);
    require(!has(~accepted),
            "flags must be those of normalization_flags that this primitive takes, ",
            unsigned(accepted), " together, but are ", unsigned(flags));
    require(d.epsilon >= 0, "epsilon must not be negative, but is ", d.epsilon);
    check_pointwise(arg::src, d.src, arg::dst, d.dst);
    require_rank(arg::src, d.src, 2, 5);
    if (has(use_scale | use_shift)) {
        supported(is_float(scale_type),
                  "the scale and the shift must be f32, bf16 or f16, but are ", scale_type);
        const tensor_t values = dense_tensor({d.src.dims[d.scaled_axis()]}, scale_type);
        if (has(use_scale)) d.scale = values;
        if (has(use_shift)) d.shift = values;
    }
    d.reads_statistics = has(use_global_stats);
    d.is_rms = has(rms_norm);
    d.fuses_relu = has(fuse_norm_relu | fuse_norm_add_relu);
    d.fuses_add = has(fuse_norm_add_relu);
    if (d.kind == normalization_kind_t::batch)
        request.accept({.post_ops = {post_op_t::kind_t::eltwise}}, d.dst);
    else
        request.accept({{{arg::src, {0}}, {arg::dst, {0}}}, {}, all_post_ops()}, d.dst);
    request.parameters = {.prop = d.prop, .epsilon = d.epsilon, .flags = unsigned(flags)};
}

void set_statistics(normalization_desc_t &d, const tensor_t &statistics) {
    if (!d.reads_statistics && d.prop == prop_kind::forward_inference) return;
    d.variance = statistics;
    if (!d.is_rms) d.mean = statistics;
}

tensor_t checked_layer_statistics(const tensor_t &given, const tensor_t &src) {
    const tensor_t any = any_tensor(dims_of(src).first(src.ndims - 1), data_type_t::f32);
    if (!given.is_absent()) {
        require_fixed_tensor(arg::variance, given);
        require(same_dims(given, any), "the statistics must be ", shape_of{any}, " for a src of ",
                shape_of{src}, ", but are ", shape_of{given});
        supported(given.type == data_type_t::f32, "the statistics must be f32, but are ",
                  given.type);
        if (!given.is_any()) return given;
    }
    tensor_t model = any.as_row_major();
    if (src.is_plain()) model.strides = src.strides;
    return with_layout_of(any, model);
}

} // namespace

batch_normalization_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
    const memory::desc &dst_desc, float epsilon, normalization_flags flags,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::batch_normalization, attr, allow_empty, [&](request_t &request) {
        normalization_desc_t d{normalization_kind_t::batch, aprop_kind, *src_desc.get(),
                               *dst_desc.get(), epsilon};
        check_normalization(request, d, flags,
                            normalization_flags::fuse_norm_relu |
                                normalization_flags::fuse_norm_add_relu);
        set_statistics(d, dense_tensor({d.src.dims[1]}));
        return d;
    });
}

layer_normalization_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
    const memory::desc &dst_desc, const memory::desc &stat_desc,
    memory::data_type scale_shift_data_type, float epsilon, normalization_flags flags,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::layer_normalization, attr, allow_empty, [&](request_t &request) {
        normalization_desc_t d{normalization_kind_t::layer, aprop_kind, *src_desc.get(),
                               *dst_desc.get(), epsilon};
        if (d.src.is_any() && d.dst.is_any()) d.src = d.src.as_row_major();
        check_normalization(request, d, flags, normalization_flags::rms_norm,
                            scale_shift_data_type);
        set_statistics(d,
                       checked_layer_statistics(stat_desc ? *stat_desc.get() : tensor_t(), d.src));
        return d;
    });
}

group_normalization_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, const memory::desc &src_desc,
    const memory::desc &dst_desc, memory::dim groups, float epsilon, normalization_flags flags,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::group_normalization, attr, allow_empty, [&](request_t &request) {
        normalization_desc_t d{normalization_kind_t::group,
                               aprop_kind,
                               *src_desc.get(),
                               *dst_desc.get(),
                               epsilon,
                               groups};
        check_normalization(request, d, flags, normalization_flags::none);
        require(groups > 0 && d.src.dims[1] % groups == 0, "groups must divide the ", d.src.dims[1],
                " channels, but is ", groups);
        set_statistics(d, dense_tensor({d.src.dims[0], groups}));
        request.parameters.group_size = groups;
        return d;
    });
}

lrn_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                            algorithm aalgorithm, const memory::desc &src_desc,
                                            const memory::desc &dst_desc, memory::dim local_size,
                                            float alpha, float beta, float k,
                                            const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::lrn, attr, allow_empty, [&](request_t &request) {
        lrn_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get(), local_size, alpha,
                     beta,       k};
        require_forward(d.prop);
        require_algorithm(d.alg, {algorithm::lrn_across_channels, algorithm::lrn_within_channel});
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        require_rank(arg::src, d.src, 2, 5);
        require_float(arg::src, d.src);
        require_float(arg::dst, d.dst);
        require(local_size > 0 && local_size <= INT32_MAX, "local_size must be from 1 to ",
                INT32_MAX, ", but is ", local_size);
        request.accept({}, d.dst);
        request.parameters = {
            .prop = d.prop, .alpha = alpha, .beta = beta, .k = k, .local_size = local_size};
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
