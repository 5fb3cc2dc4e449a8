// From a descriptor to the conf of a dense convolution.
#include "common/error.hpp"
#include "cpu/x64/conv/direct/blocking.hpp"
#include "cpu/x64/machine/tuning.hpp"
#include "cpu/x64/microkernel/pair_rows.hpp"

namespace kiln::impl::x64 {
namespace {

using detail::data_type::bf16, detail::data_type::f32;

// A few channels leave part of each tap's last step empty. Folding the taps into one row saves
// those products, for a copy of each row of the window.
bool repays_folding(const forward_problem_t &p, const packing_t &packing, int lanes) {
    constexpr dim_t products_per_copy = 5;
    const dim_t saved = p.taps() * div_up(p.ic, packing.v) - div_up(p.taps() * p.ic, packing.v);
    const dim_t copies = p.taps() / p.axes[2].kernel;
    return !p.transposed && p.ic < 4 && saved * div_up(p.oc, lanes) > copies * products_per_copy;
}

// Sets the ISA and the dot product, and gives the packing.
packing_t choose_body(jit_conv_conf_t &conf, const layer_t &layer, const machine_t &machine,
                      method_t method) {
    const forward_problem_t &p = conf.problem;
    const bool rounds = rounds_to_bf16(layer, machine);
    const data_type_t element = rounds ? bf16 : p.weights_type;
    conf.dot = method == method_t::paired ? dot_t::paired_fma
                                          : dot_for(conf.isa, rounds ? bf16 : p.src.type);
    if (has_amx(conf.isa)) {
        if (unpaired(conf.dot) != dot_t::fma && repays_tiles(p, conf.dot, element)) {
            const tile_layout_t layout = choose_tile_layout(p, conf.dot, element);
            conf.joined_taps = layout.joined_taps;
            return layout.packing;
        }
        conf.isa = cpu_isa::avx512_core_bf16;
    }
    if (conf.dot == dot_t::dpbf16 && !machine.multiplies_bf16()) conf.dot = dot_t::fma;
    packing_t packing = packing_for(conf.isa, conf.dot, element, p.packing());
    packing.has_pairs = is_paired(conf.dot);
    if (packing.has_pairs) return packing;
    if (const int steps = shared_steps(packing, vector_lanes(conf.isa)); steps > 1) {
        packing.n_block /= steps;
        return packing;
    }
    packing.folded_taps = repays_folding(conf.problem, packing, vector_lanes(conf.isa));
    return conf.dot == dot_t::maddwd ? with_quads(packing, vector_lanes(conf.isa)) : packing;
}

// The cycles of one step for all regions along a row, where `rows` image rows share each region.
double row_cycles(const jit_conv_conf_t &conf, const phase_t &phase, dim_t rows, dim_t least) {
    double cycles = 0;
    for (span_t span{}; span.outputs.end < phase.outputs;) {
        span = span_at(phase, span.outputs.end, phase.outputs, least);
        cycles += double(span.taps.size()) *
                  step_cycles(conf.isa, conf.dot, span.outputs.size() * rows, conf.panel_vectors());
    }
    return cycles;
}

// Under a long kernel each output near the border has taps of its own, and tiles stay nearly empty.
// Then it pays to store the row's padding and let neighbours share their taps. The batch has no say
// in this, since a product with padding is NaN if the weight is infinite.
dim_t choose_least_width(const jit_conv_conf_t &conf) {
    const phase_t height = conf.problem.phase(1, 0), width = conf.problem.phase(2, 0);
    const dim_t tile = tile_rows(conf.isa, conf.dot, conf.panel_vectors());
    if (width.taps <= 3 || conf.packing().folded_taps) return 1;
    // The estimate visits each output near the border, and under so long a kernel it is certain.
    constexpr dim_t most_weighed_taps = 256;
    if (width.taps > most_weighed_taps) return width.meets_padding({0, width.outputs}) ? tile : 1;
    const dim_t alone = std::clamp<dim_t>(height.taps - 1, 0, height.outputs);
    const dim_t together = height.outputs - alone, shared = std::clamp<dim_t>(together, 1, tile);
    const auto cycles = [&](dim_t least) {
        return double(alone) * row_cycles(conf, width, 1, least) +
               double(together) / double(shared) * row_cycles(conf, width, shared, least);
    };
    constexpr double copy_overhead = 1.1;
    return cycles(tile) * copy_overhead < cycles(1) ? tile : 1;
}

source_conf_t vector_source(const jit_conv_conf_t &conf) {
    if (conf.packing().folded_taps) {
        source_conf_t source{conf.problem, operand_type(conf.dot), conf.problem.ic,
                             padding_t::for_tiles};
        source.folded_channels = conf.packing().padded_k();
        return source;
    }
    source_conf_t source{conf.problem, operand_type(conf.dot), conf.tap_steps() * conf.packing().v,
                         conf.least_width > 1 ? padding_t::of_rows : padding_t::skipped};
    if (is_paired(conf.dot)) source.recoded_bytes = paired_row_bytes(conf.tap_steps());
    return source;
}

// Whether the outputs read one pixel each, and those lie evenly from the first to the last.
bool is_one_matrix(const forward_problem_t &p) {
    dim_t next_stride = 0;
    for (int axis = width_axis; axis >= batch_axis; --axis) {
        const axis_t a = axis == batch_axis ? axis_t{p.mb, p.mb} : p.axes[axis - 1];
        const bool has_pointwise_phases = p.transposed && a.kernel == a.stride && a.dilation == 1 &&
                                          a.pad == 0 && a.out == a.in * a.stride;
        if (!a.is_pointwise() && !has_pointwise_phases) return false;
        if (a.in == 1) continue;
        if (p.src.strides[axis] == 0 || (next_stride != 0 && p.src.strides[axis] != next_stride))
            return false;
        next_stride = p.src.strides[axis] * a.in;
    }
    return true;
}

// Whether each image is one long row that meets no padding.
bool is_unpadded_row(const forward_problem_t &p) {
    const phase_t width = p.phase(2, 0);
    return !p.transposed && p.axes[0].is_pointwise() && p.axes[1].is_pointwise() &&
           p.axes[0].in * p.axes[1].in == 1 && width.outputs >= 4 * max_tile_rows &&
           !width.meets_padding({0, width.outputs}) && p.src.strides[width_axis] != 0;
}

// Tiles run on through the padding between image rows, and multiply it too. On narrow images with
// many columns it is faster to give each output its own copy of a row of taps, which leaves no gap.
bool repays_spreading(const jit_conv_conf_t &conf) {
    const forward_problem_t &p = conf.problem;
    const axis_t &width = p.axes[2];
    if (p.transposed || conf.packing().folded_taps || conf.joined_taps > 1 || width.kernel == 1 ||
        width.dilation > 1 || !p.src.is_channels_last() || width.out == 0)
        return false;
    const dim_t lines = std::max<dim_t>(p.axes[1].out, 1),
                gap = (width.kernel - 1) / width.stride - shared_padding(p.phase(2, 0), width.out);
    // In cycles, for 64 bytes of one tap. Spread taps find less of their source in L1.
    const auto cycles = [&](dim_t between_lines, dim_t copies) {
        constexpr double cycles_per_copy = 8;
        const auto multiplies = double(p.taps() * div_up(p.oc, 16));
        return multiplies * tiled_rows(lines, width.out, between_lines) +
               cycles_per_copy * double(copies * lines * width.out);
    };
    constexpr double slowing = 1.15;
    return slowing * cycles(0, width.kernel) < cycles(gap, width.stride);
}

source_conf_t tile_source(const jit_conv_conf_t &conf, const attributes_t &attributes) {
    const forward_problem_t &p = conf.problem;
    const packing_t &packing = conf.packing();
    // The vector body takes the sums that the weights' zero points need, and it reads u8.
    const bool keeps_type = is_int8(p.src.type) && !attributes.has_zero_points(arg::weights);
    const data_type_t type = keeps_type ? p.src.type : operand_type(conf.dot);
    const bool lies_evenly = !packing.folded_taps && (is_one_matrix(p) || is_unpadded_row(p)) &&
                             (conf.joined_taps == 1 || p.src.strides[width_axis] == p.ic);
    source_conf_t source{p, type, packing.folded_taps ? p.ic : packing.padded_k(),
                         lies_evenly ? padding_t::skipped : padding_t::for_tiles};
    if (packing.folded_taps) source.folded_channels = packing.padded_k();
    source.shares_phases =
        p.phase_count() > 1 && !lies_evenly && std::ranges::all_of(p.axes, [](const axis_t &a) {
            return a.dilation == 1 && a.pad >= 0 && a.kernel >= a.stride;
        });
    source.spreads_taps = repays_spreading(conf);
    source.shares_padding = !packing.folded_taps && !source.spreads_taps;
    // Zero points that vary are weighed one group at a time.
    if (joins_groups(p) && source.channels == p.ic && attributes.zero_point_mask(arg::src) == 0 &&
        !attributes.has_zero_points(arg::weights))
        source.groups = p.groups;
    // The rows of a tile would otherwise fall into a few sets of L1.
    const dim_t pixel = source.pixel_channels() * size_of(type);
    if (pixel % 128 == 0 && pixel * p.phase(2, 0).in_step % 512 == 0 && conf.joined_taps == 1)
        source.gap = 64 / size_of(type);
    return source;
}

// A tile reads 16 rows, which must lie within the slab if that is the caller's memory.
void stage_short_slabs(jit_conv_conf_t &conf) {
    const slab_grid_t &slabs = conf.grid.slabs;
    dim_t fewest_rows = 1;
    bool is_cut = false, has_gaps = false;
    for (int axis = 3; axis >= 0; --axis) {
        fewest_rows *= slabs.sizes[axis] / slabs.parts[axis];
        has_gaps |= is_cut && slabs.sizes[axis] > slabs.parts[axis];
        is_cut |= slabs.parts[axis] > 1;
    }
    conf.source.is_staged |= fewest_rows < max_tile_rows || has_gaps;
    if (conf.source.is_staged) conf.source.padding = padding_t::for_tiles;
}

// The rows of partial sums or corrections that a pass keeps.
dim_t partial_rows(const jit_conv_conf_t &conf, const phases_t &phases, dim_t rows) {
    const zero_points_conf_t &zero_points = conf.zero_points;
    if (conf.uses_tiles())
        return zero_points.has_weights ? rows : zero_points.any() ? conf.regions.size() : 0;
    const extents_t whole{phases[0].taps, phases[1].taps, phases[2].taps, conf.tap_steps()};
    const bool by_row = conf.blocking.chunk != whole || zero_points.has_weights ||
                        (zero_points.any() && conf.least_width > 1);
    return by_row ? rows + 1 : 1;
}

void book(jit_conv_conf_t &conf, scratchpad_t &scratchpad) {
    const forward_problem_t &p = conf.problem;
    const blocking_t &b = conf.blocking;
    const phases_t phases = largest_phases(p);
    const extents_t slab = conf.grid.slabs.largest();
    const dim_t rows = volume(slab),
                panels = div_up(conf.packing().panels(), conf.grid.panel_blocks);
    const dim_t n_block = conf.packing().n_block;

    conf.rows =
        scratchpad.book<row_t>(!conf.uses_tiles() || conf.zero_points.has_weights ? rows : 0);
    conf.regions = scratchpad.book<region_t>(most_regions(phases, slab));
    if (conf.uses_tiles()) {
        // At worst every row is a block, and is repeated to fill a slice.
        conf.tile_rows = scratchpad.book<amx_row_t>(rows * conf.slice_rows());
        conf.tile_blocks = scratchpad.book<amx_block_t>(rows);
        conf.tile_rounds = scratchpad.book<amx_round_t>(conf.tile_layout().rounds() + 1);
        conf.correction_places = scratchpad.book<int32_t>(conf.zero_points.any() ? rows : 0);
    }
    if (conf.dot == dot_t::maddubs)
        conf.spills = scratchpad.book<spill_t>(
            b.pass_panels * (conf.weights.quads.most_spills() + conf.panel_vectors()));
    conf.source.book(scratchpad, p, slab);
    conf.weights.book(scratchpad, panels);
    conf.zero_points.book(scratchpad, conf.packing(), rows, b.pass_panels);
    conf.output.book(scratchpad, 1, rows * p.phase_count() * panels * n_block);
    conf.partial_sums =
        scratchpad.book<char>(partial_rows(conf, phases, rows) * b.pass_panels * n_block * 4);
}

} // namespace

bool rounds_to_bf16(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t &p = layer.problem;
    const fpmath_mode mode = layer.attributes.fpmath;
    if (mode != fpmath_mode::bf16 && mode != fpmath_mode::any) return false;
    if (p.src.type != f32 || p.weights_type != f32) return false;
    if (layer.desc.weights.is_packed() && layer.desc.weights.packing.element != bf16) return false;
    if (has_amx(machine.isa)) return repays_tiles(p, dot_t::dpbf16, bf16);
    constexpr dim_t least_columns = 32; // to repay the rounding of the source
    return has_bf16(machine.isa) && machine.tuning->bf16_dot_instructions < 2 &&
           p.oc >= least_columns;
}

jit_conv_conf_t init_conf(const layer_t &layer, const machine_t &machine, scratchpad_t &scratchpad,
                          method_t method) {
    const attributes_t &attributes = layer.attributes;
    jit_conv_conf_t conf;
    conf.isa = machine.isa;
    const forward_problem_t &p = conf.problem = layer.merged_problem();
    conf.weights = {layer.desc.weights, choose_body(conf, layer, machine, method)};
    // An empty destination is planned as one row, so that a tile has at least that.
    const dim_t rows = std::max<dim_t>(p.mb * p.axes[0].out * p.axes[1].out * p.axes[2].out, 1);
    conf.weights.consider_in_place(vector_lanes(conf.isa), rows);
    // Large weights come faster through all threads than through a wider tile.
    const bool has_few_panels = machine.threads > 1 &&
                                conf.packing().panels() < 3 * dim_t(machine.threads) &&
                                conf.packing().bytes() > machine.l2_bytes;
    if (method == method_t::plain && !has_few_panels) conf.weights.join_panels(conf.isa, rows);

    if (!conf.uses_tiles()) conf.least_width = choose_least_width(conf);
    conf.source = conf.uses_tiles() ? tile_source(conf, attributes) : vector_source(conf);
    conf.zero_points = {attributes, conf.source.shift(p)};
    conf.output = layer.output(conf.isa, sum_type(conf.dot));

    choose_blocking(conf, machine);
    if (conf.uses_tiles()) stage_short_slabs(conf);
    book(conf, scratchpad);
    return conf;
}

std::optional<jit_conv_conf_t> conf_for_quads(const jit_conv_conf_t &words,
                                              const attributes_t &attributes,
                                              const machine_t &machine, scratchpad_t &scratchpad) {
    // Zero points by channel are weighed against whole weights.
    if (!words.weights.has_quads() || words.zero_points.source_by_channel) return {};
    constexpr dim_t least_rows = 8; // to repay the listing of the spills
    if (volume(words.grid.slabs.sizes) < least_rows) return {};
    jit_conv_conf_t conf = words;
    conf.dot = dot_t::maddubs;
    conf.weights.read_quads();
    conf.source = vector_source(conf);
    conf.zero_points = {attributes, conf.source.shift(conf.problem)};
    choose_blocking(conf, machine);
    book(conf, scratchpad);
    return conf;
}

std::string describe(const jit_conv_conf_t &conf) {
    const blocking_t &b = conf.blocking;
    const auto sizes = [](const extents_t &e) {
        return text(e[0], "x", e[1], "x", e[2], "x", e[3]);
    };
    const int rows =
        conf.uses_tiles() ? 2 * max_tile_rows : tile_rows(conf.isa, conf.dot, conf.panel_vectors());
    return text(
        "tile ", rows, "x", conf.packing().n_block, " slabs ", conf.grid.slabs.count(), " of ",
        sizes(conf.grid.slabs.largest()), " blocks ", conf.grid.panel_blocks, " pass ",
        b.pass_panels, " chunk ", sizes(b.chunk), " threads ", conf.grid.threads,
        conf.source.is_staged ? " src staged" : "", conf.packing().folded_taps ? " and folded" : "",
        conf.joined_taps > 1 ? " taps joined" : "", conf.source.spreads_taps ? " taps spread" : "",
        conf.source.groups > 1 ? " groups joined" : "", conf.packing().has_pairs ? " paired" : "",
        conf.least_width > 1 ? " with padding" : "",
        conf.weights.in_place() ? " weights in place" : "",
        conf.weights.is_staged() ? " weights staged" : "",
        conf.output.is_staged() ? " dst staged" : "");
}

} // namespace kiln::impl::x64
