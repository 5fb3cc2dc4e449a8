// The checks of eltwise, prelu, binary and sum descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

void check(request_t &request, binary_desc_t &d) {
    require_binary(d.alg, d.condition);
    require_fixed_tensor(arg::dst, d.dst);
    const auto check_source = [&](int id, const tensor_t &source) {
        require_fixed_tensor(id, source);
        require_broadcast(id, source, d.dst);
    };
    check_source(arg::src, d.src0);
    check_source(arg::src_1, d.src1);
    if (!d.condition.is_absent()) check_source(arg::src_2, d.condition);
    for (int axis = 0; axis < d.dst.ndims; ++axis)
        require(d.src0.dims[axis] == d.dst.dims[axis] || d.src1.dims[axis] == d.dst.dims[axis],
                "sources of ", shape_of{d.src0}, " and ", shape_of{d.src1},
                " do not make a dst of ", shape_of{d.dst});

    default_layout(d.src0, d.dst);
    default_layout(d.dst, !same_dims(d.src0, d.dst) && !d.src1.is_any() ? d.src1 : d.src0);
    default_layout(d.src1, d.src0);
    default_layout(d.condition, d.src0);
    request.accept({{{arg::src, {0}}, {arg::src_1, {0}}}, {}, all_post_ops()}, d.dst);
}

} // namespace

eltwise_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                algorithm aalgorithm, const memory::desc &src_desc,
                                                const memory::desc &dst_desc, float alpha,
                                                float beta, const primitive_attr &attr,
                                                bool allow_empty) {
    describe(*this, aengine, kind::eltwise, attr, allow_empty, [&](request_t &request) {
        eltwise_desc_t d{aprop_kind, aalgorithm, alpha, beta, *src_desc.get(), *dst_desc.get(), {}};
        require_forward(d.prop);
        require_eltwise(d.alg, alpha, beta);
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        request.accept({.post_ops = post_ops_without_sum()}, d.dst);
        request.parameters = {.prop = d.prop, .alpha = alpha, .beta = beta};
        return d;
    });
}

eltwise_backward::primitive_desc::primitive_desc(
    const engine &aengine, algorithm aalgorithm, const memory::desc &diff_src_desc,
    const memory::desc &diff_dst_desc, const memory::desc &data_desc, float alpha, float beta,
    const eltwise_forward::primitive_desc & /*hint_fwd_pd*/, const primitive_attr &attr,
    bool allow_empty) {
    describe(*this, aengine, kind::eltwise, attr, allow_empty, [&](request_t &request) {
        eltwise_desc_t d{prop_kind::backward_data, aalgorithm,           alpha,           beta,
                         *diff_src_desc.get(),     *diff_dst_desc.get(), *data_desc.get()};
        require_eltwise(d.alg, alpha, beta);
        require(d.alg != algorithm::eltwise_round, "eltwise_round has no backward pass");
        const int data_id = uses_dst_for_backward(d.alg) ? arg::dst : arg::src;
        check_pointwise(data_id, d.data, arg::diff_dst, d.dst);
        check_pointwise(arg::diff_dst, d.dst, arg::diff_src, d.src);
        require_float(data_id, d.data);
        require_float(arg::diff_dst, d.dst);
        require_float(arg::diff_src, d.src);
        request.accept({}, d.src);
        request.parameters = {.prop = d.prop, .alpha = alpha, .beta = beta};
        return d;
    });
}

prelu_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                              const memory::desc &src_desc,
                                              const memory::desc &weight_desc,
                                              const memory::desc &dst_desc,
                                              const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::prelu, attr, allow_empty, [&](request_t &request) {
        prelu_desc_t d{aprop_kind, *src_desc.get(), *weight_desc.get(), *dst_desc.get()};
        require_forward(d.prop);
        check_pointwise(arg::src, d.src, arg::dst, d.dst);
        require_fixed_tensor(arg::weights, d.weights);
        require(!d.weights.is_packed(), "weights must have strides, but have a packed layout");
        require_broadcast(arg::weights, d.weights, d.dst);
        if (d.weights.is_any() && d.src.inner_blocks > 0 && !same_dims(d.weights, d.src))
            d.weights = d.weights.as_channels_last();
        default_layout(d.weights, d.src);
        request.accept({}, d.dst);
        request.parameters.prop = d.prop;
        return d;
    });
}

binary::primitive_desc::primitive_desc(const engine &aengine, algorithm aalgorithm,
                                       const memory::desc &src0, const memory::desc &src1,
                                       const memory::desc &src2, const memory::desc &dst,
                                       const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::binary, attr, allow_empty, [&](request_t &request) {
        binary_desc_t desc{aalgorithm, *src0.get(), *src1.get(), *src2.get(), *dst.get()};
        check(request, desc);
        return desc;
    });
}

sum::primitive_desc::primitive_desc(const engine &aengine, const memory::desc &dst,
                                    const std::vector<float> &scales,
                                    const std::vector<memory::desc> &srcs,
                                    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::sum, attr, allow_empty, [&](request_t &request) {
        sum_desc_t d{checked_sources(srcs), scales, *dst.get()};
        require(scales.size() == srcs.size(), "scales needs one entry for each of ", srcs.size(),
                " sources, but has ", scales.size());
        if (d.dst.is_absent()) d.dst = any_tensor(dims_of(d.srcs[0]), d.srcs[0].type);
        for (int i = 0; i < int(srcs.size()); ++i)
            check_pointwise(arg::multiple_src(i), d.srcs[i], arg::dst, d.dst);
        request.accept({}, d.dst);
        return d;
    });
}

} // namespace kiln
