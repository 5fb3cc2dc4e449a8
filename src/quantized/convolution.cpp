// One call of a quantized convolution: its checks, and the arguments of its primitive.
#include "common/error.hpp"
#include "kiln/threadpool.hpp"
#include "quantized/packed.hpp"
#include "quantized/tensor.hpp"

namespace kiln::impl::quantized {

struct layer_t {
    api::packed_weights weights;
    api::weight_quantization quantization;
    api::bias bias;
    api::geometry geometry;
};

namespace {

using enum detail::data_type;

// What belongs to the layer, all of it checked.
struct parameters_t {
    const packed_t &weights;
    const shape_t &shape;
    const api::weight_quantization &quantization;
    const api::bias &bias;
};

// The arguments of one execution. They borrow the values, which must outlive them.
class arguments_t {
public:
    void set(int id, const memory &values) { map_.emplace(id, values); }

    template <typename value_t>
    void set_list(int id, const value_t *values, size_t count = 1, size_t axes = 1) {
        constexpr auto type = std::is_same_v<value_t, float> ? f32 : s32;
        static const auto *const one = new memory::desc(list_desc(1, type));
        set(id, memory(count == 1 && axes == 1 ? *one : list_desc(count, type, axes), cpu_engine(),
                       const_cast<value_t *>(values)));
    }

    void set_tensor(int id, const api::tensor &tensor) {
        set(id, tensor.values);
        set_list(KILN_ARG_ATTR_SCALES | id, &tensor.scale);
        set_list(KILN_ARG_ATTR_ZERO_POINTS | id, &tensor.zero_point);
    }

    void set_addend(const api::tensor &addend) {
        const auto operand = [](int step) {
            return KILN_ARG_ATTR_MULTIPLE_POST_OP(step) | KILN_ARG_SRC_1;
        };
        if (addend.type() == f32) return set(operand(0), addend.values);
        steps_ = {1 / addend.scale, 0, float(addend.zero_point), addend.scale};
        set(operand(addend_step), addend.values);
        for (const int step : {divide_step, zero_point_step, scale_step})
            set_list(operand(step), &steps_[step], 1, addend.values.get_desc().get_ndims());
    }

    void set_bias(const parameters_t &layer, float input_scale) {
        const auto *real = std::get_if<std::vector<float>>(&layer.bias);
        if (const auto *sums = std::get_if<std::vector<int32_t>>(&layer.bias)) {
            const std::vector<float> &scales = layer.quantization.scales;
            bias_.resize(sums->size());
            for (size_t i = 0; i < sums->size(); ++i)
                bias_[i] = float((*sums)[i]) * (input_scale * scales[scales.size() == 1 ? 0 : i]);
            real = &bias_;
        }
        if (real != nullptr) set_list(KILN_ARG_BIAS, real->data(), real->size());
    }

    const std::unordered_map<int, memory> &map() const { return map_; }

private:
    std::unordered_map<int, memory> map_;
    std::array<float, scale_step + 1> steps_{};
    std::vector<float> bias_;
};

const stream &default_stream() {
    static const auto *const openmp = new stream(cpu_engine());
    return *openmp;
}

api::tensor checked_output(const api::output &output, const memory::dims &dims,
                           memory::data_type input_type) {
    const api::tensor &into = output.into;
    const auto type = into.values ? into.type() : output.type == undef ? input_type : output.type;
    check_quantization("the output", into, type);
    if (!into.values)
        return {KILN_MEMORY_ALLOCATE,       type,       dims,
                api::layout::channels_last, into.scale, into.zero_point};
    check_dims("the output", into.values.get_desc(), dims);
    return into;
}

problem_t problem_of(const parameters_t &layer, const api::tensor &input, const api::tensor &output,
                     const api::fusion &fusion, const stream &on) {
    return {.shape = layer.shape,
            .src = input.values.get_desc(),
            .dst = output.values.get_desc(),
            .addend = fusion.add.values ? fusion.add.values.get_desc() : memory::desc(),
            .has_bias = !std::holds_alternative<std::monostate>(layer.bias),
            .weight_scales = layer.quantization.scales.size(),
            .weight_zero_points = zero_points_to_pass(layer.quantization),
            .activation = fusion.activation.function,
            .alpha = fusion.activation.alpha,
            .beta = fusion.activation.beta,
            .threads = threads_of(on)};
}

api::tensor run(const parameters_t &layer, const api::tensor &input, const api::output &wanted,
                const api::fusion &fusion, const stream &given) {
    require(bool(input.values), "the input must have values, but is an empty handle");
    require(is_int8(input.type()), "the input must be u8 or s8, but is ", input.type());
    check_quantization("the input", input, input.type());
    const memory::dims dims = layer.shape.output_dims(input.dims());
    if (fusion.add.values) {
        check_quantization("the tensor to add", fusion.add, fusion.add.type());
        check_dims("the tensor to add", fusion.add.values.get_desc(), dims);
    }
    api::tensor output = checked_output(wanted, dims, input.type());

    const stream &on = given ? given : default_stream();
    const packed_t::kernel_t kernel =
        layer.weights.kernel_for(problem_of(layer, input, output, fusion, on));
    const auto &[scales, zero_points] = layer.quantization;
    arguments_t arguments;
    arguments.set_tensor(KILN_ARG_SRC, input);
    arguments.set_tensor(KILN_ARG_DST, output);
    arguments.set(KILN_ARG_WEIGHTS, kernel.weights);
    arguments.set_list(KILN_ARG_ATTR_SCALES | KILN_ARG_WEIGHTS, scales.data(), scales.size());
    arguments.set_list(KILN_ARG_ATTR_ZERO_POINTS | KILN_ARG_WEIGHTS, zero_points.data(),
                       zero_points.size());
    arguments.set_bias(layer, input.scale);
    if (fusion.add.values) arguments.set_addend(fusion.add);
    kernel.convolution.execute(on, arguments.map());
    return output;
}

} // namespace
} // namespace kiln::impl::quantized

