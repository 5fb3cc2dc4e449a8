// A plugin that runs a convolution on OpenMP's threads, for plugin_host.c.
#include <kiln/kiln.hpp>

extern "C" int convolve() {
    using namespace kiln;
    const auto f32 = memory::data_type::f32;
    const engine cpu(engine::kind::cpu, 0);
    const memory::desc image({1, 64, 28, 28}, f32, memory::format_tag::nchw);
    const memory::desc weights({64, 64, 3, 3}, f32, memory::format_tag::oihw);
    std::vector<float> ones(64 * 28 * 28, 1), dst(ones.size());
    const convolution_forward::primitive_desc pd(cpu, prop_kind::forward_inference,
                                                 algorithm::convolution_direct, image, weights,
                                                 image, {1, 1}, {1, 1}, {1, 1});
    convolution_forward(pd).execute(stream(cpu),
                                    {{KILN_ARG_SRC, memory(image, cpu, ones.data())},
                                     {KILN_ARG_WEIGHTS, memory(weights, cpu, ones.data())},
                                     {KILN_ARG_DST, memory(image, cpu, dst.data())}});
    return int(dst[0]);
}
