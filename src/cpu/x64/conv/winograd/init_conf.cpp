// Chooses the schemes and the blocking by estimates of their cycles, and books the scratch.
#include <bit>
#include <cmath>

#include <utility>

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/winograd/conf.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64::winograd {

geometry_t::geometry_t(cpu_isa isa, const forward_problem_t &p, scheme_ids_t schemes)
    : isa(isa), dot(is_int8(p.src.type) ? dot_t::maddwd : dot_t::fma),
      packing(packing_for(isa, dot, operand_type(dot), p.packing())), positions(1),
      vectors(div_up(p.ic, dim_t(vector_lanes(isa)) * packing.v)), steps(div_up(p.ic, packing.v)) {
    pads_channels = channels() != p.ic;
    tiles[0] = p.mb;
    unsigned gain = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const axis_t &a = p.axes[axis];
        const dim_t first = p.transposed ? (a.pad + 1 - a.kernel) / a.stride : -a.pad;
        tilings[axis] = {first, 1, a.kernel, 1};
        if (axis > 0) {
            const scheme_t &scheme = scheme_of(schemes[axis - 1]);
            const dim_t outputs = scheme.outputs();
            tilings[axis] = {first, p.transposed ? outputs / a.stride : outputs * a.stride,
                             scheme.inputs(), outputs};
            positions *= scheme.positions();
            gain *= scheme.gain;
        }
        tiles[axis + 1] = div_up(a.out, tilings[axis].outputs);
    }
    packing.winograd = {(weight_rows(schemes).back() + 1) * depth_taps(),
                        {int(schemes[0]), int(schemes[1])},
                        p.transposed};
    if (dot == dot_t::fma) return;
    const dim_t largest_sum = INT32_MAX >> std::countr_zero(gain);
    const dim_t largest_product = p.taps() / depth_taps() * packing.v * 128 * 128;
    const dim_t most_products = largest_sum / largest_product; // steps times taps over depth
    depth_chunks = div_up(depth_taps(), most_products);
    step_chunks = div_up(steps, most_products / div_up(depth_taps(), depth_chunks));
}

