// Reads --attr-scales, --attr-zero-points and --attr-post-ops.
#include "attributes.hpp"

#include "interval.hpp"
#include "layout.hpp"

#include <algorithm>
#include <cmath>

namespace benchdnn {
namespace {

std::string field(const strings_t &fields, std::size_t index, const std::string &fallback) {
    return index < fields.size() ? fields[index] : fallback;
}

int to_mask(const std::string &text, const problem_t &p, const tensor_t &tensor) {
    const std::string policy = lower_case(text);
    const int rank = int(tensor.dims.size()), all = (1 << rank) - 1;
    if (among(policy, "per_ocic mx dynamic_fp"))
        throw unsupported_t("the policy " + policy + " is not offered");
    if (policy.find_first_of("0123456789") == 0) return int(to_integer(policy, 0, 4095)) & all;
    if (policy == "per_oc") {
        if (p.driver == "matmul") return 1 << (rank - 1);
        if (tensor.name != "wei") return 2 & all;
        return tensor.dims.size() > p.at("src").dims.size() ? 3 : 1;
    }
    if (among(policy, "common host_scalar")) return 0;
    if (policy == "per_tensor") return all;
    const std::string axes = short_name(policy, "per_dim_");
    if (axes.empty() || axes.find_first_not_of("0123456789") != std::string::npos)
        reject("one of common per_oc per_tensor, axes as in per_dim_01, or a mask", text);
    int mask = 0;
    for (const char axis : axes) mask |= 1 << (axis - '0');
    return mask & all;
}

// Takes the data type and the groups off `ARG:POLICY[:VALUE][:TYPE[:GROUPS]]`.
type_t take_type(strings_t &fields, const std::string &kind) {
    const auto type = std::find_if(fields.begin() + 2, fields.end(), [](const std::string &field) {
        return matches("^(bf|[fsue])[0-9]", field);
    });
    const bool is_scale = kind == "scales";
    if (type == fields.end()) return is_scale ? type_t::f32 : type_t::s32;
    if (type + 1 != fields.end() || !among(*type, is_scale ? "f32" : "s32 s8 u8"))
        throw unsupported_t(kind + " of another data type, or in groups, are not offered");
    const type_t taken = to_type(*type);
    fields.pop_back();
    return taken;
}

// Reads one entry and adds the tensor `kind.ARG`. Returns the value, if any.
std::string add_quantization(problem_t &p, const std::string &kind, const std::string &entry) {
    strings_t fields = split(entry, ':');
    const type_t type = fields.size() >= 2 ? take_type(fields, kind) : type_t::f32;
    if (fields.size() < 2 || fields.size() > 3) reject("ARG:POLICY[:VALUE]", entry);
    if (fields[0].starts_with("attr_post_op_dw"))
        throw unsupported_t("benchdnn has no reference for the depthwise post-op");
    std::string name = fields[0] == "src0" ? "src" : fields[0];
    if (name.starts_with("msrc")) name = "src." + name.substr(4);
    if (name.starts_with("src.") && !p.find(name))
        throw unsupported_t(kind + " are given for a source that the problem lacks");
    if (p.find(kind + "." + name)) reject("each argument once", entry);

    const tensor_t target = p.at(name);
    if (target.name != name) throw unsupported_t("gradients take no " + kind);
    const int mask = to_mask(fields[1], p, target);
    if (name == "wei" && (mask & ~to_mask("per_oc", p, target)))
        throw unsupported_t(kind + " that vary within an output channel are not offered");
    const bool by_row =
        p.driver == "matmul" && name == "src" && mask < to_mask("per_oc", p, target);
    if (mask && kind == "scales" && name != "wei" && p.driver != "reorder" && !by_row)
        throw unsupported_t("activations take one scale, or in a matmul's source one for each row");
    tensor_t &added =
        p.add(kind + "." + name, masked(target.dims, mask), type, row_major(target.dims.size()));
    added.mask = mask;
    added.is_on_host = lower_case(fields[1]) == "host_scalar";
    return field(fields, 2, "");
}

post_op_t parse_sum(const strings_t &fields, tensor_t &dst) {
    post_op_t op;
    op.kind = post_op_t::sum;
    op.alpha = to_float(field(fields, 1, "1"));
    op.zero_point = int(to_integer(field(fields, 2, "0"), INT32_MIN, INT32_MAX));
    if (fields.size() > 3) op.type = to_type(fields[3]);
    const type_t type = op.type.value_or(dst.type);
    if (size_of(type) != size_of(dst.type) || dst.initial.value_or(type) != type)
        throw unsupported_t("a sum must read the destination as one type of the same size");
    dst.initial = type;
    dst.range = usual_range(type);
    return op;
}

// An operand lies like the destination unless it has a tag of its own.
format_t operand_format(const problem_t &p, const tensor_t &dst, std::string tag,
                        const dims_t &dims) {
    if (tag == "any") tag = dst.format.tag;
    if (tag == "any" || tag.empty() || (tag == dst.format.tag && dims != dst.dims))
        tag = p.driver == "matmul" ? "abx" : "axb";
    return to_format(tag, dims);
}

post_op_t parse_post_op(const std::string &entry, problem_t &p, const std::string &output) {
    strings_t fields = split(entry, ':');
    const std::string kind = algorithm_name(field(fields, 0, "")),
                      index = std::to_string(p.post_ops.size());
    // `select:TYPE.POLICY.TAG:CONDITION`; the condition always has the sizes of the destination.
    if (kind == "select" && field(fields, 1, "").find('.') != std::string::npos)
        fields = split("select." + fields[1], '.');
    const tensor_t dst = p.at(output);
    if (kind.starts_with("dw"))
        throw unsupported_t("benchdnn has no reference for the depthwise post-op");
    if (fields.size() > 4) reject("a post-op of at most 4 fields", entry);
    if (kind == "sum") return parse_sum(fields, p.at(output));

    post_op_t op;
    op.algorithm = kind;
    if (kind == "prelu") {
        op.kind = post_op_t::prelu;
        const int mask = to_mask(field(fields, 1, "common"), p, dst);
        p.add("slope." + index, masked(dst.dims, mask), type_t::f32, to_format("axb", dst.dims))
            .mask = mask;
    } else if (among(kind, binary_names) || kind == "select") {
        op.kind = post_op_t::binary;
        const dims_t dims = masked(dst.dims, to_mask(field(fields, 2, "common"), p, dst));
        tensor_t &operand = p.add("operand." + index, dims, to_type(field(fields, 1, "")),
                                  operand_format(p, dst, field(fields, 3, "any"), dims));
        if (kind == "div") operand.range.low = operand.range.high / 4;
        if (kind == "select")
            p.add("condition." + index, dst.dims, type_t::s8,
                  operand_format(p, dst, "any", dst.dims))
                .range = {0, 2};
    } else if (const std::string function = kind.substr(0, kind.find("_dst"));
               among(function, eltwise_names)) {
        op.algorithm = function; // the variants for a backward pass compute the same
        op.alpha = to_float(field(fields, 1, "0"));
        op.beta = to_float(field(fields, 2, "0"));
    } else {
        reject(std::string("one of sum prelu select ") + binary_names + " " + eltwise_names, kind);
    }
    return op;
}

} // namespace

std::string algorithm_name(const std::string &text) {
    std::string name = short_name(short_name(text, "eltwise_"), "binary_");
    const std::size_t suffix = name.find("_use_dst_for_bwd");
    return suffix == std::string::npos ? name : name.substr(0, suffix) + "_dst";
}

dims_t masked(dims_t dims, int mask) {
    for (std::size_t d = 0; d < dims.size(); ++d)
        if (!(mask >> d & 1)) dims[d] = 1;
    return dims;
}

void parse_scales(reader_t &in, problem_t &p) {
    for (const auto &entry : split(in.flag("attr-scales"), '+')) {
        const std::string value = add_quantization(p, "scales", entry);
        tensor_t &scales = p.tensors.back();
        // Left to us, the weights' scales bring full-range sums to the size of an 8-bit value.
        const bool shrinks = scales.name == "scales.wei" && is_integer(p.at("src").type);
        const double usual = shrinks ? 0x1p-8 / std::sqrt(double(p.terms) + 1) : 1;
        scales.range = {usual / 2, usual * 1.5};
        if (!value.empty()) scales.range = {to_float(value), to_float(value)};
    }
}

void parse_zero_points(reader_t &in, problem_t &p) {
    for (const auto &entry : split(in.flag("attr-zero-points"), '+')) {
        const std::string value = add_quantization(p, "zero_points", entry);
        tensor_t &zero = p.tensors.back();
        const bool is_unsigned = p.at(zero.name.substr(zero.name.find('.') + 1)).type == type_t::u8;
        zero.range = is_unsigned ? range_t{100, 140} : range_t{-20, 20};
        if (!value.empty())
            zero.range.low = zero.range.high = double(to_integer(value, INT32_MIN, INT32_MAX));
    }
}

void parse_post_ops(reader_t &in, problem_t &p, const std::string &output) {
    for (const auto &entry : split(in.flag("attr-post-ops"), '+'))
        p.post_ops.push_back(parse_post_op(entry, p, output));
}

} // namespace benchdnn
