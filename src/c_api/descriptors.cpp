// Making the descriptor of each primitive in C.
#include "c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

primitive_attr options_of(const_dnnl_primitive_attr_t attr) {
    primitive_attr options;
    if (attr != nullptr) *options.get() = *attr;
    if (options.get_max_threads() == 0) options.set_max_threads(max_concurrency);
    return options;
}

// Calls the constructor that takes `arguments` between the engine and the attributes.
template <typename primitive_t, typename... arguments_t>
void make(dnnl_primitive_desc_t *pd, dnnl_engine_t owner, const_dnnl_primitive_attr_t attr,
          const arguments_t &...arguments) {
    give(pd, *typename primitive_t::primitive_desc(engine_of(owner), arguments..., options_of(attr))
                  .get());
}

int spatial_axes_of(const tensor_t &image) { return std::max(image.ndims - 2, 0); }

struct window_lists_t {
    window_lists_t(const tensor_t &image, const dim_t *steps, const dim_t *gaps,
                   const dim_t *before, const dim_t *after)
        : axes(spatial_axes_of(image)), strides(list_of(steps, axes, "strides")),
          dilates(gaps != nullptr ? list_of(gaps, axes, "dilates") : memory::dims(axes)),
          padding_l(list_of(before, axes, "padding_l")),
          padding_r(after != nullptr ? list_of(after, axes, "padding_r") : padding_l) {}

    int axes;
    memory::dims strides, dilates, padding_l, padding_r;
};

std::vector<float> factors_of(const float *factors, const tensor_t &image) {
    return list_of(factors, factors != nullptr ? spatial_axes_of(image) : 0, "factors");
}

std::vector<memory::desc> sources_of(const const_dnnl_memory_desc_t *srcs, int count) {
    std::vector<memory::desc> sources;
    for (const tensor_t *src : list_of(srcs, count, "srcs", max_sources))
        sources.push_back(desc_of(src, "one of srcs"));
    return sources;
}

} // namespace

extern "C" {

dnnl_status_t dnnl_convolution_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
    const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(src, "src"), strides, dilates, padding_l, padding_r);
        make<convolution_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                                  desc_of(src, "src"), desc_of(weights, "weights"),
                                  optional_desc(bias), desc_of(dst, "dst"), w.strides, w.dilates,
                                  w.padding_l, w.padding_r);
    });
}

dnnl_status_t dnnl_convolution_backward_data_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t weights,
    const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t /*hint*/,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(diff_src, "diff_src"), strides, dilates, padding_l, padding_r);
        make<convolution_backward_data>(
            pd, engine, attr, algorithm(alg), desc_of(diff_src, "diff_src"),
            desc_of(weights, "weights"), desc_of(diff_dst, "diff_dst"), w.strides, w.dilates,
            w.padding_l, w.padding_r, convolution_forward::primitive_desc());
    });
}

dnnl_status_t dnnl_convolution_backward_weights_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t diff_weights,
    const_dnnl_memory_desc_t diff_bias, const_dnnl_memory_desc_t diff_dst,
    const dnnl_dims_t strides, const dnnl_dims_t dilates, const dnnl_dims_t padding_l,
    const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t /*hint*/,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(src, "src"), strides, dilates, padding_l, padding_r);
        make<convolution_backward_weights>(pd, engine, attr, algorithm(alg), desc_of(src, "src"),
                                           desc_of(diff_weights, "diff_weights"),
                                           optional_desc(diff_bias), desc_of(diff_dst, "diff_dst"),
                                           w.strides, w.dilates, w.padding_l, w.padding_r,
                                           convolution_forward::primitive_desc());
    });
}

dnnl_status_t dnnl_deconvolution_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
    const_dnnl_memory_desc_t dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(src, "src"), strides, dilates, padding_l, padding_r);
        make<deconvolution_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                                    desc_of(src, "src"), desc_of(weights, "weights"),
                                    optional_desc(bias), desc_of(dst, "dst"), w.strides, w.dilates,
                                    w.padding_l, w.padding_r);
    });
}

dnnl_status_t dnnl_deconvolution_backward_data_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t weights,
    const_dnnl_memory_desc_t diff_dst, const dnnl_dims_t strides, const dnnl_dims_t dilates,
    const dnnl_dims_t padding_l, const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t /*hint*/,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(diff_src, "diff_src"), strides, dilates, padding_l, padding_r);
        make<deconvolution_backward_data>(
            pd, engine, attr, algorithm(alg), desc_of(diff_src, "diff_src"),
            desc_of(weights, "weights"), desc_of(diff_dst, "diff_dst"), w.strides, w.dilates,
            w.padding_l, w.padding_r, deconvolution_forward::primitive_desc());
    });
}

