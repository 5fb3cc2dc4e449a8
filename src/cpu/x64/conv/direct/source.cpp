// Lays out and fills the pbuffer.
#include "cpu/x64/conv/direct/source.hpp"

#include <cstring>
#include <numeric>
#include <utility>

#include "cpu/x64/jit/amx_tiles.hpp"

namespace kiln::impl::x64 {
namespace {

// One axis of the pbuffer: strips of inputs that lie `step` apart. Taps share one strip, unless
// they are so far apart that a strip for each is smaller.
struct strips_t {
    dim_t count, length, step;
    dim_t output_places, tap_places; // between neighbours, in the pbuffer
    bool are_interleaved = false;    // the strips' first inputs come first, then their second ones

    dim_t place_of(dim_t strip, dim_t i) const {
        return are_interleaved ? i * count + strip : strip * length + i;
    }

    dim_t places() const { return count * length; }
};

struct layouts_t {
    strips_t shared, apart;
    dim_t most_shared; // the size up to which one strip is taken

    const strips_t &best() const { return shared.places() <= most_shared ? shared : apart; }
};

// Whether image rows of this width leave much of their last tile empty. Under a stride, a tile can
// run on into the next row only if each tap has a strip, and so a copy, of its own.
bool wastes_tiles(dim_t width) { return round_up(width, max_tile_rows) * 100 > (width + 1) * 108; }

layouts_t layouts_of(const forward_problem_t &p, const source_conf_t &conf, int axis,
                     const phase_t &phase, dim_t outputs) {
    const padding_t padding = conf.padding;
    const dim_t taps = std::max<dim_t>(phase.taps, 1);
    const strips_t apart{taps, outputs, phase.in_step, 1, outputs};
    if (axis == 2 && conf.spreads_taps) {
        const strips_t spread{taps, outputs, phase.in_step, taps, 1, true};
        return {spread, spread, spread.places()};
    }
    // A transposing copy reads whole vectors along the row, so it gains nothing by skipping.
    const bool transposes = axis == 2 && !p.src.is_channels_last();
    const dim_t step = transposes ? 1 : std::gcd(phase.in_step, phase.tap_step);
    const dim_t output_places = phase.in_step / step, tap_places = phase.tap_step / step;
    strips_t shared{1, (outputs - 1) * output_places + (taps - 1) * tap_places + 1, step,
                    output_places, tap_places};
    const bool overlaps = phase.tap_step == 1 && phase.in_step <= taps;
    if (padding == padding_t::for_tiles && output_places > 1) {
        if (axis < 2 && (!overlaps || wastes_tiles(p.axes[2].out)))
            return {apart, apart, apart.places()};
        if (axis == 2) shared.length = round_up(shared.length, output_places);
    }
    // Joined taps count on lying side by side.
    if (padding == padding_t::for_tiles && overlaps) return {shared, shared, shared.places()};
    return {shared, apart, (transposes ? 4 : 1) * apart.places()};
}

// Copies the strips of the spatial axes from `axis` on, given the boxes on those before it.
template <typename copy_t>
void for_each_strip(const phases_t &phases, const slab_t &slab,
                    const std::array<strips_t, 3> &strips, int axis, box_t &from, box_t &to,
                    const copy_t &copy) {
    if (axis == 3) return copy();
    const strips_t &s = strips[axis];
    for (dim_t strip = 0; strip < s.count; ++strip) {
        const dim_t first = phases[axis].input_of(slab[axis + 1].begin, strip);
        const range_t valid = steps_within(first, s.step, s.length, phases[axis].inputs);
        if (valid.empty()) continue;
        from.origin[axis + 1] = first + valid.begin * s.step;
        from.step[axis + 1] = s.step;
        to.origin[axis + 1] = s.place_of(strip, valid.begin);
        to.step[axis + 1] = s.place_of(0, 1);
        from.extent[axis + 1] = to.extent[axis + 1] = valid.size();
        for_each_strip(phases, slab, strips, axis + 1, from, to, copy);
    }
}

struct padded_slab_t {
    const phases_t &phases;
    const slab_t &slab;
    const std::array<strips_t, 3> &strips;
    uint8_t padding_byte;
};

// Fills the padding of the spatial axes from `axis` on, which take so many bytes.
void fill_padding(const padded_slab_t &padded, int axis, char *to, dim_t bytes) {
    const strips_t &s = padded.strips[axis];
    const phase_t &phase = padded.phases[axis];
    const dim_t place = bytes / s.places();
    for (dim_t strip = 0; strip < s.count; ++strip) {
        const dim_t first = phase.input_of(padded.slab[axis + 1].begin, strip);
        range_t valid = steps_within(first, s.step, s.length, phase.inputs);
        if (valid.empty()) valid = {};
        const auto fill = [&](dim_t begin, dim_t end) {
            const dim_t run = s.are_interleaved ? 1 : end - begin;
            for (dim_t i = begin; i < end; i += run)
                std::memset(to + s.place_of(strip, i) * place, padded.padding_byte, run * place);
        };
        fill(0, valid.begin);
        fill(valid.end, s.length);
        for (dim_t i = valid.begin; i < valid.end && axis < 2; ++i)
            fill_padding(padded, axis + 1, to + s.place_of(strip, i) * place, place);
    }
}

// Phases whose taps reach all that those of any real phase do. The problem is transposed and dense.
phases_t all_phases_as_one(const forward_problem_t &p) {
    phases_t phases;
    for (int axis = 0; axis < 3; ++axis) {
        const axis_t &a = p.axes[axis];
        phases[axis] = p.phase(axis, 0);
        // Output r + j * stride takes tap k from input j + (r + pad - k) / stride.
        const dim_t lead = a.kernel - 1 - a.pad;
        phases[axis].in_first = lead >= 0 ? -(lead / a.stride) : div_up(-lead, a.stride);
        phases[axis].taps = div_up(a.pad, a.stride) - phases[axis].in_first + 1;
    }
    return phases;
}

} // namespace

dim_t shared_padding(const phase_t &width, dim_t outputs) {
    if (outputs != width.outputs || width.in_step != 1 || width.taps == 0) return 0;
    const dim_t after = width.input_of(outputs - 1, width.taps - 1) - (width.inputs - 1);
    return std::clamp<dim_t>(std::min(-width.in_first, after), 0,
                             (width.taps - 1) * width.tap_step);
}

source_conf_t::source_conf_t(const forward_problem_t &p, data_type_t type, dim_t channels,
                             padding_t padding)
    : type(type), channels(channels), padding(padding),
      is_staged(type != p.src.type || channels != p.ic || !p.src.is_channels_last() ||
                padding != padding_t::skipped) {}

dim_t source_conf_t::places(const forward_problem_t &p, const extents_t &slab) const {
    const phases_t phases = shares_phases ? all_phases_as_one(p) : largest_phases(p);
    dim_t places = slab[0];
    for (int axis = 0; axis < 3; ++axis) {
        const layouts_t layouts = layouts_of(p, *this, axis, phases[axis], slab[axis + 1]);
        places *= std::min(layouts.shared.places(), layouts.most_shared);
    }
    return places;
}

dim_t source_conf_t::slab_bytes(const forward_problem_t &p, const extents_t &slab) const {
    const dim_t places = this->places(p, slab);
    return (places * channels + volume(slab) * folded_channels) * size_of(type) +
           places * recoded_bytes;
}

void source_conf_t::book(scratchpad_t &scratchpad, const forward_problem_t &p, extents_t slab) {
    if (!is_copied()) return;
    // The last tile reads on past the last output.
    if (padding == padding_t::for_tiles) slab[innermost_axis(slab)] += max_tile_rows;
    const dim_t places = this->places(p, slab);
    if (is_staged) pbuffer = scratchpad.book<char>(places * pixel_channels() * size_of(type));
    recoded = scratchpad.book<char>(places * recoded_bytes);
    folded = scratchpad.book<char>(volume(slab) * folded_channels * size_of(type));
}

source_copiers_t::source_copiers_t(cpu_isa isa, const forward_problem_t &p,
                                   const source_conf_t &conf) {
    if (conf.is_staged)
        stager = {isa, p.src, conf.type, conf.channels,
                  conf.shift(p) != 0 ? conversion_t::plus_128 : conversion_t::by_value};
    if (conf.channels != p.ic) stager.expect_padding(p.src, {int(p.ic), int(conf.channels)});
    if (conf.folded_channels != 0) fold = fetch_run_kernel({isa, conf.type, conf.type});
}

source_reader_t::source_reader_t(const forward_problem_t &p, const source_conf_t &conf,
                                 const source_copiers_t &copiers, const stage_operands_t &operands)
    : p_(p), conf_(conf), copiers_(copiers), src_(operands.src),
      pbuffer_(conf.pbuffer.get(operands.scratch)), folded_(conf.folded.get(operands.scratch)) {
    // Copies need not touch the channels that fill up the last step.
    const dim_t size = size_of(conf.type), pixel = conf.pixel_channels() * size;
    if (conf.channels > p.ic && pixel >= 256) {
        for (dim_t at = 0; at < conf.pbuffer.size(); at += pixel)
            std::memset(pbuffer_ + at + p.ic * size, 0, (conf.channels - p.ic) * size);
    } else if (conf.channels != p.ic) {
        std::memset(pbuffer_, 0, conf.pbuffer.size());
    }
    if (conf.folded_channels != 0) std::memset(folded_, 0, conf.folded.size());
}

window_t source_reader_t::read(const phases_t &phases, const slab_t &slab, range_t channels) {
    if (!conf_.is_staged) return in_place(phases, slab, channels);
    if (conf_.shares_phases) return part_of_all_phases(phases, slab, channels);
    if (slab == held_slab_ && channels == held_channels_ && p_.phase_count() == 1) return held_;
    held_slab_ = slab;
    held_channels_ = channels;
    held_ = staged(phases, slab, channels);
    if (conf_.folded_channels != 0) held_ = folded(phases, slab, held_);
    return held_;
}

// The first phase has all outputs of the slab, and the later ones start with the same.
window_t source_reader_t::part_of_all_phases(const phases_t &phases, const slab_t &slab,
                                             range_t channels) {
    const phases_t all = all_phases_as_one(p_);
    const auto is_within = [](range_t part, range_t held) {
        return part.begin == held.begin && part.end <= held.end;
    };
    if (channels != held_channels_ || !std::ranges::equal(slab, held_slab_, is_within)) {
        held_slab_ = slab;
        held_channels_ = channels;
        held_ = staged(all, slab, channels);
    }
    window_t window = held_;
    for (int axis = 0; axis < 3; ++axis)
        window.origin += (phases[axis].in_first - all[axis].in_first) * window.tap_bytes[axis];
    return window;
}

std::span<const char> source_reader_t::bytes_of(const slab_t &slab) const {
    point_t first{slab[0].begin}, last{slab[0].end - 1, 0, 0, 0, p_.groups * p_.ic};
    dim_t values = slab[0].size() * p_.groups * p_.ic;
    for (int axis = 0; axis < 3; ++axis) {
        const range_t inputs = p_.phase(axis, 0).inputs_of(slab[axis + 1]);
        if (inputs.empty()) return {};
        first[axis + 1] = inputs.begin;
        last[axis + 1] = inputs.end - 1;
        values *= inputs.size();
    }
    const dim_t begin = p_.src.offset_of(first), run = p_.src.offset_of(last) - begin;
    const dim_t size = size_of(p_.src.type);
    return {src_.at(first), size_t(run <= 2 * values ? run * size : 0)};
}

window_t source_reader_t::folded(const phases_t &phases, const slab_t &slab,
                                 const window_t &window) const {
    const dim_t size = size_of(conf_.type);
    const extents_t e = extents_of(slab);
    const dim_t pixel = p_.ic * size, row = conf_.folded_channels * size;
    // Neighbours in the row are copied as one run.
    const dim_t run = window.tap_bytes[2] == pixel ? phases[2].taps : 1;
    copy_args_t args{};
    args.count = run * p_.ic;
    args.rows = e[3];
    args.from_row = window.output_bytes[3];
    args.to_row = row;
    args.planes = phases[1].taps;
    args.from_plane = window.tap_bytes[1];
    args.to_plane = phases[2].taps * pixel;
    // A row of the image at a time, which stays in L1 until all its taps are there.
    for (dim_t i = 0; i < e[0] * e[1] * e[2]; ++i) {
        const char *const from = window.origin + i / (e[1] * e[2]) * window.output_bytes[0] +
                                 i / e[2] % e[1] * window.output_bytes[1] +
                                 i % e[2] * window.output_bytes[2];
        for (dim_t d = 0; d < phases[0].taps; ++d)
            for (dim_t w = 0; w < phases[2].taps; w += run) {
                args.from = from + d * window.tap_bytes[0] + w * window.tap_bytes[2];
                args.to = folded_ + i * e[3] * row + d * args.planes * args.to_plane + w * pixel;
                copiers_.fold(args);
            }
    }
    return {folded_, {e[1] * e[2] * e[3] * row, e[2] * e[3] * row, e[3] * row, row}, {}};
}

window_t source_reader_t::in_place(const phases_t &phases, const slab_t &slab,
                                   range_t channels) const {
    const dim_t size = size_of(conf_.type);
    window_t window{};
    point_t first{slab[0].begin, 0, 0, 0, channels.begin};
    window.output_bytes[0] = p_.src.strides[0] * size;
    for (int axis = 0; axis < 3; ++axis) {
        const dim_t stride = p_.src.strides[axis + 1] * size;
        first[axis + 1] = phases[axis].input_of(slab[axis + 1].begin, 0);
        window.output_bytes[axis + 1] = phases[axis].in_step * stride;
        window.tap_bytes[axis] = phases[axis].tap_step * stride;
    }
    window.origin = src_.at(first);
    return window;
}

window_t source_reader_t::staged(const phases_t &phases, const slab_t &slab, range_t channels) {
    std::array<strips_t, 3> strips{};
    point_t sizes{slab[0].size(), 0, 0, 0, conf_.pixel_channels()};
    bool has_taps = true, has_padding = false;
    decltype(padding_key_) key{};
    dim_t shared = 0; // places of padding
    for (int axis = 0; axis < 3; ++axis) {
        strips[axis] = layouts_of(p_, conf_, axis, phases[axis], slab[axis + 1].size()).best();
        if (axis == 2 && conf_.shares_padding) {
            shared = shared_padding(phases[2], slab[3].size());
            if (strips[2].count > 1 || strips[2].step > 1) shared = 0;
            strips[2].length -= shared;
        }
        sizes[axis + 1] = strips[axis].places();
        has_taps &= phases[axis].taps > 0;
        const bool is_padded = conf_.padding == padding_t::for_tiles ||
                               (conf_.padding == padding_t::of_rows && axis == 2);
        const bool meets_padding = is_padded && phases[axis].meets_padding(slab[axis + 1]);
        has_padding |= meets_padding;
        key[axis] = {sizes[0], slab[axis + 1].size(), phases[axis].out_first,
                     meets_padding ? slab[axis + 1].begin : -1};
    }
    const view_t view = dense_view(conf_.type, sizes);
    const dim_t size = size_of(conf_.type);
    window_t window{pbuffer_, {view.strides[0] * size}, {}};
    for (int axis = 0; axis < 3; ++axis) {
        window.output_bytes[axis + 1] = strips[axis].output_places * view.strides[axis + 1] * size;
        window.tap_bytes[axis] = strips[axis].tap_places * view.strides[axis + 1] * size;
    }
    if (!has_taps) return window;

    const bool is_filled = std::exchange(padding_key_, key) == key;
    for (dim_t image = 0; image < sizes[0] && has_padding && !is_filled; ++image)
        fill_padding({phases, slab, strips, padding_byte_}, 0,
                     pbuffer_ + image * window.output_bytes[0], window.output_bytes[0]);
    std::memset(pbuffer_ + sizes[0] * window.output_bytes[0], padding_byte_,
                shared * view.strides[width_axis] * size);
    box_t from{{slab[0].begin, 0, 0, 0, channels.begin}, {sizes[0], 1, 1, 1, channels.size()}};
    box_t to{{}, from.extent};
    for_each_strip(phases, slab, strips, 0, from, to, [&] {
        view_t stepped = view;
        stepped.strides[width_axis] *= to.step[width_axis];
        copiers_.stager.stage_part(src_, from, pbuffer_ + view.offset_of(to.origin) * size, stepped,
                                   {});
    });
    return window;
}

} // namespace kiln::impl::x64
