// The terms that a reorder's attributes ask for, and the tensors that hold them.
#include "cpu/x64/reorder/quantizer.hpp"

#include <cstring>

namespace kiln::impl::x64 {
namespace {

constexpr std::array<int, term_count> term_arguments = {
    arg::zero_points(arg::src), arg::scales(arg::src), arg::dst, arg::scales(arg::dst),
    arg::zero_points(arg::dst)};

constexpr bool is_scale(int term) { return term == src_scale || term == dst_scale; }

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

// The copy as one nest, if that can cover it.
std::optional<copy_nest_t> nest_of(std::span<const copy_range_t> ranges) {
    std::optional<copy_nest_t> nest(std::in_place);
    for (const copy_range_t &range : ranges)
        if (add_loops(*nest, range) != range.count) {
            nest.reset();
            break;
        }
    return nest;
}

std::span<const copy_loop_t> loops_of(const copy_nest_t &nest) {
    return {nest.loops.data(), size_t(nest.depth)};
}

bool repeats_one(const copy_nest_t &nest) {
    return std::ranges::all_of(loops_of(nest), [](const auto &loop) { return loop.from == 0; });
}

// Whether both sides are one run, in the same order.
bool is_one_run(const copy_nest_t &nest) {
    dim_t elements = 1, span = 1;
    for (const copy_loop_t &loop : loops_of(nest)) {
        if (loop.from != loop.to) return false;
        elements *= loop.extent;
        span += (loop.extent - 1) * loop.to;
    }
    return elements == span;
}

bool is_same_copy(const copy_nest_t &a, const copy_nest_t &b) {
    return a.from == b.from &&
           std::ranges::equal(loops_of(a), loops_of(b), [](const auto &x, const auto &y) {
               return x.extent == y.extent && x.from == y.from && x.to == y.to;
           });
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
        if (post_op.is_void()) continue;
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
        const int id = term_arguments[term];
        values[term] =
            is_scale(term) ? execution.value<float>(id) : float(execution.value<int32_t>(id));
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

quantizer_t::worker_t::worker_t(const quantizer_t &quantizer, const execution_t &execution,
                                float *scratch)
    : quantizer_(quantizer), execution_(execution), scratch_(scratch),
      values_(quantizer.conf_.values(execution)),
      args_{{}, nullptr, 0, &values_, quantizer.conf_.sum_scale, quantizer.conf_.sum_zero_point} {}

char *quantizer_t::worker_t::buffer(size_t i) const {
    return reinterpret_cast<char *>(scratch_ + i * quantization_conf_t::tile_floats);
}

void quantizer_t::worker_t::read(size_t i, ranges_t ranges) {
    const reorder_operand_t &operand = quantizer_.conf_.operands[i];
    const char *const from = execution_.input(operand.argument);
    const dim_t size = size_of(operand.tensor.type), lanes = quantizer_.lanes_;
    const std::optional<copy_nest_t> whole = nest_of(ranges);
    if (whole && held_[i] && is_same_copy(*whole, *held_[i])) return;
    held_[i] = whole;

    tile_input_t &input = args_.inputs[operand.input] = {buffer(i), lanes * size};
    if (!whole) return quantizer_.inputs_[i](from, buffer(i), ranges);
    const copy_nest_t &nest = *whole;
    if (repeats_one(nest)) {
        input.step = 0;
        for (dim_t lane = 0; lane < lanes; ++lane)
            std::memcpy(buffer(i) + lane * size, from + nest.from * size, size);
    } else if (is_one_run(nest)) {
        input.data = from + nest.from * size;
    } else {
        quantizer_.inputs_[i](from, buffer(i), nest);
    }
}

void quantizer_t::worker_t::write(ranges_t ranges, char *to) {
    args_.count = 1;
    for (const copy_range_t &range : ranges) args_.count += range.from->offset_of(range.count - 1);
    const std::optional<copy_nest_t> nest = nest_of(ranges);
    const bool in_place = nest && is_one_run(*nest);
    char *const staged = buffer(quantizer_.inputs_.size());
    args_.output = in_place ? to + nest->to * quantizer_.output_size_ : staged;
    quantizer_.kernel_(args_);
    if (!in_place) quantizer_.output_(staged, to, ranges);
}

} // namespace kiln::impl::x64
