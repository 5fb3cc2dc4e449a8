// Lays out the planes, and cuts the work into slabs whose buffers stay in L2.
#include "cpu/x64/conv/planar/conf.hpp"

#include <numeric>

#include "common/error.hpp"
#include "common/tensor/layout.hpp"
#include "cpu/x64/conv/planar/choice.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64 {
namespace {

planar_axis_t lay_out_axis(const forward_problem_t &p, int axis, dim_t outputs) {
    const axis_t &a = p.axes[axis];
    if (p.transposed) {
        const dim_t first = ceil_div(a.pad + 1 - a.extent(), a.stride);
        const dim_t last = (a.pad + p.phases(axis) - 1) / a.stride;
        return {.first = first, .halo = std::max<dim_t>(last - first, 0)};
    }
    // Taps share a strip if they lie whole strides apart, unless a strip for each is smaller.
    const dim_t common = std::gcd(a.stride, a.dilation), period = a.stride / common;
    const dim_t strips = std::min(a.kernel, period);
    const dim_t halo = (a.kernel - 1) / period * (a.dilation / common);
    const bool shares = strips * (outputs + halo) <= a.kernel * outputs;
    return {.strips = shares ? strips : a.kernel,
            .strip_step = a.dilation,
            .step = a.stride,
            .first = -a.pad,
            .halo = shares ? halo : 0};
}

// With one output channel every product would need a load of its own.
bool can_slide(const forward_problem_t &p, dim_t lanes) {
    const axis_t &a = p.axes[1];
    return !p.transposed && p.oc == 1 && a.kernel >= sliding_rows - 1 && a.stride == 1 &&
           a.dilation == 1 && a.out >= 2 * dim_t(sliding_rows) && p.axes[2].out > 2 * lanes;
}

planar_layout_t lay_out(const forward_problem_t &p, dim_t lanes, dim_t lines, dim_t columns) {
    planar_layout_t l{
        {lay_out_axis(p, 0, 1), lay_out_axis(p, 1, lines), lay_out_axis(p, 2, columns)},
        lines,
        columns};
    const auto &[depth, height, width] = l.axes;
    l.slides = can_slide(p, lanes);
    const dim_t whole_vectors = round_up(columns, lanes), tight = columns + width.halo;
    // A line of one or two vectors also leaves the register tile too small.
    l.is_flat =
        !l.slides && lines > 1 && tight <= whole_vectors + (columns <= 2 * lanes ? lanes : 0);
    l.pitch = l.is_flat ? tight : round_up_to_odd(whole_vectors + width.halo, 16);
    const dim_t all_lines = round_up(lines, l.slides ? sliding_rows : 1);
    // The last vector of a flat strip reads on into the next.
    l.depth_places = round_up((all_lines + height.halo) * l.pitch, 16);
    l.strip_places[2] = (1 + depth.halo) * l.depth_places;
    l.strip_places[1] = width.strips * l.strip_places[2];
    l.strip_places[0] = height.strips * l.strip_places[1];
    l.plane_places = round_up_to_odd(depth.strips * l.strip_places[0], 16);
    l.sums_pitch = l.is_flat ? l.pitch : whole_vectors;
    l.sums_places = round_up_to_odd(all_lines * l.sums_pitch, 16);
    return l;
}

// Whether the outputs of these phases have their taps on the same inputs.
bool read_alike(const phases_t &a, const phases_t &b) {
    return std::ranges::equal(a, b, [](const phase_t &x, const phase_t &y) {
        return x.taps == y.taps && x.in_first == y.in_first;
    });
}

std::vector<planar_tile_t> list_tiles(const forward_problem_t &p, dim_t most_rows) {
    std::vector<planar_tile_t> tiles;
    const dim_t planes = p.phase_count() * p.oc;
    for (dim_t begin = 0, end = 0; begin < planes; begin = end) {
        const phases_t phases = phases_of_plane(p, begin);
        do {
            end += p.oc;
        } while (end < planes && read_alike(phases, phases_of_plane(p, end)));
        const dim_t count = div_up(end - begin, most_rows);
        for (dim_t i = 0; i < count; ++i) {
            const range_t part = split(end - begin, count, i);
            tiles.push_back({{begin + part.begin, begin + part.end}, phases});
        }
    }
    return tiles;
}

// The buffers that one group needs for a slab.
dim_t group_bytes(const forward_problem_t &p, const planar_layout_t &l) {
    const dim_t copies = 1 + dim_t(p.phase_count() > 1) + dim_t(!has_planes(p.dst));
    return 4 * (p.ic * l.plane_places + copies * p.phase_count() * p.oc * l.sums_places);
}

// Channels that lie together are moved to planes and back together.
dim_t least_block_groups(const forward_problem_t &p) {
    if (has_planes(p.src) && has_planes(p.dst)) return 1;
    return std::clamp<dim_t>(16 / std::min(p.ic, p.oc), 1, p.groups);
}

class planar_cutter_t {
public:
    planar_cutter_t(planar_conf_t &conf, const machine_t &machine)
        : c_(conf), p_(conf.problem), slabs_(conf.grid.slabs), lanes_(vector_lanes(machine.isa)),
          lines_(p_.phase(1, 0).outputs), columns_(p_.phase(2, 0).outputs) {
        c_.line_unit = can_slide(p_, lanes_) ? sliding_rows : 1;
        slabs_.sizes = {std::max<dim_t>(p_.mb, 1), p_.phase(0, 0).outputs,
                        div_up(lines_, c_.line_unit), div_up(columns_, lanes_)};
        slabs_.parts = {slabs_.sizes[0], slabs_.sizes[1], 1, 1};
        c_.block_groups = least_block_groups(p_);
        lay_out_largest();
    }

