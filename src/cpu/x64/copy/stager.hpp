// Staging: a box of a source is copied to a thread's dense channels-last buffer, where kernels can
// read it whatever the source's layout and type.
#pragma once

#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64 {

// Memory that is addressed by the points of a tensor. Point zero itself may lie outside it.
struct located_view_t {
    const char *point_zero;
    view_t view;

    const char *at(const point_t &point) const {
        return point_zero + view.offset_of(point) * size_of(view.type);
    }
    dim_t stride_bytes(int axis) const { return view.strides[axis] * size_of(view.type); }
};

class stager_t {
public:
    stager_t() = default;
    // Stages sources like `from` as this type. `channels` tells only whether a pixel has just one.
    stager_t(cpu_isa isa, const view_t &from, data_type_t type, dim_t channels = 2,
             conversion_t conversion = conversion_t::by_value)
        : type_(type), copier_(isa, from, staging_view(type, channels), conversion) {}

    // From now on a copy of all channels may also zero the padding of its pixels.
    void expect_padding(const view_t &from, channel_padding_t padding) {
        copier_.expect_padding(from, padding);
    }

    // Copies `box` to a buffer whose pixels have `channels` channels, and gives the copy at the
    // points of the source. Along an axis with a step, they count on from the box's origin in ones.
    located_view_t stage(const located_view_t &src, const box_t &box, char *buffer,
                         dim_t channels) const {
        point_t sizes = box.extent;
        sizes[channel_axis] = channels;
        const view_t dense = dense_view(type_, sizes);
        stage_part(src, box, buffer, dense, {});
        return {buffer - dense.offset_of(box.origin) * size_of(type_), dense};
    }

    // Copies `box` to the place `to` of a buffer that several boxes fill.
    void stage_part(const located_view_t &src, const box_t &box, char *buffer, const view_t &dense,
                    const point_t &to) const {
        copier_(src.point_zero, src.view, box, buffer, dense, {to, box.extent});
    }

private:
    data_type_t type_ = data_type_t::undef;
    box_copier_t copier_;
};

} // namespace kiln::impl::x64
