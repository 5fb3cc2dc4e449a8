// A quantized 3x3 convolution with ReLU, packed once and run at two image sizes.
#include <cstdint>
#include <cstdio>
#include <vector>

#include <kiln/quantized.hpp>

namespace q = kiln::quantized;

int main() try {
    // Eight filters of 3 channels by 3 x 3 taps. Each weight is 4 * 0.25, and so 1.
    const std::vector<int8_t> filters(216, 4);
    const std::vector<float> bias(8, 0.5F);

    const q::weights weights(filters.data(), {8, 3, 3, 3}, {.scales = {0.25F}});
    const q::convolution conv(weights, bias, {.stride = {2}, .padding = {1}});

    for (const int64_t side : {8, 30}) {
        // Each pixel is (130 - 128) * 0.5, and so 1.
        const std::vector<uint8_t> pixels(side * side * 3, 130);

        const q::tensor x(pixels.data(), {1, 3, side, side}, q::layout::channels_last, 0.5F, 128);
        const q::tensor y = conv.run(x, {0.25F, 10}, {.activation = q::relu});
        const uint8_t *const values = y.data<uint8_t>();

        // The first output sees 2 x 2 pixels of three channels, and the bias.
        const float corner = float(values[0] - y.zero_point) * y.scale;
        std::printf("%ld x %ld pixels give %ld x %ld; the corner is %g\n", side, side, y.dims()[2],
                    y.dims()[3], corner);
        if (corner != 12.5F) return 1;

        // The same layer added to y, in place. The sum has a scale and a zero point of its own.
        const q::tensor sum = conv.run(x, q::tensor(y.values, 0.5F, 0), {.add = y});

        const float doubled = float(values[0] - sum.zero_point) * sum.scale;
        std::printf("added to itself, the corner is %g\n", doubled);
        if (doubled != 25) return 1;
    }
    return 0;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
