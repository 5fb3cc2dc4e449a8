// Every constructor and query of the primitives of release 0.1. All inputs are ones.
#include <algorithm>
#include <cmath>

#include <kiln/concat.hpp>
#include <kiln/convolution.hpp>
#include <kiln/elementwise.hpp>
#include <kiln/matmul.hpp>
#include <kiln/normalization.hpp>
#include <kiln/pooling.hpp>
#include <kiln/primitive.hpp>
#include <kiln/reorder.hpp>

#include "expect.hpp"

using namespace kiln;
using tag = memory::format_tag;
using desc = memory::desc;
using dims = memory::dims;
using arguments = std::unordered_map<int, memory>;

namespace {

constexpr auto f32 = memory::data_type::f32;
constexpr auto inference = prop_kind::forward_inference;
const engine cpu(engine::kind::cpu, 0);
const stream on(cpu);
const primitive_attr attr;
const dims zeros{0, 0}, ones{1, 1};

desc plain(const dims &sizes) { return {sizes, f32, dims()}; }

const desc image = plain({1, 4, 3, 3}), pixel = plain({1, 4, 1, 1}), channels = plain({4});

memory filled(const desc &as) {
    const memory values(plain(as.get_dims()), cpu);
    std::fill_n(values.map_data<float>(), values.get_desc().get_size() / 4, 1.F);
    memory result(as, cpu);
    reorder(values, result).execute(on, values, result);
    return result;
}

arguments arguments_of(const primitive_desc_base &pd) {
    arguments args;
    for (const int id :
         {KILN_ARG_SRC, KILN_ARG_SRC_1, KILN_ARG_SRC_2, KILN_ARG_WEIGHTS, KILN_ARG_BIAS,
          KILN_ARG_DST, KILN_ARG_MEAN, KILN_ARG_VARIANCE, KILN_ARG_SCALE, KILN_ARG_SHIFT,
          KILN_ARG_DIFF_SRC, KILN_ARG_DIFF_DST, KILN_ARG_DIFF_WEIGHTS, KILN_ARG_DIFF_BIAS,
          KILN_ARG_MULTIPLE_SRC, KILN_ARG_MULTIPLE_SRC + 1})
        if (const desc wanted = pd.query_md(query::exec_arg_md, id); !wanted.is_zero())
            args[id] = filled(wanted);
    return args;
}

// Makes the primitive in each way, and checks the first element of its output.
template <typename primitive_t>
void gives(float expected, const typename primitive_t::primitive_desc &pd,
           int output = KILN_ARG_DST, int line = __builtin_LINE()) {
    using desc_t = typename primitive_t::primitive_desc;
    const primitive_t first(pd), second(pd, first.get_cache_blob());
    expect(!primitive_t() && !desc_t() && first.get_kind() == pd.get_kind());
    expect(desc_t(first.get_primitive_desc()).dst_desc() == pd.dst_desc());
    for (const primitive &made :
         {primitive(first), primitive(second), primitive(pd), primitive(pd.get()),
          primitive(pd, pd.get_cache_blob_id()), primitive(pd.get(), {})}) {
        arguments args = arguments_of(pd);
        made.execute(on, args);
        expect(std::abs(*args[output].map_data<float>() - expected) < 1e-4F, __FILE__, line);
    }
}

template <typename forward_t, typename data_t, typename weights_t>
void convolutions(algorithm alg, const desc &src, const desc &dst, float to_dst, float to_src) {
    const desc any({4, 4, 3, 3}, f32, tag::any), weights = plain({4, 4, 3, 3});
    const typename forward_t::primitive_desc pd(cpu, inference, alg, src, any, channels, dst, ones,
                                                zeros, zeros, zeros, attr, false);
    gives<forward_t>(to_dst + 1, pd);
    gives<forward_t>(to_dst + 1,
                     {cpu, inference, alg, src, any, channels, dst, ones, zeros, zeros});
    gives<forward_t>(to_dst, {cpu, inference, alg, src, any, dst, ones, zeros, zeros, zeros});
    gives<forward_t>(to_dst, {cpu, inference, alg, src, any, dst, ones, zeros, zeros, attr, true});

    constexpr int diff_src = KILN_ARG_DIFF_SRC, diff_weights = KILN_ARG_DIFF_WEIGHTS;
    const typename data_t::primitive_desc data(cpu, alg, src, any, dst, ones, zeros, zeros, zeros,
                                               pd, attr, false);
    gives<data_t>(to_src, data, diff_src);
    gives<data_t>(to_src, {cpu, alg, src, any, dst, ones, zeros, zeros, pd}, diff_src);
    expect(data.diff_src_desc() == src && data.diff_dst_desc() == dst);

    const typename weights_t::primitive_desc gradient(cpu, alg, src, weights, channels, dst, ones,
                                                      zeros, zeros, zeros, pd, attr, false);
    gives<weights_t>(1, gradient, diff_weights);
    gives<weights_t>(1, {cpu, alg, src, weights, channels, dst, ones, zeros, zeros, pd},
                     diff_weights);
    gives<weights_t>(1, {cpu, alg, src, weights, dst, ones, zeros, zeros, zeros, pd}, diff_weights);
    gives<weights_t>(1, {cpu, alg, src, weights, dst, ones, zeros, zeros, pd}, diff_weights);
    expect(gradient.diff_weights_desc() == weights && gradient.diff_bias_desc() == channels);
}

void queries() {
    convolution_forward::primitive_desc pd(cpu, inference, algorithm::convolution_auto, image,
                                           plain({4, 4, 3, 3}), channels, pixel, ones, zeros,
                                           zeros);
    expect(pd.get_engine() == cpu && pd.scratchpad_engine() == cpu && *pd.impl_info_str() != '\0');
    expect(pd.get_prop_kind() == inference && pd.get_algorithm() != algorithm::convolution_auto);
    expect(pd.get_strides() == ones && pd.get_dilations() == zeros && pd.get_kernel().empty());
    expect(pd.get_padding_l() == zeros && pd.get_padding_r() == zeros && pd.get_flags() == 0);
    expect(pd.src_desc() == image && pd.dst_desc(0) == pixel &&
           pd.weights_desc(1) == pd.bias_desc());
    expect(pd.workspace_desc().is_zero() && pd.scratchpad_desc().is_zero());
    expect(pd.query_s64(query::num_of_inputs_s32) == 3 && pd.query_md(query::src_md) == image);
    expect(pd.get_local_size() == 0 && pd.get_k() == 0 && pd.get_p() == 0);
    expect(pd.get_group_size() == 0 && pd.get_direction() == rnn_direction::undef);
    expect(pd.get_cell_kind() == algorithm::undef && pd.get_activation_kind() == algorithm::undef);
    expect(pd.get_primitive_attr().get_post_ops().len() == 0);

    primitive_desc &general = pd;
    do {
        arguments args = arguments_of(pd);
        for (int share = 0; share < 3; ++share) primitive(pd).execute_share(args, share, 3);
        expect(std::abs(*args[KILN_ARG_DST].map_data<float>() - 37) < 1e-3F);
    } while (general.next_impl());
}

void elementwise() {
    const algorithm linear = algorithm::eltwise_linear;
    const eltwise_forward::primitive_desc pd(cpu, inference, linear, image, image, 2.F, 3.F, attr,
                                             false);
    expect(pd.get_alpha() == 2 && pd.get_beta() == 3);
    gives<eltwise_forward>(5, pd);
    gives<eltwise_forward>(2, {cpu, inference, linear, image, image, 2.F});
    gives<eltwise_forward>(0, {cpu, inference, linear, image, image});
    gives<eltwise_backward>(2, {cpu, linear, image, image, image, 2.F, 3.F, pd}, KILN_ARG_DIFF_SRC);
    gives<eltwise_backward>(2, {cpu, linear, image, image, image, 2.F, pd}, KILN_ARG_DIFF_SRC);
    gives<eltwise_backward>(0, {cpu, linear, image, image, image, pd}, KILN_ARG_DIFF_SRC);

    const desc condition({1, 4, 3, 3}, memory::data_type::s8, tag::nchw);
    const binary::primitive_desc select(cpu, algorithm::binary_select, image, pixel, condition,
                                        image);
    expect(select.src0_desc() == image && select.src1_desc() == pixel &&
           select.src2_desc() == condition);
    gives<binary>(1, select);
    gives<binary>(2, {cpu, algorithm::binary_add, image, pixel, image, attr, false});
    gives<sum>(5, {cpu, image, {2.F, 3.F}, {image, image}, attr, false});
    gives<sum>(5, {cpu, {2.F, 3.F}, {image, image}});
}

void moves_and_products() {
    const reorder::primitive_desc pd(filled(image), filled(image), attr, false);
    expect(pd.get_src_engine() == cpu && pd.get_dst_engine() == cpu);
    gives<reorder>(1, pd);
    gives<reorder>(1, {cpu, image, cpu, {{1, 4, 3, 3}, f32, tag::nChw8c}, attr, false});
    gives<concat>(1, {cpu, plain({2, 4, 3, 3}), 0, {image, image}, attr, false});
    gives<concat>(1, {cpu, 1, {image, image}});

    const desc square = plain({4, 4});
    gives<matmul>(5, {cpu, square, square, plain({1, 4}), square, attr, false});
    gives<matmul>(4, {cpu, square, square, square});
    gives<inner_product_forward>(5,
                                 {cpu, inference, square, square, channels, square, attr, false});
    gives<inner_product_forward>(4, {cpu, inference, square, square, square});
}

void normalizations_and_windows() {
    const auto flags = normalization_flags::use_global_stats | normalization_flags::use_shift;
    const batch_normalization_forward::primitive_desc pd(cpu, inference, image, image, 0.5F, flags,
                                                         attr, false);
    expect(pd.mean_desc() == channels && pd.variance_desc() == channels);
    expect(pd.get_flags() == flags && pd.get_epsilon() == 0.5F);
    gives<batch_normalization_forward>(1, pd);

    const softmax_forward::primitive_desc softmax(cpu, inference, algorithm::softmax_accurate,
                                                  image, image, 1, attr, false);
    expect(softmax.get_axis() == 1);
    gives<softmax_forward>(0.25F, softmax);
    gives<pooling_forward>(1, {cpu,
                               inference,
                               algorithm::pooling_max,
                               image,
                               pixel,
                               ones,
                               {3, 3},
                               zeros,
                               zeros,
                               zeros,
                               attr,
                               false});

    const algorithm nearest = algorithm::resampling_nearest;
    const std::vector<float> factors{3, 3};
    const resampling_forward::primitive_desc scaled(cpu, inference, nearest, factors, pixel);
    expect(scaled.get_factors() == factors);
    gives<resampling_forward>(1, scaled);
    gives<resampling_forward>(1, {cpu, inference, nearest, factors, pixel, image, attr, false});
    gives<resampling_forward>(1, {cpu, inference, nearest, pixel, image});
}

} // namespace

int main() {
    convolutions<convolution_forward, convolution_backward_data, convolution_backward_weights>(
        algorithm::convolution_direct, image, pixel, 36, 4);
    convolutions<deconvolution_forward, deconvolution_backward_data,
                 deconvolution_backward_weights>(algorithm::deconvolution_direct, pixel, image, 4,
                                                 36);
    queries();
    elementwise();
    moves_and_products();
    normalizations_and_windows();
}
