// Eltwise, prelu, binary, sum and batch normalization with given statistics, each as a chain for
// the pointwise kernel.
#include "common/problem/signature.hpp"
#include "common/runtime/edited_execution.hpp"
#include "common/runtime/threading.hpp"
#include "cpu/x64/pointwise/candidates.hpp"
#include "cpu/x64/pointwise/pointwise.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using kind_t = step_t::kind_t;

std::vector<link_t> with_post_ops(std::vector<link_t> links, const tensor_t &dst,
                                  attributes_t attributes) {
    attributes.scale_masks.clear();
    for (const link_t &link : links_of({dst, arg::dst, data_type_t::f32, {}}, attributes))
        links.push_back(link);
    return links;
}

plan_t plan_chain(const char *family, const bound_tensor_t &dst, const std::vector<link_t> &links,
                  const attributes_t &attributes) {
    scratchpad_t scratchpad;
    const pointwise_conf_t conf(dst, with_post_ops(links, dst.tensor, attributes),
                                attributes.max_threads, scratchpad);
    return make_plan<pointwise_t>(implementation_name(family, conf.isa), scratchpad, conf);
}

// Each thread first works out the multiplier of every channel, and perhaps an addend, which the
// chain then finds among its arguments.
class normalization_t : public executor_t {
public:
    static constexpr int multipliers_argument = -2, addends_argument = -3;
    struct conf_t {
        std::vector<pointwise_conf_t> of_channels;
        pointwise_conf_t outputs;
        scratch_t<char> multipliers, addends;
    };

    explicit normalization_t(const conf_t &conf)
        : of_channels_(conf.of_channels.begin(), conf.of_channels.end()), outputs_(conf.outputs),
          multipliers_(conf.multipliers), addends_(conf.addends) {}

    void execute(const execution_t &execution) const override {
        parallel(execution, outputs_.threads(), outputs_.items(), [&](range_t items, int thread) {
            const edited_execution_t extended(
                execution, {{multipliers_argument, multipliers_.get(execution, thread), nullptr},
                            {addends_argument, addends_.get(execution, thread), nullptr}});
            for (const pointwise_t &chain : of_channels_)
                chain.run(extended, {0, chain.items()}, thread);
            outputs_.run(extended, items, thread);
        });
    }

private:
    std::vector<pointwise_t> of_channels_;
    pointwise_t outputs_;
    scratch_t<char> multipliers_, addends_;
};

tensor_t one_float_a_channel(tensor_t tensor) {
    const dim_t channels = tensor.dims[1];
    tensor.dims.fill(1);
    tensor.dims[1] = channels;
    tensor.type = data_type_t::f32;
    return tensor.as_row_major();
}

} // namespace

plan_t jit_eltwise(eltwise_desc_t &desc, const attributes_t &attributes) {
    if (desc.data.is_absent())
        return plan_chain(
            "jit_eltwise", {arg::dst, desc.dst},
            {load_link({arg::src, desc.src}), eltwise_link(desc.alg, desc.alpha, desc.beta)},
            attributes);
    eltwise_t function = make_eltwise(desc.alg, desc.alpha, desc.beta);
    function.alg = desc.alg;
    return plan_chain(
        "jit_eltwise", {arg::diff_src, desc.src},
        {load_link({uses_dst_for_backward(desc.alg) ? arg::dst : arg::src, desc.data}),
         {kind_t::derivative, function},
         binary_link(binary_mul, {arg::diff_dst, desc.dst})},
        attributes);
}

plan_t jit_binary(binary_desc_t &desc, const attributes_t &attributes) {
    std::vector<link_t> links = {load_link({arg::src, desc.src0})};
    if (attributes.has_scales(arg::src))
        links.push_back(
            {kind_t::binary, {binary_mul}, {}, {.multipliers = {arg::scales(arg::src)}}});
    link_t &operation = links.emplace_back(binary_link(desc.alg, {arg::src_1, desc.src1}));
    operation.condition = {arg::src_2, desc.condition};
    if (attributes.has_scales(arg::src_1)) {
        operation.kind = kind_t::scaled_binary;
        operation.factor.multipliers = {arg::scales(arg::src_1)};
    }
    return plan_chain("jit_binary", {arg::dst, desc.dst}, links, attributes);
}

plan_t jit_sum(sum_desc_t &desc, const attributes_t &attributes) {
    std::vector<link_t> links = {load_link({arg::multiple_src(0), desc.srcs[0]}),
                                 {kind_t::binary, {binary_mul}, {}, {desc.scales[0]}}};
    for (int i = 1; i < int(desc.srcs.size()); ++i)
        links.push_back({kind_t::scaled_binary,
                         {binary_add},
                         {arg::multiple_src(i), desc.srcs[i]},
                         {desc.scales[i]}});
    return plan_chain("jit_sum", {arg::dst, desc.dst}, links, attributes);
}

plan_t jit_prelu(prelu_desc_t &desc, const attributes_t &attributes) {
    return plan_chain(
        "jit_prelu", {arg::dst, desc.dst},
        {load_link({arg::src, desc.src}), {kind_t::prelu, {}, {arg::weights, desc.weights}}},
        attributes);
}

plan_t jit_given_batch_normalization(normalization_desc_t &desc, const attributes_t &attributes) {
    const bool has_scale = !desc.scale.is_absent(), has_shift = !desc.shift.is_absent();
    const tensor_t channels = one_float_a_channel(desc.src);
    const bound_tensor_t multipliers{normalization_t::multipliers_argument, channels};
    const bound_tensor_t addends{normalization_t::addends_argument, channels};
    scratchpad_t scratchpad;
    std::vector<pointwise_conf_t> of_channels;
    std::vector<link_t> links = {load_link({arg::variance, channels}),
                                 {kind_t::binary, {binary_add}, {}, {desc.epsilon}},
                                 eltwise_link(eltwise_sqrt),
                                 eltwise_link(eltwise_pow, 1, -1)};
    if (has_scale) links.push_back(binary_link(binary_mul, {arg::scale, channels}));
    of_channels.emplace_back(multipliers, links, 1, scratchpad);

    const link_t multiply{kind_t::binary, {binary_mul}, multipliers};
    // A narrow type has too few digits to lose any when the mean is folded into the addend.
    if (size_of(desc.src.type) < 4) {
        links = {
            load_link({arg::mean, channels}), multiply, {kind_t::binary, {binary_mul}, {}, {-1}}};
        if (has_shift) links.push_back(binary_link(binary_add, {arg::shift, channels}));
        of_channels.emplace_back(addends, links, 1, scratchpad);
        links = {load_link({arg::src, desc.src}),
                 {kind_t::multiply_add, {}, multipliers, {}, addends}};
    } else {
        links = {load_link({arg::src, desc.src}), binary_link(binary_sub, {arg::mean, channels}),
                 multiply};
        if (has_shift)
            links.back() = {kind_t::multiply_add, {}, multipliers, {}, {arg::shift, channels}};
    }
    if (desc.fuses_add) links.push_back(binary_link(binary_add, {arg::src_1, desc.src}));
    if (desc.fuses_relu) links.push_back(eltwise_link(eltwise_relu));

    const pointwise_conf_t outputs({arg::dst, desc.dst}, with_post_ops(links, desc.dst, attributes),
                                   attributes.max_threads, scratchpad);
    const auto book = [&] {
        return scratchpad.book<char>(channels.elements() * 4, outputs.threads());
    };
    const normalization_t::conf_t conf{of_channels, outputs, book(), book()};
    return make_plan<normalization_t>(
        implementation_name("jit_batch_normalization", conf.outputs.isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
