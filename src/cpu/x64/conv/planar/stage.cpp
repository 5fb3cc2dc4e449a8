// The loops of the planar algorithm, for one item: a slab by a block of groups.
//
//   stage the source as planes, with their padding, and dealt out to strips by the stride
//   for each group, and each tile of its phases and output channels
//       for each few vectors along the lines, and each line                        the kernel
//           for each input channel and tap: sums += neighbouring inputs * one weight
//   weave the phases together, if there are several
//   take the planes of sums through the epilogue, which sees dst with its width as the columns
#include "cpu/x64/conv/planar/stage.hpp"

#include <cstring>

#include "cpu/x64/conv/planar/choice.hpp"
#include "cpu/x64/conv/planar/weights.hpp"

namespace kiln::impl::x64 {
namespace {

view_t planes_view(const planar_conf_t &c) {
    const planar_layout_t &l = c.layout;
    return {c.sums_type, {0, l.depth_places, l.pitch, 1, l.plane_places}};
}

// From the planes of all phases to planes in the order of dst.
copy_nest_t weaving_nest(const planar_conf_t &c, dim_t groups, dim_t lines, dim_t columns) {
    const forward_problem_t &p = c.problem;
    const dim_t plane = c.layout.sums_places, phase = p.oc * plane;
    const dim_t pitch = c.woven_pitch(), depth = c.woven_lines() * pitch,
                channel = p.phases(0) * depth;
    copy_nest_t nest;
    nest.add({p.phases(2), phase, 1});
    nest.add({columns, 1, p.phases(2)});
    nest.add({p.phases(1), p.phases(2) * phase, pitch});
    nest.add({lines, c.layout.sums_pitch, p.phases(1) * pitch});
    nest.add({p.phases(0), p.phases(1) * p.phases(2) * phase, depth});
    nest.add({p.oc, plane, channel});
    nest.add({groups, c.group_planes() * plane, p.oc * channel});
    return nest;
}

struct planar_stage_t : stage_t {
    // What the kernel needs for one tile.
    struct routine_t {
        kernel_t<planar_args_t> kernel;
        dim_t most_vectors;
        range_t taps; // in `tap_offsets`
        // Each row: its output channel, and the bytes to its first tap in the weights of that.
        std::array<std::pair<dim_t, dim_t>, most_planar_rows(cpu_isa::avx512_core)> rows{};
    };

    explicit planar_stage_t(const planar_conf_t &c)
        : stage_t(c), planar(c), stager(c.isa, c.problem.src, planes_view(c)),
          finish(fetch_finishing_kernel(c.isa, c.output.epilogue())) {
        const forward_problem_t &p = c.problem;
        stager.expect_picking(p.src.strides[width_axis] * c.layout.axes[2].step,
                              p.src.has_close_channels() ? c.block_groups * p.ic : 1);
        if (p.phase_count() > 1) {
            weaver = nest_copier_t({c.isa, c.sums_type, c.sums_type});
            weaver.expect(weaving_nest(c, 1, 2, 2));
        }
        for (const planar_tile_t &tile : c.tiles) {
            const planar_kernel_conf_t conf = c.kernel_conf(tile);
            routine_t routine{fetch_planar_kernel(conf), most_planar_vectors(conf),
                              list_taps(tile.phases)};
            for (dim_t row = 0; row < tile.planes.size(); ++row) {
                const dim_t plane = tile.planes.begin + row;
                const auto &[depth, height, width] = phases_of_plane(p, plane);
                routine.rows[row] = {
                    plane % p.oc,
                    tap_bytes(depth.weight_first, height.weight_first, width.weight_first)};
            }
            routines.push_back(routine);
        }
    }

    dim_t tap_bytes(dim_t d, dim_t h, dim_t w) const {
        const axes_t &axes = planar.problem.axes;
        return ((d * axes[1].kernel + h) * axes[2].kernel + w) * weights_strides.tap;
    }

    // Their order is that of every sum: by depth, then width, then height, along which rows slide.
    range_t list_taps(const phases_t &phases) {
        const planar_layout_t &l = planar.layout;
        const auto places = [&](int axis, dim_t tap, dim_t place_stride) {
            const auto [strip, place] = l.axes[axis].locate(phases[axis], tap);
            return strip * l.strip_places[axis] + place * place_stride;
        };
        const auto &[depth, height, width] = phases;
        const dim_t begin = std::ssize(tap_offsets);
        for (dim_t d = 0; d < depth.taps; ++d)
            for (dim_t w = 0; w < width.taps; ++w)
                for (dim_t h = 0; h < (l.slides ? 1 : height.taps); ++h)
                    tap_offsets.push_back({4 * (places(0, d, l.depth_places) +
                                                places(1, h, l.pitch) + places(2, w, 1)),
                                           tap_bytes(d * depth.weight_step, h * height.weight_step,
                                                     w * width.weight_step)});
        return {begin, std::ssize(tap_offsets)};
    }

    void run(claims_t &claims, const stage_operands_t &operands) const override;

