// Chooses the product, the register tile, the cache blocks and the threads' parts.
#include "cpu/x64/conv/backward_weights/conf.hpp"

#include <limits>
#include <numeric>

#include "common/error.hpp"
#include "common/problem/forward_problem.hpp"
#include "cpu/x64/machine/tuning.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

constexpr dim_t line_floats = 16;
constexpr dim_t least_chunk = 48; // rows, to repay the reading of a panel of y

product_t choose_product(const problem_t &p, cpu_isa isa) {
    if (p.groups > 1 && 2 * std::max(p.m, p.n) <= vector_lanes(isa))
        return p.m * p.n == 1 ? product_t::depthwise : product_t::grouped;
    const bool is_bf16 = p.x.type == data_type_t::bf16 && p.y.type == data_type_t::bf16;
    // With fewer rows or columns, pairing the pixels costs more than it saves.
    if (!is_bf16 || !has_bf16(isa) || p.n < 16 || p.taps() * p.m < 16) return product_t::outer;
    return has_amx(isa) && tiles_permitted() ? product_t::tiles : product_t::dpbf16;
}

// Cycles for one pixel on a core that starts two multiplies and two loads a cycle.
double tile_cycles(dim_t rows, dim_t vectors) {
    constexpr double latency = 4;
    return std::max({double(rows * vectors) / 2, double(rows + vectors + 1) / 2, latency});
}

void choose_outer_tile(conf_t &c) {
    const dim_t vectors = div_up(c.span_columns, vector_lanes(c.isa));
    const dim_t rows = c.fold_taps ? c.rows * c.p.axes[2].kernel : c.rows;
    double least = std::numeric_limits<double>::max();
    for (int width = 1; width <= (has_avx512(c.isa) ? 5 : 3); ++width) {
        const int height = std::min((vector_registers(c.isa) - width - 1) / width, 16);
        const auto panel_cycles = [&](dim_t columns) {
            const dim_t tiles = div_up(rows, height), each = div_up(rows, tiles);
            const double loads = 0.1 * double(tiles * columns + rows); // they break ties
            return columns == 0 ? 0
                                : tile_cycles(each, columns) * double(rows) / double(each) + loads;
        };
        const dim_t whole = vectors / width;
        const double cycles = double(whole) * panel_cycles(width) + panel_cycles(vectors % width);
        if (cycles >= least) continue;
        least = cycles;
        c.tile_rows = height;
        c.tile_vectors = width;
    }
}

void choose_tile(conf_t &c) {
    const problem_t &p = c.p;
    const int lanes = vector_lanes(c.isa);
    c.rows = c.takes_bf16() ? p.n : p.m;
    c.span_columns = c.takes_bf16() ? p.taps() * p.m : c.is_narrow() ? p.groups * p.n : p.n;
    if (c.product == product_t::tiles) {
        c.tile_rows = 32;
        c.tile_vectors = 2;
    } else if (c.product == product_t::depthwise) {
        c.tile_vectors = has_avx512(c.isa) ? 2 : 1;
    } else if (c.product == product_t::grouped) {
        // Each row keeps a permutation, and three registers hold x, y and permuted x.
        c.tile_rows = int(p.m);
        c.tile_vectors = std::min((vector_registers(c.isa) - 3) / c.tile_rows - 1, 4);
    } else {
        choose_outer_tile(c);
    }
    if (c.is_narrow()) c.vector_groups = lanes / std::max(p.m, p.n);
    c.panel_width = c.tile_vectors * (c.is_narrow() ? c.vector_groups * p.n : lanes);
    c.panels = c.panels_per_span() * (c.is_narrow() ? 1 : p.groups);
}

// Whole rows, planes and images while they fit, and then equal pieces of one axis.
void choose_block(conf_t &c, dim_t pixels) {
    const point_t sizes = c.p.y_sizes();
    const auto equal_piece = [&](int axis) {
        const dim_t size = std::max<dim_t>(sizes[axis], 1);
        return div_up(size, div_up(size, pixels));
    };
    c.block.fill(1);
    for (int axis = width_axis; axis > batch_axis; --axis) {
        c.block[axis] = equal_piece(axis);
        pixels = c.block[axis] < sizes[axis] ? 1 : pixels / c.block[axis];
    }
    c.largest_block = c.block;
    c.largest_block[batch_axis] = pixels;
    c.block[batch_axis] = equal_piece(batch_axis);
}

