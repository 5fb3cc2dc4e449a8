// Eltwise, binary, sum and batch normalization, each as a chain for the pointwise kernel.
#include "common/signature.hpp"
#include "common/threading.hpp"
#include "cpu/x64/glue/glue.hpp"
#include "cpu/x64/glue/pointwise.hpp"

namespace kiln::impl::x64 {
namespace {

using enum algorithm;
using kind_t = step_t::kind_t;

link_t load(int argument, const tensor_t &tensor) { return {kind_t::load, {}, {argument, tensor}}; }

link_t combine(algorithm alg, int argument, const tensor_t &tensor) {
    return {kind_t::binary, {alg}, {argument, tensor}};
}

link_t apply(algorithm alg, float alpha = 0, float beta = 0) {
    return {kind_t::eltwise, make_eltwise(alg, alpha, beta)};
}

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

// Each thread first works out the multiplier of every channel, which the chain then finds as one
// more argument.
class normalization_t : public executor_t {
public:
    static constexpr int multipliers_argument = -1;
    struct conf_t {
        pointwise_conf_t multipliers, outputs;
        scratch_t<char> scratch;
    };

    explicit normalization_t(const conf_t &conf)
        : multipliers_(conf.multipliers), outputs_(conf.outputs), scratch_(conf.scratch) {}

    void execute(const execution_t &execution) const override {
        parallel(execution, outputs_.threads(), outputs_.items(), [&](range_t items, int thread) {
            const extended_execution_t extended(execution, multipliers_argument,
                                                scratch_.get(execution, thread));
            multipliers_.run(extended, {0, multipliers_.items()}, thread);
            outputs_.run(extended, items, thread);
        });
    }

private:
    pointwise_t multipliers_, outputs_;
    scratch_t<char> scratch_;
};

tensor_t one_float_a_channel(tensor_t tensor) {
    const dim_t channels = tensor.dims[1];
    tensor.dims.fill(1);
    tensor.dims[1] = channels;
    tensor.type = data_type_t::f32;
    return tensor.as_row_major();
}

} // namespace

plan_t plan_eltwise(eltwise_desc_t &desc, const attributes_t &attributes) {
    if (desc.data.is_absent())
        return plan_chain("jit_eltwise", {arg::dst, desc.dst},
                          {load(arg::src, desc.src), apply(desc.alg, desc.alpha, desc.beta)},
                          attributes);
    eltwise_t function = make_eltwise(desc.alg, desc.alpha, desc.beta);
    function.alg = desc.alg;
    return plan_chain("jit_eltwise", {arg::diff_src, desc.src},
                      {load(uses_dst_for_backward(desc.alg) ? arg::dst : arg::src, desc.data),
                       {kind_t::derivative, function},
                       combine(binary_mul, arg::diff_dst, desc.dst)},
                      attributes);
}

plan_t plan_binary(binary_desc_t &desc, const attributes_t &attributes) {
    std::vector<link_t> links = {load(arg::src, desc.src0)};
    if (attributes.has_scales(arg::src))
        links.push_back(
            {kind_t::binary, {binary_mul}, {}, {.multipliers = {arg::scales(arg::src)}}});
    link_t &operation = links.emplace_back(combine(desc.alg, arg::src_1, desc.src1));
    operation.condition = {arg::src_2, desc.condition};
    if (attributes.has_scales(arg::src_1)) {
        operation.kind = kind_t::scaled_binary;
        operation.factor.multipliers = {arg::scales(arg::src_1)};
    }
    return plan_chain("jit_binary", {arg::dst, desc.dst}, links, attributes);
}

plan_t plan_sum(sum_desc_t &desc, const attributes_t &attributes) {
    std::vector<link_t> links = {load(arg::multiple_src(0), desc.srcs[0]),
                                 {kind_t::binary, {binary_mul}, {}, {desc.scales[0]}}};
    for (int i = 1; i < int(desc.srcs.size()); ++i)
        links.push_back({kind_t::scaled_binary,
                         {binary_add},
                         {arg::multiple_src(i), desc.srcs[i]},
                         {desc.scales[i]}});
    return plan_chain("jit_sum", {arg::dst, desc.dst}, links, attributes);
}

plan_t plan_batch_normalization(batch_normalization_desc_t &desc, const attributes_t &attributes) {
    constexpr int multipliers = normalization_t::multipliers_argument;
    const tensor_t channels = one_float_a_channel(desc.src);
    std::vector<link_t> first = {load(arg::variance, channels),
                                 {kind_t::binary, {binary_add}, {}, {desc.epsilon}},
                                 apply(eltwise_sqrt),
                                 apply(eltwise_pow, 1, -1)};
    if (desc.has_scale) first.push_back(combine(binary_mul, arg::scale, channels));

    std::vector<link_t> links = {load(arg::src, desc.src), combine(binary_sub, arg::mean, channels),
                                 combine(binary_mul, multipliers, channels)};
    if (desc.has_shift) links.push_back(combine(binary_add, arg::shift, channels));
    if (desc.fuses_add) links.push_back(combine(binary_add, arg::src_1, desc.src));
    if (desc.fuses_relu) links.push_back(apply(eltwise_relu));

    scratchpad_t scratchpad;
    normalization_t::conf_t conf{{{multipliers, channels}, first, 1, scratchpad},
                                 {{arg::dst, desc.dst},
                                  with_post_ops(links, desc.dst, attributes),
                                  attributes.max_threads,
                                  scratchpad},
                                 {}};
    conf.scratch = scratchpad.book<char>(channels.elements() * 4, conf.outputs.threads());
    return make_plan<normalization_t>(
        implementation_name("jit_batch_normalization", conf.outputs.isa), scratchpad, conf);
}

} // namespace kiln::impl::x64
