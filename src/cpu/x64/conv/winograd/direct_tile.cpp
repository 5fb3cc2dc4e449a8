// The tile's inputs are gathered with their padding, so that all outputs of a phase take one call.
#include "cpu/x64/conv/winograd/direct_tile.hpp"

#include <cstring>

namespace kiln::impl::x64::winograd {

kernel_t<forward_args_t> direct_tile_worker_t::fetch_gather(const conf_t &conf) {
    return fetch_forward({base_isa(conf.isa), {}, operand_t::source, conf.problem.src.type});
}

direct_tile_worker_t::direct_tile_worker_t(const conf_t &conf,
                                           const kernel_t<forward_args_t> &gather, char *scratch)
    : conf_(conf), g_(conf.geometry), gather_(gather), inputs_(conf.direct_inputs.get(scratch)),
      sums_(conf.direct_sums.get(scratch)), rows_(conf.direct_rows.get(scratch)) {
    input_bytes_[2] = g_.channels() * 4;
    for (int axis = 1; axis >= 0; --axis)
        input_bytes_[axis] = input_bytes_[axis + 1] * g_.tilings[axis + 1].inputs;
}

void direct_tile_worker_t::compute(const tile_place_t &place, const slab_source_t &source,
                                   const reduction_kernel_t &multiply, const char *taps,
                                   char *to) const {
    gather(place, source);
    const forward_problem_t &tile = conf_.tile_problem;
    const dim_t height = g_.tilings[1].valid_outputs(place[2]),
                width = g_.tilings[2].valid_outputs(place[3]);
    const dim_t pixel_bytes = conf_.blocking.strip_bytes();
    const slab_t whole{{{0, 1}, {0, 1}, {0, height}, {0, width}}};
    for_each_phase(tile, whole, [&](const phases_t &phases, const slab_t &) {
        reduction_args_t args;
        args.a = inputs_;
        args.b = args.prefetch = taps;
        args.steps = tile.ic;
        dim_t tap_bytes = g_.packing.tap_bytes();
        for (int axis = 2; axis >= 0; tap_bytes *= tile.axes[axis--].kernel) {
            args.taps[axis] = {phases[axis].taps, input_bytes_[axis],
                               phases[axis].weight_step * tap_bytes};
            args.a += phases[axis].in_first * input_bytes_[axis];
            args.b += phases[axis].weight_first * tap_bytes;
        }
        const phase_t &down = phases[1], &across = phases[2];
        for (dim_t h = down.out_first, i = 0; h < height; h += down.out_step, ++i)
            for (dim_t w = across.out_first, j = 0; w < width; w += across.out_step, ++j)
                rows_[args.row_count++] = {i * down.in_step * input_bytes_[1] +
                                               j * across.in_step * input_bytes_[2],
                                           h * width + w};
        if (args.row_count == 0) return;
        args.rows = rows_;
        args.sums = sums_;
        args.sums_row_bytes = pixel_bytes;
        multiply(args);
        for (dim_t row = 0; row < args.row_count; ++row)
            std::memcpy(to + rows_[row].output * pixel_bytes, sums_ + row * pixel_bytes,
                        pixel_bytes);
    });
}

void direct_tile_worker_t::gather(const tile_place_t &place, const slab_source_t &source) const {
    const auto &[depth, height, width] = g_.tilings;
    const range_t depths = depth.valid_inputs(place[1]), rows = height.valid_inputs(place[2]),
                  columns = width.valid_inputs(place[3]);
    if (depths.size() < depth.inputs || rows.size() < height.inputs ||
        columns.size() < width.inputs)
        std::memset(inputs_, 0, conf_.direct_inputs.size());
    if (columns.empty()) return;
    constexpr dim_t no_offset = 0;
    for (dim_t d = depths.begin; d < depths.end; ++d)
        for (dim_t h = rows.begin; h < rows.end; ++h)
            gather_({.from = source.view.at(
                         {place[0], depth.first_input(place[1]) + d,
                          height.first_input(place[2]) + h * height.dilation,
                          width.first_input(place[3]) + columns.begin * width.dilation,
                          source.box.origin[channel_axis]}),
                     .offsets = &no_offset,
                     .to = inputs_ + d * input_bytes_[0] + h * input_bytes_[1] +
                           columns.begin * input_bytes_[2],
                     .position_bytes = 0,
                     .vectors = g_.vectors,
                     .tiles = columns.size(),
                     .from_tile_bytes = source.view.stride_bytes(width_axis) * width.dilation,
                     .to_tile_bytes = input_bytes_[2]});
}

} // namespace kiln::impl::x64::winograd