dnnl_status_t dnnl_deconvolution_backward_weights_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t diff_weights,
    const_dnnl_memory_desc_t diff_bias, const_dnnl_memory_desc_t diff_dst,
    const dnnl_dims_t strides, const dnnl_dims_t dilates, const dnnl_dims_t padding_l,
    const dnnl_dims_t padding_r, const_dnnl_primitive_desc_t /*hint*/,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(src, "src"), strides, dilates, padding_l, padding_r);
        make<deconvolution_backward_weights>(
            pd, engine, attr, algorithm(alg), desc_of(src, "src"),
            desc_of(diff_weights, "diff_weights"), optional_desc(diff_bias),
            desc_of(diff_dst, "diff_dst"), w.strides, w.dilates, w.padding_l, w.padding_r,
            deconvolution_forward::primitive_desc());
    });
}

dnnl_status_t dnnl_matmul_primitive_desc_create(dnnl_primitive_desc_t *pd, dnnl_engine_t engine,
                                                const_dnnl_memory_desc_t src,
                                                const_dnnl_memory_desc_t weights,
                                                const_dnnl_memory_desc_t bias,
                                                const_dnnl_memory_desc_t dst,
                                                const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<matmul>(pd, engine, attr, desc_of(src, "src"), desc_of(weights, "weights"),
                     optional_desc(bias), desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_inner_product_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t weights, const_dnnl_memory_desc_t bias,
    const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<inner_product_forward>(pd, engine, attr, prop_kind(prop), desc_of(src, "src"),
                                    desc_of(weights, "weights"), optional_desc(bias),
                                    desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_attention_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, const_dnnl_memory_desc_t queries,
    const_dnnl_memory_desc_t keys, const_dnnl_memory_desc_t values, const_dnnl_memory_desc_t mask,
    const_dnnl_memory_desc_t dst, float scale, dnnl_causal_mask_t causal,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<attention_forward>(pd, engine, attr, desc_of(queries, "queries"),
                                desc_of(keys, "keys"), desc_of(values, "values"),
                                optional_desc(mask), desc_of(dst, "dst"), scale,
                                up_to(causal_mask::bottom_right, causal, "causal"));
    });
}

dnnl_status_t
dnnl_reorder_primitive_desc_create(dnnl_primitive_desc_t *pd, const_dnnl_memory_desc_t src,
                                   dnnl_engine_t src_engine, const_dnnl_memory_desc_t dst,
                                   dnnl_engine_t dst_engine, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<reorder>(pd, src_engine, attr, desc_of(src, "src"), engine_of(dst_engine),
                      desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_concat_primitive_desc_create(dnnl_primitive_desc_t *pd, dnnl_engine_t engine,
                                                const_dnnl_memory_desc_t dst, int count, int axis,
                                                const const_dnnl_memory_desc_t *srcs,
                                                const_dnnl_primitive_attr_t attr) {
    return status_of(
        [&] { make<concat>(pd, engine, attr, optional_desc(dst), axis, sources_of(srcs, count)); });
}

dnnl_status_t dnnl_shuffle_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, int axis, dnnl_dim_t group_size,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        require(group_size == int(group_size), "group_size must be below 2^31, but is ",
                group_size);
        make<shuffle_forward>(pd, engine, attr, prop_kind(prop), desc_of(src, "src"),
                              desc_of(dst, "dst"), axis, int(group_size));
    });
}

dnnl_status_t dnnl_sum_primitive_desc_create(dnnl_primitive_desc_t *pd, dnnl_engine_t engine,
                                             const_dnnl_memory_desc_t dst, int count,
                                             const float *scales,
                                             const const_dnnl_memory_desc_t *srcs,
                                             const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<sum>(pd, engine, attr, optional_desc(dst),
                  list_of(scales, count, "scales", max_sources), sources_of(srcs, count));
    });
}

dnnl_status_t dnnl_binary_primitive_desc_create(dnnl_primitive_desc_t *pd, dnnl_engine_t engine,
                                                dnnl_alg_kind_t alg, const_dnnl_memory_desc_t src0,
                                                const_dnnl_memory_desc_t src1,
                                                const_dnnl_memory_desc_t dst,
                                                const_dnnl_primitive_attr_t attr) {
    return dnnl_binary_primitive_desc_create_v2(pd, engine, alg, src0, src1, nullptr, dst, attr);
}

dnnl_status_t dnnl_binary_primitive_desc_create_v2(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src0, const_dnnl_memory_desc_t src1, const_dnnl_memory_desc_t src2,
    const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<binary>(pd, engine, attr, algorithm(alg), desc_of(src0, "src0"), desc_of(src1, "src1"),
                     optional_desc(src2), desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_eltwise_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, float alpha, float beta,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<eltwise_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                              desc_of(src, "src"), desc_of(dst, "dst"), alpha, beta);
    });
}

dnnl_status_t dnnl_eltwise_backward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t diff_src, const_dnnl_memory_desc_t diff_dst,
    const_dnnl_memory_desc_t data, float alpha, float beta, const_dnnl_primitive_desc_t /*hint*/,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<eltwise_backward>(pd, engine, attr, algorithm(alg), desc_of(diff_src, "diff_src"),
                               desc_of(diff_dst, "diff_dst"), desc_of(data, "data"), alpha, beta,
                               eltwise_forward::primitive_desc());
    });
}

