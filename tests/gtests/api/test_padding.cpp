// What each padding mode reads, and who takes one.
#include "fixtures.hpp"

namespace kiln::test {
namespace {

primitive_attr padded_by(padding_mode mode) {
    primitive_attr attr;
    attr.set_padding_mode(mode);
    return attr;
}

// A convolution with one weight of 1 gives its padded source.
std::vector<float> padded_signal(padding_mode mode, memory::dim padding) {
    const desc src({1, 1, 4}, f32, tag::ncw), dst({1, 1, 4 + 2 * padding}, f32, tag::ncw);
    const desc weights({1, 1, 1}, f32, tag::oiw);
    const memory result(dst, cpu);
    convolution_forward({cpu,
                         inference,
                         algorithm::convolution_direct,
                         src,
                         weights,
                         dst,
                         {1},
                         {padding},
                         {padding},
                         padded_by(mode)})
        .execute(alone, {{KILN_ARG_SRC, holding(src, {1, 2, 3, 4})},
                         {KILN_ARG_WEIGHTS, holding(weights, {1})},
                         {KILN_ARG_DST, result}});
    return values_of(result);
}

TEST(padding, repeats_the_image_as_numpy_does) {
    using enum padding_mode;
    using floats = std::vector<float>;
    for (const cpu_isa isa : {get_effective_cpu_isa(), cpu_isa::sse41}) {
        const isa_cap_t cap(isa);
        EXPECT_EQ(padded_signal(zeros, 2), (floats{0, 0, 1, 2, 3, 4, 0, 0}));
        EXPECT_EQ(padded_signal(replicate, 2), (floats{1, 1, 1, 2, 3, 4, 4, 4}));
        EXPECT_EQ(padded_signal(reflect, 5), (floats{2, 3, 4, 3, 2, 1, 2, 3, 4, 3, 2, 1, 2, 3}));
        EXPECT_EQ(padded_signal(circular, 5), (floats{4, 1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4, 1}));
    }
}

TEST(padding, takes_no_copy_of_the_image) {
    layer_t layer{.src = {{1, 32, 2000, 2000}, f32, tag::nhwc},
                  .dst = {{1, 48, 2000, 2000}, f32, tag::nhwc},
                  .attr = padded_by(padding_mode::reflect)};
    layer.attr.set_max_threads(2);
    EXPECT_LT(layer.describe().query_s64(query::memory_consumption_s64), 8 << 20);
}

TEST(padding, is_for_forward_convolution_alone) {
    const layer_t l{.attr = padded_by(padding_mode::circular)};
    EXPECT_EQ(l.describe().get_primitive_attr().get_padding_mode(), padding_mode::circular);
    EXPECT_TRUE(is_not_offered({"only a forward convolution"}, [&] {
        deconvolution_forward::primitive_desc(cpu, inference, algorithm::deconvolution_direct,
                                              l.src, l.weights, l.dst, l.strides, l.padding,
                                              l.padding, l.attr);
    }));
    EXPECT_TRUE(is_not_offered({"only a forward convolution"}, [&] {
        convolution_backward_data::primitive_desc(cpu, l.alg, l.src, l.weights, l.dst, l.strides,
                                                  l.padding, l.padding, {}, l.attr);
    }));
    EXPECT_TRUE(is_invalid({"padding mode", "but is 4"}, [] { padded_by(padding_mode(4)); }));
    layer_t empty = l;
    empty.src = {{2, 32, 0, 20}, f32, tag::nchw};
    empty.dst = {{2, 48, 2, 20}, f32, tag::nchw};
    empty.padding = {2, 1};
    EXPECT_TRUE(is_invalid({"needs pixels to repeat"}, [&] { empty.describe(); }));
}

} // namespace
} // namespace kiln::test
