// Feeds the zero-point buffer kernel. Sums that the packed weights do not hold come from the vector
// body: Σ a against weights of one, and Σ za·w for zero points by channel, a byte at a time.
#include "cpu/x64/conv/direct/zero_points.hpp"

#include <cstring>

namespace kiln::impl::x64 {
namespace {

constexpr int most_planes = 4, row_sum_bytes = 64;

constexpr auto ones = [] {
    std::array<int8_t, 64> all{};
    all.fill(1);
    return all;
}();

} // namespace

zero_points_conf_t::zero_points_conf_t(const attributes_t &attributes, int32_t shift)
    : shift(shift), has_source(attributes.has_zero_points(arg::src)),
      source_by_channel(attributes.zero_point_mask(arg::src) != 0),
      has_weights(attributes.has_zero_points(arg::weights)),
      weights_by_channel(attributes.zero_point_mask(arg::weights) != 0) {}

void zero_points_conf_t::book(scratchpad_t &scratchpad, const packing_t &packing, dim_t rows,
                              dim_t panels) {
    const dim_t columns = panels * packing.n_block;
    if (source_by_channel) {
        planes = scratchpad.book<char>(most_planes * (div_up(packing.k, packing.v) + 2) * 4);
        plane_sums = scratchpad.book<int32_t>(most_planes * columns);
        tap_sums = scratchpad.book<int32_t>(packing.taps * columns);
    }
    if (has_weights) {
        row_sums = scratchpad.book<char>(rows * row_sum_bytes);
        weights_values = scratchpad.book<int32_t>(columns);
    }
}

zero_point_kernels_t::zero_point_kernels_t(cpu_isa isa, dot_t dot, const packing_t &packing,
                                           const zero_points_conf_t &conf)
    : dot(dot), lanes(vector_lanes(isa)) {
    if (conf.any()) correct = fetch_zero_point_kernel(isa, packing.n_block);
    if (conf.source_by_channel)
        weigh = fetch_reduction(
            {isa, dot, packing.element, packing.n_block, int(packing.step_bytes())});
    if (conf.has_weights) sum_rows = fetch_reduction({isa, dot, data_type_t::s8, lanes});
}

corrector_t::corrector_t(const zero_points_conf_t &conf, const zero_point_kernels_t &kernels,
                         const packing_t &packing, const axes_t &axes,
                         const stage_operands_t &operands)
    : conf_(conf), kernels_(kernels), packing_(packing), axes_(axes), scratch_(operands.scratch),
      source_values_(operands.src_zero_points), weights_values_(operands.weights_zero_points),
      factor_(-1U) {
    if (conf.source_by_channel) return;
    const uint32_t value =
        (conf.has_source ? read_unaligned<uint32_t>(source_values_) : 0) + conf.shift;
    factor_ = -value;
    tap_sum_ = value * uint32_t(packing.k);
}

std::optional<uint8_t> corrector_t::neutral_value(data_type_t source) const {
    const uint32_t value = -factor_, above_lowest = source == data_type_t::s8 ? value + 128 : value;
    if (conf_.source_by_channel || conf_.has_weights || above_lowest > 255) return {};
    return uint8_t(value);
}

void corrector_t::sum_rows(reduction_args_t reduction, dim_t first_row) const {
    reduction.b = reinterpret_cast<const char *>(ones.data());
    for (tap_loop_t &loop : reduction.taps) loop.b_bytes = 0;
    reduction.sums = conf_.row_sums.get(scratch_) + first_row * row_sum_bytes;
    reduction.sums_row_bytes = row_sum_bytes;
    kernels_.sum_rows(reduction);
}

// A plane holds one byte of each zero point as an operand, with a step of zeros on either side.
void corrector_t::begin_group(dim_t group) {
    group_ = group;
    char *planes = conf_.planes.get(scratch_);
    std::memset(planes, 0, conf_.planes.size());
    const dim_t plane_bytes = conf_.planes.size() / most_planes;
    const int size = size_of(operand_type(kernels_.dot));
    uint32_t all_bits = 0;
    tap_sum_ = 0;
    for (dim_t k = 0; k < packing_.k; ++k) {
        const uint32_t value =
            read_unaligned<uint32_t>(source_values_, group * packing_.k + k) + conf_.shift;
        for (int plane = 0; plane < most_planes; ++plane)
            planes[plane * plane_bytes + 4 + k * size] = char(value >> 8 * plane);
        all_bits |= value;
        tap_sum_ += value;
    }
    planes_ = int(div_up(std::bit_width(all_bits | 1), 8));
}

void corrector_t::weigh_taps(const char *weights, dim_t panel_bytes) {
    const dim_t n_block = packing_.n_block, columns = pass_.size() * n_block;
    const dim_t plane_bytes = conf_.planes.size() / most_planes;
    const std::array<row_t, most_planes> rows{
        {{0, 0}, {plane_bytes, 0}, {2 * plane_bytes, 0}, {3 * plane_bytes, 0}}};
    int32_t *plane_sums = conf_.plane_sums.get(scratch_);
    int32_t *tap_sums = conf_.tap_sums.get(scratch_);

    reduction_args_t args;
    args.rows = rows.data();
    args.row_count = planes_;
    args.panels = pass_.size();
    args.panel_bytes = panel_bytes;
    args.sums = reinterpret_cast<char *>(plane_sums);
    args.sums_row_bytes = columns * 4;
    for (dim_t tap = 0; tap < packing_.taps; ++tap) {
        // A folded tap may start within a step.
        const dim_t depth = tap * (packing_.folded_taps ? packing_.k : packing_.padded_k());
        const dim_t lead = depth % packing_.v;
        args.a = conf_.planes.get(scratch_) + 4 - lead * 4 / packing_.v;
        args.b = weights + depth / packing_.v * packing_.step_bytes();
        args.steps = div_up(lead + packing_.k, packing_.v);
        kernels_.weigh(args);
        for (int plane = 1; plane < planes_; ++plane)
            for (dim_t n = 0; n < columns; ++n)
                plane_sums[n] = int32_t(plane_sums[n] +
                                        (uint32_t(plane_sums[plane * columns + n]) << 8 * plane));
        for (dim_t panel = 0; panel < pass_.size(); ++panel)
            std::copy_n(plane_sums + panel * n_block, n_block,
                        tap_sums + (panel * packing_.taps + tap) * n_block);
    }
    tap_sums_ = reinterpret_cast<const char *>(tap_sums);
    tap_sums_stride_ = packing_.taps * n_block * 4;
}

void corrector_t::begin_pass(const char *weights, dim_t panel_bytes, dim_t first, dim_t count) {
    if (!conf_.source_by_channel) {
        tap_sums_ = weights + packing_.sums_offset();
        tap_sums_stride_ = panel_bytes;
    }
    const range_t pass{first, first + count};
    if (pass == pass_ || !(conf_.source_by_channel || conf_.has_weights)) {
        pass_ = pass;
        return;
    }
    pass_ = pass;
    const dim_t group = first / packing_.panels_per_run();
    if (conf_.source_by_channel && group != group_) begin_group(group);
    if (conf_.source_by_channel) weigh_taps(weights, panel_bytes);
    if (!conf_.has_weights) return;

    int32_t *values = conf_.weights_values.get(scratch_);
    const dim_t first_n = first % packing_.panels_per_run() * packing_.n_block;
    for (dim_t i = 0; i < count * packing_.n_block; ++i) {
        const dim_t column = group * packing_.n + std::min(first_n + i, packing_.n - 1);
        values[i] = read_unaligned<int32_t>(weights_values_, conf_.weights_by_channel ? column : 0);
    }
}

void corrector_t::write(const phases_t &phases, const tap_ranges_t &taps, rows_t rows, char *to,
                        dim_t row_bytes) const {
    const dim_t valid_taps = volume(taps);
    zero_point_args_t args{};
    args.tap_sums = tap_sums_;
    args.tap_counts = {1, 1, 1};
    dim_t stride = dim_t(packing_.n_block) * 4;
    for (int axis = 2; axis >= 0 && valid_taps > 0; --axis) {
        args.tap_sums += phases[axis].weight_of(taps[axis].begin) * stride;
        args.tap_counts[axis] = taps[axis].size();
        args.tap_bytes[axis] = phases[axis].weight_step * stride;
        stride *= axes_[axis].kernel;
    }
    args.factor = valid_taps > 0 ? factor_ : 0;
    args.panels = pass_.size();
    args.panel_bytes = tap_sums_stride_;
    args.to = to + rows.first * row_bytes;
    args.rows = rows.count;
    args.row_bytes = rows.step * row_bytes;
    if (conf_.has_weights) {
        args.weights_zero_points = conf_.weights_values.get(scratch_);
        args.row_sums = conf_.row_sums.get(scratch_) + rows.first * row_sum_bytes;
        args.row_sum_bytes = rows.step * row_sum_bytes;
        args.bias = -(tap_sum_ * uint32_t(valid_taps));
    }
    kernels_.correct(args);
}

} // namespace kiln::impl::x64
