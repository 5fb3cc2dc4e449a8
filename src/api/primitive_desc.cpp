// The queries of primitive descriptors.
#include "api/dispatch.hpp"

namespace kiln {

using namespace impl;

namespace {

const parameters_t &parameters_of(const primitive_desc_base &pd) {
    return pd.get()->request->parameters;
}

// The argument that a query means, or 0.
int argument_of(query what, int index, const request_t &request) {
    const primitive::kind kind = request.kind;
    const auto pick = [&](std::initializer_list<int> ids) {
        return size_t(index) < ids.size() ? ids.begin()[index] : 0;
    };
    const bool normalizes = kind == primitive::kind::batch_normalization ||
                            kind == primitive::kind::layer_normalization ||
                            kind == primitive::kind::group_normalization;
    const bool reads_statistics =
        (request.parameters.flags & unsigned(normalization_flags::use_global_stats)) != 0;
    switch (what) {
    case query::src_md:
        if (kind == primitive::kind::attention)
            return pick({arg::queries, arg::keys, arg::values, arg::mask});
        if (kind == primitive::kind::sum || kind == primitive::kind::concat)
            return index >= 0 && index < max_sources ? arg::multiple_src(index) : 0;
        if (!normalizes) return pick({arg::src, arg::src_1, arg::src_2});
        return reads_statistics ? pick({arg::src, arg::mean, arg::variance, arg::src_1})
                                : pick({arg::src, 0, 0, arg::src_1});
    case query::weights_md:
        return normalizes ? pick({arg::scale, arg::shift}) : pick({arg::weights, arg::bias});
    case query::dst_md:
        return reads_statistics ? pick({arg::dst}) : pick({arg::dst, arg::mean, arg::variance});
    case query::diff_src_md: return pick({arg::diff_src});
    case query::diff_weights_md: return pick({arg::diff_weights, arg::diff_bias});
    case query::diff_dst_md: return pick({arg::diff_dst});
    case query::scratchpad_md: return pick({arg::scratchpad});
    case query::exec_arg_md: return index;
    default: return 0;
    }
}

} // namespace

primitive_desc_base::primitive_desc_base(const choice_t *pd, primitive::kind family,
                                         prop_kind direction) {
    if (pd == nullptr) return;
    const prop_kind prop = pd->request->parameters.prop;
    const bool same_direction = prop == direction || (direction == prop_kind::forward &&
                                                      prop == prop_kind::forward_inference);
    require(pd->request->kind == family && same_direction,
            "this class cannot hold the descriptor of ", summary_of(*pd));
    reset(pd->shared());
}

const primitive_attr &primitive_desc_base::default_attr() {
    static const auto *const defaults = new primitive_attr;
    return *defaults;
}

engine primitive_desc_base::get_engine() const { return get()->request->owner; }

primitive::kind primitive_desc_base::get_kind() const { return get()->request->kind; }

const char *primitive_desc_base::impl_info_str() const { return get()->plan.name.c_str(); }

primitive_attr primitive_desc_base::get_primitive_attr() const {
    primitive_attr attr;
    *attr.get() = get()->request->given;
    return attr;
}

algorithm primitive_desc_base::get_algorithm() const { return get()->alg; }
prop_kind primitive_desc_base::get_prop_kind() const { return parameters_of(*this).prop; }
memory::dims primitive_desc_base::get_strides() const { return parameters_of(*this).strides; }
memory::dims primitive_desc_base::get_dilations() const { return parameters_of(*this).dilations; }
memory::dims primitive_desc_base::get_padding_l() const { return parameters_of(*this).padding_l; }
memory::dims primitive_desc_base::get_padding_r() const { return parameters_of(*this).padding_r; }
memory::dims primitive_desc_base::get_kernel() const { return parameters_of(*this).kernel; }
float primitive_desc_base::get_alpha() const { return parameters_of(*this).alpha; }
float primitive_desc_base::get_beta() const { return parameters_of(*this).beta; }
float primitive_desc_base::get_epsilon() const { return parameters_of(*this).epsilon; }
float primitive_desc_base::get_k() const { return parameters_of(*this).k; }
float primitive_desc_base::get_p() const { return parameters_of(*this).p; }
memory::dim primitive_desc_base::get_local_size() const { return parameters_of(*this).local_size; }
memory::dim primitive_desc_base::get_group_size() const { return parameters_of(*this).group_size; }
unsigned primitive_desc_base::flag_bits() const { return parameters_of(*this).flags; }
int primitive_desc_base::get_axis() const { return parameters_of(*this).axis; }
std::vector<float> primitive_desc_base::get_factors() const { return parameters_of(*this).factors; }

memory::dim primitive_desc_base::query_s64(query what) const {
    const choice_t &choice = *get();
    const auto &tensors = choice.signature.tensors;
    const dim_t outputs = std::ranges::count(tensors, role_t::output, &tensor_slot_t::role);
    if (what == query::num_of_outputs_s32) return outputs;
    if (what == query::num_of_inputs_s32) return dim_t(tensors.size()) - outputs;
    if (what == query::memory_consumption_s64 && !choice.uses_callers_scratch())
        return choice.plan.scratchpad.bytes();
    return 0;
}

const tensor_t *impl::queried_tensor(const choice_t &choice, query what, int index) {
    const int id = argument_of(what, index, *choice.request);
    if (id == arg::scratchpad && choice.callers_scratch_bytes() > 0) return &choice.callers_scratch;
    const auto &chain = choice.request->attributes.post_ops;
    for (int i = 0; i < int(chain.size()); ++i)
        if (chain[i].kind == post_op_t::kind_t::prelu && id == arg::post_op(i, arg::weights))
            return &chain[i].operand;
    return choice.signature.find(id);
}

memory::desc primitive_desc_base::query_md(query what, int idx) const {
    const tensor_t *tensor = queried_tensor(*get(), what, idx);
    return tensor != nullptr ? api_t::wrap(*tensor) : memory::desc();
}

bool primitive_desc::next_impl() {
    try {
        reset(with_kiln_errors([&] { return choose(get()->request, get()->candidate + 1); }));
        return true;
    } catch (const error &failure) {
        if (failure.status != status::unimplemented) throw;
        return false;
    }
}

} // namespace kiln