    // Whole lines are best, while the slab stays well taller than the lines that it shares.
    void fit(dim_t bytes) {
        while (c_.block_groups * group_bytes(p_, c_.layout) > bytes) {
            const planar_layout_t &l = c_.layout;
            const bool is_tall = l.lines > std::max(4 * l.axes[1].halo, 2 * c_.line_unit - 1);
            const bool is_wide = l.columns > std::max(2 * l.axes[2].halo, 6 * lanes_);
            if (!is_tall && !is_wide && l.lines <= std::max(l.axes[1].halo, c_.line_unit)) break;
            const int axis = is_tall || !is_wide ? 2 : 3;
            slabs_.parts[axis] =
                std::min(slabs_.parts[axis] + div_up(slabs_.parts[axis], 4), slabs_.sizes[axis]);
            lay_out_largest();
        }
        const dim_t least = c_.block_groups;
        const dim_t most =
            std::max(bytes / 2 / group_bytes(p_, c_.layout) / least, dim_t(1)) * least;
        c_.grid.panel_blocks = div_up(p_.groups, most);
        c_.block_groups = div_up(p_.groups, c_.grid.panel_blocks);
    }

    void share_out(dim_t threads, dim_t thread_items) {
        constexpr dim_t ample_items = 8;
        work_grid_t &grid = c_.grid;
        const auto is_even = [&] {
            return threads == 1 || grid.items() >= ample_items * threads ||
                   (grid.items() % threads == 0 && grid.items() >= thread_items * threads);
        };
        while (!is_even()) {
            if (grid.panel_blocks < p_.groups / least_block_groups(p_))
                ++grid.panel_blocks;
            else if (slabs_.parts[2] < slabs_.sizes[2])
                ++slabs_.parts[2];
            else if (slabs_.parts[3] < slabs_.sizes[3] / 2)
                ++slabs_.parts[3];
            else
                break;
        }
        grid.threads = int(std::min(threads, grid.items()));
        c_.block_groups = div_up(p_.groups, grid.panel_blocks);
        lay_out_largest();
    }

private:
    void lay_out_largest() {
        const extents_t largest = slabs_.largest();
        c_.layout = lay_out(p_, lanes_, std::min(largest[2] * c_.line_unit, lines_),
                            std::min(largest[3] * lanes_, columns_));
    }