    const planar_conf_t &planar;
    const planar_weights_strides_t weights_strides = planar_weights_strides(planar);
    box_copier_t stager;
    nest_copier_t weaver;
    kernel_t<finishing_args_t> finish;
    std::vector<routine_t> routines; // one a tile
    std::vector<planar_tap_t> tap_offsets;
};

// One thread's part in one execution.
class planar_worker_t {
public:
    planar_worker_t(const planar_stage_t &owner, const stage_operands_t &operands)
        : owner_(owner), c_(owner.planar), p_(c_.problem), l_(c_.layout), operands_(operands),
          planes_(c_.planes.get(operands.scratch)), sums_(c_.sums.get(operands.scratch)),
          weights_(c_, operands) {}

    void run(claims_t &claims) {
        const dim_t lanes = vector_lanes(c_.isa);
        const auto scaled = [](range_t units, dim_t unit, dim_t end) {
            return range_t{units.begin * unit, std::min(units.end * unit, end)};
        };
        while (const std::optional item = claims.next()) {
            slab_t slab = c_.grid.slab_of(*item);
            slab[2] = scaled(slab[2], c_.line_unit, p_.phase(1, 0).outputs);
            slab[3] = scaled(slab[3], lanes, p_.phase(2, 0).outputs);
            if (const range_t groups = c_.grid.block_of(*item, p_.groups); groups != groups_)
                weights_.start_block(groups_ = groups);
            if (!multiply_in_place(slab)) {
                stage(slab);
                multiply(planes_, 4 * l_.plane_places, sums_, slab[2].size(), slab[3].size());
            }
            finish(slab);
        }
    }

private:
    // False if the slab must be staged. A partial vector moves back, to end with the slab.
    bool multiply_in_place(const slab_t &slab) const {
        const dim_t lanes = vector_lanes(c_.isa), columns = slab[3].size();
        const phase_t width = p_.phase(2, 0);
        if (!c_.reads_in_place || columns < lanes || width.meets_padding(slab[3])) return false;
        const char *const src = operands_.src.at(
            {slab[0].begin, 0, 0, width.input_of(slab[3].begin, 0), groups_.begin * p_.ic});
        const dim_t plane_bytes = operands_.src.stride_bytes(channel_axis),
                    back = 4 * (columns - lanes);
        multiply(src, plane_bytes, sums_, 1, columns - columns % lanes);
        if (columns % lanes != 0) multiply(src + back, plane_bytes, sums_ + back, 1, lanes);
        return true;
    }

    // Copies fill only the places that lie in the image, and those that the slab before filled may
    // now be padding. Junk is harmless, but that of an unknown buffer may be slow denormals.
    void clear_padding(const slab_t &slab) {
        bool is_stale = !is_cleared_;
        for (int axis = 0; axis < 3; ++axis) {
            const planar_axis_t &a = l_.axes[axis];
            const range_t outputs = slab[axis + 1];
            const dim_t last =
                a.first + (a.strips - 1) * a.strip_step + (outputs.end - 1 + a.halo) * a.step;
            const bool is_padded = a.first + outputs.begin * a.step < 0 || last >= p_.axes[axis].in;
            is_stale |= is_padded && outputs != staged_[axis + 1];
        }
        if (is_stale) std::memset(planes_, 0, c_.planes.size());
        is_cleared_ = true;
        staged_ = slab;
    }

    void stage(const slab_t &slab) {
        clear_padding(slab);
        box_t from{{slab[0].begin, 0, 0, 0, groups_.begin * p_.ic},
                   {1, 1, 1, 1, groups_.size() * p_.ic}};
        box_t to{{}, from.extent};
        stage_strips(slab, 0, from, to, planes_);
    }

    // Those of the axes from `axis` on, given the boxes on the axes before it.
    void stage_strips(const slab_t &slab, int axis, box_t &from, box_t &to, char *strip) const {
        if (axis == 3)
            return owner_.stager(operands_.src.point_zero, p_.src, from, strip, planes_view(c_),
                                 to);
        const planar_axis_t &a = l_.axes[axis];
        const range_t outputs = slab[axis + 1];
        for (dim_t i = 0; i < a.strips; ++i, strip += 4 * l_.strip_places[axis]) {
            const dim_t first = a.first + i * a.strip_step + outputs.begin * a.step;
            const range_t valid =
                steps_within(first, a.step, outputs.size() + a.halo, p_.axes[axis].in);
            if (valid.empty()) continue;
            from.origin[axis + 1] = first + valid.begin * a.step;
            from.step[axis + 1] = a.step;
            to.origin[axis + 1] = valid.begin;
            from.extent[axis + 1] = to.extent[axis + 1] = valid.size();
            stage_strips(slab, axis + 1, from, to, strip);
        }
    }

