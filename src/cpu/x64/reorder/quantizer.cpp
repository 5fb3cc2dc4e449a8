// The terms that a reorder's attributes ask for, and the tensors that hold them.
#include "cpu/x64/reorder/quantizer.hpp"

#include <cstring>

namespace kiln::impl::x64 {
namespace {

constexpr std::array<int, term_count> term_arguments = {
    arg::zero_points(arg::src), arg::scales(arg::src), arg::dst, arg::scales(arg::dst),
    arg::zero_points(arg::dst)};

constexpr bool is_scale(int term) { return term == src_scale || term == dst_scale; }

template <typename value_t>
value_t unaligned(const char *from) {
    value_t value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

tensor_t masked_tensor(const tensor_t &source, int mask, data_type_t type) {
    tensor_t tensor = source.as_row_major();
    tensor.type = type;
    dim_t stride = 1;
    for (int axis = tensor.ndims - 1; axis >= 0; --axis) {
        const bool varies = (mask >> axis & 1) != 0;
        tensor.strides[axis] = varies ? stride : 0;
        if (varies) stride *= tensor.dims[axis];
    }
    return tensor;
}

} // namespace

quantization_conf_t::quantization_conf_t(const reorder_desc_t &desc, const attributes_t &attributes)
    : operands{{arg::src, term_count, desc.src}} {
    for (const int term : {src_zero_point, src_scale, dst_scale, dst_zero_point}) {
        const auto &masks = is_scale(term) ? attributes.scale_masks : attributes.zero_point_masks;
        const auto found = masks.find(term < sum ? arg::src : arg::dst);
        if (found == masks.end()) continue;
        const data_type_t type = is_scale(term) ? data_type_t::f32 : data_type_t::s32;
        if (found->second == 0)
            uniform_terms |= 1U << term;
        else
            operands.push_back(
                {term_arguments[term], term, masked_tensor(desc.src, found->second, type)});
    }
    for (const post_op_t &post_op : attributes.post_ops) {
        operands.push_back({arg::dst, sum, desc.dst});
        if (post_op.type != data_type_t::undef) operands.back().tensor.type = post_op.type;
        sum_scale = post_op.scale;
        sum_zero_point = float(post_op.zero_point);
    }
}

term_values_t quantization_conf_t::values(const execution_t &execution) const {
    term_values_t values{};
    for (int term = 0; term < term_count; ++term) {
        if (!has_term(uniform_terms, term)) continue;
        const char *const value = execution.input(term_arguments[term]);
        values[term] = is_scale(term) ? unaligned<float>(value) : float(unaligned<int32_t>(value));
        if (term == dst_scale) values[term] = 1 / values[term];
    }
    return values;
}

quantizer_t::quantizer_t(cpu_isa isa, const quantization_conf_t &conf, data_type_t to)
    : conf_(conf), output_({isa, data_type_t::f32, to}) {
    tile_conf_t tile{base_isa(isa), conf.uniform_terms, 0};
    for (const reorder_operand_t &operand : conf.operands) {
        inputs_.emplace_back(element_conf_t{isa, operand.tensor.type, data_type_t::f32});
        if (operand.term != term_count) tile.staged_terms |= 1U << operand.term;
    }
    kernel_ = fetch_tile_kernel(tile);
}

void quantizer_t::combine(const term_values_t &values, dim_t floats, float *tiles) const {
    tile_args_t args{tiles, floats, {}, &values, conf_.sum_scale, conf_.sum_zero_point};
    for (size_t i = 1; i < conf_.operands.size(); ++i)
        args.staged[conf_.operands[i].term] = tiles + i * quantization_conf_t::tile_floats;
    kernel_(args);
}

} // namespace kiln::impl::x64
