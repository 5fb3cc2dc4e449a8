// A box as a nest of loops.
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64 {
namespace {

index_map_t channels_of(const view_t &view) {
    if (view.channel_block == 0) return index_map_t(view.strides[channel_axis]);
    return {view.channel_block, view.block_stride};
}

} // namespace

box_copier_t::box_copier_t(cpu_isa isa, const view_t &from, const view_t &to,
                           conversion_t conversion)
    : copier_({isa, from.type, to.type, conversion}) {
    copy_nest_t nest;
    for (int axis = 0; axis <= channel_axis; ++axis)
        nest.add({2, from.strides[axis], to.strides[axis]});
    copier_.expect(nest);
}

void box_copier_t::expect_padding(const view_t &from, channel_padding_t padding) {
    const bool by_pixel = from.has_close_channels() || padding.channels == 1;
    copier_.expect(padding, by_pixel ? colours_t::by_pixel : colours_t::planar);
}

void box_copier_t::operator()(const char *from, const view_t &from_view, const box_t &from_box,
                              char *to, const view_t &to_view, const box_t &to_box) const {
    if (from_view.border.exists())
        return copy_runs(from, from_view, from_box, to, to_view, to_box, depth_axis);
    const bool blocked = from_view.channel_block != 0 || to_view.channel_block != 0;
    copy_nest_t nest;
    for (int axis = blocked ? width_axis : channel_axis; axis >= 0; --axis) {
        if (from_box.extent[axis] <= 0) return;
        const dim_t from_stride = from_view.strides[axis], to_stride = to_view.strides[axis];
        nest.from += from_box.origin[axis] * from_stride;
        nest.to += to_box.origin[axis] * to_stride;
        nest.add({from_box.extent[axis], from_stride * from_box.step[axis],
                  to_stride * to_box.step[axis]});
    }
    if (!blocked) return copier_(from, to, nest);

    const index_map_t from_channels = channels_of(from_view), to_channels = channels_of(to_view);
    const copy_range_t channels{&from_channels, &to_channels, from_box.origin[channel_axis],
                                to_box.origin[channel_axis], from_box.extent[channel_axis]};
    for_each_nest(nest, {&channels, 1}, [&](const copy_nest_t &part) { copier_(from, to, part); });
}

// Cuts the boxes on the spatial axes from `axis` on, into parts that lie evenly in the image.
void box_copier_t::copy_runs(const char *from, const view_t &from_view, box_t from_box, char *to,
                             const view_t &to_view, box_t to_box, int axis) const {
    if (axis == channel_axis) {
        view_t image = from_view;
        image.border = {};
        return (*this)(from, image, from_box, to, to_view, to_box);
    }
    const dim_t first = from_box.origin[axis], step = from_box.step[axis];
    const dim_t extent = from_box.extent[axis];
    for (dim_t done = 0, count = 0; done < extent; done += count) {
        const border_run_t run = from_view.border.run_at(axis - depth_axis, first + done * step);
        count = std::min(div_up(run.length, std::max<dim_t>(step, 1)), extent - done);
        from_box.origin[axis] = run.first;
        from_box.step[axis] = run.step * step;
        from_box.extent[axis] = to_box.extent[axis] = count;
        copy_runs(from, from_view, from_box, to, to_view, to_box, axis + 1);
        to_box.origin[axis] += count * to_box.step[axis];
    }
}

} // namespace kiln::impl::x64
