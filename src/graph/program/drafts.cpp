// Says which primitive, with which arguments, does the work of each kind of node.
#include "api/fusion.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/machine/machine.hpp"
#include "cpu/x64/machine/tuning.hpp"
#include "graph/fusion/fusion.hpp"
#include "graph/program/draft.hpp"
#include "graph/program/portable.hpp"

namespace kiln::graph {
namespace {

namespace arg = impl::arg;
constexpr prop_kind inference = prop_kind::forward_inference;

// Fast algorithms do not repay their work on few rows. A matmul's descriptor cannot allow for that,
// since its rows are its batch, on which its results must not depend.
bool has_rows_for_fast(const node_t &product) {
    constexpr dim_t least_rows = 8;
    const dim_t rows = product.elements() / product.dims[product.channel_axis()];
    if (rows < least_rows || !product.is(op_t::matmul)) return rows >= least_rows;
    try {
        const impl::x64::machine_t machine = impl::x64::this_machine(1);
        return machine.isa != cpu_isa::avx512_core_amx || rows >= machine.tuning->least_split_rows;
    } catch (const error &) {
        return false; // the portable path has no fast algorithms
    }
}

memory::dims gaps_of(const dims_t &dilations) {
    memory::dims gaps = dilations;
    for (dim_t &gap : gaps) --gap;
    return gaps;
}

padding_mode padding_mode_of(fill_t fill) {
    switch (fill) {
    case fill_t::reflect: return padding_mode::reflect;
    case fill_t::edge: return padding_mode::replicate;
    case fill_t::wrap: return padding_mode::circular;
    default: return padding_mode::zeros;
    }
}

resampling_rule rule_of(const operation_t &resize) {
    using enum resampling_coordinates;
    using enum resampling_rounding;
    // In the order of coordinates_t and of rounding_t.
    constexpr std::array coordinates{half_pixel, pytorch_half_pixel, align_corners, asymmetric};
    constexpr std::array roundings{half_down, half_up, down, up};
    return {coordinates.at(size_t(resize.attributes.coordinates)),
            roundings.at(size_t(resize.attributes.rounding)), resize.scales};
}

algorithm algorithm_of(reduction_t reduction) {
    switch (reduction) {
    case reduction_t::sum: return algorithm::reduction_sum;
    case reduction_t::mean: return algorithm::reduction_mean;
    case reduction_t::max: return algorithm::reduction_max;
    case reduction_t::min: return algorithm::reduction_min;
    case reduction_t::product: return algorithm::reduction_mul;
    default: return algorithm::reduction_norm_lp_sum;
    }
}

class drafter_t {
public:
    drafter_t(const node_t &node, std::span<const place_t> operands, const place_t &result,
              const settings_t &settings)
        : node_(node), operands_(operands),
          settings_(settings), draft_{.node = &node, .result = result.layout} {
        attr_.set_max_threads(settings.threads);
        src_ = bind(arg::src, operands[slot::src]);
        dst_ = bind(arg::dst, result);
    }

    draft_t copy() && {
        draft_.chosen = reorder::primitive_desc(the_cpu(), src_, the_cpu(), dst_, attr_);
        return std::move(draft_);
    }

    draft_t step(std::span<const layer_t> followers) && {
        if (node_.is(op_t::cast) && node_.epilogue.empty()) return std::move(*this).copy();
        if (node_.is(op_t::cast)) {
            draft_.chosen = chain();
            return std::move(draft_);
        }
        append_post_ops(node_.epilogue, operands_);
        for (const layer_t &follower : followers) append_convolution(follower);
        if (node_.is_product())
            describe_product();
        else
            draft_.chosen = layer();
        return std::move(draft_);
    }

private:
    memory::desc bind(int id, const place_t &place) {
        if (place.storage == nullptr) return {};
        draft_.arguments.emplace_back(id, place);
        return desc_of(place.layout);
    }
    memory::desc bind(int id, int place) {
        return place < 0 ? memory::desc() : bind(id, operands_[place]);
    }

