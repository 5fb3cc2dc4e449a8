// <kiln/quantized.hpp>, matmul and examples/classify as C functions, through which Python runs them
// beside PyTorch.
#include <algorithm>
#include <string>

#include "kiln/quantized.hpp"
#include "network.hpp"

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

// A computation that is ready to run on the caller's buffers.
using task_t = std::function<void()>;

task_t half_product(int64_t m, int64_t n, int64_t k, void *src, void *weights, void *dst) {
    using enum kiln::detail::data_type;
    using tag = memory::format_tag;
    const kiln::engine cpu(kiln::engine::kind::cpu, 0);
    const kiln::stream stream(cpu);
    const kiln::matmul::primitive_desc pd(cpu, {{m, k}, f32, tag::ab}, {{k, n}, f16, tag::any},
                                          {{m, n}, f32, tag::ab});
    const memory plain({{k, n}, f32, tag::ba}, cpu, weights), packed(pd.weights_desc(), cpu);
    kiln::reorder(plain, packed).execute(stream, plain, packed);
    const std::unordered_map<int, memory> arguments{
        {KILN_ARG_SRC, memory(pd.src_desc(), cpu, src)},
        {KILN_ARG_WEIGHTS, packed},
        {KILN_ARG_DST, memory(pd.dst_desc(), cpu, dst)}};
    return [=, product = kiln::matmul(pd)] { product.execute(stream, arguments); };
}

constexpr int image_values = 3 * classify::image_side * classify::image_side;

task_t resnet(const char *model, const char *precision, const float *calibration, int64_t images,
              const float *image, float *logits) {
    std::vector<classify::image_t> list(images);
    for (int64_t i = 0; i < images; ++i)
        list[i].assign(calibration + i * image_values, calibration + (i + 1) * image_values);
    return [=, network =
                   classify::make_network(classify::read_model(model), precision, list)]() mutable {
        std::ranges::copy(network.run({image, image_values}), logits);
    };
}

// The message of what `work` threw, or null.
template <typename work_t>
const char *attempt(const work_t &work) {
    static std::string message;
    try {
        work();
        return nullptr;
    } catch (const std::exception &error) {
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

KILN_API const char *bridge_half_product(int64_t m, int64_t n, int64_t k, void *src, void *weights,
                                         void *dst, void **task) {
    return attempt([&] { *task = new task_t(half_product(m, n, k, src, weights, dst)); });
}

KILN_API const char *bridge_resnet(const char *model, const char *precision,
                                   const float *calibration, int64_t images, const float *image,
                                   float *logits, void **task) {
    return attempt(
        [&] { *task = new task_t(resnet(model, precision, calibration, images, image, logits)); });
}

KILN_API const char *bridge_run_task(const void *task) {
    return attempt(*static_cast<const task_t *>(task));
}

KILN_API void bridge_free_task(void *task) { delete static_cast<task_t *>(task); }

KILN_API const char *bridge_read_image(const char *path, float *image) {
    return attempt([&] { std::ranges::copy(classify::read_image(path), image); });
}
}