namespace {

// Work that is overlapped with reading takes a little longer than the longer of the two.
double overlapped(double work, double reading) { return std::hypot(work, reading); }

double mean_panel_vectors(cpu_isa isa, const packing_t &packing) {
    return double(div_up(packing.n, vector_lanes(isa))) / double(packing.panels_per_run());
}

double item_estimate(const geometry_t &g, const machine_t &machine, const extents_t &slab,
                     dim_t panels) {
    const tuning_t &tuning = *machine.tuning;
    const double transform_cycles =
        has_avx512(g.isa) ? tuning.zmm_transform_cycles : tuning.ymm_transform_cycles;
    const dim_t tiles = volume(slab), source_rows = g.source_rows(slab);
    const double vectors = mean_panel_vectors(g.isa, g.packing);
    const int width = g.packing.n_block / vector_lanes(g.isa);
    const auto register_tiles = double(div_up(tiles, g.register_rows()));
    const double products =
        product_instructions(g.isa, g.dot) * step_cycles(g.isa, g.dot, tiles, width) *
            double(g.steps * g.depth_taps()) * vectors / width +
        double(g.chunks()) * (register_tiles * tuning.register_tile_cycles + tuning.call_cycles);

    const dim_t weights = g.packing.winograd.rows * g.packing.tap_bytes() / g.positions;
    const dim_t buffers = source_rows * g.source_row_bytes() + 2 * tiles * g.sums_row_bytes();
    const auto misses = [&](dim_t bytes) {
        return std::clamp(double(g.positions * bytes) / double(machine.l2_bytes) - 0.7, 0.0, 1.0);
    };
    const double reading =
        tuning.read_cycles * (double(weights) * misses(panels * weights + buffers) +
                              double(buffers) * misses(weights + buffers));
    const double spilling = 1 + 0.25 * misses(weights + buffers) + 0.75 * misses(buffers);
    const auto groups = double(div_up(panels, g.packing.panels_per_run()));
    const double forward = groups * double(source_rows * g.vectors) * (g.pads_channels ? 1.5 : 1);
    const double inverse = double(panels * tiles * g.chunks()) * vectors;
    return tuning.item_cycles +
           double(g.positions) * (double(panels) * overlapped(products, reading) +
                                  (forward + inverse) * transform_cycles * spilling);
}

// Slabs of up to `most` tiles. Under taps over depth they are several outputs deep.
slab_grid_t cut(const geometry_t &g, dim_t most, dim_t most_images) {
    extents_t extents{1, std::min({g.tiles[1], 3 * g.depth_taps() - 2, most}), 1, 1};
    slab_grid_t grid{g.tiles};
    for (int axis = 3; axis >= 0; --axis) {
        extents[axis] = 1;
        const dim_t room = std::min(most / volume(extents), axis == 0 ? most_images : most);
        grid.parts[axis] = div_up(g.tiles[axis], std::max<dim_t>(room, 1));
        extents[axis] = div_up(g.tiles[axis], grid.parts[axis]);
    }
    return grid;
}

struct plan_limits_t {
    bool packs;        // the weights, at every execution
    dim_t most_images; // in a slab
};

// The cycles of the busiest thread.
double grid_cycles(const geometry_t &g, const machine_t &machine, const work_grid_t &b,
                   bool packs) {
    const dim_t items = div_up(b.items(), b.threads);
    const dim_t panels = div_up(g.packing.panels(), b.panel_blocks);
    const extents_t slab = b.slabs.largest();
    // Sizes alternate, so a thread's share passes the mean by one large item's excess at most.
    const double mean_share = double(volume(g.tiles)) / double(b.slabs.count() * volume(slab));
    const double largest = item_estimate(g, machine, slab, panels);
    const double work = largest * (1 + double(items - 1) * std::pow(mean_share, 0.8));
    const auto packed = double(div_up(items, b.slabs.count()) * panels * g.packing.panel_bytes());
    return work + (packs ? packed * machine.tuning->pack_cycles : 0) +
           machine.waking_cycles(b.threads);
}

std::pair<work_grid_t, double> choose_blocking(const geometry_t &g, const machine_t &machine,
                                               plan_limits_t limits) {
    // Weights that are packed at execution are held a block at a time, which bounds the scratch.
    const dim_t panels = g.packing.panels();
    const dim_t most_held = std::max<dim_t>(8 * machine.l2_bytes / g.packing.panel_bytes(), 1);
    const dim_t fewest = limits.packs ? div_up(panels, most_held) : 1;
    std::vector<dim_t> block_counts{std::min(round_up(fewest, machine.threads), panels)};
    for (dim_t blocks = fewest; blocks <= panels && blocks <= 64 * fewest; blocks *= 2)
        if (blocks != block_counts[0]) block_counts.push_back(blocks);

    std::pair<work_grid_t, double> best{{}, HUGE_VAL};
    extents_t last_parts{};
    for (const dim_t most : {4, 6, 8, 12, 16, 18, 24, 32, 42, 48, 64, 80, 100}) {
        const slab_grid_t slabs = cut(g, most, limits.most_images);
        // Beyond this the weights gain little, and the slab leans on a cache that others share.
        const dim_t slab_bytes =
            g.positions * g.source_rows(slabs.largest()) * g.source_row_bytes();
        if (most > 32 && slab_bytes > 5 * machine.l2_bytes) break;
        if (std::exchange(last_parts, slabs.parts) == slabs.parts) continue;
        for (const dim_t blocks : block_counts) {
            const work_grid_t b{int(std::min<dim_t>(machine.threads, slabs.count() * blocks)),
                                slabs, blocks};
            const double cycles = grid_cycles(g, machine, b, limits.packs);
            if (cycles < best.second) best = {b, cycles};
        }
        if (slabs.count() == 1) break;
    }
    return best;
}

// An empty output is never computed, so the smallest one stands in for it.
forward_problem_t nonempty(forward_problem_t p) {
    p.mb = std::max<dim_t>(p.mb, 1);
    for (axis_t &axis : p.axes) axis.out = std::max<dim_t>(axis.out, 1);
    return p;
}

// The pairs of schemes that compute the layer from its weights.
std::vector<scheme_ids_t> variants_of(const layer_t &layer) {
    const tensor_t &weights = layer.desc.weights;
    std::vector<scheme_ids_t> variants;
    for (const scheme_id_t height : schemes_for(layer.problem, 1))
        for (const scheme_id_t width : schemes_for(layer.problem, 2)) {
            const scheme_ids_t schemes{height, width};
            if (height == scheme_id_t::single && width == scheme_id_t::single) continue;
            if (!weights.is_packed() || schemes == schemes_of(weights.packing))
                variants.push_back(schemes);
        }
    return variants;
}

void book(conf_t &conf, scratchpad_t &scratchpad) {
    const geometry_t &g = conf.geometry;

    const extents_t slab = conf.grid.slabs.largest();
    const dim_t tiles = volume(slab), panels = conf.block_panels();
    const dim_t pixel_bytes = g.channels() * size_of(conf.problem.src.type);

    dim_t inputs = slab[0];
    for (int axis = 0; axis < 3; ++axis)
        inputs *= g.tilings[axis].inputs_of({0, slab[axis + 1]}).size();
    if (conf.stages_source) conf.staged_source = scratchpad.book<char>(inputs * pixel_bytes);

    conf.padding = scratchpad.book<char>(pixel_bytes);

    conf.transformed_position_bytes =
        round_up_to_odd(g.source_rows(slab) * g.source_row_bytes(), 64);
    conf.transformed = scratchpad.book<char>(g.positions * conf.transformed_position_bytes);
    conf.sums = scratchpad.book<char>(tiles * g.sums_tile_bytes());
    conf.pixels = scratchpad.book<char>(g.tile_pixels() * g.sums_row_bytes());
    if (g.packing.has_sums) {
        conf.common_start = scratchpad.book<uint32_t>(g.packing.n_block);
        conf.partial = scratchpad.book<uint32_t>(tiles * g.tile_pixels() * g.packing.n_block);
    }
    conf.offsets = scratchpad.book<dim_t>(tiles * g.tile_pixels());
    conf.rows = scratchpad.book<row_t>(tiles);
    conf.tiles = scratchpad.book<tile_t>(tiles);
    conf.weights.book(scratchpad, panels);
    conf.output.book(scratchpad, 1, tiles * g.tile_pixels() * panels * g.packing.n_block);
}

} // namespace