    void append_post_ops(std::span<const link_t> links, std::span<const place_t> operands) {
        for (const link_t &link : links) {
            const auto bound = [&](int id, int place) {
                return place < 0 ? memory::desc()
                                 : bind(arg::post_op(ops_.len(), id), operands[place]);
            };
            if (link.operand < 0)
                ops_.append_eltwise(link.function, link.alpha, link.beta);
            else if (link.function == algorithm::eltwise_relu)
                ops_.append_prelu(mask_of(bound(arg::weights, link.operand).get_dims()));
            else
                ops_.append_binary(link.function, bound(arg::src_1, link.operand),
                                   bound(arg::src_2, link.condition));
        }
        attr_.set_post_ops(ops_);
    }

    // The descriptor's dst is then that of the first convolution.
    void append_convolution(const layer_t &layer) {
        const node_t &node = *layer.node;
        const attributes_t &a = node.attributes;
        const int key = a.groups > 1 ? arg::depthwise(0) : arg::post_op(ops_.len(), 0);
        const type_t weights = node.operands[slot::weights]->type;
        const type_t bias = bind(key | arg::bias, layer.operands[slot::bias]).get_data_type();
        if (a.groups > 1)
            ops_.append_dw(weights, bias, node.type, a.kernel[0], a.strides[0], a.pads_begin[0]);
        else
            impl::append_pointwise(ops_, weights, bias, node.type, node.dims[1]);
        append_post_ops(node.epilogue, layer.operands);
        draft_.followers.push_back(&node);
        draft_.weights.push_back({key | arg::weights, &node});
        dst_ = memory::desc(node_.dims, node_.type, memory::format_tag::nhwc);
    }

    static int mask_of(const dims_t &dims) {
        int mask = 0;
        for (size_t axis = 0; axis < dims.size(); ++axis) mask |= int(dims[axis] != 1) << axis;
        return mask;
    }

    // The first link is the primitive, and the others are its post-ops.
    primitive_desc_base chain() {
        const std::span<const link_t> links = node_.epilogue;
        const bool is_prelu = links[0].function == algorithm::eltwise_relu && links[0].operand >= 0;
        const link_t first = is_prelu ? link_t{algorithm::eltwise_linear, 1, 0} : links[0];
        append_post_ops(links.subspan(is_prelu ? 0 : 1), operands_);
        if (first.operand < 0)
            return eltwise_forward::primitive_desc(the_cpu(), inference, first.function, src_, dst_,
                                                   first.alpha, first.beta, attr_);
        return binary::primitive_desc(the_cpu(), first.function, src_,
                                      bind(arg::src_1, first.operand),
                                      bind(arg::src_2, first.condition), dst_, attr_);
    }

    void set_int8_operands() {
        const int per_channel = node_.is(op_t::matmul)        ? 1 << (node_.rank() - 1)
                                : node_.attributes.groups > 1 ? 3
                                                              : 1;
        const auto mask_at = [&](int place) {
            return node_.operands[place]->elements() == 1 ? 0 : per_channel;
        };
        if (!bind(arg::scales(arg::weights), slot::scales).is_zero())
            attr_.set_scales_mask(arg::weights, mask_at(slot::scales));
        if (!bind(arg::zero_points(arg::src), slot::src_zero_point).is_zero())
            attr_.set_zero_points_mask(arg::src, 0);
        if (!bind(arg::zero_points(arg::weights), slot::weights_zero_points).is_zero())
            attr_.set_zero_points_mask(arg::weights, mask_at(slot::weights_zero_points));
    }

