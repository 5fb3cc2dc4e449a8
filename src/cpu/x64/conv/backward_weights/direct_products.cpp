// Products in f32. Channels-last f32 operands can be read where they lie; others are staged.
#include <algorithm>
#include <cstring>
#include <utility>

#include "common/problem/forward_problem.hpp"
#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/conv/backward_weights/products.hpp"
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

// Taps of one axis that are summed together, and the pixels of y for which they are not padding.
struct run_t {
    range_t taps, pixels;
};

// Calls visit(run) for the runs within a block's pixels. A lone tap has one, which may be empty.
// Folded taps have a run for each set of them that is valid together.
template <typename visit_t>
void for_each_run(const conf_t &c, int axis, const box_t &block, const visit_t &visit) {
    const axis_t &a = c.p.axes[axis];
    const dim_t first = block.origin[depth_axis + axis];
    const dim_t last = first + block.extent[depth_axis + axis];
    if (c.folded_taps(axis) == 1) {
        for (dim_t tap = 0; tap < a.kernel; ++tap)
            visit(run_t{{tap, tap + 1}, c.p.valid_pixels(axis, tap)});
        return;
    }
    const dim_t parts = div_up(a.kernel, c.folded_taps(axis));
    for (dim_t part = 0; part < parts; ++part) {
        const range_t taps = split(a.kernel, parts, part);
        const phase_t phase{.outputs = last,
                            .inputs = a.in,
                            .in_first = taps.begin * a.dilation - a.pad,
                            .in_step = a.stride,
                            .taps = taps.size(),
                            .tap_step = a.dilation};
        for (dim_t begin = first, end = 0; begin < last; begin = end) {
            end = phase.same_taps_until(begin);
            const range_t valid = phase.valid_taps(begin);
            if (!valid.empty())
                visit(run_t{{taps.begin + valid.begin, taps.begin + valid.end}, {begin, end}});
        }
    }
}

// f32 values with contiguous channels: a user's tensor, or a staged box of it.
struct operand_t {
    const char *data = nullptr; // the point `origin`
    view_t view;
    point_t origin{};

    const char *at(point_t point) const {
        for (size_t axis = 0; axis < point.size(); ++axis) point[axis] -= origin[axis];
        return data + view.offset_of(point) * float_bytes;
    }
    point_t byte_strides(point_t step) const {
        for (size_t axis = 0; axis < step.size(); ++axis)
            step[axis] *= view.strides[axis] * float_bytes;
        return step;
    }
};

class stager_t {
public:
    stager_t() = default;
    stager_t(const conf_t &c, const view_t &from, dim_t pitch)
        : from_(from), pitch_(pitch),
          copy_(c.isa, from, pitched_view(data_type_t::f32, c.block, pitch)) {}

    operand_t operator()(const char *data, const box_t &box, char *buffer) const {
        const view_t view = pitched_view(data_type_t::f32, box.extent, pitch_);
        copy_(data, from_, box, buffer, view, {{}, box.extent});
        return {buffer, view, box.origin};
    }

private:
    view_t from_;
    dim_t pitch_ = 0;
    box_copier_t copy_;
};

dim_t staged_y_bytes(const conf_t &c) {
    return c.stage_y ? round_up(c.block_pixels() * c.y_pitch * float_bytes, 64) : 0;
}

panel_conf_t panel_conf(const conf_t &c) {
    panel_conf_t panel{c.isa, c.product, c.tile_rows, int(c.panel_width),
                       int(c.panel_width) / c.tile_vectors};
    panel.prefetches_x = int(c.prefetch_x);
    panel.prefetches_y = int(c.prefetch_y);
    if (c.product == product_t::grouped) {
        panel.m = int(c.p.m);
        panel.n = int(c.p.n);
    }
    return panel;
}

class direct_products_t : public products_t {
public:
    explicit direct_products_t(const conf_t &c)
        : c_(c), kernels_(fetch_span_kernels(panel_conf(c), c.span_columns)) {
        if (c.stage_x) stage_x_ = {c, c.p.x, c.x_pitch};
        if (c.stage_y) stage_y_ = {c, c.p.y, c.y_pitch};
    }

    void add(const job_t &job) const override {
        panels_t panels{0, {}, {}, {job.x, c_.p.x}, {job.y, c_.p.y}};
        for (dim_t index = job.panels.begin; index < job.panels.end; index += panels.count) {
            const range_t last_x_channels = panels.x_channels;
            locate(panels, {index, job.panels.end}, job.rows);
            if (c_.stage_y)
                panels.y = stage_y_(job.y, with_channels(job.pixels, panels.columns), job.staging);
            panels.holds_x &= panels.x_channels == last_x_channels;
            if (c_.stage_x && !c_.stage_each_tap && !std::exchange(panels.holds_x, true))
                panels.x = stage_x_(job.x, with_channels(window_of(job.pixels), panels.x_channels),
                                    x_buffer(job));
            if (c_.fold_taps && job.is_first) clear(job, panels);
            for_each_run(c_, 0, job.pixels, [&](const run_t &d) {
                for_each_run(c_, 1, job.pixels, [&](const run_t &h) {
                    for_each_run(c_, 2, job.pixels, [&](const run_t &w) {
                        add_runs(job, panels, {&d, &h, &w});
                    });
                });
            });
        }
    }

private:
    // Neighbours of one width, which one call of the kernel covers.
    struct panels_t {
        dim_t count;
        range_t columns, x_channels; // the columns are y's channels
        operand_t x, y;
        bool holds_x = false; // these channels are staged
    };

