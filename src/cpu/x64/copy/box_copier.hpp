// Copies boxes between any two views, converting the type. It fills the pbuffer, stages awkward
// destinations and carries out reorders.
#pragma once

#include "common/tensor/view.hpp"
#include "cpu/x64/copy/nest_copier.hpp"

namespace kiln::impl::x64 {

// Stands for any dense channels-last buffer where a copier's kernels are chosen.
inline view_t staging_view(data_type_t type, dim_t channels = 2) {
    return dense_view(type, {2, 2, 2, 2, channels});
}

class box_copier_t {
public:
    box_copier_t() = default;
    // Fetches the kernels for views like these: the same types, the same blocking, and stride 0 or
    // 1 on the same axes. Any other strides, and any steps, are still copied right.
    box_copier_t(cpu_isa isa, const view_t &from, const view_t &to,
                 conversion_t conversion = conversion_t::by_value);
    // From now on a copy of all channels may also zero the padding of its pixels.
    void expect_padding(const view_t &from, channel_padding_t padding);
    // For copies to planes of `channels` channels, of pixels that lie so many elements apart.
    void expect_picking(dim_t pixel_stride, dim_t channels) {
        copier_.expect_picking(pixel_stride, channels);
    }

    // The boxes have the same extent, which may be empty. The pointers are those of point zero.
    // Nothing outside the boxes is written, and nothing beyond their ends is read. The source
    // may have a border.
    void operator()(const char *from, const view_t &from_view, const box_t &from_box, char *to,
                    const view_t &to_view, const box_t &to_box) const;

private:
    void copy_runs(const char *from, const view_t &from_view, box_t from_box, char *to,
                   const view_t &to_view, box_t to_box, int axis) const;

    nest_copier_t copier_;
};

} // namespace kiln::impl::x64
