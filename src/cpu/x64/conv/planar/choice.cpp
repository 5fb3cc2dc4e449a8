// Estimates both ways to fill the lanes, in cycles of a core that multiplies two vectors a cycle.
// The figures are fitted to benchdnn's drawn layers on an Emerald Rapids.
#include "cpu/x64/conv/planar/choice.hpp"

#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/direct/stage.hpp"
#include "cpu/x64/conv/direct/tile_layout.hpp"
#include "cpu/x64/conv/narrow/stage.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

// Beyond these, the tables of tiles and taps would be slow to make, or a slab too large to stage.
constexpr dim_t most_planes = 4096, most_taps = 1 << 16, most_window_values = 1 << 20;
constexpr dim_t most_staged_places = 1 << 23;
constexpr dim_t most_weights = 1 << 25; // of a group, which each thread may have to copy

// A deconvolution to a few channels at a large stride: padded to a vector, its weights would be
// many times their size, and even a short image has enough phases to fill the register tiles.
bool is_always_planar(const forward_problem_t &p) {
    return p.transposed && p.groups == 1 && p.oc <= 4 && p.axes[2].stride >= 8;
}

bool has_blocked_output(const layer_t &layer) {
    const auto is_blocked = [](const post_op_t &op) {
        return op.operand.inner_blocks > 0 || op.condition.inner_blocks > 0;
    };
    return written_tensor(layer.desc).inner_blocks > 0 ||
           std::ranges::any_of(layer.attributes.post_ops, is_blocked);
}

bool is_too_large(const forward_problem_t &p) {
    auto planes = double(p.oc), values = double(p.ic), pixels = 1.0;
    for (int axis = 0; axis < 3; ++axis) {
        planes *= double(p.phases(axis));
        pixels *= double(p.axes[axis].out);
        const axis_t &a = p.axes[axis];
        values *= double(p.transposed ? a.extent() / a.stride + 2 : a.kernel);
    }
    return planes > most_planes || p.taps() > most_taps || values > most_window_values ||
           p.taps() * p.ic * p.oc > most_weights || pixels * values * planes > double(max_elements);
}

// To move one vector between a plane and pixels that lie `stride` elements apart, of which
// `channels` are moved together.
double moving_cycles(cpu_isa isa, dim_t stride, dim_t channels, dim_t columns) {
    const dim_t lanes = vector_lanes(isa);
    if (stride <= 1) return 2;
    if (repays_permuting(isa, stride, channels) && columns >= lanes)
        return 1 + double(stride) / double(channels) + double(stride);
    if (channels == 1) return 1.5 * double(lanes);
    // A square of lanes by lanes is transposed whole.
    const double square = lanes == 16 ? 90 : 30;
    return square * double(div_up(channels, lanes)) / double(channels);
}

double tile_cycles(const planar_conf_t &c, const planar_tile_t &tile) {
    const planar_layout_t &l = c.layout;
    const planar_kernel_conf_t kernel = c.kernel_conf(tile);
    const dim_t vectors = div_up(l.line_places(l.lines, l.columns), vector_lanes(c.isa));
    const dim_t count = div_up(vectors, most_planar_vectors(kernel));
    const double width = double(vectors) / double(count), rows = kernel.rows;
    // An input that is not aligned takes two loads, and a sum waits four cycles for the one before.
    const double loads =
        rows + width * (has_avx512(c.isa) && c.problem.axes[2].kernel > 1 ? 2.2 : 1.3);
    const double products = rows * width * (is_integer(c.sums_type) && !has_vnni(c.isa) ? 1.5 : 1);
    const double step = std::max({products * 1.25, loads, 9.0}) / 2;
    return double(count * l.tile_lines(l.lines)) *
           (step * double(tile.taps() * c.problem.ic) + 15 + rows * width);
}

// The same for the narrow or the dense algorithm, whichever would run.
double channel_lanes_cycles(const forward_problem_t &p, const machine_t &machine) {
    const dim_t lanes = vector_lanes(machine.isa);
    const bool is_narrow = p.groups > 1 && std::max(p.ic, p.oc) <= lanes;
    const auto vectors = double(is_narrow ? div_up(p.groups, lanes / std::max(p.ic, p.oc))
                                          : p.groups * div_up(p.oc, lanes));
    const dim_t v = is_int8(p.src.type) ? (has_vnni(machine.isa) ? 4 : 2)
                    : p.src.type == data_type_t::bf16 && machine.multiplies_bf16() ? 2
                                                                                   : 1;
    double steps = double(p.taps() * div_up(p.ic, v)) / double(p.phase_count());
    if (const dot_t dot = dot_for(machine.isa, p.src.type); !is_narrow && has_amx(machine.isa) &&
                                                            p.oc > 1 && dot != dot_t::fma &&
                                                            repays_tiles(p, dot, p.weights_type))
        steps = 8 + double(p.taps() * p.ic * size_of(p.src.type)) / 32 / double(p.phase_count());
    else if (!is_narrow && p.ic >= 16 && p.ic % (4 * v) == 0)
        steps /= 4 * p.oc <= lanes ? 3.5 : 2 * p.oc <= lanes ? 1.8 : 1;
    const double pixels = double(p.axes[0].out * p.axes[1].out * p.axes[2].out);
    double cycles =
        pixels * vectors * (0.6 * steps + (is_narrow && p.groups * p.oc >= lanes / 2 ? 2.5 : 5));
    const auto staging = [&](const view_t &view, dim_t channels, dim_t axis_t::*size) {
        if (view.is_channels_last()) return 0.0;
        const double all =
            double(p.axes[0].*size * p.axes[1].*size * p.axes[2].*size * p.groups * channels);
        const dim_t together = is_narrow ? p.groups * channels : channels;
        return all / double(lanes) * moving_cycles(machine.isa, together, together, lanes);
    };
    return cycles + staging(p.src, p.ic, &axis_t::in) + staging(p.dst, p.oc, &axis_t::out);
}

} // namespace

