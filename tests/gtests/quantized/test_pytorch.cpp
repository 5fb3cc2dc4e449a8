// Small cases whose results PyTorch computed.
#include <gtest/gtest.h>

#include "kiln/kiln.hpp"
#include "kiln/quantized.hpp"

namespace kiln::quantized {
namespace {

using enum detail::data_type;

// Values in row-major order.
struct stored_t {
    memory::data_type type = undef;
    memory::dims dims;
    float scale = 1;
    int32_t zero_point = 0;
    std::vector<float> values;
};

struct case_t {
    const char *name;
    geometry window;
    activation function;
    weight_quantization quantization;
    std::vector<float> real_bias;
    stored_t kernel, input, add, expected;
};

void copy(const memory &from, const memory &to) {
    reorder(from, to).execute(stream(from.get_engine()), from, to);
}

tensor load(const stored_t &stored, layout order) {
    if (stored.type == undef) return {};
    tensor loaded(KILN_MEMORY_ALLOCATE, stored.type, stored.dims, order, stored.scale,
                  stored.zero_point);
    copy(tensor(stored.values.data(), stored.dims, layout::channels_first, 1, 0).values,
         loaded.values);
    return loaded;
}

void expect_close(const tensor &result, const stored_t &expected) {
    ASSERT_EQ(result.dims(), expected.dims);
    ASSERT_EQ(result.type(), expected.type);
    std::vector<float> values(expected.values.size());
    copy(result.values, tensor(values.data(), expected.dims, layout::channels_first, 1, 0).values);
    size_t inexact = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_NEAR(values[i], expected.values[i], expected.type == f32 ? 1e-5 : 1) << "at " << i;
        inexact += size_t(expected.type != f32 && values[i] != expected.values[i]);
    }
    EXPECT_LE(inexact, 1 + values.size() / 10);
}

void check(const case_t &c, layout order) {
    SCOPED_TRACE(c.name);
    const weights given(load(c.kernel, order).values, c.quantization);
    const bias offsets = c.real_bias.empty() ? bias() : bias(c.real_bias);
    const tensor input = load(c.input, order);
    const output wanted(c.expected.scale, c.expected.zero_point, c.expected.type);
    const fusion after{load(c.add, order), c.function};

    const convolution layer(given, offsets, c.window);
    EXPECT_EQ(layer.output_dims(c.input.dims), c.expected.dims);
    expect_close(layer.run(input, wanted, after), c.expected);

    const tensor own(KILN_MEMORY_ALLOCATE, c.expected.type, c.expected.dims, order,
                     c.expected.scale, c.expected.zero_point);
    conv_pointwise(input, packed_weights(given, c.window), c.quantization, offsets, c.window, own,
                   after);
    expect_close(own, c.expected);
}

TEST(quantized, agrees_with_pytorch_on_every_isa_and_layout) {
    const case_t cases[] = {
#include "quantized/pytorch_cases.inc"
    };
    for (const cpu_isa isa : {cpu_isa::sse41, cpu_isa::avx2, cpu_isa::isa_default}) {
        set_max_cpu_isa(isa);
        for (const case_t &c : cases)
            for (const layout order : {layout::channels_last, layout::channels_first})
                check(c, order);
    }
}

} // namespace
} // namespace kiln::quantized