    void multiply(const char *src, dim_t plane_bytes, char *sums, dim_t lines,
                  dim_t columns) const {
        const dim_t tile_lines = l_.slides ? sliding_rows : 1;
        planar_args_t args{};
        args.vectors = div_up(l_.line_places(lines, columns), vector_lanes(c_.isa));
        args.lines = l_.tile_lines(lines);
        args.src_line_bytes = 4 * tile_lines * l_.pitch;
        args.sums_line_bytes = 4 * tile_lines * l_.sums_pitch;
        args.channels = p_.ic;
        args.channel_bytes = {plane_bytes, owner_.weights_strides.channel};
        args.sums_row_bytes = 4 * (l_.slides ? l_.sums_pitch : l_.sums_places);
        args.column_taps = p_.axes[1].kernel;
        args.column_bytes = {4 * l_.pitch, owner_.tap_bytes(0, 1, 0)};
        args.src = src;

        args.sums = sums;
        for (dim_t group = groups_.begin; group < groups_.end; ++group) {
            for (size_t i = 0; i < c_.tiles.size(); ++i) {
                const planar_tile_t &tile = c_.tiles[i];
                const dim_t sums_bytes = 4 * tile.planes.size() * l_.sums_places;

                if (tile.taps() == 0)
                    std::memset(args.sums, 0, sums_bytes);
                else
                    call(owner_.routines[i], group, tile.planes.size(), args);
                args.sums += sums_bytes;
            }
            args.src += p_.ic * args.channel_bytes.src;
        }
    }

    void call(const planar_stage_t::routine_t &routine, dim_t group, dim_t planes,
              planar_args_t &args) const {
        const auto weights_of = [&](dim_t row) {
            return weights_.column(group, routine.rows[row].first) + routine.rows[row].second;
        };
        args.weights = weights_of(0);
        for (dim_t row = 1; row < (l_.slides ? sliding_rows : planes); ++row)
            args.row_weights[row] =
                l_.slides ? -row * args.column_bytes.weights : weights_of(row) - args.weights;
        args.tile_vectors = div_up(args.vectors, div_up(args.vectors, routine.most_vectors));
        args.taps = owner_.tap_offsets.data() + routine.taps.begin;
        args.taps_end = args.taps + routine.taps.size();
        routine.kernel(args);
    }

    void finish(const slab_t &slab) const {
        box_t box = output_box(p_, slab, {groups_.begin * p_.oc, groups_.end * p_.oc});
        std::swap(box.origin[width_axis], box.origin[channel_axis]);
        std::swap(box.extent[width_axis], box.extent[channel_axis]);
        const point_t strides = operands_.dst.open(box);
        finishing_args_t args{.sums = sums_,
                              .channels = box.extent[width_axis],
                              .lines = box.extent[height_axis],
                              .columns = box.extent[channel_axis],
                              .sums_channel_bytes = 4 * l_.sums_places,
                              .sums_line_bytes = 4 * l_.sums_pitch,
                              .values = &operands_.dst.values(),
                              .offset = 0,
                              .channel_stride = strides[width_axis],
                              .line_stride = strides[height_axis],
                              .first_column = box.origin[channel_axis]};
        const dim_t depth_bytes = 4 * c_.woven_lines() * c_.woven_pitch();
        if (p_.phase_count() > 1) {
            char *const woven = c_.woven.get(operands_.scratch);
            owner_.weaver(sums_, woven,
                          weaving_nest(c_, groups_.size(), slab[2].size(), slab[3].size()));
            args.sums = woven;
            args.sums_channel_bytes = p_.phases(0) * depth_bytes;
            args.sums_line_bytes = 4 * c_.woven_pitch();
        }
        for (dim_t depth = 0; depth < box.extent[depth_axis]; ++depth) {
            if (depth > 0) args.sums += depth_bytes;
            args.offset = depth * strides[depth_axis];
            owner_.finish(args);
        }
        operands_.dst.close();
    }

    const planar_stage_t &owner_;
    const planar_conf_t &c_;
    const forward_problem_t &p_;
    const planar_layout_t &l_;
    const stage_operands_t &operands_;
    char *const planes_, *const sums_;
    planar_weights_t weights_;
    range_t groups_; // of the current block

    bool is_cleared_ = false;
    slab_t staged_{};
};

void planar_stage_t::run(claims_t &claims, const stage_operands_t &operands) const {
    planar_worker_t(*this, operands).run(claims);
}

estimate_t estimate_planar(const layer_t &layer, const machine_t &machine) {
    return {planar_cycles(cut_planar_work(layer.merged_problem(), machine))};
}

stage_plan_t plan_planar(const layer_t &layer, const machine_t &machine, dim_t /*variant*/) {
    scratchpad_t scratchpad;
    const planar_conf_t conf = init_planar_conf(layer, machine, scratchpad);
    return make_stage_plan<planar_stage_t>("jit_planar", conf, scratchpad);
}

} // namespace

const conv_algorithm_t planar_algorithm{.kind = conv_algorithm_t::kind_t::direct,
                                        .refusal = planar_refusal,
                                        .estimate = estimate_planar,
                                        .plan = plan_planar};

} // namespace kiln::impl::x64
