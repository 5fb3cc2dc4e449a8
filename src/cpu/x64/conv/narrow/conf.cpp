// Chooses the packing, the kernel and the blocking for groups that are narrower than a vector.
#include "cpu/x64/conv/narrow/conf.hpp"

#include <numeric>

#include "common/error.hpp"
#include "cpu/x64/conv/direct/tile_layout.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;

// With these limits, every displacement in the kernel fits 32 bits.
constexpr dim_t max_window = 1 << 12, max_pixel_bytes = 1 << 14;

// The pixels that a first-level cache of this size can hold one line of. A stride that is a
// multiple of a large power of two reaches few of its sets.
dim_t cached_pixels(dim_t pixel_bytes, dim_t l1_bytes) {
    constexpr dim_t line_bytes = 64, way_bytes = 4096;
    return l1_bytes / std::max(std::gcd(pixel_bytes, way_bytes), line_bytes);
}

// Each step of a group reads the inputs under the tile again, so they must stay in that cache.
bool thrashes(const forward_problem_t &p, int v, dim_t pixel_bytes, dim_t l1_bytes) {
    const axis_t &a = p.axes[2];
    const dim_t inputs =
        p.transposed ? max_tile_width + a.extent() / a.stride : a.extent(max_tile_width);
    return p.ic > v && std::min(inputs, a.in) > cached_pixels(pixel_bytes, l1_bytes);
}

// The most panels in a staged pixel. Channels-first planes are best copied a few at a time.
dim_t staged_panels(const forward_problem_t &p) {
    if (p.src.has_close_channels() && p.dst.is_channels_last()) return 8;
    return is_int8(p.src.type) ? 4 : 2;
}

// A lone group of several taps counts too where AVX-512 has a dot product for its type, unless the
// dense algorithm would put several steps in a vector. The image has no say: their packings differ.
bool has_narrow_groups(const forward_problem_t &p, cpu_isa isa) {
    const dim_t lanes = vector_lanes(isa);
    if (std::max(p.ic, p.oc) > lanes) return false;
    if (p.groups > 1 || p.taps() == 1) return p.groups > 1;
    const dot_t dot = dot_for(isa, p.src.type);
    return has_avx512(isa) && (dot == dot_t::dpbf16 || dot == dot_t::dpbusd) &&
           shared_steps(packing_for(isa, dot, p.weights_type, p.packing()), int(lanes)) == 1;
}

packing_t choose_packing(const forward_problem_t &p, const machine_t &machine) {
    const cpu_isa isa = machine.isa;
    packing_t packing = p.packing();
    packing.element = p.weights_type;
    if (!has_narrow_groups(p, isa)) { // as the dense algorithm packs it, which takes small images
        packing.n_block = int(round_up(p.oc, vector_lanes(isa)));
        return packing;
    }
    packing.merged_groups = true;
    packing.n_block = int(vector_lanes(isa) / std::max(p.ic, p.oc) * p.oc);
    if (p.weights_type == s8) {
        packing.has_sums = true;
        if (p.ic > 1) packing.v = has_vnni(isa) ? 4 : 2;
        if (packing.v == 2) packing.element = s16;
    }
    if (p.src.type == bf16 && p.weights_type == bf16 && machine.multiplies_bf16() && p.ic % 2 == 0)
        packing.v = 2;
    packing.k_multiple = packing.v;
    return packing;
}

// The pixel stride becomes part of the kernel, so it must not depend on the size of the image.
bool has_close_pixels(const view_t &view) {
    const dim_t stride = view.strides[width_axis];
    for (const int axis : {batch_axis, depth_axis, height_axis})
        if (view.strides[axis] != 0 && view.strides[axis] < stride) return false;
    return view.is_channels_last() && stride * size_of(view.type) <= max_pixel_bytes;
}

// Where an input is loaded once for each step of its group, it pays to widen it beforehand.
data_type_t operand_type_of(const forward_problem_t &p, const packing_t &packing) {
    if (size_of(p.src.type) == 2 && p.ic > 1 && packing.v == 1) return f32;
    return packing.element == s16 && packing.n_block == p.oc ? s16 : p.src.type;
}

