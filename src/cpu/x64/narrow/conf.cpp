// Chooses the packing, the kernel and the blocking for groups that are narrower than a vector.
#include "cpu/x64/narrow/conf.hpp"

#include "common/error.hpp"

namespace kiln::impl::x64 {
namespace {

using enum detail::data_type;

// Staged pixels hold this many panels at most.
constexpr dim_t staged_panels = 8;
// With these limits, every displacement in the kernel fits 32 bits.
constexpr dim_t max_window = 1 << 12, max_pixel_bytes = 1 << 14;
// Below this many multiplications of vectors, a further thread costs more than it saves.
constexpr dim_t min_thread_work = 4000;

packing_t choose_packing(const forward_problem_t &p, cpu_isa isa) {
    packing_t packing = p.packing();
    packing.merged_groups = true;
    packing.n_block = int(vector_lanes(isa) / std::max(p.ic, p.oc) * p.oc);
    packing.element = p.weights_type;
    if (p.weights_type == s8) {
        packing.has_sums = true;
        if (p.ic > 1) packing.v = has_vnni(isa) ? 4 : 2;
        if (packing.v == 2) packing.element = s16;
    }
    if (p.src.type == bf16 && p.weights_type == bf16 && has_bf16(isa) && p.ic % 2 == 0)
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

void choose_kernel(narrow_conf_t &c, cpu_isa isa) {
    const forward_problem_t &p = c.problem;
    // Where an input is loaded once for each channel of its group, it pays to widen it beforehand.
    const bool widens = size_of(p.src.type) == 2 && p.ic > 1 && c.weights.packing.v == 1;
    c.stages_src = widens || !has_close_pixels(p.src);

    narrow_kernel_conf_t &k = c.kernel;
    k.isa = isa;
    k.src = widens ? f32 : p.src.type;
    k.weights = c.weights.packing.element;
    k.v = c.weights.packing.v;
    k.ic = int(p.ic);
    k.oc = int(p.oc);
    k.groups = k.panel_groups = c.weights.packing.n_block / k.oc;

    const dim_t channels = p.groups * p.ic, stride = p.src.strides[width_axis];
    k.pixel_bytes =
        size_of(k.src) *
        int(c.stages_src ? std::min(staged_panels, c.weights.packing.panels()) * k.groups * k.ic
            : stride == 0 && p.axes[2].in == 1 ? std::min(channels, max_pixel_bytes / 4)
                                               : stride);
    k.has_depth = p.axes[0].kernel > 1;
    k.has_weights_zero_points = c.zero_points.has_weights;
    k.has_corrections = k.src == s8 || c.zero_points.has_source;
    k.epilogue = c.output.epilogue();
}

// The inputs that `outputs` consecutive outputs of a phase reach at most.
dim_t inputs_under(const forward_problem_t &p, int axis, dim_t outputs) {
    const axis_t &a = p.axes[axis];
    const dim_t reach = (a.kernel - 1) * a.dilation;
    return std::min(a.in, p.transposed ? outputs + reach / a.stride
                                       : (outputs - 1) * a.stride + reach + 1);
}

// The fewest blocks from `least` on that keep all threads about equally busy.
dim_t balanced_blocks(dim_t least, dim_t panels, dim_t rows, int threads) {
    dim_t best = least;
    double best_use = 0;
    for (dim_t blocks = least; blocks <= std::min(panels, least + threads); ++blocks) {
        const dim_t longest = div_up(blocks * rows, threads) * div_up(panels, blocks);
        const double use = double(panels * rows) / double(longest * threads);
        if (use < best_use + 0.05) continue;
        best = blocks;
        best_use = use;
    }
    return best;
}

void choose_blocking(narrow_conf_t &c, const machine_t &machine) {
    const forward_problem_t &p = c.problem;
    for (int axis = 0; axis < 3; ++axis)
        c.outputs[axis] =
            p.transposed ? div_up(p.axes[axis].out, p.axes[axis].stride) : p.axes[axis].out;
    const dim_t panels = c.weights.packing.panels(), pixels = c.tile_pixels = tile_pixels(c.kernel);
    const double work = double(p.mb * c.outputs[0] * c.outputs[1] * c.outputs[2]) *
                        double(panels * p.taps() * div_up(p.ic, c.weights.packing.v));
    c.threads = int(std::clamp<double>(work / min_thread_work, 1, machine.threads));

    const dim_t tiles = std::max<dim_t>(div_up(c.outputs[2], pixels), 1);
    const dim_t rows = p.mb * c.outputs[0] * c.outputs[1];
    c.strips = div_up(tiles, c.outputs[1] == 1 ? 32 : 16);
    dim_t block_panels = std::max<dim_t>(machine.l2_bytes / 4 / c.weights.packing.panel_bytes(), 1);
    if (c.stages_src || c.output.is_staged()) block_panels = std::min(block_panels, staged_panels);
    c.blocks = balanced_blocks(div_up(panels, block_panels), panels,
                               std::max<dim_t>(rows * c.strips, 1), c.threads);

    c.slab_rows = std::clamp<dim_t>(c.outputs[1], 1, max_slab_tiles / div_up(tiles, c.strips));
    c.pass_panels = std::max<dim_t>(machine.l1_bytes / 2 / c.weights.packing.panel_bytes(), 1);
}

void book(narrow_conf_t &c, scratchpad_t &scratchpad) {
    const forward_problem_t &p = c.problem;
    const dim_t panels = div_up(c.weights.packing.panels(), c.blocks),
                columns = panels * c.weights.packing.n_block;
    const dim_t pixels = tile_pixels(c.kernel);
    const dim_t width =
        std::min(c.outputs[2], div_up(div_up(c.outputs[2], pixels), c.strips) * pixels);

    c.output.book(scratchpad, c.threads,
                  c.slab_rows * width * p.phases(0) * p.phases(1) * p.phases(2) * columns);
    if (c.stages_src)
        c.pbuffer = scratchpad.book<char>(p.axes[0].kernel * inputs_under(p, 1, c.slab_rows) *
                                              inputs_under(p, 2, width) * c.kernel.pixel_bytes,
                                          c.threads);
    c.weights.book(scratchpad, c.threads, panels);
    if (c.kernel.has_weights_zero_points) {
        c.multipliers = scratchpad.book<uint32_t>(columns, c.threads);
        c.ones = scratchpad.book<char>(c.weights.packing.panel_bytes(), c.threads);
    }
    if (c.kernel.has_corrections &&
        (c.kernel.has_weights_zero_points || c.zero_points.source_by_channel))
        c.corrections = scratchpad.book<uint32_t>(columns * p.taps(), c.threads);
}

} // namespace

narrow_conf_t init_narrow_conf(conv_desc_t &desc, const attributes_t &attributes,
                               const machine_t &machine, scratchpad_t &scratchpad) {
    narrow_conf_t c{};
    c.problem = forward_problem(desc);
    const forward_problem_t &p = c.problem;
    supported(p.groups > 1 && std::max(p.ic, p.oc) <= vector_lanes(machine.isa),
              "there are no groups that fit a vector");
    const axis_t &row = p.axes[2];
    supported(row.stride <= max_window && row.kernel * row.dilation <= max_window,
              "the window or its stride is wider than ", max_window);

    c.weights = {desc.weights, choose_packing(p, machine.isa)};
    c.zero_points = {attributes, p.src.type == s8 ? 128 : 0};
    c.output = output_conf_t(
        machine.isa,
        {written_tensor(desc), p.dst_argument, is_int8(p.src.type) ? s32 : f32, desc.bias},
        attributes);

    choose_kernel(c, machine.isa);
    choose_blocking(c, machine);
    book(c, scratchpad);
    return c;
}

std::string describe(const narrow_conf_t &c) {
    return text(c.kernel.groups, " groups a vector, ", tile_pixels(c.kernel), " pixels a tile, ",
                c.blocks, " blocks, ", c.pass_panels, " panels a pass, ", c.strips, " strips, ",
                c.slab_rows, " rows a slab, ", c.threads, " threads",
                c.stages_src ? ", src is staged" : "",
                c.output.is_staged() ? ", dst is staged" : "",
                !c.weights.is_staged() ? "" : ", weights are packed at each execution");
}

} // namespace kiln::impl::x64
