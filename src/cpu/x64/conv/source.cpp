// Lays out and fills the pbuffer.
#include "cpu/x64/conv/source.hpp"

#include <cstring>
#include <numeric>

namespace kiln::impl::x64 {
namespace {

// One axis of the pbuffer: strips of inputs that lie `step` apart. Taps share one strip, unless
// they are so far apart that a strip for each is smaller.
struct strips_t {
    dim_t count, length, step;
    dim_t output_places, tap_places; // between neighbours, in the pbuffer

    dim_t places() const { return count * length; }
};

struct layouts_t {
    strips_t shared, apart;
    dim_t most_shared; // the size up to which one strip is taken

    const strips_t &best() const { return shared.places() <= most_shared ? shared : apart; }
};

layouts_t layouts_of(const forward_problem_t &p, int axis, const phase_t &phase, dim_t outputs) {
    const dim_t taps = std::max<dim_t>(phase.taps, 1);
    const strips_t apart{taps, outputs, phase.in_step, 1, outputs};
    // A transposing copy reads whole vectors along the row, so it gains nothing by skipping.
    const bool transposes = axis == 2 && !p.src.is_channels_last();
    const dim_t step = transposes ? 1 : std::gcd(phase.in_step, phase.tap_step);
    const dim_t output_places = phase.in_step / step, tap_places = phase.tap_step / step;
    const strips_t shared{1, (outputs - 1) * output_places + (taps - 1) * tap_places + 1, step,
                          output_places, tap_places};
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
        const range_t valid{std::max<dim_t>(ceil_div(-first, s.step), 0),
                            std::min(ceil_div(phases[axis].inputs - first, s.step), s.length)};
        if (valid.empty()) continue;
        from.origin[axis + 1] = first + valid.begin * s.step;
        from.step[axis + 1] = s.step;
        to.origin[axis + 1] = strip * s.length + valid.begin;
        from.extent[axis + 1] = to.extent[axis + 1] = valid.size();
        for_each_strip(phases, slab, strips, axis + 1, from, to, copy);
    }
}

} // namespace

source_conf_t::source_conf_t(const forward_problem_t &p, data_type_t type, dim_t channels,
                             const std::array<bool, 3> &padded)
    : type(type), channels(channels), padded(padded),
      is_staged(type != p.src.type || channels != p.ic || !p.src.is_channels_last() || padded[0] ||
                padded[1] || padded[2]) {}

dim_t source_conf_t::slab_bytes(const forward_problem_t &p, const extents_t &slab) const {
    const phases_t phases = largest_phases(p);
    dim_t bytes = slab[0] * channels * size_of(type);
    for (int axis = 0; axis < 3; ++axis) {
        const auto [shared, apart, most_shared] = layouts_of(p, axis, phases[axis], slab[axis + 1]);
        bytes *= std::min(shared.places(), most_shared);
    }
    return bytes;
}

box_copier_t make_source_copier(cpu_isa isa, const forward_problem_t &p,
                                const source_conf_t &conf) {
    if (!conf.is_staged) return {};
    const view_t pbuffer = dense_view(conf.type, {2, 2, 2, 2, conf.channels});
    return {isa, p.src, pbuffer,
            conf.shift(p) != 0 ? conversion_t::plus_128 : conversion_t::by_value};
}

source_reader_t::source_reader_t(const forward_problem_t &p, const source_conf_t &conf,
                                 const box_copier_t &copier, const execution_t &execution,
                                 int thread)
    : p_(p), conf_(conf), copier_(copier), src_(execution.input(p.src_argument)),
      pbuffer_(conf.pbuffer.get(execution, thread)) {
    // Copies never touch the channels that fill up the last step.
    if (conf.channels != p.ic) std::memset(pbuffer_, 0, conf.pbuffer.size());
}

window_t source_reader_t::read(const phases_t &phases, const slab_t &slab, dim_t group) const {
    return conf_.is_staged ? staged(phases, slab, group) : in_place(phases, slab, group);
}

window_t source_reader_t::in_place(const phases_t &phases, const slab_t &slab, dim_t group) const {
    const dim_t size = size_of(conf_.type);
    window_t window{};
    point_t first{slab[0].begin, 0, 0, 0, group * p_.ic};
    window.output_bytes[0] = p_.src.strides[0] * size;
    for (int axis = 0; axis < 3; ++axis) {
        const dim_t stride = p_.src.strides[axis + 1] * size;
        first[axis + 1] = phases[axis].input_of(slab[axis + 1].begin, 0);
        window.output_bytes[axis + 1] = phases[axis].in_step * stride;
        window.tap_bytes[axis] = phases[axis].tap_step * stride;
    }
    window.origin = src_ + p_.src.offset_of(first) * size;
    return window;
}

window_t source_reader_t::staged(const phases_t &phases, const slab_t &slab, dim_t group) const {
    std::array<strips_t, 3> strips{};
    point_t sizes{slab[0].size(), 0, 0, 0, conf_.channels};
    bool has_taps = true, has_padding = false;
    for (int axis = 0; axis < 3; ++axis) {
        strips[axis] = layouts_of(p_, axis, phases[axis], slab[axis + 1].size()).best();
        sizes[axis + 1] = strips[axis].places();
        has_taps &= phases[axis].taps > 0;
        has_padding |= conf_.padded[axis] && phases[axis].meets_padding(slab[axis + 1]);
    }
    const view_t view = dense_view(conf_.type, sizes);
    const dim_t size = size_of(conf_.type);
    window_t window{pbuffer_, {view.strides[0] * size}, {}};
    for (int axis = 0; axis < 3; ++axis) {
        window.output_bytes[axis + 1] = strips[axis].output_places * view.strides[axis + 1] * size;
        window.tap_bytes[axis] = strips[axis].tap_places * view.strides[axis + 1] * size;
    }
    if (!has_taps) return window;

    if (has_padding) std::memset(pbuffer_, 0, sizes[0] * window.output_bytes[0]);
    box_t from{{slab[0].begin, 0, 0, 0, group * p_.ic}, {sizes[0], 1, 1, 1, p_.ic}};
    box_t to{{}, from.extent};
    for_each_strip(phases, slab, strips, 0, from, to,
                   [&] { copier_(src_, p_.src, from, pbuffer_, view, to); });
    return window;
}

} // namespace kiln::impl::x64
