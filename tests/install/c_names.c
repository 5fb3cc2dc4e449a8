// Prints what the C API calls its enumerators, and the layout of every tag. Built against oneDNN's
// headers, it prints the same on oneDNN and on kiln's libdnnl.so.3.
#include <stdio.h>

#include <dnnl.h>
#include <dnnl_debug.h>

static void show_list(const_dnnl_memory_desc_t desc, dnnl_query_t count_query, dnnl_query_t query) {
    int count = 0;
    const dnnl_dims_t *values = NULL;
    dnnl_memory_desc_query(desc, count_query, &count);
    if (dnnl_memory_desc_query(desc, query, &values) != dnnl_success) return;
    for (int i = 0; i < count; ++i) printf(" %lld", (long long)(*values)[i]);
}

int main(void) {
    const dnnl_dims_t dims = {67, 70, 69, 71, 5, 3, 2, 2, 2, 2, 2, 2};
    for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag) {
        const char *spelling = dnnl_fmt_tag2str((dnnl_format_tag_t)tag);
        int ndims = 0;
        while (spelling[ndims] > '9') ++ndims;
        dnnl_memory_desc_t desc = NULL;
        printf("%s %s", spelling,
               dnnl_status2str(dnnl_memory_desc_create_with_tag(&desc, ndims, dims, dnnl_s8,
                                                                (dnnl_format_tag_t)tag)));
        show_list(desc, dnnl_query_ndims_s32, dnnl_query_strides);
        show_list(desc, dnnl_query_inner_nblks_s32, dnnl_query_inner_blks);
        show_list(desc, dnnl_query_inner_nblks_s32, dnnl_query_inner_idxs);
        printf(" %zu\n", dnnl_memory_desc_get_size(desc));
        dnnl_memory_desc_destroy(desc);
    }
    for (int i = 0; i <= dnnl_f4_e2m1; ++i) puts(dnnl_dt2str((dnnl_data_type_t)i));
    for (int i = 0; i <= dnnl_group_normalization; ++i)
        puts(dnnl_prim_kind2str((dnnl_primitive_kind_t)i));
    for (int i = dnnl_eltwise_relu; i <= dnnl_eltwise_hardswish; ++i)
        puts(dnnl_alg_kind2str((dnnl_alg_kind_t)i));
    const char *const names[] = {dnnl_alg_kind2str(dnnl_reduction_norm_lp_sum),
                                 dnnl_alg_kind2str(dnnl_lrn_within_channel),
                                 dnnl_prop_kind2str(dnnl_backward_data),
                                 dnnl_engine_kind2str(dnnl_any_engine),
                                 dnnl_fmt_kind2str(dnnl_blocked),
                                 dnnl_fmt_tag2str(dnnl_format_tag_any),
                                 dnnl_fpmath_mode2str(dnnl_fpmath_mode_tf32),
                                 dnnl_accumulation_mode2str(dnnl_accumulation_mode_s32),
                                 dnnl_scratchpad_mode2str(dnnl_scratchpad_mode_user),
                                 dnnl_rounding_mode2str(dnnl_rounding_mode_stochastic),
                                 dnnl_quantization_mode2str(dnnl_quantization_mode_static_sazp),
                                 dnnl_sparse_encoding2str(dnnl_coo),
                                 dnnl_cpu_isa2str(dnnl_cpu_isa_avx512_core_amx),
                                 dnnl_cpu_isa_hints2str(dnnl_cpu_isa_prefer_ymm),
                                 dnnl_runtime2str(DNNL_RUNTIME_OMP)};
    for (size_t i = 0; i < sizeof names / sizeof *names; ++i) puts(names[i]);
    return 0;
}
