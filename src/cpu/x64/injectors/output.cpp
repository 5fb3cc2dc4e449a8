// Turns links into the epilogue's steps, and arguments into its values.
#include "cpu/x64/injectors/output.hpp"

#include "common/error.hpp"

namespace kiln::impl::x64 {

using enum algorithm;
using kind_t = step_t::kind_t;

namespace {

// Blocks that follow each other without a gap are plain channels.
view_t operand_view(const tensor_t &tensor) {
    if (tensor.ndims == 1) {
        view_t view{tensor.type};
        view.strides[channel_axis] = tensor.dims[0] == 1 ? 0 : tensor.strides[0];
        return view;
    }
    view_t view = view_of(tensor);
    if (view.block_stride == view.channel_block || tensor.dims[1] <= view.channel_block)
        view.channel_block = view.block_stride = 0;
    if (tensor.dims[1] == 1) view.strides[channel_axis] = 0;
    return view;
}

// The strides that matter within a box.
point_t strides_within(box_shape_t shape, const view_t &view) {
    if (shape != box_shape_t::matrix) return view.strides;
    return {0, 0, 0, view.strides[width_axis], view.strides[channel_axis]};
}

spread_t spread_of(box_shape_t shape, const view_t &view) {
    const point_t strides = strides_within(shape, view);
    if (shape != box_shape_t::any && strides == point_t{strides[batch_axis], 0, 0, 1, 0})
        return spread_t::by_row;
    if (strides[depth_axis] != 0 || strides[height_axis] != 0 || strides[width_axis] != 0)
        return spread_t::by_element;
    if (strides[channel_axis] == 0) return spread_t::scalar;
    return view.is_channels_last() ? spread_t::by_column : spread_t::by_element;
}

bool is_relu(const step_t &step) {
    return step.kind == kind_t::eltwise && step.function == make_eltwise(eltwise_relu, 0, 0);
}

// A zero point of 0 does nothing. Nor does a ReLU, if every negative value saturates anyway.
bool is_idle(const epilogue_conf_t &conf, const epilogue_values_t &values, int index) {
    if (!is_relu(conf.steps[index])) return values.steps[index].factor == 0;
    float scale = 1, zero_point = 0;
    for (int i = index + 1; i < conf.length; ++i)
        (conf.steps[i].function.alg == binary_mul ? scale : zero_point) = values.steps[i].factor;
    return scale > 0 && zero_point <= (conf.dst == data_type_t::u8 ? 0.F : -128.F);
}

} // namespace

output_conf_t::output_conf_t(cpu_isa isa, const output_desc_t &desc, std::span<const link_t> links,
                             box_shape_t shape)
    : isa_(isa), shape_(shape), dst_{desc.dst_argument, view_of(desc.dst)},
      channels_(desc.dst.dims[1]),
      padded_channels_(dst_.view.channel_block != 0 ? desc.dst.padded_dims[1] : channels_),
      is_staged_(!dst_.view.is_channels_last()) {
    supported(links.size() <= max_steps, "a chain has ", max_steps, " steps at most, but this has ",
              links.size());
    epilogue_.sums = desc.sums;
    epilogue_.dst = desc.dst.type;
    for (const link_t &link : links) append(link);
    simplify();
}

void output_conf_t::append(const link_t &link) {
    step_t step{link.kind, link.function, {}, {}};
    if (link.kind == kind_t::sum) {
        step.operand = {spread_t::by_element, link.operand.tensor.type};
        reads_dst_ = true;
    } else if (!link.operand.tensor.is_absent()) {
        step.operand = bind(link.operand, &step_values_t::operand);
    } else if (link.kind == kind_t::binary) {
        step.operand.spread = spread_t::factor;
    }
    if (!link.condition.tensor.is_absent())
        step.condition = bind(link.condition, &step_values_t::condition);
    epilogue_.steps[epilogue_.length++] = step;
    factors_.push_back(link.factor);
}

operand_conf_t output_conf_t::bind(const bound_tensor_t &operand,
                                   const char *step_values_t::*pointer) {
    const view_t view = operand_view(operand.tensor);
    point_t strides = strides_within(shape_, view);
    if (channels_ == 1) strides[channel_axis] = 1;
    const bool lies_like_dst =
        view.channel_block == 0 && strides == strides_within(shape_, dst_.view);
    spread_t spread = spread_of(shape_, view);
    // Images of one pixel are rows like any others.
    if (lies_like_dst && strides[batch_axis] != 0) spread = spread_t::by_element;
    if (spread == spread_t::by_element && !lies_like_dst) is_staged_ = true;
    operands_.push_back({operand.argument, view, spread, epilogue_.length, pointer});
    return {spread, view.type};
}

void output_conf_t::simplify() {
    using enum detail::data_type;
    if (epilogue_.length == 0) return;
    step_t &last = epilogue_.steps[epilogue_.length - 1];
    if (epilogue_.length == 1 && last.kind == kind_t::sum && factors_[0].value == 1 &&
        factors_[0].shift == 0 && epilogue_.sums == s32 && epilogue_.dst == s32 &&
        last.operand.type == s32)
        last.kind = kind_t::integer_sum;
    if (!is_int8(epilogue_.dst)) return;
    // Saturation to u8 does the work of a final ReLU.
    if (epilogue_.dst == u8 && is_relu(last)) {
        last = {};
        --epilogue_.length;
        return;
    }
    // Whether it does so after dst's scale and zero point depends on their values.
    int end = epilogue_.length;
    if (factors_[end - 1].zero_point != 0) epilogue_.steps[--end].may_idle = 1;
    if (end > 0 && factors_[end - 1].divisor != 0) --end;
    if (end > 0 && is_relu(epilogue_.steps[end - 1]) && (epilogue_.dst == u8 || last.may_idle != 0))
        epilogue_.steps[end - 1].may_idle = 1;
}

bool output_conf_t::needs_box_per_image() const {
    return std::ranges::any_of(operands_, [](const binding_t &operand) {
        return operand.spread != spread_t::by_element && operand.view.strides[batch_axis] != 0;
    });
}

dim_t output_conf_t::staged_bytes() const {
    if (!is_staged_) return 0;
    dim_t bytes = size_of(dst_.view.type);
    for (const binding_t &operand : operands_)
        if (operand.spread == spread_t::by_element) bytes += size_of(operand.view.type);
    return bytes;
}

void output_conf_t::book(scratchpad_t &scratchpad, int threads, dim_t elements) {
    if (!is_staged_) return;
    dst_.staging = scratchpad.book<char>(elements * size_of(dst_.view.type), threads);
    for (binding_t &operand : operands_)
        if (operand.spread == spread_t::by_element)
            operand.staging = scratchpad.book<char>(elements * size_of(operand.view.type), threads);
}

output_t::output_t(const output_conf_t &conf) : conf_(conf) {
    if (!conf.is_staged_) return;
    const view_t &dst = conf.dst_.view;
    dst_writer_ = {conf.isa_, staging_view(dst.type), dst};
    if (conf.reads_dst_) dst_reader_ = {conf.isa_, dst, staging_view(dst.type)};
    if (conf.padded_channels_ > conf.channels_) padding_writer_ = {conf.isa_, {dst.type}, dst};
    for (const auto &operand : conf.operands_)
        operand_readers_.push_back(
            operand.spread == spread_t::by_element
                ? box_copier_t(conf.isa_, operand.view, staging_view(operand.view.type))
                : box_copier_t());
}

output_t::writer_t::writer_t(const output_t &output, const execution_t &execution, int thread)
    : output_(output), execution_(execution), thread_(thread),
      dst_(execution.output(output.conf_.dst_.argument)) {
    const output_conf_t &conf = output.conf_;
    for (size_t i = 0; i < conf.operands_.size(); ++i)
        operands_[i] = execution.input(conf.operands_[i].argument);
    for (int i = 0; i < conf.epilogue_.length; ++i) {
        const factor_t &factor = conf.factors_[i];
        float value = factor.value;
        for (const int argument : factor.multipliers)
            if (argument != 0) value *= execution.value<float>(argument);
        if (factor.divisor != 0) value /= execution.value<float>(factor.divisor);
        if (factor.zero_point != 0) value = float(execution.value<int32_t>(factor.zero_point));
        values_.steps[i] = {nullptr, nullptr, value, factor.shift, false};
    }
    for (int i = 0; i < conf.epilogue_.length; ++i)
        if (conf.epilogue_.steps[i].may_idle != 0)
            values_.steps[i].is_idle = is_idle(conf.epilogue_, values_, i);
}

void output_t::writer_t::move(int argument, char *data) {
    const output_conf_t &conf = output_.conf_;
    if (argument == conf.dst_.argument) dst_ = data;
    for (size_t i = 0; i < conf.operands_.size(); ++i)
        if (argument == conf.operands_[i].argument) operands_[i] = data;
}

char *output_t::writer_t::staging_of(const output_conf_t::binding_t &binding) const {
    return binding.staging.get(execution_, thread_);
}

void output_t::writer_t::point_at(const output_conf_t::binding_t &binding, const char *data) {
    values_.steps[binding.step].*binding.pointer = data;
}

point_t output_t::writer_t::open(const box_t &box) {
    const output_conf_t &conf = output_.conf_;
    box_ = box;
    const auto first_row = [&](const view_t &view) {
        dim_t offset = 0;
        for (int axis = 0; axis < channel_axis; ++axis)
            offset += box.origin[axis] * view.strides[axis];
        return offset * size_of(view.type);
    };
    for (size_t i = 0; i < conf.operands_.size(); ++i)
        point_at(conf.operands_[i], operands_[i] + first_row(conf.operands_[i].view));
    if (conf.is_staged_) return open_staged();

    values_.dst = dst_ + first_row(conf.dst_.view);
    point_t strides = conf.dst_.view.strides;
    for (int axis = 0; axis < channel_axis; ++axis) strides[axis] *= box.step[axis];
    return strides;
}

point_t output_t::writer_t::open_staged() {
    const output_conf_t &conf = output_.conf_;
    const box_t staged{{}, box_.extent};
    // Columns count from the tensor's first channel, which may lie before the buffer.
    const auto column_zero = [&](const output_conf_t::binding_t &binding) {
        return staging_of(binding) - box_.origin[channel_axis] * size_of(binding.view.type);
    };
    for (size_t i = 0; i < conf.operands_.size(); ++i) {
        const auto &operand = conf.operands_[i];
        if (operand.spread != spread_t::by_element) continue;
        output_.operand_readers_[i](operands_[i], operand.view, box_, staging_of(operand),
                                    dense_view(operand.view.type, box_.extent), staged);
        point_at(operand, column_zero(operand));
    }
    const view_t dense = dense_view(conf.dst_.view.type, box_.extent);
    if (conf.reads_dst_)
        output_.dst_reader_(dst_, conf.dst_.view, box_, staging_of(conf.dst_), dense, staged);
    values_.dst = column_zero(conf.dst_);
    return dense.strides;
}

void output_t::writer_t::write_back() {
    const output_conf_t &conf = output_.conf_;
    const view_t &dst = conf.dst_.view;
    output_.dst_writer_(staging_of(conf.dst_), dense_view(dst.type, box_.extent), {{}, box_.extent},
                        dst_, dst, box_);

    box_t padding = box_;
    padding.origin[channel_axis] += box_.extent[channel_axis];
    padding.extent[channel_axis] = conf.padded_channels_ - conf.channels_;
    if (padding.origin[channel_axis] != conf.channels_ || padding.extent[channel_axis] == 0) return;
    static constexpr std::array<char, 4> zero{};
    output_.padding_writer_(zero.data(), {dst.type}, {{}, padding.extent}, dst_, dst, padding);
}

} // namespace kiln::impl::x64
