// The queries of primitive descriptors, and execution, in C.
#include "c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::impl;

namespace {

primitive_desc problem_of(const_dnnl_primitive_desc_t pd) {
    primitive_desc problem;
    api_t::assign(problem, {std::shared_ptr<const choice_t>(), &given(pd, "pd")});
    return problem;
}

primitive primitive_of(const_dnnl_primitive_t executable) {
    return borrowed<primitive>(executable, "primitive");
}

std::unordered_map<int, memory> map_of(int count, const dnnl_exec_arg_t *args) {
    require(count >= 0, "nargs must not be negative, but is ", count);
    require(count == 0 || args != nullptr, "args is null");
    std::unordered_map<int, memory> map;
    for (const auto &[key, state] : std::span(args, count))
        if (state != nullptr)
            require(map.emplace(key, memory(state, true)).second, "args has ", argument_name_t{key},
                    " twice");
    return map;
}

const tensor_t *tensor_for(const choice_t &choice, dnnl_query_t what, int index) {
    const query asked = from_c(what);
    supported(asked >= query::src_md, "a primitive descriptor has no such answer to query ",
              int(what));
    const tensor_t *const tensor = queried_tensor(choice, asked, index);
    return tensor != nullptr ? tensor : memory::desc().get();
}

void answer_for_problem(const primitive_desc &pd, dnnl_query_t what, int index, void *result) {
    const parameters_t &parameters = pd.get()->request->parameters;
    const auto list = [&](const auto &values) {
        supported(!values.empty(), "query ", int(what), " does not apply to this primitive");
        answer(result, values.data());
    };
    switch (what) {
    case dnnl_query_engine:
    case dnnl_query_scratchpad_engine:
    case dnnl_query_reorder_src_engine:
    case dnnl_query_reorder_dst_engine: return answer(result, pd.get_engine().get());
    case dnnl_query_primitive_kind: return answer(result, convert_to_c(pd.get_kind()));
    case dnnl_query_num_of_inputs_s32:
    case dnnl_query_num_of_outputs_s32: return answer(result, int(pd.query_s64(from_c(what))));
    case dnnl_query_memory_consumption_s64:
    case dnnl_query_cache_blob_id_size_s64: return answer(result, pd.query_s64(from_c(what)));
    case dnnl_query_cache_blob_id: return answer(result, static_cast<const uint8_t *>(nullptr));
    case dnnl_query_impl_info_str: return answer(result, pd.impl_info_str());
    case dnnl_query_prop_kind: return answer(result, convert_to_c(pd.get_prop_kind()));
    case dnnl_query_alg_kind: return answer(result, convert_to_c(pd.get_algorithm()));
    case dnnl_query_strides: return list(parameters.strides);
    case dnnl_query_dilations: return list(parameters.dilations);
    case dnnl_query_padding_l: return list(parameters.padding_l);
    case dnnl_query_padding_r: return list(parameters.padding_r);
    case dnnl_query_kernel: return list(parameters.kernel);
    case dnnl_query_factors: return list(parameters.factors);
    case dnnl_query_epsilon_f32: return answer(result, pd.get_epsilon());
    case dnnl_query_flags: return answer(result, pd.get_flags());
    case dnnl_query_alpha_f32: return answer(result, pd.get_alpha());
    case dnnl_query_beta_f32: return answer(result, pd.get_beta());
    case dnnl_query_axis_s32: return answer(result, pd.get_axis());
    case dnnl_query_local_size_s64: return answer(result, pd.get_local_size());
    case dnnl_query_k_f32: return answer(result, pd.get_k());
    case dnnl_query_p_f32: return answer(result, pd.get_p());
    case dnnl_query_group_size_s64: return answer(result, pd.get_group_size());
    default: return answer(result, tensor_for(*pd.get(), what, index));
    }
}

} // namespace

