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

// How the two sides of a copy relate.
struct relation_t {
    dim_t from = 0, to = 0; // the first offsets
    bool same_and_dense = true, repeats_one = true;
};

relation_t relation_of(std::span<const copy_range_t> ranges) {
    copy_nest_t nest;
    bool is_one_nest = true;
    for (const copy_range_t &range : ranges) is_one_nest &= add_loops(nest, range) == range.count;
    relation_t relation{nest.from, nest.to, is_one_nest, is_one_nest};
    dim_t elements = 1, span = 1;
    for (const copy_loop_t &loop : std::span(nest.loops.data(), nest.depth)) {
        elements *= loop.extent;
        span += (loop.extent - 1) * loop.to;
        relation.same_and_dense &= loop.from == loop.to;
        relation.repeats_one &= loop.from == 0;
    }
    relation.same_and_dense &= elements == span;
    return relation;
}

} // namespace

quantization_conf_t::quantization_conf_t(const reorder_desc_t &desc, const attributes_t &attributes)
    : operands{{arg::src, source_input, desc.src}} {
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
    : conf_(conf), lanes_(vector_lanes(isa)), output_size_(size_of(to)), output_({isa, to, to}) {
    tile_conf_t tile{isa, conf.uniform_terms, {}, to};
    for (const reorder_operand_t &operand : conf.operands) {
        const data_type_t type = tile.inputs[operand.input] = operand.tensor.type;
        inputs_.emplace_back(element_conf_t{isa, type, type});
    }
    kernel_ = fetch_tile_kernel(tile);
}

float *quantizer_t::read(size_t i, const char *from, ranges_t ranges, float *scratch,
                         tile_input_t &input) const {
    const dim_t size = size_of(conf_.operands[i].tensor.type);
    const relation_t relation = relation_of(ranges);
    char *const buffer = reinterpret_cast<char *>(scratch);
    input = {buffer, lanes_ * size};
    if (relation.repeats_one) {
        input.step = 0;
        for (dim_t lane = 0; lane < lanes_; ++lane)
            std::memcpy(buffer + lane * size, from + relation.from * size, size);
    } else if (relation.same_and_dense) {
        input.data = from + relation.from * size;
    } else {
        inputs_[i](from, buffer, ranges);
    }
    return scratch + quantization_conf_t::tile_floats;
}

void quantizer_t::write(tile_args_t &args, ranges_t ranges, char *to, char *buffer) const {
    args.count = 1;
    for (const copy_range_t &range : ranges) args.count += range.from->offset_of(range.count - 1);
    const relation_t relation = relation_of(ranges);
    args.output = relation.same_and_dense ? to + relation.to * output_size_ : buffer;
    kernel_(args);
    if (!relation.same_and_dense) output_(buffer, to, ranges);
}

} // namespace kiln::impl::x64
