// Quantized tensors and weights, and the limits on their scales and zero points.
#include "quantized/tensor.hpp"

#include <array>
#include <cmath>

#include "common/error.hpp"
#include "common/tensor/layout.hpp"

namespace kiln::impl::quantized {
namespace {

using enum detail::data_type;

void check_scale(const char *name, float scale) {
    require(scale > 0 && std::isfinite(scale), "the scale of ", name,
            " must be positive and finite, but is ", scale);
}

void check_zero_point(const char *name, int32_t zero_point, memory::data_type type) {
    const int lowest = type == u8 ? 0 : INT8_MIN, highest = lowest + UINT8_MAX;
    require(zero_point >= lowest && zero_point <= highest, "the zero point of ", name,
            " must be from ", lowest, " to ", highest, " for ", type, ", but is ", zero_point);
}

} // namespace

// Never destroyed: layers may run during exit.
const engine &cpu_engine() {
    static const auto *const cpu = new engine(engine::kind::cpu, 0);
    return *cpu;
}

memory::desc dense_desc(const memory::dims &dims, memory::data_type type, api::layout layout) {
    using enum detail::format_tag;
    require(dims.size() >= 3 && dims.size() <= 5, "a tensor must have 3 to 5 axes, but has ",
            dims.size());
    constexpr std::array first = {ncw, nchw, ncdhw}, last = {nwc, nhwc, ndhwc};
    return {dims, type, (layout == api::layout::channels_last ? last : first)[dims.size() - 3]};
}

void check_quantization(const char *name, const api::tensor &tensor, memory::data_type type) {
    require(is_int8(type) || type == f32, name, " must be u8, s8 or f32, but is ", type);
    if (type == f32)
        return require(tensor.scale == 1 && tensor.zero_point == 0, name,
                       " is f32, so its scale and zero point must be 1 and 0, but are ",
                       tensor.scale, " and ", tensor.zero_point);
    check_scale(name, tensor.scale);
    check_zero_point(name, tensor.zero_point, type);
}

void check_dims(const char *name, const memory::desc &desc, const memory::dims &expected) {
    if (const memory::dims given = desc.get_dims(); given != expected)
        require(false, name, " must be ", name_of_sizes(expected), ", but is ",
                name_of_sizes(given));
}

void check_quantization(const api::weight_quantization &quantization, memory::dim channels) {
    const auto check_length = [&](const char *name, size_t length) {
        require(length == 1 || dim_t(length) == channels, "the weights must have one ", name,
                ", or one for each of the ", channels, " output channels, but have ", length);
    };
    check_length("scale", quantization.scales.size());
    check_length("zero point", quantization.zero_points.size());
    for (const float scale : quantization.scales) check_scale("the weights", scale);
    for (const int32_t point : quantization.zero_points) check_zero_point("the weights", point, s8);
}

void check_bias(const api::bias &bias, memory::dim channels) {
    const auto check = [&](const auto *values) {
        if (values != nullptr)
            require(dim_t(values->size()) == channels, "the bias must have ", channels,
                    " values, one for each output channel, but has ", values->size());
    };
    check(std::get_if<std::vector<float>>(&bias));
    check(std::get_if<std::vector<int32_t>>(&bias));
}

} // namespace kiln::impl::quantized

namespace kiln::quantized {

using impl::quantized::cpu_engine;

tensor::tensor(void *buffer, memory::data_type type, const memory::dims &adims, layout alayout,
               float ascale, int32_t azero_point)
    : tensor(memory(impl::quantized::dense_desc(adims, type, alayout), cpu_engine(), buffer),
             ascale, azero_point) {}

void *tensor::buffer_of(memory::data_type expected) const {
    impl::require(type() == expected, "data() was asked for ", expected, ", but the tensor is ",
                  type());
    return values.get_data_handle();
}

weights::weights(const int8_t *buffer, const memory::dims &adims, weight_quantization aquantization)
    : weights(memory({adims, memory::data_type::s8, memory::dims()}, cpu_engine(),
                     const_cast<int8_t *>(buffer)),
              std::move(aquantization)) {}

} // namespace kiln::quantized
