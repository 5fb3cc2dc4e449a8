// <kiln/quantized.hpp> as C functions, through which Python runs it beside PyTorch.
#include <string>

#include "kiln/quantized.hpp"

namespace {

namespace q = kiln::quantized;
using kiln::memory;

// bridge.py has the same structs.
struct c_tensor_t {
    void *data;
    int64_t type, axes, dims[5], channels_last, zero_point;
    double scale;
};

struct c_layer_t {
    c_tensor_t weights;
    const float *scales, *bias;
    const int32_t *zero_points;
    int64_t scale_count, groups, transposed, stateless;
    int64_t stride[3], padding[3], padding_end[3], dilation[3], output_padding[3];
};

struct c_call_t {
    c_tensor_t input, output, add; // an output without data is allocated, and dropped
    int64_t activation;
    double alpha, beta;
};

// One of `whole` and `packed` is empty.
struct layer_t {
    q::weight_quantization quantization;
    q::bias bias;
    q::geometry geometry;
    q::convolution whole;
    q::packed_weights packed;
};

memory::dims list(const int64_t *values, int64_t count) { return {values, values + count}; }

q::tensor tensor_of(const c_tensor_t &t) {
    if (t.data == nullptr) return {};
    return {t.data,
            memory::data_type(t.type),
            list(t.dims, t.axes),
            t.channels_last != 0 ? q::layout::channels_last : q::layout::channels_first,
            float(t.scale),
            int32_t(t.zero_point)};
}

layer_t layer_of(const c_layer_t &c) {
    const int64_t axes = c.weights.axes - 2, *dims = c.weights.dims;
    layer_t layer;
    layer.quantization = {{c.scales, c.scales + c.scale_count},
                          {c.zero_points, c.zero_points + c.scale_count}};
    if (c.bias != nullptr)
        layer.bias =
            std::vector(c.bias, c.bias + (c.transposed != 0 ? dims[1] * c.groups : dims[0]));
    layer.geometry = {list(c.stride, axes),
                      list(c.padding, axes),
                      list(c.padding_end, axes),
                      list(c.dilation, axes),
                      c.groups,
                      c.transposed != 0,
                      list(c.output_padding, axes)};
    const q::weights weights(tensor_of(c.weights).values, layer.quantization);
    if (c.stateless != 0)
        layer.packed = q::packed_weights(weights, layer.geometry);
    else
        layer.whole = q::convolution(weights, layer.bias, layer.geometry);
    return layer;
}

void run(const layer_t &layer, const c_call_t &c) {
    const q::output output = c.output.data != nullptr
                                 ? q::output(tensor_of(c.output))
                                 : q::output(float(c.output.scale), int32_t(c.output.zero_point));
    const q::fusion fusion{tensor_of(c.add),
                           {kiln::algorithm(c.activation), float(c.alpha), float(c.beta)}};
    if (layer.whole)
        layer.whole.run(tensor_of(c.input), output, fusion);
    else
        q::conv_pointwise(tensor_of(c.input), layer.packed, layer.quantization, layer.bias,
                          layer.geometry, output, fusion);
}

// The message of what `work` threw, or null.
template <typename work_t>
const char *attempt(const work_t &work) {
    static std::string message;
    try {
        work();
        return nullptr;
    } catch (const kiln::error &error) {
        message = error.what();
        return message.c_str();
    }
}

} // namespace

extern "C" {

KILN_API const char *bridge_prepack(const void *description, void **layer) {
    return attempt(
        [&] { *layer = new layer_t(layer_of(*static_cast<const c_layer_t *>(description))); });
}

KILN_API const char *bridge_run(const void *layer, const void *call) {
    return attempt(
        [&] { run(*static_cast<const layer_t *>(layer), *static_cast<const c_call_t *>(call)); });
}

KILN_API void bridge_free(void *layer) { delete static_cast<layer_t *>(layer); }
}