// Pixels that lie a large power of two apart fall into few sets of L2, and a block of them then
// evicts itself. Physical addresses choose the sets, so the power counts only up to a page.
bool crowds_cache(const conf_t &c, const machine_t &machine) {
    constexpr dim_t page_bytes = 4096;
    const dim_t step = c.p.x.strides[width_axis] * c.p.axes[2].stride * float_bytes;
    return c.product == product_t::outer &&
           c.block_pixels() * std::gcd(step, page_bytes) > machine.l2_bytes / 2;
}

bool is_readable(const view_t &view) {
    return view.type == data_type_t::f32 && view.is_channels_last();
}

dim_t spread_pitch(dim_t floats) {
    return floats <= line_floats ? floats : round_up_to_odd(floats, line_floats);
}

// Panels of one tile use each line a few times only, so they run best in the order of memory.
bool streams_pixels(const conf_t &c) {
    return c.has_one_tile() && is_readable(c.p.x) && is_readable(c.p.y);
}

// A panel of y stays in L1 while the tiles of all rows pass over it.
dim_t most_block_pixels(const conf_t &c, const tuning_t &tuning) {
    // Each tap of a group passes over all channels of the block, which should be in L2 by then.
    if (c.product == product_t::outer && streams_pixels(c))
        return std::min(tuning.streamed_gradient_pixels, most_pixels_in_a_sum);
    // Products of bf16 have 16 bits, so their additions start to round later.
    return most_pixels_in_a_sum * (c.takes_bf16() ? 2 : 1);
}

// A chunk of x's channels stays in `room` floats of L2.
void choose_x_staging(conf_t &c, const machine_t &machine, dim_t room) {
    const problem_t &p = c.p;
    const dim_t call_channels = streams_pixels(c) ? 1024 : 256; // where panels are small
    const dim_t panel_channels = c.is_narrow() ? c.panel_width / p.n * p.m : p.m;
    if (c.is_narrow() || c.panels_per_span() == 1)
        c.panels_per_call =
            std::clamp<dim_t>(call_channels / std::max(panel_channels, c.panel_width), 1, c.panels);
    const bool takes_all_rows = c.panels_per_call > 1 || c.is_narrow();
    const dim_t least_channels =
        takes_all_rows ? c.panels_per_call * panel_channels : std::min(p.m, least_chunk);
    const bool window_fits = p.taps() > 1 && c.window_pixels() * least_channels <= 2 * room;
    const dim_t passes = c.panels_per_span() * (window_fits ? p.taps() : 1); // over one copy
    c.stage_x = !is_readable(p.x) || (passes >= 4 && crowds_cache(c, machine));

    c.stage_each_tap = c.stage_x && !window_fits;
    const bool is_dense = c.stage_x || p.x.strides[width_axis] == p.m;
    c.fold_taps &= !c.stage_each_tap && (c.is_narrow() || (is_dense && p.axes[2].dilation == 1));

    const dim_t most_rows =
        std::max(room / (window_fits ? c.window_pixels() : c.block_pixels()), least_chunk);
    const dim_t equal_rows = round_up(div_up(c.rows, div_up(c.rows, most_rows)), c.tile_rows);
    c.row_chunk = takes_all_rows ? c.rows : std::min(c.rows, equal_rows);
    c.x_pitch = spread_pitch(std::max(least_channels, c.row_chunk));
}

void choose_staging(conf_t &c, const machine_t &machine) {
    const dim_t room = machine.l2_bytes / 2 / float_bytes;
    if (c.takes_bf16()) {
        c.row_chunk = std::min(c.rows, round_up(room / c.block_pixels(), c.tile_rows));
        return;
    }
    choose_x_staging(c, machine, room);
    const problem_t &p = c.p;
    const bool y_is_reused = c.product == product_t::outer && p.taps() * p.m >= 192;
    c.stage_y = !is_readable(p.y) || (y_is_reused && p.y.strides[width_axis] > c.panel_width);
    c.y_pitch =
        c.panels_per_call > 1 ? spread_pitch(c.panels_per_call * c.panel_width) : c.panel_width;
}