void choose_kernel(narrow_conf_t &c, const attributes_t &attributes, cpu_isa isa) {
    const forward_problem_t &p = c.problem;
    narrow_kernel_conf_t &k = c.kernel;
    k.isa = isa;
    k.src = operand_type_of(p, c.weights.packing);
    c.stages_src = k.src != p.src.type || !has_close_pixels(p.src);

    k.bundle = is_int8(k.src) && p.ic == 1
                   ? int(std::min<dim_t>(largest_phases(p)[1].taps, has_vnni(isa) ? 4 : 2))
                   : 1;
    k.weights = c.weights.packing.element;
    k.v = c.weights.packing.v;
    k.ic = int(p.ic);
    k.oc = int(std::min<dim_t>(p.oc, vector_lanes(isa)));
    k.shares_inputs = int(k.oc < p.oc);
    k.step_columns = c.weights.packing.n_block;
    k.groups = k.panel_groups = c.weights.packing.merged_groups ? k.step_columns / k.oc : 1;

    const dim_t channels = p.groups * p.ic, stride = p.src.strides[width_axis];
    k.pixel_bytes =
        size_of(k.src) *
        int(c.stages_src ? std::min(staged_panels(p), c.weights.packing.panels()) * k.groups * k.ic
            : stride == 0 && p.axes[2].in == 1 ? std::min(channels, max_pixel_bytes / 4)
                                               : stride);
    c.zero_points = {attributes, k.src == s8 ? 128 : 0};
    k.has_depth = p.axes[0].kernel > 1;
    k.has_weights_zero_points = c.zero_points.has_weights;
    k.has_corrections = k.src == s8 || c.zero_points.has_source;
    k.epilogue = c.output.epilogue();
}

// The inputs that `outputs` consecutive outputs of a phase reach at most.
dim_t inputs_under(const forward_problem_t &p, int axis, dim_t outputs) {
    const axis_t &a = p.axes[axis];
    return std::min(a.in, p.transposed ? outputs + (a.extent() - 1) / a.stride : a.extent(outputs));
}

dim_t bank_panels(const narrow_conf_t &c) { return div_up(c.weights.packing.panels(), c.banks); }

// A product of vectors takes about a cycle, with the load and the permutation of its input.
double product_cycles(const forward_problem_t &p, const packing_t &packing, cpu_isa isa) {
    double outputs = double(p.mb);
    for (const axis_t &a : p.axes)
        outputs *= double(p.transposed ? div_up(a.out, a.stride) : a.out);
    const dim_t vectors = packing.panels() * div_up(packing.n_block, vector_lanes(isa));
    return outputs * double(vectors * p.taps() * div_up(p.ic, packing.v));
}

dim_t staged_src_bytes(const narrow_conf_t &c) {
    const forward_problem_t &p = c.problem;
    if (!c.stages_src) return 0;
    // The last step of a group with an odd number of channels reads one more, against a zero.
    return inputs_under(p, 1, c.slab_rows) * inputs_under(p, 2, c.strip_width) * p.axes[0].kernel *
               c.kernel.pixel_bytes +
           size_of(c.kernel.src);
}

dim_t staged_outputs(const narrow_conf_t &c) {
    const forward_problem_t &p = c.problem;
    return c.slab_rows * c.strip_width * p.phase_count() * bank_panels(c) *
           c.weights.packing.n_block;
}

// The blocks that keep the threads busiest.
dim_t choose_blocks(const narrow_conf_t &c, const machine_t &machine) {
    const packing_t &packing = c.weights.packing;
    const dim_t panels = packing.panels(), slabs = volume(c.grid.slabs.sizes);
    const double edge_panels = machine.tuning->shared_pixel_bytes /
                               double(packing.n_block * size_of(c.problem.dst.type) * packing.k);
    const dim_t rows = c.outputs[1] == 1 ? slabs : slabs / c.grid.slabs.sizes[3];
    const auto cost = [&](dim_t blocks) {
        return double(div_up(blocks * rows, machine.threads)) *
               (double(div_up(panels, blocks)) + (blocks > 1 ? edge_panels : 0));
    };
    dim_t best = 1;
    for (dim_t blocks = 2; blocks <= std::min<dim_t>(panels, machine.threads); ++blocks)
        if (cost(blocks) < cost(best)) best = blocks;
    return best;
}

