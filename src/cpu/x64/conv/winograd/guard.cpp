// Looks closer only where it must: at the slab, then at a tile, then at the window of each output.
#include "cpu/x64/conv/winograd/guard.hpp"

#include <bit>
#include <cmath>

namespace kiln::impl::x64::winograd {
namespace {

constexpr float most_contrast = 16; // between the sizes of pixels; energies are their squares

bool are_alike(energy_t least, energy_t largest) {
    const auto large = std::bit_cast<float>(largest);
    return std::isfinite(large) &&
           large <= most_contrast * most_contrast * std::bit_cast<float>(std::min(least, largest));
}

} // namespace

guard_t::guard_t(const conf_t &conf, const kernel_t<energy_args_t> &measure, char *scratch)
    : conf_(conf), tilings_(conf.geometry.tilings), measure_(measure),
      energies_(conf.energies.get(scratch)), tiles_(conf.direct_tiles.get(scratch)) {}

void guard_t::inspect(const slab_t &slab, const slab_source_t &source, const char *channel_scales) {
    count_ = 0;
    const extremes_t all = measure(source, channel_scales);
    if (!conf_.has_empty_windows && are_alike(all.least, all.largest)) return;

    const point_t &extent = source.box.extent;
    origin_ = source.box.origin;
    strides_ = {extent[1] * extent[2] * extent[3], extent[2] * extent[3], extent[3], 1};
    dim_t index = 0;
    for_each_tile(slab, [&](const tile_place_t &place) {
        if (!is_sound(place)) tiles_[count_++] = {index, place};
        ++index;
    });
}

guard_t::extremes_t guard_t::measure(const slab_source_t &source,
                                     const char *channel_scales) const {
    const box_t &box = source.box;
    const dim_t width = box.extent[width_axis], pixel_bytes = source.view.stride_bytes(width_axis);
    energy_extremes_t extremes;
    energy_t *to = energies_;
    point_t at = box.origin;
    for (at[0] = box.origin[0]; at[0] < box.origin[0] + box.extent[0]; ++at[0])
        for (at[1] = box.origin[1]; at[1] < box.origin[1] + box.extent[1]; ++at[1])
            for (at[2] = box.origin[2]; at[2] < box.origin[2] + box.extent[2]; ++at[2], to += width)
                measure_({source.view.at(at), width, pixel_bytes, channel_scales, to, &extremes});
    return {std::ranges::min(extremes.least), std::ranges::max(extremes.largest)};
}

guard_t::extremes_t guard_t::extremes_of(const inputs_t &inputs) const {
    const auto &[depths, rows, columns] = inputs.ranges;
    extremes_t extremes;
    for (dim_t d = depths.begin; d < depths.end; ++d)
        for (dim_t h = rows.begin; h < rows.end; ++h) {
            const dim_t row =
                inputs.first + d * strides_[1] + h * tilings_[1].dilation * strides_[2];
            for (dim_t w = columns.begin; w < columns.end; ++w) {
                const energy_t energy = energies_[row + w * tilings_[2].dilation];
                extremes = {std::min(extremes.least, energy), std::max(extremes.largest, energy)};
            }
        }
    return extremes;
}

bool guard_t::is_sound(const tile_place_t &place) const {
    inputs_t valid{(place[0] - origin_[0]) * strides_[0], {}};
    for (int axis = 0; axis < 3; ++axis) {
        valid.first +=
            (tilings_[axis].first_input(place[axis + 1]) - origin_[axis + 1]) * strides_[axis + 1];
        valid.ranges[axis] = tilings_[axis].valid_inputs(place[axis + 1]);
    }
    const extremes_t all = extremes_of(valid);
    if (!conf_.has_empty_windows && are_alike(all.least, all.largest)) return true;
    return are_alike(weakest_window(place, valid), all.largest);
}

// The least, over the tile's outputs, of the largest energy that each reads.
energy_t guard_t::weakest_window(const tile_place_t &place, const inputs_t &valid) const {
    const forward_problem_t &tile = conf_.tile_problem;
    const auto for_each_window = [&](int axis, const auto &visit) {
        const dim_t outputs = tilings_[axis].valid_outputs(place[axis + 1]);
        for (dim_t index = 0; index < tile.phases(axis); ++index) {
            const phase_t phase = tile.phase(axis, index);
            for (dim_t j = 0; phase.out_first + j * phase.out_step < outputs; ++j)
                visit(intersection({phase.input_of(j, 0), phase.input_of(j, phase.taps)},
                                   valid.ranges[axis]));
        }
    };
    energy_t weakest = UINT32_MAX;
    for_each_window(1, [&](range_t rows) {
        for_each_window(2, [&](range_t columns) {
            weakest = std::min(
                weakest, extremes_of({valid.first, {valid.ranges[0], rows, columns}}).largest);
        });
    });
    return weakest;
}

} // namespace kiln::impl::x64::winograd