double planar_cycles(const planar_conf_t &c) {
    const forward_problem_t &p = c.problem;
    const planar_layout_t &l = c.layout;
    const dim_t lanes = vector_lanes(c.isa), groups = c.block_groups;
    const auto &[depth, height, width] = l.axes;
    const auto line_cycles = [&](dim_t columns, double vector_cycles) {
        return 4 + double(div_up(columns, lanes)) * vector_cycles;
    };

    const dim_t src_stride = p.src.strides[width_axis] * width.step,
                src_columns = l.columns + width.halo;
    const dim_t src_lines =
        depth.strips * (1 + depth.halo) * height.strips * (l.lines + height.halo) * width.strips;
    double group =
        double(p.ic * src_lines) *
        line_cycles(src_columns, moving_cycles(c.isa, src_stride,
                                               has_planes(p.src) ? 1 : groups * p.ic, src_columns));
    if (c.reads_in_place) group /= 2; // reading is still half of a copy
    for (const planar_tile_t &tile : c.tiles) group += tile_cycles(c, tile);

    const dim_t columns = l.columns * p.phases(2), stride = p.dst.strides[width_axis];
    double finishing = 2;
    if (p.phase_count() > 1) finishing += moving_cycles(c.isa, p.phases(2), p.phases(2), l.columns);
    if (stride > 1) finishing += moving_cycles(c.isa, stride, groups * p.oc, columns);
    group += double(p.oc * p.phases(0) * c.woven_lines()) * (8 + line_cycles(columns, finishing));

    const double slabs = double(c.grid.slabs.count()) / double(c.grid.slabs.sizes[0]);
    const double widening =
        p.weights_type == data_type_t::f32 ? 0 : 2 * double(p.ic * p.oc * p.taps());
    const double copies = double(depth.strips * height.strips * width.strips);
    return double(p.groups) * (slabs * group + widening) +
           slabs * double(c.grid.panel_blocks) * (1000 + 200 * copies);
}

const char *planar_refusal(const layer_t &layer, const machine_t &machine) {
    constexpr const char *slower = "the channels fill the lanes better than the pixels would";
    const attributes_t &attributes = layer.attributes;
    const forward_problem_t &given = layer.problem;
    if (!layer.desc.is_whole_image || is_empty(layer.desc.dst) || is_empty(layer.desc.src))
        return "there is no image whose pixels could fill the lanes";
    if (attributes.has_zero_points(arg::src) || attributes.has_zero_points(arg::weights) ||
        has_blocked_output(layer) || given.src.channel_block != 0)
        return "planes take no zero points in their sums, and no blocked channels";
    const bool has_channels_last = !has_planes(given.src) && !has_planes(given.dst);
    if (given.oc > (has_channels_last ? 8 : 64) || is_too_large(given)) return slower;

    if (has_channels_last && given.groups * given.oc > 16) return slower;

    forward_problem_t p = layer.merged_problem();
    p.mb = 1;
    machine_t nominal = machine.with_nominal_caches();
    nominal.threads = 1;
    const planar_conf_t c = cut_planar_work(p, nominal);
    if (c.block_groups * p.ic * c.layout.plane_places > most_staged_places) return slower;
    return is_always_planar(p) || planar_cycles(c) < channel_lanes_cycles(p, nominal) ? nullptr
                                                                                      : slower;
}

packing_t planar_packing(const layer_t &layer, const machine_t &machine) {
    const tensor_t &weights = layer.desc.weights;
    if ((weights.is_any() || weights.is_packed()) && !is_always_planar(layer.problem)) {
        const conv_algorithm_t &other = narrow_algorithm.refusal(layer, machine) == nullptr
                                            ? narrow_algorithm
                                            : dense_algorithm;
        return other.plan(layer, machine, 0).conf->weights.tensor.packing;
    }
    packing_t packing = layer.problem.packing();
    packing.element = layer.problem.weights_type;
    packing.n_block = int(packing.n);
    return packing;
}

} // namespace kiln::impl::x64