// Slabs as large as the buffers allow, and then as many more as give the threads even shares.
void cut_slabs(narrow_conf_t &c, const machine_t &machine) {
    constexpr dim_t ample_items = 16;
    const dim_t most_slab_width = c.folds_row() ? 4096 : 512;
    work_grid_t &grid = c.grid;
    const extents_t &sizes = grid.slabs.sizes;
    grid.slabs.parts = {sizes[0], sizes[1], div_up(sizes[2], c.slab_rows),
                        div_up(sizes[3], div_up(most_slab_width, c.strip_width))};
    const dim_t threads = machine.threads;
    const auto is_even = [&] {
        return threads == 1 || grid.items() >= ample_items * threads ||
               (grid.items() % threads == 0 &&
                grid.items() >= machine.tuning->thread_items * threads);
    };
    const int axis = sizes[2] > 1 ? 2 : 3;
    while (!is_even() && grid.slabs.parts[axis] < sizes[axis]) ++grid.slabs.parts[axis];
    grid.threads = int(std::min(threads, grid.items()));
    grid.evens_out = !c.weights.is_staged();
}

// A slab is swept row by row once for each pass. The inputs that neighbouring rows share should
// stay in the first-level cache, while copies go best in long runs.
dim_t widest_strip(const narrow_conf_t &c, const tuning_t &tuning) {
    if (c.outputs[1] == 1 || c.streams || c.stages_src || c.output.is_staged())
        return max_strip_width;
    if (c.problem.ic > 1 || is_integer(c.kernel.src) || tuning.sweeps_whole_pixels) return 64;
    // Depthwise floats do so little with each input that fetching it takes as long.
    if (!c.problem.transposed && c.problem.axes[2].stride > 1) return 8;
    return has_avx512(c.kernel.isa) ? 16 : 32;
}

void choose_strips(narrow_conf_t &c, const machine_t &machine) {
    const forward_problem_t &p = c.problem;

    const dim_t width = std::max<dim_t>(c.outputs[2], 1);
    dim_t strips = div_up(width, widest_strip(c, *machine.tuning));
    // Where the images are single rows, they are cut for the threads, down to strips of one tile.
    const dim_t rows = std::max<dim_t>(p.mb * c.outputs[0], 1);
    if (c.outputs[1] == 1 && p.ic > 1 && rows * strips < 4 * dim_t(machine.threads))
        strips = std::min(round_up(strips, div_up(machine.threads, rows)),
                          div_up(width, max_tile_width));
    const dim_t share = div_up(width, strips);
    c.strip_width = std::min({width, round_up(share, 7), round_up(share, 8)});
    c.grid.slabs.sizes = {std::max<dim_t>(p.mb, 1), std::max<dim_t>(c.outputs[0], 1),
                          std::max<dim_t>(c.outputs[1], 1), div_up(width, c.strip_width)};

    const bool is_thrashed = thrashes(p, c.kernel.v, c.kernel.pixel_bytes, machine.l1_bytes);
    c.widest_tile = is_thrashed ? max_tile_width / 2 : max_tile_width;
    // The hardware follows a few streams well, and each pixel of a tile is one.
    if (c.streams && c.kernel.claims_outputs != 0 && p.ic == 1 && p.taps() <= 9 &&
        c.kernel.pixel_bytes > 64)
        c.widest_tile = p.axes[2].stride > 1 ? 4 : 8;
}

// Strips suit the caches, but memory is several times faster in long runs that are asked for early.
bool streams(const narrow_conf_t &c, const machine_t &machine) {
    const double bytes = c.problem.src_bytes() + c.problem.dst_bytes();
    return !c.stages_src && !c.output.is_staged() && c.outputs[1] > 1 &&
           machine.overflows_l2(bytes / machine.tuning->unfetched_l2s);
}