    char *x_buffer(const job_t &job) const { return job.staging + staged_y_bytes(c_); }
    dim_t row_floats() const { return c_.p.groups * c_.p.n; }

    void locate(panels_t &panels, range_t left, range_t rows) const {
        const problem_t &p = c_.p;
        const dim_t span = left.begin / c_.panels_per_span();
        const dim_t first = left.begin % c_.panels_per_span() * c_.panel_width;
        const dim_t width = std::min(c_.panel_width, c_.span_columns - first);
        panels.count = std::min(c_.panels_per_call, left.size());
        if (c_.is_narrow())
            panels.count = std::min(panels.count, (c_.span_columns - first) / width);
        panels.columns = {span * p.n + first, span * p.n + first + panels.count * width};
        panels.x_channels =
            c_.is_narrow()
                ? range_t{first / p.n * p.m, panels.columns.end / p.n * p.m}
                : range_t{span * p.m + rows.begin, (span + panels.count - 1) * p.m + rows.end};
    }

    // All that these pixels of y see of x.
    box_t window_of(box_t box) const {
        for (int axis = 0; axis < 3; ++axis) {
            const axis_t &a = c_.p.axes[axis];
            dim_t &origin = box.origin[depth_axis + axis], &extent = box.extent[depth_axis + axis];
            const dim_t end = a.extent(origin + extent) - a.pad;
            origin = std::max<dim_t>(origin * a.stride - a.pad, 0);
            extent = std::max<dim_t>(std::min(end, a.in) - origin, 0);
        }
        return box;
    }

    // Folded runs share taps, so none of them can be the one that starts the sums.
    void clear(const job_t &job, const panels_t &panels) const {
        for (dim_t row = 0; row < c_.p.taps() * c_.p.m; ++row)
            std::memset(job.sums + row * row_floats() + panels.columns.begin, 0,
                        panels.columns.size() * float_bytes);
    }

    void add_runs(const job_t &job, panels_t &panels,
                  const std::array<const run_t *, 3> &runs) const {
        const problem_t &p = c_.p;
        box_t x_box = with_channels(job.pixels, panels.x_channels),
              y_box = with_channels(job.pixels, panels.columns);
        dim_t tap = 0;
        for (int axis = 0; axis < 3; ++axis) {
            select_tap(p, axis, runs[axis]->taps.begin, runs[axis]->pixels, x_box, y_box);
            tap = tap * p.axes[axis].kernel + runs[axis]->taps.begin;
        }
        const bool overwrites = job.is_first && !c_.fold_taps;
        if (y_box.pixels() == 0 && !overwrites) return;

        const bool is_depthwise = c_.product == product_t::depthwise;
        const dim_t width = panels.columns.size() / panels.count;
        panel_args_t args;
        args.sums = job.sums + (tap * p.m + job.rows.begin) * row_floats() + panels.columns.begin;
        args.sums_row_stride = row_floats() * float_bytes;
        args.sums_height_stride = args.sums_row_stride * p.axes[2].kernel;
        args.rows = is_depthwise ? depthwise_rows(runs[1]->taps.size(), runs[2]->taps.size())
                                 : runs[2]->taps.size() * job.rows.size();
        args.panels = panels.count;
        args.overwrite = overwrites;
        args.walk.loops[0].count = 0;
        if (y_box.pixels() > 0) {
            // A lone tap is staged once for all panels.
            if (c_.stage_each_tap && !std::exchange(panels.holds_x, p.taps() == 1))
                panels.x = stage_x_(job.x, x_box, x_buffer(job));
            const operand_t &x = panels.x;
            args.x = x.at(x_box.origin);
            args.y = panels.y.at(y_box.origin);
            args.x_row_stride = x.view.strides[width_axis] * p.axes[2].dilation * float_bytes;
            args.x_height_stride = x.view.strides[height_axis] * p.axes[1].dilation * float_bytes;
            args.x_panel_stride = (c_.is_narrow() ? width / p.n * p.m : p.m) * float_bytes;
            // The next tile lies in the next rows, or after a lone tile in the next panel.
            args.x_ahead = c_.has_one_tile() ? std::max<dim_t>(args.x_panel_stride, 64) : 64;
            args.walk =
                walk_over(y_box.extent, x.byte_strides(c_.stage_each_tap ? y_box.step : x_box.step),
                          panels.y.byte_strides(y_box.step));
        }
        kernels_.of(width == c_.panel_width)(args);
    }

    conf_t c_;
    span_kernels_t kernels_;
    stager_t stage_x_, stage_y_;
};

} // namespace

std::unique_ptr<products_t> direct_products(const conf_t &conf) {
    return std::make_unique<direct_products_t>(conf);
}

dim_t direct_staging_bytes(const conf_t &c) {
    const dim_t x_pixels = !c.stage_x ? 0 : c.stage_each_tap ? c.block_pixels() : c.window_pixels();
    return staged_y_bytes(c) + x_pixels * c.x_pitch * float_bytes;
}

} // namespace kiln::impl::x64::backward_weights