const char *refusal(const layer_t &layer, const machine_t & /*machine*/) {
    const axis_t &depth = layer.problem.axes[0];
    if (depth.stride != 1 || depth.dilation != 1) return "the depth has a stride or a dilation";
    if (layer.attributes.has_zero_points(arg::weights) ||
        layer.attributes.zero_point_mask(arg::src) != 0)
        return "the only zero point of the sums may be a common one of src";
    if (layer.desc.weights.is_packed() && layer.desc.weights.packing.winograd.rows == 0)
        return "the weights are packed for the direct convolution";
    return variants_of(layer).empty() ? "no Winograd scheme has this kernel, stride and dilation"
                                      : nullptr;
}

estimate_t estimate(const layer_t &layer, const machine_t &machine) {
    const bool packs = !layer.desc.weights.is_packed() && !layer.desc.weights.is_any();
    const std::vector<scheme_ids_t> variants = variants_of(layer);
    estimate_t best{.cycles = HUGE_VAL};
    for (dim_t variant = 0; variant < std::ssize(variants); ++variant) {
        const geometry_t g{machine.isa, nonempty(layer.problem), variants[variant]};
        const double cycles =
            choose_blocking(g, machine, {.packs = packs, .most_images = 1}).second +
            (packs ? 0 : cold_weights_cycles(machine, g.transform_bytes()));
        if (cycles < best.cycles) best = {cycles, variant};
    }
    return best;
}

conf_t init_conf(const layer_t &layer, const machine_t &machine, dim_t variant,
                 scratchpad_t &scratchpad) {
    conf_t conf;
    conf.isa = has_amx(machine.isa) ? cpu_isa::avx512_core_bf16 : machine.isa;
    const forward_problem_t &p = conf.problem = nonempty(layer.problem);
    const geometry_t &g = conf.geometry = {conf.isa, p, variants_of(layer)[variant]};
    conf.weights = {layer.desc.weights, g.packing};
    conf.output = layer.output(g.isa, sum_type(g.dot));
    conf.stages_source = !p.src.is_channels_last() || g.pads_channels;
    const plan_limits_t limits{conf.weights.is_staged(),
                               conf.output.needs_box_per_image() ? 1 : p.mb};
    const double alone = grid_cycles(g, machine, {.slabs = cut(g, 32, p.mb)}, limits.packs);
    conf.grid = choose_blocking(g, machine.for_work(alone), limits).first;
    // A unit is one panel. Those of a staged item must all be run by one thread, and in a row.
    conf.grid.item_units = conf.block_panels();
    conf.grid.evens_out = !conf.weights.is_staged() && !conf.output.is_staged();
    const dim_t activations = bytes_of(layer.desc.src) + bytes_of(layer.desc.dst);
    conf.looks_ahead = activations > 8 * machine.l2_bytes;
    book(conf, scratchpad);
    return conf;
}

std::string describe(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const work_grid_t &b = conf.grid;
    const extents_t slab = b.slabs.largest();
    return text("tiles of ", g.tilings[1].outputs, "x", g.tilings[2].outputs, " slabs ",
                b.slabs.count(), " of ", slab[0], "x", slab[1], "x", slab[2], "x", slab[3],
                " blocks ", b.panel_blocks, " chunks ", g.chunks(), " threads ", b.threads,
                conf.stages_source ? " src staged" : "",
                conf.weights.is_staged() ? " weights staged" : "",
                conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64::winograd