// A tile reads a line or two of each pixel, a pattern that the hardware does not follow.
void choose_prefetches(conf_t &c, const machine_t &machine) {
    const problem_t &p = c.p;
    double x_floats = double(p.mb * p.groups * p.m);
    for (const axis_t &axis : p.axes) x_floats *= double(axis.in);
    const double y_floats = double(box_t{{}, p.y_sizes()}.pixels()) * double(p.groups * p.n);
    if (c.takes_bf16() || !machine.overflows_l2(2 * float_bytes * (x_floats + y_floats))) return;
    c.prefetch_x = !c.stage_x && p.groups * p.m > line_floats;
    c.prefetch_y = !c.stage_y && c.has_one_tile();
}

// The cycles that the slowest thread spends on multiplies, on its first reading of x and y, and on
// adding up the parts' sums.
double thread_cycles(const conf_t &c, const machine_t &machine, int pixel_parts, int row_parts,
                     int panel_parts) {
    const double float_cycles = float_bytes * machine.tuning->read_cycles;
    const auto share = [](dim_t items, int parts) {
        return double(div_up(items, parts)) / double(items);
    };
    const problem_t &p = c.p;
    const double pixels = double(box_t{{}, p.y_sizes()}.pixels()) * share(c.blocks(), pixel_parts);
    const double rows = share(div_up(c.rows, c.tile_rows), row_parts);
    const double panels = share(c.panels, panel_parts);
    const double groups = std::max(panels, 1 / double(p.groups));

    const double per_cycle = c.product == product_t::tiles
                                 ? 256
                                 : vector_lanes(c.isa) * (c.takes_bf16()  ? 4
                                                          : c.is_narrow() ? 1
                                                                          : 2);
    const double multiplies = double(c.sums()) * rows * panels / per_cycle;
    double x_floats = double(p.groups * p.m), y_floats = double(p.groups * p.n);
    for (const axis_t &axis : p.axes) x_floats *= double(std::min(axis.stride, axis.kernel));
    const double reads = c.takes_bf16() ? y_floats * rows * groups + x_floats * panels
                                        : x_floats * rows * groups + y_floats * panels;
    const double written = double(c.sums()) * rows * panels;
    const double waking = machine.waking_cycles(pixel_parts * row_parts * panel_parts);
    const double reduction = pixel_parts == 1 ? 0 : waking + 2 * written * float_cycles;
    return waking + pixels * (multiplies + reads * float_cycles) + written * float_cycles +
           reduction;
}

void choose_parts(conf_t &c, const machine_t &machine) {
    // Large weights give every thread channels of its own, and copies of them would be large too.
    const dim_t copies = machine.threads * machine.l2_bytes / (c.sums() * float_bytes);
    c.threads = machine.threads;
    c.most_pixel_parts = int(std::clamp<dim_t>(copies, 1, c.threads));
    const dim_t most_row_parts = c.fold_taps ? 1 : div_up(c.rows, c.tile_rows);

    double least = std::numeric_limits<double>::max();
    for (int pixels = 1; pixels <= std::min<dim_t>(c.most_pixel_parts, c.blocks()); ++pixels)
        for (int rows = 1; rows <= std::min<dim_t>(c.threads / pixels, most_row_parts); ++rows) {
            const int panels = int(std::min<dim_t>(c.threads / pixels / rows, c.panels));
            const double cycles = thread_cycles(c, machine, pixels, rows, panels);
            if (cycles >= least) continue;
            least = cycles;
            c.pixel_parts = pixels;
            c.row_parts = rows;
            c.panel_parts = panels;
        }
}

} // namespace

range_t problem_t::valid_pixels(int axis, dim_t tap) const {
    // Pixels and taps enter the position in x alike, so they can change places.
    const axis_t &a = axes[axis];
    return phase_t{a.kernel, 0, 1, a.in, -a.pad, a.dilation, a.out, a.stride}.valid_taps(tap);
}