    void describe_product() {
        const node_t &plain = *node_.operands[slot::weights];
        const bool is_packed = packs(node_, slot::weights, settings_);
        const memory::desc weights =
            is_packed ? memory::desc(plain.dims, plain.type, memory::format_tag::any)
                      : bind(arg::weights, slot::weights);
        memory::desc bias = bind(arg::bias, slot::bias);
        if (node_.is(op_t::matmul) && !bias.is_zero()) {
            dims_t row(node_.rank(), 1);
            row.back() = node_.dims.back();
            bias = desc_of(dense(type_t::f32, row));
        }
        set_int8_operands();
        attr_.set_padding_mode(padding_mode_of(node_.attributes.fill));

        const algorithms usual =
            is_packed && has_rows_for_fast(node_) ? settings_.algorithms : algorithms::direct;

        draft_.describe = [&node = node_, src = src_, weights, bias, dst = dst_, attr = attr_,
                           usual,
                           open = settings_.algorithms](const weights_terms_t &terms) mutable {
            attr.set_algorithms(terms.form != nullptr  ? open
                                : terms.max_growth > 1 ? usual
                                                       : algorithms::direct);
            attr.set_max_weights_growth(terms.max_growth);
            return product(node, src, terms.form != nullptr ? *terms.form : weights, bias, dst,
                           attr);
        };
        if (is_packed)
            draft_.weights.insert(draft_.weights.begin(), {arg::weights, &node_});
        else
            draft_.chosen = draft_.describe({});
    }

    static primitive_desc_base product(const node_t &node, const memory::desc &src,
                                       const memory::desc &weights, const memory::desc &bias,
                                       const memory::desc &dst, const primitive_attr &attr) {
        if (node.is(op_t::matmul))
            return matmul::primitive_desc(the_cpu(), src, weights, bias, dst, attr);
        const attributes_t &a = node.attributes;
        if (node.is(op_t::deconvolution))
            return deconvolution_forward::primitive_desc(
                the_cpu(), inference, algorithm::deconvolution_direct, src, weights, bias, dst,
                a.strides, gaps_of(a.dilations), a.pads_begin, a.pads_end, attr);
        return convolution_forward::primitive_desc(
            the_cpu(), inference, algorithm::convolution_auto, src, weights, bias, dst, a.strides,
            gaps_of(a.dilations), a.pads_begin, a.pads_end, attr);
    }

    normalization_flags bind_scale_and_shift() {
        using enum normalization_flags;
        return (bind(arg::scale, slot::scale).is_zero() ? none : use_scale) |
               (bind(arg::shift, slot::shift).is_zero() ? none : use_shift) |
               (node_.is(op_t::rms_norm) ? rms_norm : none);
    }

    primitive_desc_base layer() {
        const attributes_t &a = node_.attributes;
        const engine &cpu = the_cpu();
        switch (node_.op) {
        case op_t::attention:
            draft_.arguments[0].first = KILN_ARG_QUERIES;
            attr_.set_algorithms(settings_.algorithms);
            return attention_forward::primitive_desc(
                cpu, src_, bind(KILN_ARG_KEYS, slot::keys), bind(KILN_ARG_VALUES, slot::values),
                bind(KILN_ARG_MASK, slot::mask), dst_, a.alpha,
                a.is_causal ? causal_mask::top_left : causal_mask::none, attr_);
        case op_t::layer_norm:
        case op_t::rms_norm:
            return layer_normalization_forward::primitive_desc(
                cpu, inference, src_, dst_, a.epsilon, bind_scale_and_shift(), attr_);
        case op_t::group_norm:
            return group_normalization_forward::primitive_desc(
                cpu, inference, src_, dst_, a.groups, a.epsilon, bind_scale_and_shift(), attr_);
        case op_t::softmax:
            return softmax_forward::primitive_desc(cpu, inference, a.algorithm, src_, dst_,
                                                   int(a.axis), attr_);
        case op_t::reduce:
            return reduction::primitive_desc(cpu, algorithm_of(a.reduction), src_, dst_,
                                             a.reduction == reduction_t::norm_l1 ? 1 : 2, 0, attr_);
        case op_t::pooling:
            return pooling_forward::primitive_desc(cpu, inference, a.algorithm, src_, dst_,
                                                   a.strides, a.kernel, gaps_of(a.dilations),
                                                   a.pads_begin, a.pads_end, attr_);
        case op_t::adaptive_pooling:
            return pooling_forward::primitive_desc(cpu, inference, a.algorithm, src_, dst_, attr_);
        case op_t::resize:
            return resampling_forward::primitive_desc(cpu, inference, a.algorithm, src_, dst_,
                                                      rule_of(node_), attr_);
        default: impl::fail(status::unimplemented, text("it does not take ", node_.source()->type));
        }
    }

