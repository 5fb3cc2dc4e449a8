// Post-ops and attributes, as users build and read them.
#include "api/fusion.hpp"
#include "api/state.hpp"
#include "common/problem/checks.hpp"

namespace kiln {

using namespace impl;

namespace {

using kind_t = post_op_t::kind_t;

constexpr int max_team = 4096;

post_op_t &append(const post_ops &ops, kind_t kind) {
    require(ops.len() < max_post_ops, "a chain holds at most ", max_post_ops, " post-ops");
    post_op_t &op = ops.get()->chain.emplace_back();
    op.kind = kind;
    return op;
}

const post_op_t &entry(const post_ops &ops, int index) {
    require(index >= 0 && index < ops.len(), "the chain has ", ops.len(),
            " post-ops, but the index is ", index);
    return ops.get()->chain[index];
}

const post_op_t &entry(const post_ops &ops, int index, kind_t kind) {
    const post_op_t &op = entry(ops, index);
    require(op.kind == kind, "post-op ", index, " is ", op.kind, ", not ", kind);
    return op;
}

// `kind` is arg::scales(0) or arg::zero_points(0).
void set_mask(std::map<int, int> &masks, int kind, int of, int mask) {
    const int tensor = of & ~arg::depthwise(0);
    require(tensor > 0 && tensor < arg::scales(0),
            "arg must be the KILN_ARG_* of a tensor, but is ", of);
    require(mask >= 0, "the mask of ", argument_name_t{kind | of}, " must not be negative, but is ",
            mask);
    masks[of] = mask;
}

void require_plain_values(const char *name, const memory::dims &groups, data_type_t type,
                          bool is_offered, const char *offered) {
    supported(groups.empty(), name, " cannot be shared by groups of indices");
    supported(is_offered, name, " must be ", offered, ", but are ", type);
}

} // namespace

post_ops::post_ops() { reset(std::make_shared<post_ops_state_t>()); }

int post_ops::len() const { return int(get()->chain.size()); }

primitive::kind post_ops::kind(int index) const {
    constexpr std::array kinds = {primitive::kind::sum, primitive::kind::eltwise,
                                  primitive::kind::binary, primitive::kind::prelu,
                                  primitive::kind::convolution};
    return kinds[size_t(entry(*this, index).kind)];
}

void post_ops::append_sum(float scale, int32_t zero_point, memory::data_type data_type) {
    post_op_t &op = append(*this, kind_t::sum);
    op.scale = scale;
    op.zero_point = zero_point;
    op.type = data_type;
}

void post_ops::append_eltwise(algorithm aalgorithm, float alpha, float beta) {
    require_eltwise(aalgorithm, alpha, beta);
    post_op_t &op = append(*this, kind_t::eltwise);
    op.alg = aalgorithm;
    op.alpha = alpha;
    op.beta = beta;
}

void post_ops::append_binary(algorithm aalgorithm, const memory::desc &src1_desc) {
    append_binary(aalgorithm, src1_desc, memory::desc());
}

void post_ops::append_binary(algorithm aalgorithm, const memory::desc &src1_desc,
                             const memory::desc &src2_desc) {
    require_binary(aalgorithm, *src2_desc.get());
    require(!src1_desc.is_zero(), "a binary post-op needs src_1, but it is the zero descriptor");
    post_op_t &op = append(*this, kind_t::binary);
    op.alg = aalgorithm;
    op.operand = *src1_desc.get();
    op.condition = *src2_desc.get();
}

void post_ops::append_prelu(int mask) {
    require(mask >= 0, "the mask of prelu must not be negative, but is ", mask);
    append(*this, kind_t::prelu).mask = mask;
}

void post_ops::append_dw(memory::data_type weights_data_type, memory::data_type bias_data_type,
                         memory::data_type dst_data_type, memory::dim kernel_size,
                         memory::dim stride_size, memory::dim padding_l_size) {
    require(weights_data_type != data_type_t::undef && dst_data_type != data_type_t::undef,
            "a depthwise post-op needs the types of its weights and dst, but one is undef");
    for (const dim_t size : {kernel_size, stride_size})
        require(size >= 1 && size <= INT32_MAX, "the kernel and stride of a depthwise post-op ",
                "must be from 1 to ", INT32_MAX, ", but one is ", size);
    require(padding_l_size >= 0 && padding_l_size < kernel_size, "the padding of a depthwise ",
            "post-op must be from 0 to ", kernel_size - 1, ", but is ", padding_l_size);
    append(*this, kind_t::convolution).convolution = {.weights = weights_data_type,
                                                      .bias = bias_data_type,
                                                      .dst = dst_data_type,
                                                      .kernel = kernel_size,
                                                      .stride = stride_size,
                                                      .pad = padding_l_size};
}

void impl::append_pointwise(post_ops &ops, data_type_t weights, data_type_t bias, data_type_t dst,
                            dim_t channels) {
    require(channels >= 1, "a pointwise post-op needs at least 1 channel, but has ", channels);
    append(ops, kind_t::convolution).convolution = {
        .weights = weights, .bias = bias, .dst = dst, .channels = channels};
}

void post_ops::get_params_sum(int index, float &scale) const {
    scale = entry(*this, index, kind_t::sum).scale;
}

void post_ops::get_params_sum(int index, float &scale, memory::data_type &data_type) const {
    get_params_sum(index, scale);
    data_type = entry(*this, index).type;
}

void post_ops::get_params_sum(int index, float &scale, int32_t &zero_point,
                              memory::data_type &data_type) const {
    get_params_sum(index, scale, data_type);
    zero_point = entry(*this, index).zero_point;
}

void post_ops::get_params_eltwise(int index, algorithm &aalgorithm, float &alpha,
                                  float &beta) const {
    const post_op_t &op = entry(*this, index, kind_t::eltwise);
    aalgorithm = op.alg;
    alpha = op.alpha;
    beta = op.beta;
}

void post_ops::get_params_binary(int index, algorithm &aalgorithm, memory::desc &src1_desc) const {
    const post_op_t &op = entry(*this, index, kind_t::binary);
    aalgorithm = op.alg;
    src1_desc = api_t::wrap(op.operand);
}

void post_ops::get_params_binary(int index, algorithm &aalgorithm, memory::desc &src1_desc,
                                 memory::desc &src2_desc) const {
    get_params_binary(index, aalgorithm, src1_desc);
    src2_desc = api_t::wrap(entry(*this, index).condition);
}

void post_ops::get_params_prelu(int index, int &mask) const {
    mask = entry(*this, index, kind_t::prelu).mask;
}

void post_ops::get_params_dw(int index, memory::data_type &weights_data_type,
                             memory::data_type &bias_data_type, memory::data_type &dst_data_type,
                             memory::dim &kernel_size, memory::dim &stride_size,
                             memory::dim &padding_l_size) const {
    const fused_convolution_t &fused = entry(*this, index, kind_t::convolution).convolution;
    weights_data_type = fused.weights;
    bias_data_type = fused.bias;
    dst_data_type = fused.dst;
    kernel_size = fused.kernel;
    stride_size = fused.stride;
    padding_l_size = fused.pad;
}

primitive_attr::primitive_attr() { reset(std::make_shared<attr_state_t>()); }

void primitive_attr::set_post_ops(const post_ops &ops) { get()->post_ops = *ops.get(); }

post_ops primitive_attr::get_post_ops() const {
    post_ops ops;
    *ops.get() = get()->post_ops;
    return ops;
}

void primitive_attr::set_scales_mask(int arg, int mask) {
    set_mask(get()->attributes.scale_masks, arg::scales(0), arg, mask);
}

void primitive_attr::set_scales(int arg, int mask, const memory::dims &groups,
                                memory::data_type data_type, bool /*is_on_host*/,
                                quantization_mode qmode) {
    supported(qmode <= quantization_mode::static_sazp, "the quantization mode of ",
              argument_name_t{arg}, " must be static_sazp, but is a dynamic one");
    require_plain_values("scales", groups, data_type, data_type == data_type_t::f32, "f32");
    set_scales_mask(arg, mask);
}

void primitive_attr::set_zero_points_mask(int arg, int mask) {
    set_mask(get()->attributes.zero_point_masks, arg::zero_points(0), arg, mask);
    get()->attributes.zero_point_types.erase(arg);
}

void primitive_attr::set_zero_points(int arg, int mask, const memory::dims &groups,
                                     memory::data_type data_type, bool /*is_on_host*/) {
    require_plain_values("zero points", groups, data_type,
                         data_type == data_type_t::s32 || is_int8(data_type), "s32, s8 or u8");
    set_zero_points_mask(arg, mask);
    if (is_int8(data_type)) get()->attributes.zero_point_types[arg] = data_type;
}

void primitive_attr::set_scratchpad_mode(scratchpad_mode mode) { get()->scratchpad = mode; }

scratchpad_mode primitive_attr::get_scratchpad_mode() const { return get()->scratchpad; }

void primitive_attr::set_max_threads(int threads) {
    require(threads >= 0 && threads <= max_team, "max_threads must be from 0 to ", max_team,
            ", but is ", threads);
    get()->attributes.max_threads = threads;
}

int primitive_attr::get_max_threads() const { return get()->attributes.max_threads; }

void primitive_attr::set_algorithms(algorithms which) {
    require(which >= algorithms::undef && which <= algorithms::fast,
            "algorithms must be undef, direct or fast, but is ", int(which));
    get()->attributes.algorithms = which;
}

algorithms primitive_attr::get_algorithms() const { return get()->attributes.algorithms; }

void primitive_attr::set_max_weights_growth(float growth) {
    require(growth >= 1, "max_weights_growth must be at least 1, but is ", growth);
    get()->attributes.max_weights_growth = growth;
}

float primitive_attr::get_max_weights_growth() const {
    return get()->attributes.max_weights_growth;
}

void primitive_attr::set_padding_mode(padding_mode mode) {
    require(mode >= padding_mode::zeros && mode <= padding_mode::circular,
            "the padding mode must be zeros, reflect, replicate or circular, but is ", int(mode));
    get()->attributes.padding = mode;
}

padding_mode primitive_attr::get_padding_mode() const { return get()->attributes.padding; }

void primitive_attr::set_fpmath_mode(fpmath_mode mode, bool apply_to_int) {
    get()->attributes.fpmath = mode;
    get()->fpmath_applies_to_int = apply_to_int;
}

fpmath_mode primitive_attr::get_fpmath_mode() const { return get()->attributes.fpmath; }

void primitive_attr::get_fpmath_mode(fpmath_mode &mode, bool &apply_to_int) const {
    mode = get()->attributes.fpmath;
    apply_to_int = get()->fpmath_applies_to_int;
}

void primitive_attr::set_accumulation_mode(accumulation_mode mode) { get()->accumulation = mode; }

accumulation_mode primitive_attr::get_accumulation_mode() const { return get()->accumulation; }

void primitive_attr::set_deterministic(bool value) { get()->deterministic = value; }

bool primitive_attr::get_deterministic() const { return get()->deterministic; }

void primitive_attr::set_rounding_mode(int arg, rounding_mode mode) {
    supported(mode == rounding_mode::environment, "the rounding mode of ", argument_name_t{arg},
              " must be environment, but is stochastic");
}

} // namespace kiln