dnnl_status_t dnnl_prelu_forward_primitive_desc_create(dnnl_primitive_desc_t *pd,
                                                       dnnl_engine_t engine, dnnl_prop_kind_t prop,
                                                       const_dnnl_memory_desc_t src,
                                                       const_dnnl_memory_desc_t weights,
                                                       const_dnnl_memory_desc_t dst,
                                                       const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<prelu_forward>(pd, engine, attr, prop_kind(prop), desc_of(src, "src"),
                            desc_of(weights, "weights"), desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_pooling_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const dnnl_dims_t strides,
    const dnnl_dims_t kernel, const dnnl_dims_t dilates, const dnnl_dims_t padding_l,
    const dnnl_dims_t padding_r, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const window_lists_t w(given(src, "src"), strides, dilates, padding_l, padding_r);
        make<pooling_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                              desc_of(src, "src"), desc_of(dst, "dst"), w.strides,
                              list_of(kernel, w.axes, "kernel"), w.dilates, w.padding_l,
                              w.padding_r);
    });
}

dnnl_status_t dnnl_adaptive_pooling_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<pooling_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                              desc_of(src, "src"), desc_of(dst, "dst"));
    });
}

dnnl_status_t dnnl_resampling_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const float *factors, const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<resampling_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                                 factors_of(factors, given(src, "src")), desc_of(src, "src"),
                                 optional_desc(dst));
    });
}

dnnl_status_t dnnl_resampling_forward_primitive_desc_create_with_rule(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst,
    dnnl_resampling_coordinates_t coordinates, dnnl_resampling_rounding_t rounding,
    const float *factors, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        const resampling_rule rule{
            up_to(resampling_coordinates::asymmetric, coordinates, "coordinates"),
            up_to(resampling_rounding::up, rounding, "rounding"),
            factors_of(factors, given(src, "src"))};
        make<resampling_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                                 desc_of(src, "src"), desc_of(dst, "dst"), rule);
    });
}

dnnl_status_t dnnl_reduction_primitive_desc_create(dnnl_primitive_desc_t *pd, dnnl_engine_t engine,
                                                   dnnl_alg_kind_t alg,
                                                   const_dnnl_memory_desc_t src,
                                                   const_dnnl_memory_desc_t dst, float p, float eps,
                                                   const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<reduction>(pd, engine, attr, algorithm(alg), desc_of(src, "src"), desc_of(dst, "dst"),
                        p, eps);
    });
}

dnnl_status_t dnnl_softmax_forward_primitive_desc_create(dnnl_primitive_desc_t *pd,
                                                         dnnl_engine_t engine,
                                                         dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
                                                         const_dnnl_memory_desc_t src,
                                                         const_dnnl_memory_desc_t dst, int axis,
                                                         const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<softmax_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg),
                              desc_of(src, "src"), desc_of(dst, "dst"), axis);
    });
}

dnnl_status_t dnnl_batch_normalization_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, float epsilon, unsigned flags,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<batch_normalization_forward>(pd, engine, attr, prop_kind(prop), desc_of(src, "src"),
                                          desc_of(dst, "dst"), epsilon, normalization_flags(flags));
    });
}

dnnl_status_t dnnl_group_normalization_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, dnnl_dim_t groups, float epsilon,
    unsigned flags, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<group_normalization_forward>(pd, engine, attr, prop_kind(prop), desc_of(src, "src"),
                                          desc_of(dst, "dst"), groups, epsilon,
                                          normalization_flags(flags));
    });
}

dnnl_status_t dnnl_layer_normalization_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_memory_desc_t stat,
    float epsilon, unsigned flags, const_dnnl_primitive_attr_t attr) {
    return dnnl_layer_normalization_forward_primitive_desc_create_v2(
        pd, engine, prop, src, dst, stat, dnnl_f32, epsilon, flags, attr);
}

dnnl_status_t dnnl_layer_normalization_forward_primitive_desc_create_v2(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, const_dnnl_memory_desc_t stat,
    dnnl_data_type_t scale_shift_type, float epsilon, unsigned flags,
    const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<layer_normalization_forward>(
            pd, engine, attr, prop_kind(prop), desc_of(src, "src"), desc_of(dst, "dst"),
            optional_desc(stat), from_c(scale_shift_type), epsilon, normalization_flags(flags));
    });
}

dnnl_status_t dnnl_lrn_forward_primitive_desc_create(
    dnnl_primitive_desc_t *pd, dnnl_engine_t engine, dnnl_prop_kind_t prop, dnnl_alg_kind_t alg,
    const_dnnl_memory_desc_t src, const_dnnl_memory_desc_t dst, dnnl_dim_t local_size, float alpha,
    float beta, float k, const_dnnl_primitive_attr_t attr) {
    return status_of([&] {
        make<lrn_forward>(pd, engine, attr, prop_kind(prop), algorithm(alg), desc_of(src, "src"),
                          desc_of(dst, "dst"), local_size, alpha, beta, k);
    });
}

} // extern "C"