    const node_t &node_;
    std::span<const place_t> operands_;
    const settings_t &settings_;
    draft_t draft_;
    primitive_attr attr_;
    post_ops ops_;
    memory::desc src_, dst_;
};

draft_t draft_portable(const node_t &node, const operation_t &operation,
                       std::span<const place_t> operands, const place_t &result) {
    draft_t draft{.node = &node, .result = result.layout};
    std::vector<layout_t> layouts;
    for (const place_t &operand : operands) {
        draft.arguments.emplace_back(arg::multiple_src(int(layouts.size())), operand);
        layouts.push_back(operand.layout);
    }
    draft.arguments.emplace_back(arg::dst, result);
    draft.portable = make_portable(operation, layouts, result.layout);
    return draft;
}

} // namespace

draft_t draft_step(std::span<const layer_t> layers, const place_t &result,
                   const settings_t &settings) {
    const node_t &node = *layers[0].node;
    if (has_portable_form(node.op) && !takes_epilogue(node))
        return draft_portable(node, node, layers[0].operands, result);
    return drafter_t(node, layers[0].operands, result, settings).step(layers.subspan(1));
}

draft_t draft_copy(const node_t &node, const place_t &from, const place_t &to,
                   const settings_t &settings) {
    draft_t draft = from.layout.type == type_t::s64
                        ? draft_portable(node, {op_t::cast, type_t::s64}, {&from, 1}, to)
                        : drafter_t(node, {&from, 1}, to, settings).copy();
    draft.is_copy = true;
    return draft;
}

bool reads_as_list(const node_t &node, size_t place) {
    for (const link_t &link : node.epilogue)
        if (link.operand == int(place)) return link.function == algorithm::eltwise_relu;
    if (node.is_product()) return place >= slot::bias && place < slot::of_products;
    return (node.is(op_t::layer_norm) || node.is(op_t::rms_norm) || node.is(op_t::group_norm)) &&
           (place == slot::scale || place == slot::shift);
}

bool packs(const node_t &node, size_t place, const settings_t &settings) {
    return settings.packs_weights && node.is_product() && place == slot::weights &&
           node.operands[place]->constant;
}

bool may_overwrite(const node_t &node, size_t place) {
    for (const link_t &link : node.epilogue)
        if (link.operand == int(place)) return link.function != algorithm::eltwise_relu;
    return place == slot::src &&
           (node.is(op_t::cast) || node.is(op_t::softmax) || node.is(op_t::layer_norm) ||
            node.is(op_t::rms_norm) || node.is(op_t::group_norm));
}

// A descriptor's own constructor would refuse inputs whose elements overlap, such as windows.
memory::desc desc_of(const layout_t &layout) {
    if (layout.dims.empty()) return desc_of({layout.type, {1}, {1}});
    impl::tensor_t tensor = impl::any_tensor(layout.dims, layout.type);
    tensor.layout = impl::layout_t::strided;
    std::ranges::copy(layout.strides, tensor.strides.begin());
    return impl::api_t::wrap(tensor);
}

const engine &the_cpu() {
    static const engine cpu(engine::kind::cpu, 0);
    return cpu;
}

} // namespace kiln::graph
