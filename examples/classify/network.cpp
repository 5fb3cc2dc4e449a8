// Each convolution is one primitive, with its bias, residual, ReLU and quantization fused.
#include "network.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

namespace classify {
namespace {

using namespace kiln;
using tag = memory::format_tag;
using type = memory::data_type;

const engine &cpu() {
    static const engine instance(engine::kind::cpu, 0);
    return instance;
}

template <typename value_t>
memory list_of(const std::vector<value_t> &values) {
    const type of = std::is_same_v<value_t, float> ? type::f32 : type::s32;
    memory list({{memory::dim(values.size())}, of, tag::x}, cpu());
    std::ranges::copy(values, list.map_data<value_t>());
    return list;
}

// One scale for each output channel, which takes its largest weight to ±127.
memory weights_scales(const layer_t &layer) {
    std::vector<float> scales(layer.dims[0], 1e-20F);
    const size_t filter = layer.weights.size() / scales.size();
    for (size_t i = 0; i < layer.weights.size(); ++i)
        scales[i / filter] = std::max(scales[i / filter], std::abs(layer.weights[i]) / 127);
    return list_of(scales);
}

struct activation_t {
    memory values;
    quantization_t quantization;
    std::shared_ptr<memory> buffer; // free for reuse once no activation holds it

    memory::desc desc() const { return values.get_desc(); }
    memory::dims dims() const { return desc().get_dims(); }
};

// A step under construction. kiln takes the masks now, and the values at each execution.
struct draft_t {
    primitive_attr attr;
    std::unordered_map<int, memory> arguments;

    void scale(int argument, int mask, const memory &scales) {
        attr.set_scales_mask(argument, mask);
        arguments[KILN_ARG_ATTR_SCALES | argument] = scales;
    }

    void bind(int argument, const activation_t &tensor) {
        arguments[argument] = tensor.values;
        if (tensor.desc().get_data_type() != type::u8) return;
        scale(argument, 0, list_of<float>({tensor.quantization.scale}));
        if (tensor.quantization.zero_point == 0) return;
        attr.set_zero_points_mask(argument, 0);
        arguments[KILN_ARG_ATTR_ZERO_POINTS | argument] =
            list_of<int32_t>({tensor.quantization.zero_point});
    }
};

class builder_t {
public:
    builder_t(type activations, std::span<const quantization_t> calibration)
        : type_(activations), calibration_(calibration) {}

    void build(const model_t &model) {
        activation_t x = input();
        x = convolve(model.stem, x, relu());
        x = max_pool(x);
        for (const block_t &block : model.blocks) x = residual_block(block, x);
        head(model.head, average_pool(x));
    }

    std::vector<step_t> steps;
    std::vector<std::shared_ptr<memory>> buffers;

private:
    static post_ops relu(post_ops before = {}) {
        before.append_eltwise(algorithm::eltwise_relu, 0, 0);
        return before;
    }

    quantization_t next_quantization() const {
        if (type_ != type::u8) return {};
        if (steps.size() >= calibration_.size())
            throw std::invalid_argument("int8 needs a calibration of this model");
        return calibration_[steps.size()];
    }

    // The output of the next step. A few buffers serve all layers, and so stay in the cache.
    activation_t allocate(const memory::dims &dims) {
        const memory::desc desc(dims, type_, tag::nhwc);
        auto buffer = std::ranges::find_if(buffers, [&](const std::shared_ptr<memory> &b) {
            return b.use_count() == 1 && b->get_desc().get_size() >= desc.get_size();
        });
        if (buffer == buffers.end())
            buffer = buffers.insert(buffer, std::make_shared<memory>(desc, cpu()));
        return {memory(desc, cpu(), (*buffer)->get_data_handle()), next_quantization(), *buffer};
    }

    activation_t input() {
        const memory::dims dims{1, 3, image_side, image_side};
        const memory planes({dims, type::f32, tag::nchw}, cpu(), KILN_MEMORY_NONE);
        activation_t dst = allocate(dims);
        draft_t draft{{}, {{KILN_ARG_SRC, planes}}};
        draft.bind(KILN_ARG_DST, dst);
        steps.push_back({reorder(planes, dst.values, draft.attr), draft.arguments});
        return dst;
    }

    // `describe` makes the primitive descriptor, which chooses the layout of the weights. One
    // reorder then converts or quantizes them, and packs them.
    template <typename primitive_t, typename describe_t>
    void add_layer(const layer_t &layer, const activation_t &src, const activation_t &dst,
                   const post_ops &ops, const describe_t &describe) {
        constexpr int per_output_channel = 1;
        draft_t draft, packing;
        draft.attr.set_post_ops(ops);
        draft.bind(KILN_ARG_SRC, src);
        draft.bind(KILN_ARG_DST, dst);
        if (type_ == type::u8) {
            const memory scales = weights_scales(layer);
            draft.scale(KILN_ARG_WEIGHTS, per_output_channel, scales);
            packing.scale(KILN_ARG_DST, per_output_channel, scales);
        }
        const memory bias = draft.arguments[KILN_ARG_BIAS] = list_of(layer.bias);
        const memory::desc any(layer.dims, type_ == type::u8 ? type::s8 : type_, tag::any);
        const typename primitive_t::primitive_desc pd = describe(any, bias.get_desc(), draft.attr);

        const memory plain({layer.dims, type::f32, memory::dims()}, cpu(),
                           const_cast<float *>(layer.weights.data()));
        const memory packed = draft.arguments[KILN_ARG_WEIGHTS] = memory(pd.weights_desc(), cpu());
        packing.arguments.insert({{KILN_ARG_FROM, plain}, {KILN_ARG_TO, packed}});
        reorder(plain, packed, packing.attr).execute(stream(cpu()), packing.arguments);
        steps.push_back({primitive_t(pd), draft.arguments});
    }

