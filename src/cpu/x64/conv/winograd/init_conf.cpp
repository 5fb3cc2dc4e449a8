// Lists the variants that may run a layer, chooses among them, and books the scratch.
#include <cmath>

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/winograd/conf.hpp"

namespace kiln::impl::x64::winograd {
namespace {

// A slab's source is measured and staged as a box, gaps included.
constexpr dim_t most_dilation = 64, most_bundle_tiles = 1024;

cpu_isa isa_of(const machine_t &machine) {
    return has_amx(machine.isa) ? cpu_isa::avx512_core_bf16 : machine.isa;
}

bool packs_taps(const layer_t &layer) {
    return !layer.desc.weights.is_packed() && !layer.desc.weights.is_any();
}

// An empty output is never computed, so the smallest one stands in for it.
forward_problem_t nonempty(forward_problem_t p) {
    p.mb = std::max<dim_t>(p.mb, 1);
    for (axis_t &axis : p.axes) axis.out = std::max<dim_t>(axis.out, 1);
    return p;
}

// Packed weights leave one variant at most. Pairs need a stored transform with one depth tap.
std::vector<variant_t> variants_of(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t &p = layer.problem;
    const tensor_t &weights = layer.desc.weights;
    const packing_t::winograd_t &packed = weights.packing.winograd;
    const bool can_pair = p.axes[0].kernel == 1 && (!is_int8(p.src.type) || has_vnni(machine.isa));
    std::vector<variant_t> variants;
    for (const schemes_t &schemes : schemes_for(p)) {
        if (weights.is_packed()) {
            if (schemes == schemes_of(weights.packing) && (can_pair || !packed.has_pairs))
                variants.push_back({schemes, packed.is_stored, packed.has_pairs});
            continue;
        }
        if (weights.is_any() && can_pair && machine.pair_speedup() > 1)
            variants.push_back({.schemes = schemes, .is_stored = true, .has_pairs = true});
        if (weights.is_any()) variants.push_back({.schemes = schemes, .is_stored = true});
        variants.push_back({.schemes = schemes});
    }
    if (weights.is_any() && std::isfinite(layer.attributes.max_weights_growth))
        std::erase_if(variants, [&](const variant_t &variant) {
            return !fits_growth(layer, geometry_t(isa_of(machine), p, variant).packing);
        });
    return variants;
}

forward_problem_t problem_of_tile(const geometry_t &g, forward_problem_t p) {
    for (int axis = 0; axis < 3; ++axis) {
        axis_t &a = p.axes[axis];
        a.in = g.tilings[axis].inputs;
        a.out = g.tilings[axis].outputs;
        a.dilation = 1;
        a.pad = p.transposed ? a.kernel - 1 - (axis > 0 ? g.schemes[axis - 1].offset : 0) : 0;
    }
    return p;
}

bool has_empty_windows(const forward_problem_t &p) {
    for (int axis = 0; axis < 3; ++axis)
        for (dim_t index = 0; index < p.phases(axis); ++index) {
            const phase_t phase = p.phase(axis, index);
            if (phase.valid_taps(0).empty() || phase.valid_taps(phase.outputs - 1).empty() ||
                phase.tap_step > phase.inputs)
                return true;
        }
    return false;
}

void book_weights(conf_t &conf, scratchpad_t &scratchpad) {
    const geometry_t &g = conf.geometry;
    const blocking_t &b = conf.blocking;
    conf.weights.book(scratchpad, b.block_strips(g));
    conf.weights_row_bytes = g.layout.row_bytes;
    if (b.place == weights_place_t::stored) return;
    const bool holds = b.place == weights_place_t::held;
    const dim_t steps =
        holds ? b.chunks.depths * b.chunks.steps : b.chunks.chunk_depths * b.chunks.chunk_steps;
    const dim_t strips = holds ? b.block_strips(g) : 1;
    conf.weights_row_bytes = transform_row_bytes(steps * b.strip_bytes());
    conf.transformed_weights =
        scratchpad.book<char>(strips * g.layout.rows * conf.weights_row_bytes);
    if (holds) conf.held_strips = scratchpad.book<dim_t>(strips);
}

void book_guard(conf_t &conf, const extents_t &slab, scratchpad_t &scratchpad) {
    const geometry_t &g = conf.geometry;
    conf.tile_problem = problem_of_tile(g, conf.problem);
    conf.has_empty_windows = has_empty_windows(conf.problem);
    conf.energies = scratchpad.book<energy_t>(g.most_source_pixels(slab));
    conf.direct_tiles = scratchpad.book<direct_tile_t>(volume(slab));
    const dim_t inputs = g.tilings[0].inputs * g.tilings[1].inputs * g.tilings[2].inputs;
    conf.direct_inputs = scratchpad.book<char>(inputs * g.channels() * 4);
    conf.direct_sums = scratchpad.book<char>(g.tile_pixels() * conf.blocking.strip_bytes());
    conf.direct_rows = scratchpad.book<row_t>(g.tile_pixels());
}

void book(conf_t &conf, scratchpad_t &scratchpad) {
    const geometry_t &g = conf.geometry;
    const blocking_t &b = conf.blocking;
    const extents_t slab = b.largest_slab(g);
    const dim_t tiles = volume(slab), outputs = tiles * g.tile_pixels();

    const dim_t pixel_bytes = g.channels() * size_of(conf.problem.src.type);
    if (conf.stages_source)
        conf.staged_source = scratchpad.book<char>(g.most_source_pixels(slab) * pixel_bytes);
    conf.padding = scratchpad.book<char>(pixel_bytes);
    conf.transformed_position_bytes = round_up_to_odd(g.source_rows(slab) * g.source_row_bytes, 64);
    conf.transformed = scratchpad.book<char>(g.positions * conf.transformed_position_bytes);

    conf.sums_tile_bytes = round_up_to_odd(g.positions * b.strip_bytes(), 64);
    conf.sums = scratchpad.book<char>(tiles * conf.sums_tile_bytes);
    constexpr dim_t batch_bytes = 8 << 10; // a small part of L1, which the sums stream through
    const dim_t tile_bytes = g.tile_pixels() * b.strip_bytes();
    conf.batch_tiles = std::max<dim_t>(batch_bytes / tile_bytes, 1);
    conf.pixels = scratchpad.book<char>((conf.batch_tiles + 1) * tile_bytes);
    conf.offsets = scratchpad.book<dim_t>(outputs);
    conf.rows = scratchpad.book<row_t>(tiles);
    conf.tiles = scratchpad.book<tile_t>(tiles);
    if (g.is_exact()) {
        conf.common_start = scratchpad.book<uint32_t>(b.strip_columns);
        conf.partial = scratchpad.book<uint32_t>(outputs * b.strip_columns);
    } else {
        book_guard(conf, slab, scratchpad);
    }
    book_weights(conf, scratchpad);
    conf.output.book(scratchpad, 1, outputs * b.block_strips(g) * b.strip_columns);
}

} // namespace

const char *refusal(const layer_t &layer, const machine_t &machine) {
    const auto &[depth, height, width] = layer.problem.axes;
    if (depth.stride != 1 || depth.dilation != 1) return "the depth has a stride or a dilation";
    if (std::max(height.dilation, width.dilation) > most_dilation ||
        height.dilation * width.dilation > most_bundle_tiles)
        return "the dilation is too large for Winograd";
    if (layer.attributes.has_zero_points(arg::weights) ||
        layer.attributes.zero_point_mask(arg::src) != 0)
        return "the only zero point of the sums may be a common one of src";
    const tensor_t &weights = layer.desc.weights;
    if (weights.is_packed() && weights.packing.winograd.rows == 0)
        return "the weights are packed for the direct convolution";
    if (!variants_of(layer, machine).empty()) return nullptr;
    if (schemes_for(layer.problem).empty())
        return "no Winograd scheme has this kernel, stride and dilation";
    return weights.is_packed()
               ? "the weights are packed for another stride, padding, direction or ISA"
               : "Winograd's packed weights would pass the cap on their growth";
}

estimate_t estimate(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t p = nonempty(layer.problem);
    const blocking_limits_t limits{.packs = packs_taps(layer),
                                   .stages_output = !p.dst.is_channels_last()};
    const std::vector<variant_t> variants = variants_of(layer, machine);
    estimate_t best{.cycles = HUGE_VAL};
    for (dim_t variant = 0; variant < std::ssize(variants); ++variant) {
        const geometry_t g{isa_of(machine), p, variants[variant]};
        if (least_cycles(g, machine) >= best.cycles) continue;
        const double cycles = choose_blocking(g, machine, limits).cycles;
        if (cycles < best.cycles) best = {cycles, variant};
    }
    // It costs memory and accuracy, so it must win by more than the estimates are usually off.
    constexpr double margin = 1.08;
    best.cycles *= margin;
    return best;
}

conf_t init_conf(const layer_t &layer, const machine_t &machine, dim_t variant,
                 scratchpad_t &scratchpad) {
    conf_t conf;
    conf.isa = isa_of(machine);
    const forward_problem_t &p = conf.problem = nonempty(layer.problem);
    const geometry_t &g = conf.geometry = {conf.isa, p, variants_of(layer, machine)[variant]};
    conf.weights = {layer.desc.weights, g.packing};
    conf.output = layer.output(g.isa, sum_type(g.dot));
    conf.stages_source = !p.src.is_channels_last() || g.pads_channels;

    const blocking_limits_t limits{.packs = conf.weights.is_staged(),
                                   .stages_output = conf.output.is_staged(),
                                   .most_images = conf.output.needs_box_per_image() ? 1 : p.mb};
    machine_t alone = machine;
    alone.threads = 1;
    conf.blocking = choose_blocking(g, alone, limits);
    if (const machine_t team = machine.for_work(conf.blocking.cycles); team.threads > 1)
        conf.blocking = choose_blocking(g, team, limits);
    // A unit is one strip. Those of a staged item must all be run by one thread, and in a row.
    conf.blocking.grid.item_units = conf.blocking.block_strips(g);
    conf.blocking.grid.evens_out = !limits.packs && !limits.stages_output;
    conf.grid = conf.blocking.grid;

    conf.looks_ahead = bytes_of(layer.desc.src) + bytes_of(layer.desc.dst) > 8 * machine.l2_bytes;
    book(conf, scratchpad);
    return conf;
}

std::string describe(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const blocking_t &b = conf.blocking;
    const extents_t slab = b.largest_slab(g);
    constexpr std::array places{"stored", "held", "passing"};
    return text("tiles of ", g.tilings[1].outputs, "x", g.tilings[2].outputs, " segments ",
                g.segments, " slabs ", b.grid.slabs.count(), " of ", slab[0], "x", slab[1], "x",
                slab[2], "x", slab[3], " blocks ", b.grid.panel_blocks, " strips of ",
                b.strip_columns, " chunks ", b.chunks.count(), " threads ", b.grid.threads,
                " transform ", places.at(size_t(b.place)), is_paired(g.dot) ? " pairs" : "",
                conf.stages_source ? " src staged" : "",
                conf.weights.is_staged() ? " weights staged" : "",
                conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64::winograd
