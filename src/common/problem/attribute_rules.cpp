// Checks masks and post-ops against a primitive's rules and its destination.
#include "common/problem/attribute_rules.hpp"

#include "common/problem/checks.hpp"

namespace kiln::impl {
namespace {

using kind_t = post_op_t::kind_t;

void require_axes_of(const tensor_t &dst, int mask, int id) {
    require(mask >> dst.ndims == 0, "the mask of ", argument_name_t{id}, " must be below ",
            1 << dst.ndims, " for ", dst.ndims, " axes, but is ", mask);
}

// `kind` is arg::scales(0) or arg::zero_points(0).
void check_masks(const std::map<int, int> &masks, const std::vector<mask_rule_t> &rules, int kind,
                 const tensor_t &dst) {
    for (const auto &[of, mask] : masks) {
        const argument_name_t name{kind | of};
        const auto rule = std::ranges::find(rules, of, &mask_rule_t::of);
        supported(rule != rules.end(), "this primitive, with these types, takes no ", name);
        if (rule->masks.empty()) {
            require_axes_of(dst, mask, name.id);
        } else if (std::ranges::count(rule->masks, mask) == 0) {
            std::string accepted;
            for (const int one : rule->masks) accepted += text(accepted.empty() ? "" : " or ", one);
            supported(false, "the mask of ", name, " must be ", accepted, ", but is ", mask);
        }
    }
}

void check_sum(const post_op_t &op, const tensor_t &dst) {
    const data_type_t type = op.type == data_type_t::undef ? dst.type : op.type;
    require((is_float(type) || is_integer(type)) && size_of(type) == size_of(dst.type),
            "the type of a sum post-op must be as large as dst's, ", dst.type, ", but is ", type);
}

void check_operand(int id, tensor_t &operand, const tensor_t &dst) {
    has_runtime_sizes(dst) ? require_tensor(id, operand) : require_fixed_tensor(id, operand);
    require_broadcast(id, operand, dst);
    if (operand.is_any() && dst.inner_blocks > 0 && !same_dims(operand, dst))
        operand = operand.as_channels_last();
    default_layout(operand, dst);
}

tensor_t prelu_slopes(int id, int mask, const tensor_t &dst) {
    require_axes_of(dst, mask, id);
    dims_t dims{};
    for (int axis = 0; axis < dst.ndims; ++axis)
        dims[axis] = (mask >> axis & 1) != 0 ? dst.dims[axis] : 1;
    const tensor_t slopes = any_tensor({dims.data(), size_t(dst.ndims)}, data_type_t::f32);
    supported(!has_runtime_sizes(slopes), "prelu's slopes cannot vary along a run-time size");
    return slopes.as_channels_last();
}

} // namespace

std::vector<kind_t> all_post_ops() {
    return {kind_t::sum, kind_t::eltwise, kind_t::binary, kind_t::prelu};
}

std::vector<kind_t> post_ops_without_sum() {
    return {kind_t::eltwise, kind_t::binary, kind_t::prelu};
}

attribute_rules_t product_rules(data_type_t src, data_type_t dst, int channel_mask,
                                const std::vector<int> &weights_masks) {
    attribute_rules_t rules{
        {{arg::src, {0}}, {arg::weights, weights_masks}, {arg::dst, {0}}}, {}, all_post_ops()};
    if (is_int8(src))
        rules.zero_points = {{arg::src, {0, channel_mask}}, {arg::weights, weights_masks}};
    if (is_int8(src) || is_integer(dst)) rules.zero_points.push_back({arg::dst, {0, channel_mask}});
    return rules;
}

void check_attributes(attributes_t &attributes, const attribute_rules_t &rules,
                      const tensor_t &dst) {
    supported(attributes.padding == padding_mode::zeros || rules.takes_padding_mode,
              "only a forward convolution takes a padding mode other than zeros");
    check_masks(attributes.scale_masks, rules.scales, arg::scales(0), dst);
    check_masks(attributes.zero_point_masks, rules.zero_points, arg::zero_points(0), dst);
    for (int i = 0; i < int(attributes.post_ops.size()); ++i) {
        post_op_t &op = attributes.post_ops[i];
        supported(std::ranges::count(rules.post_ops, op.kind) > 0, "this primitive takes no ",
                  op.kind, " post-op, but post-op ", i, " is one");
        if (op.kind == kind_t::sum) check_sum(op, dst);
        if (op.kind == kind_t::binary) check_operand(arg::post_op(i, arg::src_1), op.operand, dst);
        if (!op.condition.is_absent())
            check_operand(arg::post_op(i, arg::src_2), op.condition, dst);
        if (op.kind == kind_t::prelu)
            op.operand = prelu_slopes(arg::post_op(i, arg::weights), op.mask, dst);
    }
}

} // namespace kiln::impl
