// Chooses the schemes and the blocking by estimates of their cycles, and books the scratch.
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/winograd/conf.hpp"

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
    const dim_t largest_step = p.taps() * packing.v * 128 * 128;
    supported(largest_step <= largest_sum, "the kernel is too deep for exact sums");
    chunks = div_up(steps, largest_sum / largest_step);
}

namespace {

// Cycles a byte: to read what is not in the core's own caches, and to pack.
constexpr double read_cycles = 1.0 / 20, pack_cycles = 1.0 / 6;
// Cycles of a register tile beside its steps, and of a call of the body.
constexpr double tile_cycles = 30, call_cycles = 150;

// Work that is overlapped with reading takes a little longer than the longer of the two.
double overlapped(double work, double reading) { return std::hypot(work, reading); }

// Large packed weights do not stay in the shared cache from one execution to the next.
double cold_cycles(const machine_t &machine, dim_t bytes) {
    return double(std::max<dim_t>(bytes - machine.last_cache_bytes(), 0)) / 25;
}

// Cycles a vector and position, in either direction. Wide vectors wait for the L2 cache.
double transform_cycles(cpu_isa isa) { return has_avx512(isa) ? 4.5 : 3.25; }

// Without VNNI each product of integers takes an addition of its own.
double product_weight(cpu_isa isa, dot_t dot) {
    return dot == dot_t::maddwd && !has_vnni(isa) ? 1.5 : 1;
}

double mean_panel_vectors(cpu_isa isa, const packing_t &packing) {
    return double(div_up(packing.n, vector_lanes(isa))) / double(packing.panels_per_run());
}

double item_estimate(const geometry_t &g, const machine_t &machine, const extents_t &slab,
                     dim_t panels) {
    const dim_t tiles = volume(slab), source_rows = g.source_rows(slab);
    const double vectors = mean_panel_vectors(g.isa, g.packing);
    const int width = g.packing.n_block / vector_lanes(g.isa);
    const auto register_tiles = double(div_up(tiles, g.register_rows()));
    const double products = product_weight(g.isa, g.dot) * step_cycles(g.isa, g.dot, tiles, width) *
                                double(g.steps * g.depth_taps()) * vectors / width +
                            double(g.chunks) * (register_tiles * tile_cycles + call_cycles);

    const dim_t weights = g.packing.winograd.rows * g.packing.tap_bytes() / g.positions;
    const dim_t buffers = source_rows * g.source_row_bytes() + 2 * tiles * g.sums_row_bytes();
    const auto misses = [&](dim_t bytes) {
        return std::clamp(double(g.positions * bytes) / double(machine.l2_bytes) - 0.7, 0.0, 1.0);
    };
    const double reading = read_cycles * (double(weights) * misses(panels * weights + buffers) +
                                          double(buffers) * misses(weights + buffers));
    const double spilling = 1 + 0.25 * misses(weights + buffers) + 0.75 * misses(buffers);
    const auto groups = double(div_up(panels, g.packing.panels_per_run()));
    const double forward = groups * double(source_rows * g.vectors) * (g.pads_channels ? 1.5 : 1);
    const double inverse = double(panels * tiles * g.chunks) * vectors;
    return work_items_t::item_cycles +
           double(g.positions) * (double(panels) * overlapped(products, reading) +
                                  (forward + inverse) * transform_cycles(g.isa) * spilling);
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
double estimate(const geometry_t &g, const machine_t &machine, const work_items_t &b, bool packs) {
    const dim_t items = div_up(b.items(), b.threads);
    const dim_t panels = div_up(g.packing.panels(), b.panel_blocks);
    const extents_t slab = b.slabs.largest();
    // Sizes alternate, so a thread's share passes the mean by one large item's excess at most.
    const double mean_share = double(volume(g.tiles)) / double(b.slabs.count() * volume(slab));
    const double largest = item_estimate(g, machine, slab, panels);
    const double work = largest * (1 + double(items - 1) * std::pow(mean_share, 0.8));
    const auto packed = double(div_up(items, b.slabs.count()) * panels * g.packing.panel_bytes());
    return work + (packs ? packed * pack_cycles : 0) + b.waking_cycles();
}

std::pair<work_items_t, double> choose_blocking(const geometry_t &g, const machine_t &machine,
                                                plan_limits_t limits) {
    // Weights that are packed at execution are held a block at a time, which bounds the scratch.
    const dim_t panels = g.packing.panels();
    const dim_t most_held = std::max<dim_t>(8 * machine.l2_bytes / g.packing.panel_bytes(), 1);
    const dim_t fewest = limits.packs ? div_up(panels, most_held) : 1;
    std::vector<dim_t> block_counts{std::min(round_up(fewest, machine.threads), panels)};
    for (dim_t blocks = fewest; blocks <= panels && blocks <= 64 * fewest; blocks *= 2)
        if (blocks != block_counts[0]) block_counts.push_back(blocks);

    std::pair<work_items_t, double> best{{}, HUGE_VAL};
    extents_t last_parts{};
    for (const dim_t most : {4, 6, 8, 12, 16, 18, 24, 32, 42, 48, 64, 80, 100}) {
        const slab_grid_t slabs = cut(g, most, limits.most_images);
        // Beyond this the weights gain little, and the slab leans on a cache that others share.
        const dim_t slab_bytes =
            g.positions * g.source_rows(slabs.largest()) * g.source_row_bytes();
        if (most > 32 && slab_bytes > 5 * machine.l2_bytes) break;
        if (std::exchange(last_parts, slabs.parts) == slabs.parts) continue;
        for (const dim_t blocks : block_counts) {
            const work_items_t b{int(std::min<dim_t>(machine.threads, slabs.count() * blocks)),
                                 slabs, blocks};
            const double cycles = estimate(g, machine, b, limits.packs);
            if (cycles < best.second) best = {b, cycles};
        }
        if (slabs.count() == 1) break;
    }
    return best;
}

// The direct convolution skips the taps that meet padding.
double direct_estimate(const forward_problem_t &p, const machine_t &machine, bool packs) {
    const dot_t dot = dot_for(machine.isa, p.src.type);
    const packing_t packing = packing_for(machine.isa, dot, p.weights_type, p.packing());
    double products = double(p.mb * p.groups * div_up(p.ic, packing.v)) *
                      double(div_up(p.oc, vector_lanes(machine.isa)));
    for (const axis_t &a : p.axes) {
        const dim_t padded = std::max<dim_t>(a.pad, 0) * (3 - std::min<dim_t>(a.stride, 2));
        products *= double(std::max<dim_t>((p.transposed ? a.in : a.out) * a.kernel - padded, 1));
    }
    const auto bytes = double(packing.bytes());
    const double reading = bytes > double(machine.l2_bytes) ? bytes * read_cycles : 0;
    // Packed weights mostly let the direct kernel multiply bytes four at a time.
    if (dot == dot_t::maddwd && !packs) products *= 0.85;
    // Few columns share a vector among two or four steps.
    if (dot == dot_t::fma)
        products /= double(std::clamp<dim_t>(vector_lanes(machine.isa) / p.oc, 1, 2));
    return overlapped(products * product_weight(machine.isa, dot) / 2, reading) +
           (packs ? bytes * pack_cycles : cold_cycles(machine, packing.bytes()));
}

void check(const forward_problem_t &p, const attributes_t &attributes) {
    supported(p.axes[0].stride == 1 && p.axes[0].dilation == 1,
              "the depth has a stride or a dilation");
    supported(!attributes.has_zero_points(arg::weights) &&
                  attributes.zero_point_mask(arg::src) == 0,
              "the only zero point of the sums may be a common one of src");
}

// Batch and threads have no say in the algorithm, so it is chosen for one image on one thread.
scheme_ids_t choose_schemes(forward_problem_t p, const conv_desc_t &desc, machine_t machine) {
    const bool is_auto = desc.alg == algorithm::convolution_auto;
    const bool is_fixed = desc.weights.is_packed(), packs = !is_fixed && !desc.weights.is_any();
    supported(!is_fixed || desc.weights.packing.winograd.rows != 0,
              "the weights are packed for the direct convolution");
    supported(!is_auto || is_fixed || !has_amx(machine.isa) || p.src.type == data_type_t::f32 ||
                  p.src.type == data_type_t::f16,
              "the direct convolution on tiles is faster");
    p.mb = machine.threads = 1;

    std::optional<scheme_ids_t> best;
    double least = HUGE_VAL;
    for (const scheme_id_t height : schemes_for(p, 1))
        for (const scheme_id_t width : schemes_for(p, 2)) {
            if (height == scheme_id_t::single && width == scheme_id_t::single) continue;
            const scheme_ids_t schemes{height, width};
            if (is_fixed && schemes == schemes_of(desc.weights.packing)) return schemes;
            if (is_fixed) continue;
            const geometry_t g{machine.isa, p, schemes};
            const double cycles = choose_blocking(g, machine, {packs, 1}).second +
                                  (packs ? 0 : cold_cycles(machine, g.transform_bytes()));
            if (cycles < least) best = schemes;
            least = std::min(least, cycles);
        }
    supported(best.has_value(), "no Winograd scheme has this kernel, stride and dilation");
    supported(!is_auto || least < direct_estimate(p, machine, packs),
              "the direct convolution is faster");
    return *best;
}

void book(conf_t &conf, scratchpad_t &scratchpad) {
    const geometry_t &g = conf.geometry;
    const int threads = conf.blocking.threads;
    const extents_t slab = conf.blocking.slabs.largest();
    const dim_t tiles = volume(slab), panels = conf.block_panels();
    const dim_t pixel_bytes = g.channels() * size_of(conf.problem.src.type);

    dim_t inputs = slab[0];
    for (int axis = 0; axis < 3; ++axis)
        inputs *= g.tilings[axis].inputs_of({0, slab[axis + 1]}).size();
    if (conf.stages_source)
        conf.staged_source = scratchpad.book<char>(inputs * pixel_bytes, threads);
    if (conf.evens_out) conf.work_lists = scratchpad.book<work_list_t>(threads);
    conf.padding = scratchpad.book<char>(pixel_bytes, threads);

    conf.transformed_position_bytes =
        round_up_to_odd(g.source_rows(slab) * g.source_row_bytes(), 64);
    conf.transformed =
        scratchpad.book<char>(g.positions * conf.transformed_position_bytes, threads);
    conf.sums = scratchpad.book<char>(tiles * g.sums_tile_bytes(), threads);
    conf.pixels = scratchpad.book<char>(g.tile_pixels() * g.sums_row_bytes(), threads);
    if (g.packing.has_sums) {
        conf.common_start = scratchpad.book<uint32_t>(g.packing.n_block, threads);
        conf.partial =
            scratchpad.book<uint32_t>(tiles * g.tile_pixels() * g.packing.n_block, threads);
    }
    conf.offsets = scratchpad.book<dim_t>(tiles * g.tile_pixels(), threads);
    conf.rows = scratchpad.book<row_t>(tiles, threads);
    conf.tiles = scratchpad.book<tile_t>(tiles, threads);
    conf.weights.book(scratchpad, threads, panels);
    conf.output.book(scratchpad, threads, tiles * g.tile_pixels() * panels * g.packing.n_block);
}

} // namespace

conf_t init_conf(conv_desc_t &desc, const attributes_t &attributes, const machine_t &machine,
                 scratchpad_t &scratchpad) {
    conf_t conf;
    forward_problem_t &p = conf.problem = forward_problem(desc);
    // An empty output is never computed, so the smallest one stands in for it.
    p.mb = std::max<dim_t>(p.mb, 1);
    for (axis_t &axis : p.axes) axis.out = std::max<dim_t>(axis.out, 1);
    check(p, attributes);
    const geometry_t &g = conf.geometry = {machine.isa, p, choose_schemes(p, desc, machine)};
    conf.weights = {desc.weights, g.packing};
    conf.output = {
        g.isa, {written_tensor(desc), p.dst_argument, sum_type(g.dot), desc.bias}, attributes};
    conf.stages_source = !p.src.is_channels_last() || g.pads_channels;
    const plan_limits_t limits{conf.weights.is_staged(),
                               conf.output.needs_box_per_image() ? 1 : p.mb};
    conf.blocking = choose_blocking(g, machine, limits).first;
    conf.evens_out =
        conf.blocking.threads > 1 && !conf.weights.is_staged() && !conf.output.is_staged();
    const dim_t activations = bytes_of(desc.src) + bytes_of(desc.dst);
    conf.looks_ahead = activations > 8 * machine.l2_bytes;
    book(conf, scratchpad);
    return conf;
}

std::string describe(const conf_t &conf) {
    const geometry_t &g = conf.geometry;
    const work_items_t &b = conf.blocking;
    const extents_t slab = b.slabs.largest();
    return text("tiles of ", g.tilings[1].outputs, "x", g.tilings[2].outputs, " slabs ",
                b.slabs.count(), " of ", slab[0], "x", slab[1], "x", slab[2], "x", slab[3],
                " blocks ", b.panel_blocks, " chunks ", g.chunks, " threads ", b.threads,
                conf.stages_source ? " src staged" : "",
                conf.weights.is_staged() ? " weights staged" : "",
                conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64::winograd