// A pass takes whole cache lines of each pixel, and leaves no short pass after it.
dim_t choose_pass(const narrow_conf_t &c, const machine_t &machine) {
    const forward_problem_t &p = c.problem;
    // The phases of a strided row each write a share of its pixels, in runs of one pass.
    const bool takes_pages =
        c.streams ? c.kernel.claims_outputs != 0 : machine.tuning->sweeps_whole_pixels;
    const dim_t run_bytes = takes_pages                    ? 4096
                            : c.streams || p.phases(2) > 1 ? 1024
                            : p.ic == 1                    ? 256
                                                           : 512;
    const dim_t bytes = c.kernel.panel_groups * std::max(p.ic, p.oc) * size_of(c.kernel.src);
    const dim_t wanted = std::clamp<dim_t>(machine.l2_bytes / 8 / c.weights.packing.panel_bytes(),
                                           1, std::max<dim_t>(run_bytes / bytes, 1));
    const dim_t panels = bank_panels(c), passes = div_up(2 * panels + wanted, 2 * wanted) - 1;
    return std::min(
        round_up(div_up(panels, std::max<dim_t>(passes, 1)), std::max<dim_t>(64 / bytes, 1)),
        panels);
}

void choose_blocking(narrow_conf_t &c, const machine_t &whole_machine) {
    const forward_problem_t &p = c.problem;
    const packing_t &packing = c.weights.packing;
    for (int axis = 0; axis < 3; ++axis)
        c.outputs[axis] =
            p.transposed ? div_up(p.axes[axis].out, p.axes[axis].stride) : p.axes[axis].out;
    const dim_t panels = packing.panels();
    const machine_t machine = whole_machine.for_work(product_cycles(p, packing, c.isa));
    c.streams = streams(c, machine);
    choose_strips(c, machine);

    dim_t most_panels = std::max<dim_t>(machine.l2_bytes / 4 / packing.panel_bytes(), 1);
    if (c.stages_src || c.output.is_staged()) most_panels = std::min(most_panels, staged_panels(p));
    // Channels-first, a bank has its memory to itself, and is worth keeping whole.
    const dim_t fewest_banks = div_up(panels, most_panels);
    c.grid.panel_blocks = p.dst.is_channels_last() ? choose_blocks(c, machine) : fewest_banks;
    c.banks = std::min(round_up(fewest_banks, c.grid.panel_blocks), panels);
    c.pass_panels = choose_pass(c, machine);

    const auto staged_bytes = [&] {
        return staged_src_bytes(c) + staged_outputs(c) * c.output.staged_bytes();
    };
    c.slab_rows = std::clamp<dim_t>(c.outputs[1], 1, max_slab_rows);
    while (c.slab_rows > 1 && staged_bytes() > machine.l2_bytes / 4)
        c.slab_rows = div_up(c.slab_rows, 2);
    cut_slabs(c, machine);
}

void book(narrow_conf_t &c, scratchpad_t &scratchpad) {
    const forward_problem_t &p = c.problem;
    const dim_t panels = bank_panels(c), columns = panels * c.weights.packing.n_block;
    c.output.book(scratchpad, 1, staged_outputs(c));
    c.pbuffer = scratchpad.book<char>(staged_src_bytes(c));
    if (is_integer(c.kernel.src)) {
        const dim_t bundles =
            c.kernel.bundle == 1 ? 0 : p.axes[0].kernel * (p.axes[1].kernel / c.kernel.bundle);
        c.prepared = scratchpad.book<char>(prepared_vectors(p.axes[2].kernel, bundles) *
                                           c.pass_panels * vector_bytes(c.kernel.isa));
    }
    c.weights.book(scratchpad, panels);
    if (c.kernel.has_weights_zero_points) {
        c.multipliers = scratchpad.book<uint32_t>(columns);
        c.ones = scratchpad.book<char>(c.weights.packing.panel_bytes());
    }
    if (c.kernel.has_corrections &&
        (c.kernel.has_weights_zero_points || c.zero_points.source_by_channel))
        c.corrections = scratchpad.book<uint32_t>(columns * p.taps());
}

