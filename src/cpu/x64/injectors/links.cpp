// Turns attributes into links, in oneDNN's order.
#include "cpu/x64/injectors/links.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using kind_t = step_t::kind_t;

bound_tensor_t values_of(int argument, data_type_t type, dim_t count) {
    tensor_t tensor;
    tensor.ndims = 1;
    tensor.dims[0] = count;
    tensor.type = type;
    return {argument, tensor.as_row_major()};
}

link_t scales_link(const attributes_t &attributes, dim_t columns) {
    const auto scales = [&](int of) {
        return attributes.has_scales(of) && (of != arg::src || !attributes.row_scales)
                   ? arg::scales(of)
                   : 0;
    };
    if (attributes.scale_mask(arg::weights) == 0)
        return {kind_t::binary,
                {binary_mul},
                {},
                {.multipliers = {scales(arg::src), scales(arg::weights)}}};
    return {scales(arg::src) != 0 ? kind_t::scaled_binary : kind_t::binary,
            {binary_mul},
            values_of(scales(arg::weights), data_type_t::f32, columns),
            {.multipliers = {scales(arg::src), 0}}};
}

link_t post_op_link(const post_op_t &op, int index, data_type_t dst) {
    if (op.kind == post_op_t::kind_t::eltwise)
        return {kind_t::eltwise, make_eltwise(op.alg, op.alpha, op.beta)};
    if (op.kind == post_op_t::kind_t::prelu)
        return {kind_t::prelu, {}, {arg::post_op(index, arg::weights), op.operand}};
    if (op.kind == post_op_t::kind_t::sum) {
        link_t link{kind_t::sum, {}, {}, {op.scale, float(op.zero_point)}};
        link.operand.tensor.type = op.type == data_type_t::undef ? dst : op.type;
        return link;
    }
    link_t link{kind_t::binary, {op.alg}, {arg::post_op(index, arg::src_1), op.operand}};
    if (op.alg == binary_select) link.condition = {arg::post_op(index, arg::src_2), op.condition};
    return link;
}

} // namespace

std::vector<link_t> links_of(const output_desc_t &desc, const attributes_t &attributes) {
    const dim_t columns = desc.dst.dims[1];
    std::vector<link_t> links;
    if (attributes.row_scales)
        links.push_back(
            {kind_t::binary, {binary_mul}, {arg::scales(arg::src), *attributes.row_scales}});
    if ((attributes.has_scales(arg::src) && !attributes.row_scales) ||
        attributes.has_scales(arg::weights))
        links.push_back(scales_link(attributes, columns));
    if (!desc.bias.is_absent())
        links.push_back({kind_t::binary, {binary_add}, {arg::bias, desc.bias}});
    for (size_t i = 0; i < attributes.post_ops.size(); ++i)
        if (!attributes.post_ops[i].is_void())
            links.push_back(post_op_link(attributes.post_ops[i], int(i), desc.dst.type));
    if (attributes.has_scales(arg::dst))
        links.push_back({kind_t::binary, {binary_mul}, {}, {.divisor = arg::scales(arg::dst)}});
    const int zero_points = arg::zero_points(arg::dst);
    if (attributes.zero_point_mask(arg::dst) != 0)
        links.push_back(
            {kind_t::binary, {binary_add}, values_of(zero_points, data_type_t::s32, columns)});
    else if (attributes.has_zero_points(arg::dst))
        links.push_back({kind_t::binary, {binary_add}, {}, {.zero_point = zero_points}});
    return links;
}

} // namespace kiln::impl::x64
