// Products of bf16 pairs. A block's pixels become one flat list, padded with zeros, along which
// the dot products run. The kernels' `x`, their rows, is the problem's y, and the reverse.
#include <cstring>

#include "cpu/x64/conv/backward_weights/kernels.hpp"
#include "cpu/x64/conv/backward_weights/products.hpp"
#include "cpu/x64/copy/box_copier.hpp"

namespace kiln::impl::x64::backward_weights {
namespace {

constexpr auto bf16 = data_type_t::bf16;
constexpr dim_t value_bytes = 2, pair_bytes = 4, lanes = 16, tile_pixels = 32;

// Three buffers: pixels as gathered, the interleaved panel, and the rows.
struct staging_t {
    dim_t row_pitch;   // interleaved rows: pairs from one pair of pixels to the next
    dim_t pixel_pitch; // transposed rows: values from one row to the next
    dim_t panel_at, rows_at, bytes;

    explicit staging_t(const conf_t &c) {
        const dim_t pixels = round_up(c.block_pixels(), tile_pixels);
        row_pitch = round_up_to_odd(c.row_chunk, lanes);
        pixel_pitch = round_up_to_odd(pixels, tile_pixels);
        const bool transposes = c.product == product_t::tiles;
        panel_at = pixels * std::max(c.panel_width, transposes ? 0 : row_pitch) * value_bytes;
        rows_at = panel_at + pixels * c.panel_width * value_bytes;
        bytes =
            rows_at + value_bytes * (transposes ? round_up(c.row_chunk, c.tile_rows) * pixel_pitch
                                                : pixels * row_pitch);
    }
};

class bf16_products_t : public products_t {
public:
    explicit bf16_products_t(const conf_t &c)
        : c_(c), staging_(c), step_pixels_(uses_tiles() ? tile_pixels : 2),
          kernels_(fetch_span_kernels({c.isa, c.product, c.tile_rows, int(c.panel_width), lanes},
                                      c.span_columns)),
          pair_(fetch_pairing_kernel()),
          copy_x_(c.isa, c.p.x, pitched_view(bf16, c.block, c.panel_width)),
          copy_y_(c.isa, c.p.y, rows_view(c.block)) {}

    void add(const job_t &job) const override {
        panel_args_t args{job.staging + staging_.rows_at, job.staging + staging_.panel_at};
        args.rows = job.rows.size();
        args.x_row_stride = uses_tiles() ? staging_.pixel_pitch * value_bytes : pair_bytes;
        args.sums_row_stride = c_.span_columns * dim_t(sizeof(float));
        args.overwrite = job.is_first;
        args.walk.loops[0] = {padded_pixels(job) / step_pixels_, staging_.row_pitch * pair_bytes,
                              c_.panel_width * pair_bytes};

        for (dim_t index = job.panels.begin; index < job.panels.end; ++index) {
            const dim_t group = index / c_.panels_per_span(),
                        first = index % c_.panels_per_span() * c_.panel_width;
            const range_t columns{first, std::min(first + c_.panel_width, c_.span_columns)};
            if (job.pixels.pixels() > 0) {
                if (index == job.panels.begin || first == 0) stage_rows(job, group);
                stage_panel(job, group, columns);
            }
            args.sums = job.sums + (group * c_.p.n + job.rows.begin) * c_.span_columns + first;
            kernels_.of(columns.size() == c_.panel_width)(args);
        }
    }

private:
    bool uses_tiles() const { return c_.product == product_t::tiles; }
    dim_t padded_pixels(const job_t &job) const {
        return round_up(job.pixels.pixels(), step_pixels_);
    }

    view_t rows_view(const point_t &extent) const {
        view_t view = pitched_view(bf16, extent, uses_tiles() ? 1 : staging_.row_pitch);
        if (uses_tiles()) view.strides[channel_axis] = staging_.pixel_pitch;
        return view;
    }

    void stage_rows(const job_t &job, dim_t group) const {
        const dim_t first = group * c_.p.n, pixels = job.pixels.pixels();
        const box_t box = with_channels(job.pixels, {first + job.rows.begin, first + job.rows.end});
        char *const rows = job.staging + staging_.rows_at;
        copy_y_(job.y, c_.p.y, box, uses_tiles() ? rows : job.staging, rows_view(box.extent),
                {{}, box.extent});
        if (!uses_tiles()) return pair_gathered(job, job.rows.size(), staging_.row_pitch, rows);
        for (dim_t row = 0; row < job.rows.size(); ++row)
            std::memset(rows + (row * staging_.pixel_pitch + pixels) * value_bytes, 0,
                        (padded_pixels(job) - pixels) * value_bytes);
    }

    void stage_panel(const job_t &job, dim_t group, range_t columns) const {
        const problem_t &p = c_.p;
        const view_t gathered = pitched_view(bf16, job.pixels.extent, c_.panel_width);
        if (p.taps() > 1 || reads_padding_alone())
            std::memset(job.staging, 0, job.pixels.pixels() * c_.panel_width * value_bytes);
        for (dim_t column = columns.begin; column < columns.end;) {
            const dim_t channel = column % p.m,
                        count = std::min(p.m - channel, columns.end - column);
            box_t from =
                with_channels(job.pixels, {group * p.m + channel, group * p.m + channel + count});
            box_t to =
                with_channels(job.pixels, {column - columns.begin, column - columns.begin + count});
            dim_t taps = column / p.m;
            for (int axis = 2; axis >= 0; --axis) {
                const dim_t tap = taps % p.axes[axis].kernel;
                select_tap(p, axis, tap, p.valid_pixels(axis, tap), from, to);
                taps /= p.axes[axis].kernel;
            }
            for (int axis = 0; axis < channel_axis; ++axis)
                to.origin[axis] -= job.pixels.origin[axis];
            copy_x_(job.x, p.x, from, job.staging, gathered, to);
            column += count;
        }
        pair_gathered(job, columns.size(), c_.panel_width, job.staging + staging_.panel_at);
    }

    // Whether the one tap of a 1x1 kernel meets padding.
    bool reads_padding_alone() const {
        for (int axis = 0; axis < 3; ++axis)
            if (c_.p.valid_pixels(axis, 0).size() < c_.p.axes[axis].out) return true;
        return false;
    }

    void pair_gathered(const job_t &job, dim_t channels, dim_t pitch, char *to) const {
        const dim_t pixels = job.pixels.pixels(), stride = pitch * value_bytes;
        std::memset(job.staging + pixels * stride, 0, (padded_pixels(job) - pixels) * stride);
        pair_({job.staging, to, padded_pixels(job) / 2, channels * value_bytes, stride});
    }

    conf_t c_;
    staging_t staging_;
    dim_t step_pixels_; // that one step of the kernel takes
    span_kernels_t kernels_;
    kernel_t<pairing_args_t> pair_;
    box_copier_t copy_x_, copy_y_;
};

} // namespace

std::unique_ptr<products_t> bf16_products(const conf_t &conf) {
    return std::make_unique<bf16_products_t>(conf);
}

dim_t bf16_staging_bytes(const conf_t &conf) { return staging_t(conf).bytes; }

} // namespace kiln::impl::x64::backward_weights