// Whether an f32 layer that is one or two vectors wide runs faster here than on dense register
// tiles. Those take a load for each product, have just enough sums to keep two pipes busy, and hold
// only pixels with the same valid taps. Here a tile is longer, and the taps of a row share loads.
bool beats_dense_tiles(const layer_t &layer, cpu_isa isa) {
    constexpr dim_t most_channels = 1024; // beyond which the weights should be taken in chunks
    const forward_problem_t &p = layer.problem;
    const dim_t lanes = vector_lanes(isa);
    if (!layer.desc.is_whole_image || p.src.type != f32 || p.ic > most_channels ||
        p.oc > (p.groups == 1 ? 2 : 1) * lanes || layer.attributes.fpmath != fpmath_mode::strict)
        return false;
    // With half a vector of columns, the dense algorithm puts two channels in one.
    if (2 * p.oc <= lanes && p.ic >= 8 && p.ic % 4 == 0) return false;

    const phase_t row = layer.merged_problem().phase(2, 0);
    const bool is_long = row.outputs >= 10;
    const bool is_all_border = row.taps >= 5 && row.outputs >= 5 &&
                               row.outputs * row.in_step <= 3 * row.taps &&
                               row.meets_padding({0, row.outputs});
    const bool has_short_sums = p.ic <= 8;
    if (p.oc > lanes)
        return (is_long && has_short_sums && row.taps > 1) ||
               (is_all_border && p.ic <= 32 && p.axes[2].dilation == 1);
    // With 16 registers the tile is no longer than a dense one.
    const bool gains = has_avx512(isa) || has_short_sums || row.taps > row.in_step;
    return gains && (is_long || is_all_border);
}

} // namespace

const char *narrow_refusal(const layer_t &layer, const machine_t &machine) {
    const forward_problem_t &p = layer.problem;

    if (!has_narrow_groups(p, machine.isa) && !beats_dense_tiles(layer, machine.isa))
        return "there are no groups that fit a vector";
    if (const dot_t dot = dot_for(machine.isa, p.src.type);
        has_amx(machine.isa) && dot != dot_t::fma && (p.groups == 1 || joins_groups(p)) &&
        repays_tiles(p, dot, p.weights_type))
        return "these groups are faster on AMX's tiles";
    const axis_t &row = p.axes[2];
    if (row.stride > max_window || row.kernel * row.dilation > max_window)
        return "the window or its stride is too wide for narrow groups";
    return nullptr;
}

estimate_t estimate_narrow(const layer_t &layer, const machine_t &machine) {
    // Its inputs serve several products each, where the groups are wide enough for Winograd.
    return {product_cycles(layer.problem, choose_packing(layer.problem, machine), machine.isa) / 2};
}

narrow_conf_t init_narrow_conf(const layer_t &layer, const machine_t &machine,
                               scratchpad_t &scratchpad) {
    narrow_conf_t c{};
    c.isa = machine.isa;
    const forward_problem_t &p = c.problem = layer.merged_problem();
    c.weights = {layer.desc.weights, choose_packing(p, machine)};
    c.output = layer.output(c.isa, is_int8(p.src.type) ? s32 : f32);
    choose_kernel(c, layer.attributes, c.isa);
    c.kernel.claims_outputs = int(machine.tuning->follows_rows);
    choose_blocking(c, machine);
    book(c, scratchpad);
    return c;
}

std::string describe(const narrow_conf_t &c) {
    return text(c.kernel.groups, " groups a vector, ", c.grid.slabs.count(), " slabs, ",
                c.grid.panel_blocks, " blocks, ", c.banks, " banks, ", c.strip_width,
                " pixels a strip, ", c.grid.slabs.largest()[2], " rows a slab, ", c.grid.threads,
                " threads", c.stages_src ? ", src is staged" : "",
                c.output.is_staged() ? ", dst is staged" : "",
                !c.weights.is_staged() ? "" : ", weights are packed at each execution");
}

} // namespace kiln::impl::x64