extern "C" {

dnnl_status_t dnnl_primitive_desc_query(const_dnnl_primitive_desc_t pd, dnnl_query_t what,
                                        int index, void *result) {
    return status_of([&] { answer_for_problem(problem_of(pd), what, index, result); });
}

const_dnnl_memory_desc_t dnnl_primitive_desc_query_md(const_dnnl_primitive_desc_t pd,
                                                      dnnl_query_t what, int index) {
    return value_or(const_dnnl_memory_desc_t(),
                    [&] { return tensor_for(given(pd, "pd"), what, index); });
}

int dnnl_primitive_desc_query_s32(const_dnnl_primitive_desc_t pd, dnnl_query_t what, int index) {
    int count = 0;
    if (what == dnnl_query_num_of_inputs_s32 || what == dnnl_query_num_of_outputs_s32)
        dnnl_primitive_desc_query(pd, what, index, &count);
    return count;
}

dnnl_status_t dnnl_primitive_desc_get_attr(const_dnnl_primitive_desc_t pd,
                                           const_dnnl_primitive_attr_t *attr) {
    return status_of([&] { given(attr, "attr") = &given(pd, "pd").request->given; });
}

dnnl_status_t dnnl_primitive_desc_next_impl(dnnl_primitive_desc_t pd) {
    return status_of([&] {
        primitive_desc next = problem_of(pd);
        require(pd->weak_from_this().expired(), "pd belongs to a C++ object: call its next_impl");
        if (!next.next_impl())
            fail(status::last_impl_reached, "no further implementation takes the problem");
        *const_cast<choice_t *>(pd) = choice_t(*next.get());
    });
}

dnnl_status_t dnnl_primitive_desc_clone(dnnl_primitive_desc_t *pd,
                                        const_dnnl_primitive_desc_t from) {
    return status_of([&] { give(pd, given(from, "from")); });
}

dnnl_status_t dnnl_primitive_desc_destroy(dnnl_primitive_desc_t pd) { return destroyed(pd); }

dnnl_status_t dnnl_primitive_create(dnnl_primitive_t *primitive, const_dnnl_primitive_desc_t pd) {
    return status_of([&] {
        dnnl_primitive_t &made = given(primitive, "primitive");
        made = new_executable(given(pd, "pd"));
    });
}

dnnl_status_t dnnl_primitive_create_from_cache_blob(dnnl_primitive_t *primitive,
                                                    const_dnnl_primitive_desc_t pd, size_t /*size*/,
                                                    const uint8_t * /*blob*/) {
    return dnnl_primitive_create(primitive, pd);
}

dnnl_status_t dnnl_primitive_get_cache_blob(const_dnnl_primitive_t primitive, size_t *size,
                                            uint8_t * /*blob*/) {
    return status_of(
        [&] { given(size, "size") = primitive_of(primitive).get_cache_blob().size(); });
}

dnnl_status_t dnnl_primitive_get_primitive_desc(const_dnnl_primitive_t primitive,
                                                const_dnnl_primitive_desc_t *pd) {
    return status_of([&] { given(pd, "pd") = primitive_of(primitive).get_primitive_desc(); });
}

dnnl_status_t dnnl_primitive_execute(const_dnnl_primitive_t primitive, dnnl_stream_t stream,
                                     int nargs, const dnnl_exec_arg_t *args) {
    return status_of([&] {
        primitive_of(primitive).execute(borrowed<kiln::stream>(stream, "stream"),
                                        map_of(nargs, args));
    });
}

dnnl_status_t dnnl_primitive_execute_share(const_dnnl_primitive_t primitive, int nargs,
                                           const dnnl_exec_arg_t *args, int share, int shares) {
    return status_of(
        [&] { primitive_of(primitive).execute_share(map_of(nargs, args), share, shares); });
}

dnnl_status_t dnnl_primitive_destroy(dnnl_primitive_t primitive) { return destroyed(primitive); }

} // extern "C"
