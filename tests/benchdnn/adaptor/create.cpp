// Creates the primitive of each driver.
#include "translate.hpp"

#include "../geometry.hpp"
#include "../text.hpp"

namespace benchdnn {
namespace {

using dnnl::algorithm;
using dnnl::memory;
using dnnl::prop_kind;

struct creator_t {
    const dnnl::engine &engine;
    const problem_t &p;
    const dnnl::primitive_attr attributes = to_attributes(p);
    const prop_kind propagation = p.direction == direction_t::inference
                                      ? prop_kind::forward_inference
                                      : prop_kind::forward_training;

    // Empty if the problem has neither this tensor nor its gradient.
    memory::desc desc(const std::string &name) const {
        return p.find(name) || p.find("diff_" + name) ? to_desc(p.at(name)) : memory::desc();
    }
    dims_t each(dim_t axis_t::*field) const { return with_axes({}, p.axes, field); }

    template <typename Primitive, typename... Arguments>
    created_t make(const Arguments &...arguments) const {
        const typename Primitive::primitive_desc descriptor(engine, arguments..., attributes);
        return {descriptor, Primitive(descriptor)};
    }

    template <typename Forward, typename BackwardData, typename BackwardWeights>
    created_t convolution(algorithm method) const {
        const dims_t strides = each(&axis_t::stride), dilations = each(&axis_t::dilation);
        const dims_t left = each(&axis_t::left), right = each(&axis_t::right);
        const memory::desc src = desc("src"), weights = desc("wei"), bias = desc("bia"),
                           dst = desc("dst");
        if (p.find("dst"))
            return make<Forward>(propagation, method, src, weights, bias, dst, strides, dilations,
                                 left, right);

        // The forward problem has the one type that the two inputs of this direction share.
        const auto forward = [&](const char *name) {
            return to_desc(p.at(name).dims, p.at("dst").type, {});
        };
        const typename Forward::primitive_desc hint(engine, propagation, method, forward("src"),
                                                    forward("wei"), forward("dst"), strides,
                                                    dilations, left, right);
        if (p.direction == direction_t::backward_data)
            return make<BackwardData>(method, src, weights, dst, strides, dilations, left, right,
                                      hint);
        return make<BackwardWeights>(method, src, weights, bias, dst, strides, dilations, left,
                                     right, hint);
    }

    created_t eltwise() const {
        const algorithm function = to_algorithm(p.algorithm);
        const memory::desc data = to_desc(p.tensors[0]);
        if (p.direction != direction_t::backward_data)
            return make<dnnl::eltwise_forward>(propagation, function, data, desc("dst"), p.alpha,
                                               p.beta);
        const dnnl::eltwise_forward::primitive_desc hint(engine, propagation, function, data, data,
                                                         p.alpha, p.beta);
        return make<dnnl::eltwise_backward>(function, desc("diff_src"), desc("diff_dst"), data,
                                            p.alpha, p.beta, hint);
    }

    created_t normalization() const {
        using flags_t = dnnl::normalization_flags;
        flags_t flags = flags_t::none;
        if (p.find("variance") && !p.at("variance").output) flags |= flags_t::use_global_stats;
        if (p.find("scale")) flags |= flags_t::use_scale;
        if (p.find("shift")) flags |= flags_t::use_shift;
        if (p.fused_relu)
            flags |= p.find("src1") ? flags_t::fuse_norm_add_relu : flags_t::fuse_norm_relu;
        if (p.is_rms) flags |= flags_t::rms_norm;
        const memory::desc src = desc("src"), dst = desc("dst");
        if (p.driver == "bnorm")
            return make<dnnl::batch_normalization_forward>(propagation, src, dst, p.alpha, flags);
        if (p.driver == "gnorm")
            return make<dnnl::group_normalization_forward>(propagation, src, dst, p.groups, p.alpha,
                                                           flags);
        const memory::desc scale = desc(p.find("scale") ? "scale" : "shift");
        const auto scale_type = scale.is_zero() ? memory::data_type::f32 : scale.get_data_type();
        return make<dnnl::layer_normalization_forward>(propagation, src, dst, desc("variance"),
                                                       scale_type, p.alpha, flags);
    }

    created_t attention() const {
#ifdef BENCHDNN_KILN
        return make<dnnl::attention_forward>(desc("queries"), desc("keys"), desc("values"),
                                             desc("mask"), desc("dst"), p.alpha,
                                             dnnl::causal_mask(choice(p.algorithm, causal_names)));
#else
        throw unsupported_t("oneDNN has no primitive for --" + p.driver);
#endif
    }

    std::vector<memory::desc> sources() const {
        std::vector<memory::desc> descs;
        for (const tensor_t &tensor : p.tensors)
            if (tensor.name.starts_with("src.")) descs.push_back(to_desc(tensor));
        return descs;
    }
};

} // namespace

created_t create_primitive(const dnnl::engine &engine, const problem_t &p) {
    using namespace dnnl;
    const creator_t c{engine, p};
    if (p.driver == "conv")
        return c.convolution<convolution_forward, convolution_backward_data,
                             convolution_backward_weights>(to_algorithm(p.algorithm));
    if (p.driver == "deconv")
        return c.convolution<deconvolution_forward, deconvolution_backward_data,
                             deconvolution_backward_weights>(p.algorithm == "wino"
                                                                 ? algorithm::deconvolution_winograd
                                                                 : algorithm::deconvolution_direct);
    if (p.driver == "eltwise") return c.eltwise();
    if (p.driver == "attention") return c.attention();
    if (p.driver.ends_with("norm")) return c.normalization();

    const memory::desc src = c.desc("src"), dst = c.desc("dst");
    if (p.driver == "matmul") return c.make<matmul>(src, c.desc("wei"), c.desc("bia"), dst);
    if (p.driver == "ip")
        return c.make<inner_product_forward>(c.propagation, src, c.desc("wei"), c.desc("bia"), dst);
    if (p.driver == "reorder") return c.make<reorder>(src, engine, dst);
    if (p.driver == "sum") return c.make<sum>(dst, p.factors, c.sources());
    if (p.driver == "concat") return c.make<concat>(dst, p.axis, c.sources());

    if (p.driver == "prelu")
        return c.make<prelu_forward>(c.propagation, src, c.desc("slopes"), dst);
    if (p.driver == "shuffle")
        return c.make<shuffle_forward>(c.propagation, src, dst, p.axis, int(p.groups));

    const algorithm method = to_algorithm(p.algorithm);
    if (p.driver == "reduction") return c.make<reduction>(method, src, dst, p.alpha, p.beta);
    if (p.driver == "lrn")
        return c.make<lrn_forward>(c.propagation, method, src, dst, p.local_size, p.alpha, p.beta,
                                   p.k);
    if (p.find("src2")) return c.make<binary>(method, src, c.desc("src1"), c.desc("src2"), dst);
    if (p.driver == "binary") return c.make<binary>(method, src, c.desc("src1"), dst);
    if (p.driver == "softmax")
        return c.make<softmax_forward>(c.propagation, method, src, dst, p.axis);
    if (p.driver == "resampling")
        return c.make<resampling_forward>(c.propagation, method, src, dst);
    if (p.driver == "pool")
        return c.make<pooling_forward>(c.propagation, method, src, dst, c.each(&axis_t::stride),
                                       c.each(&axis_t::kernel), c.each(&axis_t::dilation),
                                       c.each(&axis_t::left), c.each(&axis_t::right));
    throw std::logic_error("the adaptor does not know --" + p.driver);
}

} // namespace benchdnn