    void convolve_into(const activation_t &dst, const layer_t &layer, const activation_t &src,
                       const post_ops &ops) {
        const memory::dims strides(2, layer.stride), padding(2, layer.dims[2] / 2);
        add_layer<convolution_forward>(
            layer, src, dst, ops, [&](const auto &weights, const auto &bias, const auto &attr) {
                return convolution_forward::primitive_desc(
                    cpu(), prop_kind::forward_inference, algorithm::convolution_auto, src.desc(),
                    weights, bias, dst.desc(), strides, padding, padding, attr);
            });
    }

    activation_t convolve(const layer_t &layer, const activation_t &src, const post_ops &ops) {
        const memory::dim side = (src.dims()[2] - 1) / layer.stride + 1;
        activation_t dst = allocate({1, layer.dims[0], side, side});
        convolve_into(dst, layer, src, ops);
        return dst;
    }

    // The path's last convolution adds to the shortcut where that lies.
    activation_t residual_block(const block_t &block, const activation_t &src) {
        activation_t x = src;
        for (size_t i = 0; i + 1 < block.path.size(); ++i) x = convolve(block.path[i], x, relu());
        activation_t sum = block.shortcut ? convolve(*block.shortcut, src, {}) : src;
        post_ops add;
        add.append_sum(sum.quantization.scale, sum.quantization.zero_point);
        sum.quantization = next_quantization();
        convolve_into(sum, block.path.back(), x, relu(add));
        return sum;
    }

    void pool(algorithm alg, const activation_t &src, const activation_t &dst, memory::dim kernel,
              memory::dim padding, const primitive_attr &attr) {
        const pooling_forward::primitive_desc pd(
            cpu(), prop_kind::forward_inference, alg, src.desc(), dst.desc(), {2, 2},
            {kernel, kernel}, {0, 0}, {padding, padding}, {padding, padding}, attr);
        steps.push_back(
            {pooling_forward(pd), {{KILN_ARG_SRC, src.values}, {KILN_ARG_DST, dst.values}}});
    }

    activation_t max_pool(const activation_t &src) {
        const memory::dims dims = src.dims();
        activation_t dst = allocate({1, dims[1], dims[2] / 2, dims[3] / 2});
        dst.quantization = src.quantization;
        pool(algorithm::pooling_max, src, dst, 3, 1, {});
        return dst;
    }

    // Averages are far smaller than their largest terms, so they get a scale of their own. Both
    // tensors follow a ReLU, and have no zero point.
    activation_t average_pool(const activation_t &src) {
        const memory::dims dims = src.dims();
        activation_t dst = allocate({1, dims[1], 1, 1});
        post_ops rescale;
        if (type_ == type::u8)
            rescale.append_eltwise(algorithm::eltwise_linear,
                                   src.quantization.scale / dst.quantization.scale, 0);
        primitive_attr attr;
        attr.set_post_ops(rescale);
        pool(algorithm::pooling_avg_exclude_padding, src, dst, dims[2], 0, attr);
        return dst;
    }

    void head(const layer_t &layer, const activation_t &src) {
        const activation_t logits{memory({{1, layer.dims[0]}, type::f32, tag::nc}, cpu()), {}, {}};
        add_layer<inner_product_forward>(
            layer, src, logits, {}, [&](const auto &weights, const auto &bias, const auto &attr) {
                return inner_product_forward::primitive_desc(cpu(), prop_kind::forward_inference,
                                                             src.desc().reshape({1, layer.dims[1]}),
                                                             weights, bias, logits.desc(), attr);
            });
    }

    type type_;
    std::span<const quantization_t> calibration_;
};

} // namespace

network_t::network_t(const model_t &model, type type, std::span<const quantization_t> calibration)
    : stream_(cpu()) {
    builder_t builder(type, calibration);
    builder.build(model);
    steps_ = std::move(builder.steps);
    for (const auto &buffer : builder.buffers) buffers_.push_back(*buffer);
}

std::span<const float> network_t::run(std::span<const float> image, const observer_t &observe) {
    steps_.front().arguments.at(KILN_ARG_SRC).set_data_handle(const_cast<float *>(image.data()));
    for (size_t i = 0; i < steps_.size(); ++i) {
        steps_[i].primitive.execute(stream_, steps_[i].arguments);
        if (observe) observe(i, steps_[i].arguments.at(KILN_ARG_DST));
    }
    const memory &logits = steps_.back().arguments.at(KILN_ARG_DST);
    return {logits.map_data<const float>(), logits.get_desc().get_size() / sizeof(float)};
}

network_t make_network(const model_t &model, const std::string &precision,
                       std::span<const image_t> calibration_images) {
    if (precision == "f32") return {model, type::f32};
    if (precision == "bf16") return {model, type::bf16};
    if (precision == "int8") return {model, type::u8, calibrate(model, calibration_images)};
    throw std::invalid_argument("the precision must be f32, bf16 or int8, but is " + precision);
}

std::vector<float> softmax(std::span<const float> logits) {
    std::vector<float> values(logits.begin(), logits.end());
    const memory::desc row({memory::dim(values.size())}, type::f32, tag::x);
    const memory both(row, cpu(), values.data());
    const softmax_forward::primitive_desc pd(cpu(), prop_kind::forward_inference,
                                             algorithm::softmax_accurate, row, row, 0);
    softmax_forward(pd).execute(stream(cpu()), {{KILN_ARG_SRC, both}, {KILN_ARG_DST, both}});
    return values;
}

} // namespace classify
