// One convolution with bias and ReLU: describe it, pack the weights once, and run it.
#include <cmath>
#include <cstdio>
#include <vector>

#include <kiln/kiln.hpp>

using namespace kiln;
using tag = memory::format_tag;
constexpr auto f32 = memory::data_type::f32;

int main() try {
    const engine cpu(engine::kind::cpu, 0);
    stream on(cpu);

    // Sizes are always listed as N, C, H, W. The tag says how the elements lie in memory.
    const memory::desc src_desc({1, 16, 28, 28}, f32, tag::nhwc);
    const memory::desc dst_desc({1, 32, 28, 28}, f32, tag::nhwc);
    const memory::desc bias_desc({32}, f32, tag::x);
    const memory::dims weights_dims{32, 16, 3, 3};

    post_ops relu;
    relu.append_eltwise(algorithm::eltwise_relu, 0, 0);
    primitive_attr attr;
    attr.set_post_ops(relu);

    // With convolution_auto, kiln chooses the fastest algorithm, and with tag::any the layout of
    // the weights for it. convolution_direct keeps to plain sums of products.
    const convolution_forward::primitive_desc pd(
        cpu, prop_kind::forward_inference, algorithm::convolution_auto, src_desc,
        {weights_dims, f32, tag::any}, bias_desc, dst_desc, /*strides=*/{1, 1},
        /*padding_l=*/{1, 1}, /*padding_r=*/{1, 1}, attr);
    const convolution_forward convolution(pd);

    std::vector<float> src(16 * 28 * 28, 1), weights(32 * 16 * 3 * 3, 0.5F), bias(32, -40);
    std::vector<float> dst(32 * 28 * 28);

    const memory plain({weights_dims, f32, tag::oihw}, cpu, weights.data());
    const memory packed(pd.weights_desc(), cpu);
    reorder(plain, packed).execute(on, plain, packed);

    convolution.execute(on, {{KILN_ARG_SRC, memory(src_desc, cpu, src.data())},
                             {KILN_ARG_WEIGHTS, packed},
                             {KILN_ARG_BIAS, memory(bias_desc, cpu, bias.data())},
                             {KILN_ARG_DST, memory(dst_desc, cpu, dst.data())}});

    // Each tap inside the image adds 16 * 0.5. A corner has 4 of them, an edge 6, and the rest 9.
    const float corner = dst[0], edge = dst[32], inside = dst[(28 + 1) * 32];
    std::printf("%s: corner %g, edge %g, inside %g\n", pd.impl_info_str(), corner, edge, inside);
    return std::abs(corner) + std::abs(edge - 8) + std::abs(inside - 32) < 1e-3F ? 0 : 1;
} catch (const std::exception &failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
