// Channels-last gradients of any type are read where they lie; others are staged in pieces.
// Each piece is summed in f32, and the pieces in f64.
#include "cpu/x64/conv/backward_weights/bias_gradient.hpp"

#include "cpu/x64/conv/backward_weights/products.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

constexpr dim_t panel_columns = 64, staged_pixels = 128;

const view_t &diff_dst_of(const problem_t &p) { return p.deconvolution ? p.x : p.y; }

} // namespace

bias_gradient_t::bias_gradient_t(const conf_t &conf)
    : p_(conf.p), view_(diff_dst_of(p_)), channels_(p_.groups * (p_.deconvolution ? p_.m : p_.n)) {
    panel_conf_t panel{base_isa(conf.isa), product_t::y_alone, 1, panel_columns,
                       vector_lanes(conf.isa)};
    panel.y_type = view_.type;
    kernels_ = fetch_span_kernels(panel, channels_);
    if (!view_.is_channels_last())
        copy_ = {conf.isa, view_, pitched_view(view_.type, conf.block, panel_columns)};
}

dim_t bias_gradient_t::staging_bytes(const conf_t &conf) {
    const view_t &view = diff_dst_of(conf.p);
    return view.is_channels_last() ? 0 : staged_pixels * panel_columns * size_of(view.type);
}

range_t bias_gradient_t::channels(int parts, int part) const {
    const range_t panels = split(div_up(channels_, panel_columns), parts, part);
    return {std::min(panels.begin * panel_columns, channels_),
            std::min(panels.end * panel_columns, channels_)};
}

// A deconvolution's blocks are those of its src. Scaled by the strides, they tile diff_dst too.
box_t bias_gradient_t::pixels_of(box_t block) const {
    if (!p_.deconvolution) return block;
    for (int axis = 0; axis < 3; ++axis) {
        const axis_t &a = p_.axes[axis];
        dim_t &origin = block.origin[depth_axis + axis], &extent = block.extent[depth_axis + axis];
        const dim_t end =
            origin + extent == a.out ? a.in : std::min((origin + extent) * a.stride, a.in);
        origin = std::min(origin * a.stride, a.in);
        extent = end - origin;
    }
    return block;
}

void bias_gradient_t::add(const char *diff_dst, box_t block, range_t channels, double *sums,
                          char *staging) const {
    block = pixels_of(block);
    if (block.pixels() == 0) return;
    for (dim_t first = channels.begin; first < channels.end; first += panel_columns) {
        const box_t box =
            with_channels(block, {first, std::min(first + panel_columns, channels.end)});
        add_box(diff_dst, box, sums + first, staging);
    }
}

void bias_gradient_t::add_panel(const char *first, const view_t &view, const point_t &extent,
                                double *sums) const {
    point_t strides = view.strides;
    for (dim_t &stride : strides) stride *= size_of(view.type);
    std::array<float, panel_columns> piece;
    panel_args_t args{.y = first, .sums = piece.data(), .overwrite = 1};
    args.walk = walk_over(extent, {}, strides);
    kernels_.of(extent[channel_axis] == panel_columns)(args);
#pragma omp simd
    for (dim_t i = 0; i < extent[channel_axis]; ++i) sums[i] += piece[i];
}

// Halves the box along its outermost axis until it is a piece.
void bias_gradient_t::add_box(const char *diff_dst, const box_t &box, double *sums,
                              char *staging) const {
    if (view_.is_channels_last() && box.pixels() <= most_pixels_in_a_sum)
        return add_panel(diff_dst + view_.offset_of(box.origin) * size_of(view_.type), view_,
                         box.extent, sums);
    if (box.pixels() <= staged_pixels) {
        const view_t staged = pitched_view(view_.type, box.extent, panel_columns);
        copy_(diff_dst, view_, box, staging, staged, {{}, box.extent});
        return add_panel(staging, staged, box.extent, sums);
    }
    int axis = 0;
    while (box.extent[axis] == 1) ++axis;
    for (int half = 0; half < 2; ++half) {
        const range_t range = split(box.extent[axis], 2, half);
        box_t piece = box;
        piece.origin[axis] += range.begin;
        piece.extent[axis] = range.size();
        add_box(diff_dst, piece, sums, staging);
    }
}

} // namespace kiln::impl::x64::backward_weights
