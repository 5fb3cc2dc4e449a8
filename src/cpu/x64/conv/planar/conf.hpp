// Which layers the planar algorithm takes, and how it lays out and cuts their work.
#pragma once

#include "cpu/x64/conv/planar/kernel.hpp"
#include "cpu/x64/conv/stage.hpp"

namespace kiln::impl::x64 {

// How one axis of the source is staged, so that neighbouring outputs read neighbouring places. A
// stride deals the inputs out to strips. Place i of strip r holds input
// first + r * strip_step + (j + i) * step, where j is the slab's first output.
struct planar_axis_t {
    dim_t strips = 1, strip_step = 1, step = 1, first = 0;
    dim_t halo = 0; // the places of a strip beyond one for each output

    // The strip that a tap of a phase reads, and the place for the first output.
    std::pair<dim_t, dim_t> locate(const phase_t &phase, dim_t tap) const {
        const dim_t strip = tap % strips;
        return {strip, (phase.input_of(0, tap) - first - strip * strip_step) / step};
    }
};

// The buffers of one slab, in places of 4 bytes. A slab is some lines of one depth of one image.
struct planar_layout_t {
    std::array<planar_axis_t, 3> axes;
    dim_t lines = 1, columns = 1; // of outputs in one phase, at most
    // The lines are computed as one, with junk between them; short ones fill vectors better so.
    bool is_flat = false;
    bool slides = false; // see planar_kernel_conf_t

    dim_t pitch = 0;                          // from one line of a strip to the next
    std::array<dim_t, 3> strip_places{};      // from one strip to the next, on each axis
    dim_t depth_places = 0, plane_places = 0; // from one depth to the next, and one channel
    dim_t sums_pitch = 0, sums_places = 0;    // of a line of sums, and of a plane of them

    dim_t tile_lines(dim_t of) const {
        return is_flat ? 1 : slides ? div_up(of, sliding_rows) : of;
    }
    dim_t line_places(dim_t of_lines, dim_t of_columns) const {
        return is_flat ? (of_lines - 1) * pitch + of_columns : of_columns;
    }
};

// Consecutive planes of sums that read the same inputs. A group's planes are numbered by the phase
// of depth, height and width, and then the output channel.
struct planar_tile_t {
    range_t planes;
    phases_t phases; // of the first
    dim_t taps() const { return phases[0].taps * phases[1].taps * phases[2].taps; }
};

// The grid counts lines in units of `line_unit`, columns in vectors, and its panels are groups.
struct planar_conf_t : stage_conf_t {
    data_type_t sums_type = data_type_t::f32; // also that of the staged source
    std::vector<planar_tile_t> tiles;
    planar_layout_t layout;
    dim_t line_unit = 1;
    bool reads_in_place = false; // where a slab is one line that meets no padding
    dim_t block_groups = 1;      // at most

    scratch_t<char> planes, sums, woven;
    scratch_t<uint32_t> widened;

    bool widens_weights() const { return weights.packing.element != data_type_t::f32; }
    dim_t group_planes() const { return problem.phase_count() * problem.oc; }
    // The sums of all phases, woven together into the order of dst.
    dim_t woven_pitch() const { return round_up(layout.columns * problem.phases(2), 16); }
    dim_t woven_lines() const { return layout.lines * problem.phases(1); }
    planar_kernel_conf_t kernel_conf(const planar_tile_t &tile) const {
        return {is_integer(sums_type) ? isa : base_isa(isa), sums_type,
                layout.slides ? sliding_rows : int(tile.planes.size()), int(layout.slides)};
    }
};

// The phases of a group's plane of sums.
phases_t phases_of_plane(const forward_problem_t &p, dim_t plane);

// The tiles, the layout and the grid, with no weights, output or scratch.
planar_conf_t cut_planar_work(const forward_problem_t &p, const machine_t &machine);
// It books the scratch of one thread.
planar_conf_t init_planar_conf(const layer_t &layer, const machine_t &machine,
                               scratchpad_t &scratchpad);
std::string describe(const planar_conf_t &conf);

} // namespace kiln::impl::x64