problem_t problem_of(conv_desc_t &desc) {
    const forward_problem_t forward = forward_problem(desc);
    problem_t p{forward.src, forward.dst, desc.deconvolution, desc.mb, desc.groups,
                desc.ic,     desc.oc,     forward.axes};
    if (p.deconvolution) {
        std::swap(p.x, p.y);
        std::swap(p.m, p.n);
        for (axis_t &axis : p.axes) std::swap(axis.in, axis.out);
    }
    return p;
}

dim_t conf_t::folded_taps(int axis) const {
    if (!fold_taps) return 1;
    const dim_t kernel = p.axes[axis].kernel;
    if (product == product_t::depthwise) return axis > 0 ? std::min<dim_t>(kernel, tile_taps) : 1;
    return axis == 2 ? kernel : 1;
}

dim_t conf_t::blocks() const {
    const point_t sizes = p.y_sizes();
    dim_t count = 1;
    for (int axis = 0; axis < channel_axis; ++axis)
        count *= std::max<dim_t>(div_up(sizes[axis], block[axis]), 1);
    return count;
}

box_t conf_t::block_at(dim_t index) const {
    const point_t sizes = p.y_sizes();
    box_t box;
    for (int axis = width_axis; axis >= 0; --axis) {
        const dim_t count = std::max<dim_t>(div_up(sizes[axis], block[axis]), 1);
        box.origin[axis] = index % count * block[axis];
        box.extent[axis] = std::min(block[axis], sizes[axis] - box.origin[axis]);
        index /= count;
    }
    return box;
}

dim_t conf_t::window_pixels() const {
    dim_t pixels = largest_block[batch_axis];
    for (int axis = 0; axis < 3; ++axis) {
        const axis_t &a = p.axes[axis];
        pixels *= std::clamp<dim_t>(a.in, 1, a.extent(block[axis + 1]));
    }
    return pixels;
}

conf_t init_conf(const problem_t &p, const machine_t &machine) {
    conf_t c;
    c.p = p;
    c.product = choose_product(p, machine.isa);
    c.isa = c.takes_bf16() ? machine.isa : base_isa(machine.isa);
    c.fold_taps =
        c.product == product_t::depthwise ||
        (c.product == product_t::outer && p.groups == 1 && p.m <= 8 && p.axes[2].kernel > 1);
    choose_tile(c);
    choose_block(c, most_block_pixels(c, *machine.tuning));
    choose_staging(c, machine);
    choose_prefetches(c, machine);
    choose_parts(c, machine);
    return c;
}

tensor_t sums_tensor(const conf_t &conf, const conv_desc_t &desc) {
    tensor_t sums = desc.weights.as_row_major();
    sums.type = data_type_t::f32;
    const int oc_axis = desc.grouped_weights ? 1 : 0;
    const int m_axis = desc.deconvolution ? oc_axis : oc_axis + 1,
              n_axis = 2 * oc_axis + 1 - m_axis;

    dim_t stride = 1;
    const auto place = [&](int axis) {
        sums.strides[axis] = stride;
        stride *= sums.dims[axis];
    };
    const auto place_m_and_taps = [&] {
        place(m_axis);
        for (int axis = sums.ndims - 1; axis > oc_axis + 1; --axis) place(axis);
    };
    if (conf.takes_bf16()) place_m_and_taps();
    place(n_axis);
    if (desc.grouped_weights) place(0);
    if (!conf.takes_bf16()) place_m_and_taps();
    return sums;
}

std::string describe(const conf_t &c) {
    constexpr std::array products = {"outer", "grouped", "depthwise", "bf16", "tile"};
    return text(products.at(size_t(c.product)), " products, tile ", c.tile_rows, "x",
                c.tile_vectors, ", blocks of ", box_t{{}, c.block}.pixels(), " pixels and ",
                c.row_chunk, " rows", c.fold_taps ? ", taps folded" : "",
                c.stage_x ? ", x staged" : "", c.stage_y ? ", y staged" : "", ", parts ",
                c.pixel_parts, " of pixels, ", c.row_parts, " of rows, ", c.panel_parts,
                " of panels");
}

} // namespace kiln::impl::x64::backward_weights
