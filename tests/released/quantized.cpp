// The quantized operators of release 0.1.
#include <kiln/quantized.hpp>

#include "expect.hpp"

namespace q = kiln::quantized;
using kiln::memory;
using dims = memory::dims;
using type = memory::data_type;

int main() {
    const kiln::stream on(kiln::engine(kiln::engine::kind::cpu, 0));
    const std::vector<uint8_t> pixels(18, 12);
    const std::vector<int8_t> taps(18, 3);
    const q::tensor input(pixels.data(), {1, 2, 3, 3}, q::layout::channels_last, 0.5F, 10);
    expect(input.dims() == dims{1, 2, 3, 3} && input.type() == type::u8 && !q::tensor().values);
    expect(input.data<const uint8_t>() == pixels.data() && input.scale == 0.5F &&
           input.zero_point == 10);

    // Each of the 18 products is 1 * 4.
    const q::weight_quantization quantization{{2.F}, {1}};
    const q::weights weights(taps.data(), {1, 2, 3, 3}, quantization);
    const q::geometry geometry{{1}, {0}, {}, {1}, 1, false, {0}};
    const q::convolution layer(weights, std::vector<float>{8}, geometry);
    expect(!q::convolution() && std::get<std::vector<float>>(layer.get_bias())[0] == 8);
    const auto &[stride, padding, padding_end, dilation, groups, transposed, output_padding] =
        layer.get_geometry();
    expect(stride == geometry.stride && padding == geometry.padding &&
           padding_end == geometry.padding_end);
    expect(dilation == geometry.dilation && groups == geometry.groups &&
           transposed == geometry.transposed);
    expect(output_padding == geometry.output_padding);
    expect(layer.output_dims(input.dims()) == q::output_dims(input.dims(), {1, 2, 3, 3}, {}));

    expect(*layer.run(input, {2.F, 5}).data<uint8_t>() == 45);
    expect(*layer.run(input, {2.F, 5, type::s8}, {{}, q::relu}, on).data<int8_t>() == 45);
    const q::bias in_sums = std::vector<int32_t>{-2};
    expect(*layer.with_bias(in_sums).run(input, type::f32).data<float>() == 70);

    const q::tensor sum(KILN_MEMORY_ALLOCATE, type::f32, {1, 1, 1, 1}, q::layout::channels_first, 1,
                        0);
    *sum.data<float>() = 10;
    q::fusion fusion;
    fusion.add = q::tensor(sum.values, 1, 0);
    fusion.activation = {kiln::algorithm::eltwise_linear, 2, 1};
    const q::output into(sum);
    expect(into.into.values == sum.values && into.type == type::undef);
    expect(*layer.run(input, into, fusion).data<float>() == 181);
    expect(q::relu.function == kiln::algorithm::eltwise_relu && q::relu.alpha == 0 &&
           q::relu.beta == 0);

    const q::weights unpacked = layer.unpack();
    expect(unpacked.values.map_data<int8_t>()[17] == 3);
    expect(unpacked.quantization.scales[0] == 2 && unpacked.quantization.zero_points[0] == 1);
    const q::packed_weights packed(q::weights(unpacked.values), geometry);
    expect(!q::packed_weights() && *q::packed_weights(weights).unpack().map_data<int8_t>() == 3);
    expect(*q::conv_pointwise(input, packed, quantization, {}, geometry, type::f32).data<float>() ==
           72);
    expect(*q::conv_pointwise(input, packed, {}, {}, {}, type::f32, {}, on).data<float>() == 54);
    expect(*q::convolution(weights).run(input, type::f32).data<float>() == 72);
}
