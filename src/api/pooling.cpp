// The checks of pooling and resampling descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

void check_images(tensor_t &src, tensor_t &dst) {
    require_fixed_tensor(arg::src, src);
    require_fixed_tensor(arg::dst, dst);
    require_rank(arg::src, src, 3, 5);
    require_rank(arg::dst, dst, src.ndims, src.ndims);
    require_same_size("the batch", arg::dst, dst.dims[0], arg::src, src.dims[0]);
    require_same_size("the channel count", arg::dst, dst.dims[1], arg::src, src.dims[1]);
    require(!is_empty(src) || is_empty(dst), "dst is ", shape_of{dst},
            ", but src is empty: ", shape_of{src});
    for (int axis = 2; axis < src.ndims; ++axis)
        require(std::max(src.dims[axis], dst.dims[axis]) <= INT32_MAX,
                "image sizes must be below 2^31, but src is ", shape_of{src}, " and dst ",
                shape_of{dst});
    default_layout(src, dst);
    default_layout(dst, src);
}

// An average without padding would divide by zero.
void require_no_window_in_padding(const axes_t &axes) {
    for (const axis_t &axis : axes) {
        const dim_t extent = axis.extent(), behind = axis.extent(axis.out) - axis.in - axis.pad;
        require(axis.pad < extent && behind < extent,
                "pooling_avg_exclude_padding needs less padding than the window's extent, ", extent,
                ", but has ", std::max(axis.pad, behind));
    }
}

tensor_t scaled(const tensor_t &src, const std::vector<float> &factors) {
    require_fixed_tensor(arg::src, src);
    require(int(factors.size()) == src.ndims - 2, "factors needs ", src.ndims - 2,
            " entries, one for each spatial axis, but has ", factors.size());
    tensor_t dst = src;
    for (size_t i = 0; i < factors.size(); ++i) {
        const float size = float(src.dims[2 + i]) * factors[i];
        require(factors[i] > 0 && size < float(INT32_MAX),
                "a factor must be positive and give a size below 2^31, but is ", factors[i]);
        dst.dims[2 + i] = dim_t(size);
    }
    return any_tensor(dims_of(dst), dst.type);
}

} // namespace

pooling_forward::primitive_desc::primitive_desc(
    const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm, const memory::desc &src_desc,
    const memory::desc &dst_desc, const memory::dims &strides, const memory::dims &kernel,
    const memory::dims &dilation, const memory::dims &padding_l, const memory::dims &padding_r,
    const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::pooling, attr, allow_empty, [&](request_t &request) {
        using enum algorithm;
        pooling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get(), {}};
        require_forward(d.prop);
        require_algorithm(d.alg,
                          {pooling_max, pooling_avg_include_padding, pooling_avg_exclude_padding});
        check_images(d.src, d.dst);
        d.axes = checked_axes({kernel, strides, dilation, padding_l, padding_r}, d.src, d.dst,
                              slides_over_t::src);
        if (d.alg == pooling_avg_exclude_padding) require_no_window_in_padding(d.axes);
        request.accept({.post_ops = post_ops_without_sum()}, d.dst);
        request.parameters = {d.prop, kernel, strides, dilation, padding_l, padding_r};
        return d;
    });
}

resampling_forward::primitive_desc::primitive_desc(const engine &aengine, prop_kind aprop_kind,
                                                   algorithm aalgorithm,
                                                   const std::vector<float> &factors,
                                                   const memory::desc &src_desc,
                                                   const memory::desc &dst_desc,
                                                   const primitive_attr &attr, bool allow_empty) {
    describe(*this, aengine, kind::resampling, attr, allow_empty, [&](request_t &request) {
        resampling_desc_t d{aprop_kind, aalgorithm, *src_desc.get(), *dst_desc.get()};
        require_forward(d.prop);
        require_algorithm(d.alg, {algorithm::resampling_nearest, algorithm::resampling_linear});
        if (d.dst.is_absent()) d.dst = scaled(d.src, factors);
        check_images(d.src, d.dst);
        request.accept({.post_ops = all_post_ops()}, d.dst);
        request.parameters.prop = d.prop;
        for (int axis = 2; axis < d.src.ndims; ++axis)
            request.parameters.factors.push_back(float(d.dst.dims[axis]) /
                                                 float(std::max<dim_t>(d.src.dims[axis], 1)));
        return d;
    });
}

} // namespace kiln
