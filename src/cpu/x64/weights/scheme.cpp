// The sizes of schemes, and which of them suit a problem.
#include "cpu/x64/weights/scheme.hpp"

#include <cmath>

namespace kiln::impl::x64::winograd {

part_t scheme_t::part(int phase) const {
    if (is_transposed == 0)
        return {int(div_up(taps() - phase, stride)), phase, phase, stride, 0, 1};
    const int first_tap = (offset - phase + stride) % stride;
    return {.taps = int(div_up(taps() - first_tap, stride)),
            .first_tap = first_tap,
            .first_input = (phase + first_tap - offset) / stride,
            .input_step = 1,
            .first_output = phase,
            .output_step = stride};
}

int scheme_t::inputs() const {
    int last = 0;
    for (int phase = 0; phase < stride; ++phase) {
        const part_t of = part(phase);
        last = std::max(last, of.first_input + (outputs + of.taps - 2) * of.input_step);
    }
    return last + 1;
}

int scheme_t::weight_of(int position) const {
    for (int phase = 0, first = 0;; ++phase) {
        const int part_taps = part(phase).taps, part_positions = outputs + part_taps - 1;
        if (position < part_positions) return first + (part_taps > 1 ? position : 0);
        position -= part_positions;
        first += part_taps > 1 ? part_positions : 1;
    }
}

// The least common multiples of the products of distances between the points 0, ±1 and ±2.
int scheme_t::gain() const {
    constexpr std::array by_points{1, 1, 1, 1, 2, 6, 24};
    return by_points.at(points());
}

namespace {

constexpr int most_points = 10, most_segment_taps = 7, most_segments = 6, most_stride = 8;

// By how much a part with so many points magnifies rounding errors: the root mean square, over
// random data, of its worst output.
// The limit for a tile is what keeps the documented bound on sums of so many channels.
constexpr std::array<double, most_points + 1> error_growth{1,   1,   1,   1.3, 1.3, 2.1,
                                                           2.8, 5.5, 6.7, 9.5, 14.6};
constexpr double most_error_growth = 19;
constexpr dim_t bounded_channels = 1024;

// Errors also grow with the root of a sum's length. Deeper kernels and more channels than the bound
// covers narrow the choice no further.
bool keeps_bound(const forward_problem_t &p, const scheme_t &height, const scheme_t &width) {
    const dim_t length = std::min(p.ic, bounded_channels) * std::min<dim_t>(p.axes[0].kernel, 3) *
                         height.segments * width.segments;
    const double lengthening = std::sqrt(std::max(double(length) / bounded_channels, 1.0));
    return error_growth[height.points()] * error_growth[width.points()] * lengthening <=
           most_error_growth;
}

dim_t unpadded_lead(const axis_t &a) { return a.pad - (a.kernel - 1) * a.dilation; }

// Of the ways to cut the kernel for so many points, the one with the least work for an output.
void add_cheapest(std::vector<scheme_t> &schemes, scheme_t scheme, int points) {
    constexpr double transform_share = 0.1; // of a segment's products
    scheme_t best{};
    auto least = double(scheme.kernel);
    for (; scheme.segments <= most_segments; ++scheme.segments) {
        scheme.outputs = points + 1 - scheme.taps();
        if (scheme.taps() < 2 || scheme.taps() > most_segment_taps || scheme.outputs < 2) continue;
        const double work = (1 + transform_share * (scheme.segments - 1)) * scheme.segments *
                            points / scheme.outputs;
        if (work < least) least = work, best = scheme;
    }
    // The more outputs beside few taps, the worse the last of them.
    if (best.outputs > 1 && best.outputs <= 6) schemes.push_back(best);
}

// The larger tiles come first.
std::vector<scheme_t> schemes_of_axis(const forward_problem_t &p, int axis) {
    const axis_t &a = p.axes[axis];
    if (a.kernel > dim_t(most_segments) * most_segment_taps || a.stride > most_stride) return {};
    scheme_t scheme{
        {.kernel = int(a.kernel), .stride = int(a.stride), .is_transposed = int(p.transposed)}};
    if (a.stride == 1 && a.kernel == 1) return {scheme};
    if (a.kernel <= a.stride || (a.stride > 1 && a.dilation > 1)) return {};
    // Three taps are the most whose transforms fit 16 bits. The phases of a transposed problem
    // would each need their own sums for a zero point.
    const bool is_exact = is_int8(p.src.type);
    if (is_exact && (a.kernel != 3 || (p.transposed && a.stride > 1))) return {};

    std::vector<scheme_t> schemes;
    if (a.stride == 1 && !is_exact) {
        for (int points = most_points; points >= 4; points -= 2)
            add_cheapest(schemes, scheme, points);
        return schemes;
    }
    if (p.transposed) scheme.offset = int(first_input(p, axis) * a.stride - unpadded_lead(a));
    for (const int outputs : {4, 2}) {
        scheme.outputs = outputs;
        if (scheme.points() <= most_points && scheme.taps() <= most_segment_taps * scheme.stride)
            schemes.push_back(scheme);
    }
    return schemes;
}

} // namespace

std::vector<schemes_t> schemes_for(const forward_problem_t &p) {
    std::vector<schemes_t> pairs;
    const std::vector<scheme_t> widths = schemes_of_axis(p, 2);
    for (const scheme_t &height : schemes_of_axis(p, 1))
        for (const scheme_t &width : widths) {
            const int positions = height.positions() * width.positions();
            if (positions > 1 && positions <= most_positions && keeps_bound(p, height, width))
                pairs.push_back({height, width});
        }
    return pairs;
}

dim_t first_input(const forward_problem_t &p, int axis) {
    const axis_t &a = p.axes[axis];
    return p.transposed ? ceil_div(unpadded_lead(a), a.stride) : -a.pad;
}

std::vector<int> weight_rows(const schemes_t &schemes) {
    const auto &[height, width] = schemes;
    std::vector<int> rows;
    for (int j = 0; j < width.positions(); ++j)
        for (int i = 0; i < height.positions(); ++i)
            rows.push_back(width.weight_of(j) * height.weights() + height.weight_of(i));
    return rows;
}

} // namespace kiln::impl::x64::winograd
