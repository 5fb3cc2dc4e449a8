// Tensors, algorithms and attributes in the terms of dnnl.hpp.
#include "translate.hpp"

#include "../layout.hpp"
#include "../text.hpp"

namespace benchdnn {
namespace {

using dnnl::algorithm;
using dnnl::memory;

template <typename T>
struct named_t {
    const char *name;
    T value;
};

// clang-format off
#define TAG(name) {#name, memory::format_tag::name}
#define TAGS(before, after) TAG(before##w##after), TAG(before##hw##after), TAG(before##dhw##after)
const named_t<memory::format_tag> blocked_tags[] = {
    TAGS(nC, 4c), TAGS(nC, 8c), TAGS(nC, 16c), TAGS(NC, 16n16c), TAGS(Goi, 16g),
    TAG(Goiw8g), TAG(Goihw8g), TAGS(O, i8o), TAGS(O, i16o), TAGS(gO, i8o), TAGS(gO, i16o),
    TAGS(OI, 8i8o), TAGS(OI, 16i16o), TAGS(OI, 16o16i), TAGS(OI, 4i16o4i), TAGS(OI, 8i16o2i),
    TAGS(gOI, 8i8o), TAGS(gOI, 16i16o), TAGS(gOI, 16o16i), TAGS(gOI, 4i16o4i), TAGS(gOI, 8i16o2i)};

#define ELTWISE(name) {#name, algorithm::eltwise_##name}
#define FROM_DST(name) {#name "_dst", algorithm::eltwise_##name##_use_dst_for_bwd}
#define BINARY(name) {#name, algorithm::binary_##name}
#define NAMED(name) {#name, algorithm::name}
const named_t<algorithm> algorithms[] = {
    ELTWISE(relu), ELTWISE(abs), ELTWISE(square), ELTWISE(sqrt), ELTWISE(round), ELTWISE(clip),
    ELTWISE(clip_v2), ELTWISE(linear), ELTWISE(hardsigmoid), ELTWISE(hardswish), ELTWISE(exp),
    ELTWISE(log), ELTWISE(tanh), ELTWISE(logistic), ELTWISE(elu), ELTWISE(swish), ELTWISE(pow),
    ELTWISE(soft_relu), ELTWISE(mish), ELTWISE(gelu_erf), ELTWISE(gelu_tanh),
    FROM_DST(relu), FROM_DST(tanh), FROM_DST(elu), FROM_DST(sqrt), FROM_DST(logistic),
    FROM_DST(exp), FROM_DST(clip_v2),
    BINARY(add), BINARY(sub), BINARY(mul), BINARY(div), BINARY(min), BINARY(max), BINARY(ge),
    BINARY(gt), BINARY(le), BINARY(lt), BINARY(eq), BINARY(ne), BINARY(select),
    {"direct", algorithm::convolution_direct}, {"wino", algorithm::convolution_winograd},
    {"auto", algorithm::convolution_auto}, {"pooling_max", algorithm::pooling_max},
    {"avg_p", algorithm::pooling_avg_include_padding},
    {"avg_np", algorithm::pooling_avg_exclude_padding},
    {"softmax", algorithm::softmax_accurate}, {"logsoftmax", algorithm::softmax_log},
    NAMED(resampling_nearest), NAMED(resampling_linear), NAMED(lrn_across_channels),
    NAMED(lrn_within_channel), NAMED(reduction_max), NAMED(reduction_min), NAMED(reduction_sum),
    NAMED(reduction_mul), NAMED(reduction_mean), NAMED(reduction_norm_lp_max),
    NAMED(reduction_norm_lp_sum), NAMED(reduction_norm_lp_power_p_max),
    NAMED(reduction_norm_lp_power_p_sum)};

const named_t<int> arguments[] = {
#ifdef BENCHDNN_KILN
    {"queries", KILN_ARG_QUERIES}, {"keys", KILN_ARG_KEYS}, {"values", KILN_ARG_VALUES},
    {"mask", KILN_ARG_MASK},
#endif
    {"src", DNNL_ARG_SRC}, {"wei", DNNL_ARG_WEIGHTS}, {"bia", DNNL_ARG_BIAS}, {"dst", DNNL_ARG_DST},
    {"diff_src", DNNL_ARG_DIFF_SRC}, {"diff_wei", DNNL_ARG_DIFF_WEIGHTS},
    {"diff_bia", DNNL_ARG_DIFF_BIAS}, {"diff_dst", DNNL_ARG_DIFF_DST},
    {"src1", DNNL_ARG_SRC_1}, {"src2", DNNL_ARG_SRC_2}, {"mean", DNNL_ARG_MEAN},
    {"variance", DNNL_ARG_VARIANCE}, {"scale", DNNL_ARG_SCALE}, {"shift", DNNL_ARG_SHIFT},
    {"slopes", DNNL_ARG_WEIGHTS},
    {"scratchpad", DNNL_ARG_SCRATCHPAD}, {"workspace", DNNL_ARG_WORKSPACE}};
// clang-format on

template <typename T, std::size_t size>
T look_up(const named_t<T> (&table)[size], const std::string &name) {
    for (const auto &entry : table)
        if (name == entry.name) return entry.value;
    throw std::logic_error("the adaptor does not know '" + name + "'");
}

memory::data_type to_data_type(type_t type) {
    using dt = memory::data_type;
    const dt types[] = {dt::f32, dt::bf16, dt::f16, dt::s32, dt::s8, dt::u8};
    return types[int(type)];
}

memory::format_tag to_blocked_tag(const std::string &tag, std::size_t rank) {
    for (const auto &[name, value] : blocked_tags)
        if (std::string(name).find_first_of("123456789") == rank && spell_out(name, rank) == tag)
            return value;
    throw unsupported_t("the blocked tag " + tag + " is not known to benchdnn");
}

dnnl::post_ops to_post_ops(const problem_t &p) {
    dnnl::post_ops chain;
    for (const post_op_t &op : p.post_ops) {
        const std::string index = std::to_string(chain.len());
        if (op.kind == post_op_t::sum)
            chain.append_sum(op.alpha, op.zero_point,
                             op.type ? to_data_type(*op.type) : memory::data_type::undef);
        else if (op.kind == post_op_t::eltwise)
            chain.append_eltwise(to_algorithm(op.algorithm), op.alpha, op.beta);
        else if (op.kind == post_op_t::prelu)
            chain.append_prelu(p.at("slope." + index).mask);
        else if (op.algorithm == "select")
            chain.append_binary(algorithm::binary_select, to_desc(p.at("operand." + index)),
                                to_desc(p.at("condition." + index)));
        else
            chain.append_binary(to_algorithm(op.algorithm), to_desc(p.at("operand." + index)));
    }
    return chain;
}

} // namespace

int argument_id(const std::string &tensor) {
    const std::size_t dot = tensor.find('.');
    if (dot == std::string::npos) return look_up(arguments, tensor);
    const std::string kind = tensor.substr(0, dot), rest = tensor.substr(dot + 1);
    if (kind == "scales") return DNNL_ARG_ATTR_SCALES | argument_id(rest);
    if (kind == "zero_points") return DNNL_ARG_ATTR_ZERO_POINTS | argument_id(rest);
    const int index = std::stoi(rest);
    if (kind == "src") return DNNL_ARG_MULTIPLE_SRC + index;
    const int inner = kind == "slope"     ? DNNL_ARG_WEIGHTS
                      : kind == "operand" ? DNNL_ARG_SRC_1
                                          : DNNL_ARG_SRC_2;
    return DNNL_ARG_ATTR_MULTIPLE_POST_OP(index) | inner;
}

memory::desc to_desc(const dims_t &dims, type_t type, const format_t &format) {
    const memory::data_type dt = to_data_type(type);
    if (format.tag == "any") return {dims, dt, memory::format_tag::any};
    if (format.tag.empty()) return {dims, dt, format.strides};
    if (is_blocked(format)) return {dims, dt, to_blocked_tag(format.tag, dims.size())};
    if (format.parent.empty()) return {dims, dt, strides_of(format.tag, dims)};
    const memory::desc parent(format.parent, dt, strides_of(format.tag, format.parent));
    return parent.submemory_desc(dims, format.origin);
}

memory::desc to_desc(const tensor_t &tensor) {
    if (!tensor.runtime_mask) return to_desc(tensor.dims, tensor.type, tensor.format);
    // A stride is withheld too, unless it is 1.
    dims_t dims = tensor.dims, strides = to_desc(dims, tensor.type, tensor.format).get_strides();
    const std::size_t innermost = tensor.format.tag.empty()
                                      ? strides.size() - 1 - (strides.back() != 1)
                                      : tensor.format.tag.back() - 'a';
    for (std::size_t d = 0; d < dims.size(); ++d) {
        if (tensor.runtime_mask >> d & 1) dims[d] = DNNL_RUNTIME_DIM_VAL;
        if (d != innermost) strides[d] = DNNL_RUNTIME_DIM_VAL;
    }
    return {dims, to_data_type(tensor.type), strides};
}

algorithm to_algorithm(const std::string &name) { return look_up(algorithms, name); }

dnnl::primitive_attr to_attributes(const problem_t &p) {
    dnnl::primitive_attr attributes;
    for (const tensor_t &tensor : p.tensors) {
        const std::string target = tensor.name.substr(tensor.name.find('.') + 1);
        if (tensor.name.starts_with("scales."))
            attributes.set_scales(argument_id(target), tensor.mask, {}, to_data_type(tensor.type),
                                  tensor.is_on_host);
        if (tensor.name.starts_with("zero_points."))
            attributes.set_zero_points(argument_id(target), tensor.mask, {},
                                       to_data_type(tensor.type), tensor.is_on_host);
    }
    attributes.set_post_ops(to_post_ops(p));
    if (p.user_scratchpad) attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    if (p.deterministic) attributes.set_deterministic(true);
    using mode = dnnl::fpmath_mode;
    const mode modes[] = {mode::strict, mode::bf16, mode::f16, mode::tf32, mode::any};
    attributes.set_fpmath_mode(modes[choice(p.fpmath, "strict bf16 f16 tf32 any")]);
    using sum = dnnl::accumulation_mode;
    const sum sums[] = {sum::strict, sum::relaxed, sum::any, sum::s32, sum::f32, sum::f16};
    attributes.set_accumulation_mode(sums[choice(p.accumulation, accumulation_names)]);
#ifdef BENCHDNN_KILN
    // A plan is cut for the largest team of its descriptor, which the timed shares stand for.
    if (p.timed) attributes.set_max_threads(p.shares);
    if (!p.algorithms.empty())
        attributes.set_algorithms(p.algorithms == "fast" ? kiln::algorithms::fast
                                                         : kiln::algorithms::direct);
    attributes.set_padding_mode(kiln::padding_mode(choice(p.padding, padding_names)));
    if (p.max_weights_growth > 0) attributes.set_max_weights_growth(p.max_weights_growth);
#endif
    return attributes;
}

} // namespace benchdnn
