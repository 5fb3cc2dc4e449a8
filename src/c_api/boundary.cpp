// The edge of the C API, and the enumerations whose values differ between C and C++.
#include "c_api/boundary.hpp"

#include "api/spellings.hpp"

namespace kiln {
namespace impl {
namespace {

// By the value of the C++ enumerator.
constexpr std::array c_types = {dnnl_data_type_undef,
                                dnnl_f16,
                                dnnl_bf16,
                                dnnl_f32,
                                dnnl_s32,
                                dnnl_s8,
                                dnnl_u8,
                                dnnl_f64,
                                dnnl_f8_e5m2,
                                dnnl_f8_e4m3,
                                dnnl_e8m0,
                                dnnl_f4_e2m1,
                                dnnl_f4_e3m0,
                                dnnl_s4,
                                dnnl_u4,
                                dnnl_s64};
constexpr std::array c_queries = {dnnl_query_undef,
                                  dnnl_query_num_of_inputs_s32,
                                  dnnl_query_num_of_outputs_s32,
                                  dnnl_query_memory_consumption_s64,
                                  dnnl_query_src_md,
                                  dnnl_query_diff_src_md,
                                  dnnl_query_weights_md,
                                  dnnl_query_diff_weights_md,
                                  dnnl_query_dst_md,
                                  dnnl_query_diff_dst_md,
                                  dnnl_query_workspace_md,
                                  dnnl_query_scratchpad_md,
                                  dnnl_query_exec_arg_md};

constexpr std::string_view c_tag_prefix = "dnnl_";
constexpr auto c_tags = KILN_SPELLINGS(KILN_DETAIL_SPELLED_C_TAGS);

} // namespace

void refuse_null(const char *name) { fail_with(status::invalid_arguments, {name, " is null"}); }

void destroy(const choice_t *choice) { delete choice; }

engine engine_of(dnnl_engine_t state) { return borrowed<engine>(state, "engine"); }

memory::desc desc_of(const_dnnl_memory_desc_t tensor, const char *name) {
    return borrowed<memory::desc>(tensor, name);
}

memory::desc optional_desc(const_dnnl_memory_desc_t tensor) {
    return tensor != nullptr ? memory::desc(tensor, true) : memory::desc();
}

data_type_t from_c(dnnl_data_type_t type) {
    const auto *const found = std::ranges::find(c_types, type);
    require(found != c_types.end(), "no tensor can have data type ", int(type));
    return data_type_t(found - c_types.begin());
}

query from_c(dnnl_query_t what) {
    const auto *const found = std::ranges::find(c_queries, what);
    return found != c_queries.end() ? query(found - c_queries.begin()) : query::undef;
}

std::string_view spelling_of(dnnl_format_tag_t tag) {
    return c_tags.of_tag(tag).substr(c_tag_prefix.size());
}

} // namespace impl

using namespace impl;

dnnl_data_type_t memory::convert_to_c(data_type adata_type) {
    return size_t(adata_type) < c_types.size() ? c_types[size_t(adata_type)] : dnnl_data_type_undef;
}

dnnl_format_tag_t memory::convert_to_c(format_tag format) {
    if (format == format_tag::any) return dnnl_format_tag_any;
    if (format == format_tag::undef) return dnnl_format_tag_undef;
    for (int tag = dnnl_a; tag < dnnl_format_tag_last; ++tag)
        if (spelling_of(dnnl_format_tag_t(tag)) == spelling_of(format))
            return dnnl_format_tag_t(tag);
    return dnnl_format_tag_undef;
}

dnnl_query_t convert_to_c(query what) {
    return size_t(what) < c_queries.size() ? c_queries[size_t(what)] : dnnl_query_undef;
}

dnnl_primitive_kind_t convert_to_c(primitive::kind kind) {
    if (kind == primitive::kind::attention) return dnnl_attention;
    // Only C has dnnl_gemm, which follows dnnl_rnn.
    return dnnl_primitive_kind_t(int(kind) + int(kind > primitive::kind::rnn));
}

} // namespace kiln