namespace kiln::quantized {

using namespace impl::quantized;

packed_weights::packed_weights(const weights &aweights, const geometry &ageometry)
    : packed_weights(aweights, ageometry, {}) {}

packed_weights::packed_weights(const weights &aweights, const geometry &ageometry,
                               const stream &astream) {
    impl::require(bool(aweights.values), "the weights must have values, but are an empty handle");
    const shape_t shape(aweights.values.get_desc().get_dims(), ageometry);
    reset(std::make_shared<packed_t>(aweights, shape, astream));
}

memory packed_weights::unpack() const { return unpack({}); }

memory packed_weights::unpack(const stream &astream) const { return get()->unpack(astream); }

convolution::convolution(const weights &aweights, const bias &abias, const geometry &ageometry)
    : convolution(aweights, abias, ageometry, {}) {}

convolution::convolution(const weights &aweights, const bias &abias, const geometry &ageometry,
                         const stream &astream) {
    const packed_weights packed(aweights, ageometry, astream);
    check_bias(abias, packed.get()->shape().output_channels);
    reset(std::make_shared<layer_t>(layer_t{packed, aweights.quantization, abias, ageometry}));
}

tensor convolution::run(const tensor &input, const output &aoutput, const fusion &afusion,
                        const stream &astream) const {
    const layer_t &layer = *get();
    const packed_t &packed = *layer.weights.get();
    return impl::quantized::run({packed, packed.shape(), layer.quantization, layer.bias}, input,
                                aoutput, afusion, astream);
}

memory::dims convolution::output_dims(const memory::dims &input_dims) const {
    return get()->weights.get()->shape().output_dims(input_dims);
}

convolution convolution::with_bias(const bias &abias) const {
    const layer_t &layer = *get();
    check_bias(abias, layer.weights.get()->shape().output_channels);
    convolution other;
    other.reset(std::make_shared<layer_t>(
        layer_t{layer.weights, layer.quantization, abias, layer.geometry}));
    return other;
}

weights convolution::unpack() const { return unpack({}); }

weights convolution::unpack(const stream &astream) const {
    return {get()->weights.unpack(astream), get()->quantization};
}

const bias &convolution::get_bias() const { return get()->bias; }

const geometry &convolution::get_geometry() const { return get()->geometry; }

tensor conv_pointwise(const tensor &input, const packed_weights &aweights,
                      const weight_quantization &aquantization, const bias &abias,
                      const geometry &ageometry, const output &aoutput, const fusion &afusion,
                      const stream &astream) {
    const packed_t &packed = *aweights.get();
    const shape_t &first = packed.shape();
    impl::require(ageometry.groups == first.groups, "groups must be ", first.groups,
                  ", as when the weights were packed, but is ", ageometry.groups);
    impl::require(ageometry.transposed == first.transposed, "transposed must be ",
                  first.transposed ? "true" : "false", ", as when the weights were packed, but is ",
                  ageometry.transposed ? "true" : "false");
    const shape_t shape(packed.dims(), ageometry);
    check_quantization(aquantization, shape.output_channels);
    check_bias(abias, shape.output_channels);
    return run({packed, shape, aquantization, abias}, input, aoutput, afusion, astream);
}

memory::dims output_dims(const memory::dims &input_dims, const memory::dims &weights_dims,
                         const geometry &ageometry) {
    return shape_t(weights_dims, ageometry).output_dims(input_dims);
}

} // namespace kiln::quantized
