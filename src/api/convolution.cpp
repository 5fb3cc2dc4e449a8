// The checks of convolution and deconvolution descriptors.
#include "api/chain.hpp"

namespace kiln {

using namespace impl;

namespace {

// The argument numbers of a descriptor's tensors in its direction.
struct ids_t {
    int src = arg::src, weights = arg::weights, bias = arg::bias, dst = arg::dst;
};

ids_t ids_of(prop_kind prop) {
    if (prop == prop_kind::backward_data)
        return {arg::diff_src, arg::weights, arg::bias, arg::diff_dst};
    if (prop == prop_kind::backward_weights)
        return {arg::src, arg::diff_weights, arg::diff_bias, arg::diff_dst};
    return {};
}

void check_channels(conv_desc_t &d, const ids_t &ids) {
    require_rank(ids.src, d.src, 3, 5);
    require_rank(ids.dst, d.dst, d.src.ndims, d.src.ndims);
    require_rank(ids.weights, d.weights, d.src.ndims, d.src.ndims + 1);
    require(!is_empty(d.weights), argument_name_t{ids.weights}, " must not be empty, but are ",
            shape_of{d.weights});
    require_same_size("the batch", ids.dst, d.dst.dims[0], ids.src, d.src.dims[0]);

    d.grouped_weights = d.weights.ndims > d.src.ndims;
    d.mb = d.src.dims[0];
    d.groups = d.grouped_weights ? d.weights.dims[0] : 1;
    d.oc = d.weights.dims[d.grouped_weights ? 1 : 0];
    d.ic = d.weights.dims[d.grouped_weights ? 2 : 1];
    const auto require_channels = [&](int id, dim_t has, dim_t per_group) {
        require(has == d.groups * per_group, argument_name_t{id}, " has ", has,
                " channels, but weights of ", shape_of{d.weights}, " need ", d.groups * per_group);
    };
    require_channels(ids.src, d.src.dims[1], d.ic);
    require_channels(ids.dst, d.dst.dims[1], d.oc);
    if (d.bias.is_absent()) return;
    require_fixed_tensor(ids.bias, d.bias);
    require_rank(ids.bias, d.bias, 1, 1);
    require_channels(ids.bias, d.bias.dims[0], d.oc);
}

void check_backward_types(const conv_desc_t &d, const ids_t &ids) {
    require_float(ids.src, d.src);
    require_float(ids.weights, d.weights);
    require_float(ids.dst, d.dst);
    if (!d.bias.is_absent()) require_float(ids.bias, d.bias);
    if (d.prop == prop_kind::backward_data) return require_product_types(ids.dst, d.dst, d.weights);
    supported(d.src.type == d.dst.type, "diff_dst must have the type of src, ", d.src.type,
              ", but is ", d.dst.type);
}

void accept_forward_attributes(request_t &request, conv_desc_t &d) {
    constexpr int per_channel = 2, per_group = 1, per_group_and_channel = 3;
    std::vector<int> weights_masks{0, 1};
    if (d.grouped_weights) weights_masks.push_back(per_group_and_channel);
    attribute_rules_t rules = product_rules(d.src.type, d.dst.type, per_channel, weights_masks);
    rules.takes_padding_mode = !d.deconvolution;
    request.accept(rules, d.dst);
    d.padding = request.attributes.padding;
    require(d.padding == padding_mode::zeros || !is_empty(d.src) || is_empty(d.dst),
            "this padding mode needs pixels to repeat, but src is ", shape_of{d.src});
    if (!d.grouped_weights) return;

    request.columns_per_group = d.oc;
    for (auto *masks : {&request.attributes.scale_masks, &request.attributes.zero_point_masks})
        if (const auto found = masks->find(arg::weights);
            found != masks->end() && found->second == per_group)
            found->second = per_group_and_channel;
}

void check(request_t &request, conv_desc_t &d) {
    using enum algorithm;
    if (d.deconvolution)
        require_algorithm(d.alg, {deconvolution_direct, deconvolution_winograd});
    else
        require_algorithm(d.alg, {convolution_direct, convolution_winograd, convolution_auto});
    const ids_t ids = ids_of(d.prop);
    require_fixed_tensor(ids.src, d.src);
    require_fixed_tensor(ids.weights, d.weights);
    require_fixed_tensor(ids.dst, d.dst);
    check_channels(d, ids);

    const parameters_t &p = request.parameters;
    const sizes_t kernel = dims_of(d.weights).last(d.src.ndims - 2);
    d.axes = checked_axes({kernel, p.strides, p.dilations, p.padding_l, p.padding_r}, d.src, d.dst,
                          d.deconvolution ? slides_over_t::dst : slides_over_t::src);

    if (ids.dst == arg::dst) {
        require_product_types(arg::src, d.src, d.weights);
        return accept_forward_attributes(request, d);
    }
    check_backward_types(d, ids);
    attribute_rules_t rules;
    if (d.prop == prop_kind::backward_data)
        rules.post_ops = {post_op_t::kind_t::sum, post_op_t::kind_t::eltwise};
    request.accept(rules, d.src);
}

} // namespace

void detail::describe_convolution(primitive_desc &pd, primitive::kind family, prop_kind direction,
                                  const engine &aengine, prop_kind aprop_kind, algorithm aalgorithm,
                                  const memory::desc &src, const memory::desc &weights,
                                  const memory::desc &bias, const memory::desc &dst,
                                  const memory::dims &strides, const memory::dims &dilates,
                                  const memory::dims &padding_l, const memory::dims &padding_r,
                                  const primitive_attr &attr, bool allow_empty) {
    const auto given = [&](request_t &request) {
        if (direction == prop_kind::forward) require_forward(aprop_kind);
        request.parameters = {aprop_kind, {}, strides, dilates, padding_l, padding_r};
        return conv_desc_t{.prop = aprop_kind,
                           .deconvolution = family == primitive::kind::deconvolution,
                           .alg = aalgorithm,
                           .src = *src.get(),
                           .weights = *weights.get(),
                           .bias = *bias.get(),
                           .dst = *dst.get(),
                           .is_whole_image = true};
    };
    if (has_fused_convolution(attr))
        return describe(pd, aengine, family, attr, allow_empty, [&](request_t &request) {
            return checked_chain(request, given(request), check);
        });
    describe(pd, aengine, family, attr, allow_empty, [&](request_t &request) {
        conv_desc_t desc = given(request);
        check(request, desc);
        return desc;
    });
}

} // namespace kiln
