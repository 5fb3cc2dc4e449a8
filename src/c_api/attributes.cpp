// Post-ops and attributes in C.
#include "c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

post_ops chain_of(const_dnnl_post_ops_t ops) { return borrowed<post_ops>(ops, "ops"); }

primitive_attr attr_of(const_dnnl_primitive_attr_t attr) {
    return borrowed<primitive_attr>(attr, "attr");
}

template <typename value_t>
void if_wanted(value_t *place, value_t value) {
    if (place != nullptr) *place = value;
}

} // namespace

extern "C" {

dnnl_status_t dnnl_post_ops_create(dnnl_post_ops_t *ops) {
    return status_of([&] { give(ops, post_ops_state_t()); });
}

dnnl_status_t dnnl_post_ops_clone(dnnl_post_ops_t *ops, const_dnnl_post_ops_t from) {
    return status_of([&] { give(ops, given(from, "from")); });
}

int dnnl_post_ops_len(const_dnnl_post_ops_t ops) {
    return value_or(-1, [&] { return chain_of(ops).len(); });
}

dnnl_primitive_kind_t dnnl_post_ops_get_kind(const_dnnl_post_ops_t ops, int index) {
    return value_or(dnnl_undefined_primitive,
                    [&] { return convert_to_c(chain_of(ops).kind(index)); });
}

dnnl_status_t dnnl_post_ops_append_sum(dnnl_post_ops_t ops, float scale, int32_t zero_point,
                                       dnnl_data_type_t type) {
    return status_of([&] { chain_of(ops).append_sum(scale, zero_point, from_c(type)); });
}

dnnl_status_t dnnl_post_ops_get_params_sum(const_dnnl_post_ops_t ops, int index, float *scale,
                                           int32_t *zero_point, dnnl_data_type_t *type) {
    return status_of([&] {
        post_op_t op;
        chain_of(ops).get_params_sum(index, op.scale, op.zero_point, op.type);
        if_wanted(scale, op.scale);
        if_wanted(zero_point, op.zero_point);
        if_wanted(type, memory::convert_to_c(op.type));
    });
}

dnnl_status_t dnnl_post_ops_append_eltwise(dnnl_post_ops_t ops, dnnl_alg_kind_t alg, float alpha,
                                           float beta) {
    return status_of([&] { chain_of(ops).append_eltwise(algorithm(alg), alpha, beta); });
}

dnnl_status_t dnnl_post_ops_get_params_eltwise(const_dnnl_post_ops_t ops, int index,
                                               dnnl_alg_kind_t *alg, float *alpha, float *beta) {
    return status_of([&] {
        post_op_t op;
        chain_of(ops).get_params_eltwise(index, op.alg, op.alpha, op.beta);
        if_wanted(alg, convert_to_c(op.alg));
        if_wanted(alpha, op.alpha);
        if_wanted(beta, op.beta);
    });
}

dnnl_status_t dnnl_post_ops_append_binary(dnnl_post_ops_t ops, dnnl_alg_kind_t alg,
                                          const_dnnl_memory_desc_t src1) {
    return dnnl_post_ops_append_binary_v2(ops, alg, src1, nullptr);
}

dnnl_status_t dnnl_post_ops_append_binary_v2(dnnl_post_ops_t ops, dnnl_alg_kind_t alg,
                                             const_dnnl_memory_desc_t src1,
                                             const_dnnl_memory_desc_t src2) {
    return status_of([&] {
        chain_of(ops).append_binary(algorithm(alg), desc_of(src1, "src1"), optional_desc(src2));
    });
}

dnnl_status_t dnnl_post_ops_get_params_binary(const_dnnl_post_ops_t ops, int index,
                                              dnnl_alg_kind_t *alg,
                                              const_dnnl_memory_desc_t *src1) {
    return dnnl_post_ops_get_params_binary_v2(ops, index, alg, src1, nullptr);
}

dnnl_status_t dnnl_post_ops_get_params_binary_v2(const_dnnl_post_ops_t ops, int index,
                                                 dnnl_alg_kind_t *alg,
                                                 const_dnnl_memory_desc_t *src1,
                                                 const_dnnl_memory_desc_t *src2) {
    return status_of([&] {
        require(chain_of(ops).kind(index) == primitive::kind::binary, "post-op ", index,
                " is not binary");
        const post_op_t &op = ops->chain[index];
        if_wanted(alg, convert_to_c(op.alg));
        if_wanted(src1, &op.operand);
        if_wanted(src2, &op.condition);
    });
}

dnnl_status_t dnnl_post_ops_append_prelu(dnnl_post_ops_t ops, int mask) {
    return status_of([&] { chain_of(ops).append_prelu(mask); });
}

dnnl_status_t dnnl_post_ops_get_params_prelu(const_dnnl_post_ops_t ops, int index, int *mask) {
    return status_of([&] {
        int value = 0;
        chain_of(ops).get_params_prelu(index, value);
        if_wanted(mask, value);
    });
}

dnnl_status_t dnnl_post_ops_append_dw(dnnl_post_ops_t ops, dnnl_data_type_t weights,
                                      dnnl_data_type_t bias, dnnl_data_type_t dst,
                                      dnnl_dim_t kernel, dnnl_dim_t stride, dnnl_dim_t padding_l) {
    return status_of([&] {
        chain_of(ops).append_dw(from_c(weights), from_c(bias), from_c(dst), kernel, stride,
                                padding_l);
    });
}

dnnl_status_t dnnl_post_ops_get_params_dw(const_dnnl_post_ops_t ops, int index,
                                          dnnl_data_type_t *weights, dnnl_data_type_t *bias,
                                          dnnl_data_type_t *dst, dnnl_dim_t *kernel,
                                          dnnl_dim_t *stride, dnnl_dim_t *padding_l) {
    return status_of([&] {
        std::array<data_type_t, 3> types{};
        std::array<dim_t, 3> sizes{};
        chain_of(ops).get_params_dw(index, types[0], types[1], types[2], sizes[0], sizes[1],
                                    sizes[2]);
        if_wanted(weights, memory::convert_to_c(types[0]));
        if_wanted(bias, memory::convert_to_c(types[1]));
        if_wanted(dst, memory::convert_to_c(types[2]));
        if_wanted(kernel, sizes[0]);
        if_wanted(stride, sizes[1]);
        if_wanted(padding_l, sizes[2]);
    });
}

dnnl_status_t dnnl_post_ops_destroy(dnnl_post_ops_t ops) { return destroyed(ops); }

dnnl_status_t dnnl_primitive_attr_create(dnnl_primitive_attr_t *attr) {
    return status_of([&] { give(attr, attr_state_t()); });
}

dnnl_status_t dnnl_primitive_attr_clone(dnnl_primitive_attr_t *attr,
                                        const_dnnl_primitive_attr_t from) {
    return status_of([&] { give(attr, given(from, "from")); });
}

dnnl_status_t dnnl_primitive_attr_destroy(dnnl_primitive_attr_t attr) { return destroyed(attr); }

dnnl_status_t dnnl_primitive_attr_set_post_ops(dnnl_primitive_attr_t attr,
                                               const_dnnl_post_ops_t ops) {
    return status_of([&] { attr_of(attr).set_post_ops(chain_of(ops)); });
}

dnnl_status_t dnnl_primitive_attr_get_post_ops(const_dnnl_primitive_attr_t attr,
                                               const_dnnl_post_ops_t *ops) {
    return status_of([&] { given(ops, "ops") = &given(attr, "attr").post_ops; });
}

dnnl_status_t dnnl_primitive_attr_set_scales_mask(dnnl_primitive_attr_t attr, int arg, int mask) {
    return status_of([&] { attr_of(attr).set_scales_mask(arg, mask); });
}

dnnl_status_t dnnl_primitive_attr_set_scales(dnnl_primitive_attr_t attr, int arg, int mask,
                                             int ndims, const dnnl_dims_t groups,
                                             dnnl_data_type_t type) {
    return dnnl_primitive_attr_set_scales_v2(attr, arg, mask, ndims, groups, type, 0);
}

dnnl_status_t dnnl_primitive_attr_set_scales_v2(dnnl_primitive_attr_t attr, int arg, int mask,
                                                int ndims, const dnnl_dims_t groups,
                                                dnnl_data_type_t type, int is_on_host) {
    return dnnl_primitive_attr_set_scales_v3(attr, arg, mask, ndims, groups, type, is_on_host,
                                             dnnl_quantization_mode_static_sazp);
}

dnnl_status_t dnnl_primitive_attr_set_scales_v3(dnnl_primitive_attr_t attr, int arg, int mask,
                                                int ndims, const dnnl_dims_t groups,
                                                dnnl_data_type_t type, int is_on_host,
                                                dnnl_quantization_mode_t mode) {
    return status_of([&] {
        attr_of(attr).set_scales(arg, mask, list_of(groups, ndims, "groups"), from_c(type),
                                 is_on_host != 0,
                                 up_to(quantization_mode::dynamic_fp, mode, "mode"));
    });
}

dnnl_status_t dnnl_primitive_attr_set_zero_points_mask(dnnl_primitive_attr_t attr, int arg,
                                                       int mask) {
    return status_of([&] { attr_of(attr).set_zero_points_mask(arg, mask); });
}

dnnl_status_t dnnl_primitive_attr_set_zero_points(dnnl_primitive_attr_t attr, int arg, int mask,
                                                  int ndims, const dnnl_dims_t groups,
                                                  dnnl_data_type_t type) {
    return dnnl_primitive_attr_set_zero_points_v2(attr, arg, mask, ndims, groups, type, 0);
}

dnnl_status_t dnnl_primitive_attr_set_zero_points_v2(dnnl_primitive_attr_t attr, int arg, int mask,
                                                     int ndims, const dnnl_dims_t groups,
                                                     dnnl_data_type_t type, int is_on_host) {
    return status_of([&] {
        attr_of(attr).set_zero_points(arg, mask, list_of(groups, ndims, "groups"), from_c(type),
                                      is_on_host != 0);
    });
}

dnnl_status_t dnnl_primitive_attr_set_scratchpad_mode(dnnl_primitive_attr_t attr,
                                                      dnnl_scratchpad_mode_t value) {
    return status_of([&] {
        attr_of(attr).set_scratchpad_mode(up_to(scratchpad_mode::user, value, "scratchpad_mode"));
    });
}

dnnl_status_t dnnl_primitive_attr_get_scratchpad_mode(const_dnnl_primitive_attr_t attr,
                                                      dnnl_scratchpad_mode_t *value) {
    return status_of([&] {
        given(value, "value") = dnnl_scratchpad_mode_t(attr_of(attr).get_scratchpad_mode());
    });
}

dnnl_status_t dnnl_primitive_attr_set_fpmath_mode(dnnl_primitive_attr_t attr,
                                                  dnnl_fpmath_mode_t value) {
    return status_of(
        [&] { attr_of(attr).set_fpmath_mode(up_to(fpmath_mode::tf32, value, "fpmath_mode")); });
}

dnnl_status_t dnnl_primitive_attr_get_fpmath_mode(const_dnnl_primitive_attr_t attr,
                                                  dnnl_fpmath_mode_t *value) {
    return status_of(
        [&] { given(value, "value") = dnnl_fpmath_mode_t(attr_of(attr).get_fpmath_mode()); });
}

dnnl_status_t dnnl_primitive_attr_set_fpmath_mode_v2(dnnl_primitive_attr_t attr,
                                                     dnnl_fpmath_mode_t value, int apply_to_int) {
    return status_of([&] {
        attr_of(attr).set_fpmath_mode(up_to(fpmath_mode::tf32, value, "fpmath_mode"),
                                      apply_to_int != 0);
    });
}

dnnl_status_t dnnl_primitive_attr_get_fpmath_mode_v2(const_dnnl_primitive_attr_t attr,
                                                     dnnl_fpmath_mode_t *value, int *apply_to_int) {
    return status_of([&] {
        if_wanted(value, convert_to_c(attr_of(attr).get_fpmath_mode()));
        if_wanted(apply_to_int, int(attr->fpmath_applies_to_int));
    });
}

dnnl_status_t dnnl_primitive_attr_set_accumulation_mode(dnnl_primitive_attr_t attr,
                                                        dnnl_accumulation_mode_t value) {
    return status_of([&] {
        attr_of(attr).set_accumulation_mode(
            up_to(accumulation_mode::f16, value, "accumulation_mode"));
    });
}

dnnl_status_t dnnl_primitive_attr_get_accumulation_mode(const_dnnl_primitive_attr_t attr,
                                                        dnnl_accumulation_mode_t *value) {
    return status_of([&] {
        given(value, "value") = dnnl_accumulation_mode_t(attr_of(attr).get_accumulation_mode());
    });
}

dnnl_status_t dnnl_primitive_attr_set_deterministic(dnnl_primitive_attr_t attr, int value) {
    return status_of([&] { attr_of(attr).set_deterministic(value != 0); });
}

dnnl_status_t dnnl_primitive_attr_get_deterministic(const_dnnl_primitive_attr_t attr, int *value) {
    return status_of([&] { given(value, "value") = int(attr_of(attr).get_deterministic()); });
}

dnnl_status_t dnnl_primitive_attr_set_rounding(dnnl_primitive_attr_t attr, int arg,
                                               dnnl_rounding_mode_t value) {
    return status_of([&] {
        attr_of(attr).set_rounding_mode(arg,
                                        up_to(rounding_mode::stochastic, value, "rounding_mode"));
    });
}

dnnl_status_t dnnl_primitive_attr_get_rounding(dnnl_primitive_attr_t attr, int arg,
                                               dnnl_rounding_mode_t *value) {
    return status_of(
        [&] { given(value, "value") = convert_to_c(attr_of(attr).get_rounding_mode(arg)); });
}

dnnl_status_t dnnl_primitive_attr_get_dropout(const_dnnl_primitive_attr_t attr,
                                              const_dnnl_memory_desc_t *mask) {
    return dnnl_primitive_attr_get_dropout_v2(attr, mask, nullptr, nullptr, nullptr);
}

dnnl_status_t dnnl_primitive_attr_get_dropout_v2(const_dnnl_primitive_attr_t attr,
                                                 const_dnnl_memory_desc_t *mask,
                                                 dnnl_data_type_t *seed_type, int *use_offset,
                                                 int *use_host_scalars) {
    return status_of([&] {
        given(attr, "attr");
        if_wanted(mask, memory::desc().get());
        if_wanted(seed_type, dnnl_data_type_undef);
        if_wanted(use_offset, 0);
        if_wanted(use_host_scalars, 0);
    });
}

dnnl_status_t dnnl_primitive_attr_set_max_threads(dnnl_primitive_attr_t attr, int value) {
    return status_of([&] { attr_of(attr).set_max_threads(value); });
}

dnnl_status_t dnnl_primitive_attr_get_max_threads(const_dnnl_primitive_attr_t attr, int *value) {
    return status_of([&] { given(value, "value") = attr_of(attr).get_max_threads(); });
}

dnnl_status_t dnnl_primitive_attr_set_algorithms(dnnl_primitive_attr_t attr,
                                                 dnnl_algorithms_t value) {
    return status_of(
        [&] { attr_of(attr).set_algorithms(up_to(algorithms::fast, value, "algorithms")); });
}

dnnl_status_t dnnl_primitive_attr_get_algorithms(const_dnnl_primitive_attr_t attr,
                                                 dnnl_algorithms_t *value) {
    return status_of(
        [&] { given(value, "value") = dnnl_algorithms_t(attr_of(attr).get_algorithms()); });
}

dnnl_status_t dnnl_primitive_attr_set_max_weights_growth(dnnl_primitive_attr_t attr, float value) {
    return status_of([&] { attr_of(attr).set_max_weights_growth(value); });
}

dnnl_status_t dnnl_primitive_attr_get_max_weights_growth(const_dnnl_primitive_attr_t attr,
                                                         float *value) {
    return status_of([&] { given(value, "value") = attr_of(attr).get_max_weights_growth(); });
}

dnnl_status_t dnnl_primitive_attr_set_padding_mode(dnnl_primitive_attr_t attr,
                                                   dnnl_padding_mode_t value) {
    return status_of([&] {
        attr_of(attr).set_padding_mode(up_to(padding_mode::circular, value, "padding_mode"));
    });
}

dnnl_status_t dnnl_primitive_attr_get_padding_mode(const_dnnl_primitive_attr_t attr,
                                                   dnnl_padding_mode_t *value) {
    return status_of(
        [&] { given(value, "value") = dnnl_padding_mode_t(attr_of(attr).get_padding_mode()); });
}

} // extern "C"
