// The forward kernel sees a tap's weights as the channels of one pixel.
#include "cpu/x64/weights/panel_transform.hpp"

#include <cfloat>
#include <cmath>
#include <cstring>

#include "common/tensor/unaligned.hpp"

namespace kiln::impl::x64::winograd {
namespace {

constexpr int widest_panel = 64;
// Even a channel without weights counts a little, since its values can overflow a transform.
constexpr float least_channel_scale = 0x1p-40F;

// Weights may be packed for narrower vectors than those of the reorder.
cpu_isa isa_for_panels(cpu_isa isa, const packing_t &packing) {
    return packing.n_block % vector_lanes(isa) == 0 ? base_isa(isa) : cpu_isa::avx2;
}

void write_scale(char *scales, dim_t channel, float value) {
    std::memcpy(scales + channel * 4, &value, sizeof value);
}

} // namespace

panel_transform_t::panel_transform_t(cpu_isa isa, const packing_t &packing)
    : isa_(isa_for_panels(isa, packing)), packing_(packing), tap_bytes_(packing.tap_bytes()) {
    if (packing.winograd.rows == 0) return;
    layout_ = transform_layout_t(packing);
    for (int row = 0; row < packing.winograd.schemes[0].segments; ++row)
        for (int column = 0; column < packing.winograd.schemes[1].segments; ++column)
            segments_.push_back(make_segment(row, column));
    if (!is_integer(packing.element))
        energy_ = fetch_energy_kernel(isa_, packing.element, packing.n_block);
}

panel_transform_t::segment_t panel_transform_t::make_segment(int row, int column) const {
    const schemes_t schemes = schemes_of(packing_);
    const auto &[height, width] = schemes;
    const int first_row = row * height.taps(), first_column = column * width.taps();
    const std::array zeros{std::max(first_row + height.taps() - height.kernel, 0),
                           std::max(first_column + width.taps() - width.kernel, 0)};
    segment_t segment{fetch_forward({isa_, schemes, operand_t::weights, packing_.element, zeros}),
                      {}};
    const int last = height.kernel * width.kernel - 1;
    for (int i = first_row; i < first_row + height.taps(); ++i)
        for (int j = first_column; j < first_column + width.taps(); ++j) {
            const int tap = std::min(i * width.kernel + j, last);
            segment.offsets.push_back((width.is_transposed != 0 ? last - tap : tap) * tap_bytes_);
        }
    return segment;
}

dim_t panel_transform_t::offset_of_depth(dim_t depth) const {
    const auto &[height, width] = packing_.winograd.schemes;
    const dim_t taken = width.is_transposed != 0 ? layout_.chunks.depths - 1 - depth : depth;
    return taken * height.kernel * width.kernel * tap_bytes_;
}

dim_t panel_transform_t::offset_of_tap(const chunk_t &chunk, dim_t tap) const {
    const auto [segment, step] = std::div(chunk.steps.begin, layout_.segment_steps);
    return offset_of_depth(chunk.depths.begin) + segments_[segment].offsets[tap] +
           step * packing_.step_bytes();
}

void panel_transform_t::transform(const char *panel, range_t columns, const chunk_t &chunk,
                                  char *to, dim_t row_bytes) const {
    const dim_t from_step = packing_.step_bytes(), to_step = columns.size() * 4;
    const dim_t vectors = to_step / vector_bytes(isa_), length = layout_.segment_steps;
    panel += columns.begin * from_step / packing_.n_block;
    for (dim_t depth = chunk.depths.begin; depth < chunk.depths.end; ++depth)
        for (dim_t step = chunk.steps.begin; step < chunk.steps.end;) {
            const segment_t &segment = segments_[step / length];
            const dim_t steps = std::min(length - step % length, chunk.steps.end - step);
            const char *from = panel + offset_of_depth(depth) + step % length * from_step;
            if (columns.size() == packing_.n_block)
                segment.kernel({from, segment.offsets.data(), to, row_bytes, steps * vectors});
            else
                segment.kernel({from, segment.offsets.data(), to, row_bytes, vectors, steps,
                                from_step, to_step});
            to += steps * to_step;
            step += steps;
        }
}

void panel_transform_t::complete(char *panel) const {
    if (segments_.empty()) return;
    if (energy_) find_channel_scales(panel);
    if (!packing_.winograd.is_stored) return;
    const chunks_t &chunks = layout_.chunks;
    char *row = panel + layout_.rows_offset;
    const dim_t width = layout_.piece_columns(),
                used = packing_.n_block / width * layout_.piece_bytes;
    for (dim_t column = 0; column < packing_.n_block; column += width)
        transform(panel, {column, column + width}, chunks.whole(),
                  panel + layout_.offset_of_column(column), layout_.row_bytes);
    for (dim_t i = 0; i < layout_.rows; ++i, row += layout_.row_bytes) {
        std::memset(row + used, 0, layout_.row_bytes - used);
        if (!packing_.winograd.has_pairs || !is_integer(packing_.element)) continue;
        for (dim_t chunk = 0; chunk < chunks.count(); ++chunk)
            layout_.paired(chunk).pair_integers(row +
                                                chunks[chunk].steps.begin * layout_.step_bytes);
    }
}

// A channel's scale is the size of its weights, over that of the largest channel's.
void panel_transform_t::find_channel_scales(char *panel) const {
    constexpr dim_t run = 256;
    std::array<float, widest_panel> ones{};
    ones.fill(1);
    std::array<energy_t, run> energies{};
    energy_extremes_t unused;
    char *const scales = panel + layout_.scales_offset;
    std::memset(scales, 0, layout_.rows_offset - layout_.scales_offset);
    float largest = FLT_MIN;
    for (dim_t first = 0; first < packing_.k; first += run) {
        const dim_t channels = std::min(run, packing_.k - first);
        std::array<float, run> sums{};
        for (dim_t tap = 0; tap < packing_.taps; ++tap) {
            energy_({panel + tap * tap_bytes_ + first * packing_.step_bytes(), channels,
                     packing_.step_bytes(), reinterpret_cast<const char *>(ones.data()),
                     energies.data(), &unused});
            for (dim_t i = 0; i < channels; ++i) sums[i] += std::bit_cast<float>(energies[i]);
        }
        for (dim_t i = 0; i < channels; ++i) {
            write_scale(scales, first + i, sums[i]);
            if (std::isfinite(sums[i])) largest = std::max(largest, sums[i]);
        }
    }
    for (dim_t channel = 0; channel < packing_.k; ++channel) {
        const float share = read_unaligned<float>(scales, channel) / largest;
        write_scale(scales, channel,
                    share <= 1 ? std::max(std::sqrt(share), least_channel_scale) : 1);
    }
}

dim_t panel_transform_t::joins() const {
    if (!energy_) return 0;
    return 1 + (packing_.winograd.has_pairs ? layout_.rows : 0);
}

// The first gives each panel the largest scale that a channel has in any; the others pair a row.
void panel_transform_t::join(char *first_panel, dim_t index) const {
    if (index > 0)
        return layout_.paired(0).pair_floats(first_panel + layout_.rows_offset +
                                             (index - 1) * layout_.row_bytes);
    char *const first = first_panel + layout_.scales_offset;
    for (dim_t panel = 1; panel < layout_.panels; ++panel)
        for (dim_t channel = 0; channel < packing_.k; ++channel)
            write_scale(
                first, channel,
                std::max(read_unaligned<float>(first, channel),
                         read_unaligned<float>(first + panel * layout_.panel_bytes, channel)));
    for (dim_t panel = 1; panel < layout_.panels; ++panel)
        std::memcpy(first + panel * layout_.panel_bytes, first, packing_.k * 4);
}

} // namespace kiln::impl::x64::winograd