    planar_conf_t &c_;
    const forward_problem_t &p_;
    slab_grid_t &slabs_;
    const dim_t lanes_, lines_, columns_;
};

// The tensor with its width and its channels exchanged, on five axes. A list of channels is one
// that is the same for all pixels.
tensor_t sideways(const tensor_t &tensor) {
    if (tensor.is_absent()) return tensor;
    point_t sizes{1, 1, 1, 1, tensor.dims[0]}, strides{0, 0, 0, 0, tensor.strides[0]};
    if (tensor.ndims > 1) {
        sizes = sizes_of(tensor);
        strides = view_of(tensor).strides;
    }
    tensor_t turned = tensor;
    turned.ndims = 5;
    for (int i = 0;
         const int axis : {batch_axis, width_axis, depth_axis, height_axis, channel_axis}) {
        turned.dims[i] = turned.padded_dims[i] = sizes[axis];
        turned.strides[i++] = strides[axis];
    }
    return turned;
}

output_conf_t sideways_output(const layer_t &layer, cpu_isa isa, data_type_t sums) {
    const tensor_t &dst = written_tensor(layer.desc);
    const int argument = layer.problem.dst_argument;
    std::vector<link_t> links = links_of({dst, argument, sums, layer.desc.bias}, layer.attributes);
    for (link_t &link : links) {
        link.operand.tensor = sideways(link.operand.tensor);
        link.condition.tensor = sideways(link.condition.tensor);
    }
    return {isa, {sideways(dst), argument, sums, {}}, links, box_shape_t::matrices};
}

void book(planar_conf_t &c, scratchpad_t &scratchpad) {
    const forward_problem_t &p = c.problem;
    const planar_layout_t &l = c.layout;
    const dim_t groups = c.block_groups, overrun = 64; // of the last vector
    c.planes = scratchpad.book<char>(4 * groups * p.ic * l.plane_places + overrun);
    c.sums = scratchpad.book<char>(4 * groups * c.group_planes() * l.sums_places + overrun);
    if (p.phase_count() > 1)
        c.woven = scratchpad.book<char>(4 * groups * p.oc * p.phases(0) * c.woven_lines() *
                                        c.woven_pitch());
    if (c.widens_weights()) c.widened = scratchpad.book<uint32_t>(groups * p.oc * p.taps() * p.ic);
    c.weights.book(scratchpad, groups); // weights that are not packed have a panel for each group
    c.output.book(scratchpad, 1, groups * c.group_planes() * l.lines * l.columns);
}

} // namespace

phases_t phases_of_plane(const forward_problem_t &p, dim_t plane) {
    const dim_t index = plane / p.oc, widths = p.phases(2), heights = p.phases(1);
    return {p.phase(0, index / widths / heights), p.phase(1, index / widths % heights),
            p.phase(2, index % widths)};
}

planar_conf_t cut_planar_work(const forward_problem_t &p, const machine_t &machine) {
    planar_conf_t c{};
    c.isa = machine.isa;
    c.problem = p;
    c.sums_type = is_int8(p.src.type) ? data_type_t::s32 : data_type_t::f32;
    // The taps must lie in the source as they would in a plane.
    c.reads_in_place = p.src.type == data_type_t::f32 && p.src.strides[width_axis] == 1 &&
                       !p.src.border.exists() && !p.transposed && p.axes[2].stride == 1 &&
                       p.axes[0].in * p.axes[1].in * p.axes[0].out * p.axes[1].out == 1 &&
                       p.taps() == p.axes[2].kernel && p.axes[0].pad + p.axes[1].pad == 0;
    c.tiles = list_tiles(p, most_planar_rows(c.isa));
    // Weights that do not stay in L2 are fetched again for each slab, so then slabs are large.
    const bool has_few_weights = 4 * p.ic * p.oc * p.taps() <= machine.l2_bytes / 4;
    planar_cutter_t cutter(c, machine);
    cutter.fit(machine.l2_bytes / (has_few_weights ? 6 : 2));
    c.reads_in_place &= c.layout.axes[2].strips == 1;
    cutter.share_out(machine.for_work(double(p.mb) * planar_cycles(c)).threads,
                     machine.tuning->thread_items);
    return c;
}

planar_conf_t init_planar_conf(const layer_t &layer, const machine_t &machine,
                               scratchpad_t &scratchpad) {
    planar_conf_t c = cut_planar_work(layer.merged_problem(), machine);
    c.weights = {layer.desc.weights, planar_packing(layer, machine)};
    c.output = sideways_output(layer, c.isa, c.sums_type);
    book(c, scratchpad);
    return c;
}

std::string describe(const planar_conf_t &c) {
    const planar_layout_t &l = c.layout;
    return text(c.tiles.size(), " tiles, ", c.grid.slabs.count(), " slabs of ", l.lines, "x",
                l.columns,
                l.is_flat  ? " flat, "
                : l.slides ? " sliding, "
                           : ", ",
                c.grid.panel_blocks, " blocks, ", c.grid.threads, " threads",
                c.output.is_staged() ? ", dst is staged" : "");
}

} // namespace kiln::impl::x64
