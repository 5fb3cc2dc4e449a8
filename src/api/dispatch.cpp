// Walks an implementation list, and records why each candidate declined.
#include "api/dispatch.hpp"

#include <strings.h>

#include <utility>

#include "common/runtime/team.hpp"
#include "common/runtime/verbose.hpp"

namespace kiln::impl {
namespace {

const char *name_of_family(primitive::kind kind) {
    using enum primitive::kind;
    switch (kind) {
    case reorder: return "reorder";
    case concat: return "concat";
    case sum: return "sum";
    case convolution: return "convolution";
    case deconvolution: return "deconvolution";
    case eltwise: return "eltwise";
    case batch_normalization: return "batch_normalization";
    case inner_product: return "inner_product";
    case binary: return "binary";
    case matmul: return "matmul";
    case attention: return "attention";
    case resampling: return "resampling";
    case pooling: return "pooling";
    case softmax: return "softmax";
    case layer_normalization: return "layer_normalization";
    case group_normalization: return "group_normalization";
    case lrn: return "lrn";
    case reduction: return "reduction";
    case prelu: return "prelu";
    case shuffle: return "shuffle";
    default: return "primitive";
    }
}

algorithms algorithms_from_environment() {
    const char *value = std::getenv("KILN_ALGORITHMS");
    if (value == nullptr || *value == '\0') return algorithms::undef;
    if (strcasecmp(value, "direct") == 0) return algorithms::direct;
    require(strcasecmp(value, "fast") == 0, "KILN_ALGORITHMS must be direct or fast, but is '",
            value, "'");
    return algorithms::fast;
}

void require_distinct_outputs(const tensor_slot_t &slot) {
    if (slot.tensor.layout != layout_t::strided || is_empty(slot.tensor)) return;
    for (int axis = 0; axis < slot.tensor.ndims; ++axis)
        require(slot.tensor.dims[axis] == 1 || slot.tensor.strides[axis] != 0,
                argument_name_t{slot.id}, " is written, so no stride may be 0, but it is ",
                slot.tensor);
}

// Adds what the framework itself needs to a candidate's plan.
void complete(choice_t &choice) {
    const request_t &request = *choice.request;
    choice.signature.add(request.attributes);
    for (const tensor_slot_t &slot : choice.signature.tensors) {
        if (slot.tensor.is_any())
            throw std::logic_error(text(choice.plan.name, " chose no layout for ", slot.tensor));
        if (slot.role == role_t::output) require_distinct_outputs(slot);
    }
    for (values_slot_t &slot : choice.signature.values) {
        if (slot.of != arg::weights) continue;
        const attributes_t &given = request.given.attributes;
        const int mask = slot.id == arg::scales(slot.of) ? given.scale_mask(slot.of)
                                                         : given.zero_point_mask(slot.of);
        if (std::exchange(slot.mask, mask) == mask) continue;
        const dim_t columns = choice.signature.find(slot.of)->dims[0] * request.columns_per_group;
        choice.repeated.push_back({slot.id, choice.plan.scratchpad.book<int32_t>(columns)});
    }
    if (const dim_t bytes = choice.callers_scratch_bytes(); bytes > 0)
        choice.callers_scratch = *memory::desc({bytes}, data_type_t::u8, memory::dims()).get();
}

std::string summary_of(const parameters_t &p) {
    std::string summary;
    const auto add = [&](const char *name, const memory::dims &list) {
        if (!list.empty()) summary += text(" ", name, " ", name_of_sizes(list));
    };
    add("kernel", p.kernel);
    add("strides", p.strides);
    add("dilations", p.dilations);
    add("padding_l", p.padding_l);
    add("padding_r", p.padding_r);
    if (p.axis >= 0) summary += text(" axis ", p.axis);
    return summary;
}

} // namespace

std::shared_ptr<request_t> make_request(const engine &owner, primitive::kind kind,
                                        const primitive_attr &attr) {
    require(bool(owner), "a primitive descriptor needs an engine, but was given an empty handle");
    auto request =
        std::make_shared<request_t>(request_t{owner, kind, *attr.get(), attr.get()->attributes});
    attributes_t &attributes = request->attributes;
    attributes.post_ops = request->given.post_ops.chain;
    if (attributes.max_threads == 0) attributes.max_threads = openmp_threads();
    if (attributes.algorithms == algorithms::undef)
        attributes.algorithms = algorithms_from_environment();
    return request;
}

std::shared_ptr<const choice_t> choose(const std::shared_ptr<const request_t> &request,
                                       size_t first) {
    const char *family = name_of_family(request->kind);
    const auto choice = std::make_shared<choice_t>();
    choice->request = request;
    std::string reasons;
    for (size_t candidate = first; candidate < request->candidates.size(); ++candidate) {
        try {
            request->attempt(candidate, *choice);
        } catch (const error &declined) {
            if (declined.status != status::unimplemented) throw;
            const char *name = request->candidates[candidate];
            reasons += text("\n  ", name, ": ", declined.what());
            if (verbose_enabled())
                verbose_print(text("declined,", family, ",", name, ",", declined.what()));
            continue;
        }
        choice->candidate = candidate;
        complete(*choice);
        if (verbose_enabled())
            verbose_print(text("chosen,", summary_of(*choice), ",",
                               choice->plan.details ? choice->plan.details() : "", ",scratch ",
                               choice->plan.scratchpad.bytes()));
        return choice;
    }
    fail(status::unimplemented, text("no implementation takes this ", family, ":", reasons));
}

std::vector<tensor_t> checked_sources(const std::vector<memory::desc> &srcs) {
    require(!srcs.empty() && srcs.size() <= max_sources, "srcs must hold 1 to ", max_sources,
            " tensors, but holds ", srcs.size());
    std::vector<tensor_t> tensors;
    tensors.reserve(srcs.size());
    for (const memory::desc &src : srcs) {
        const int id = arg::multiple_src(int(tensors.size()));
        require_fixed_tensor(id, *src.get());
        require(!src.get()->is_any(), argument_name_t{id}, " needs a layout, but it is `any`");
        tensors.push_back(*src.get());
    }
    return tensors;
}

std::string summary_of(const choice_t &choice) {
    const request_t &request = *choice.request;
    std::string tensors, extras;
    for (const tensor_slot_t &slot : choice.signature.tensors)
        tensors += text(tensors.empty() ? "" : "; ", argument_name_t{slot.id}, " ", slot.tensor);
    for (const values_slot_t &slot : choice.signature.values)
        tensors += text("; ", argument_name_t{slot.id}, " mask ", slot.mask);
    constexpr std::array paddings{"", " reflect", " replicate", " circular"};
    extras = paddings[size_t(request.attributes.padding)];
    for (const post_op_t &op : request.attributes.post_ops)
        extras +=
            " +" + (op.alg == algorithm::undef ? text(op.kind) : text(algorithm_name_t{op.alg}));
    return text(name_of_family(request.kind), ",", choice.plan.name, ",",
                direction_name_t{request.parameters.prop}, ",", tensors, ",",
                algorithm_name_t{choice.alg}, summary_of(request.parameters), extras);
}

} // namespace kiln::impl
