// The arithmetic of phases and their valid taps.
#include "common/problem/forward_problem.hpp"

#include <numeric>
#include <utility>

#include "common/error.hpp"
#include "common/problem/arguments.hpp"

namespace kiln::impl {
namespace {

// The x below `modulus` with value * x = 1, by Euclid's algorithm. The two have no common factor.
dim_t inverse_modulo(dim_t value, dim_t modulus) {
    dim_t x = 1, next_x = 0;
    for (dim_t rest = modulus; rest != 0;) {
        x = std::exchange(next_x, x - value / rest * next_x);
        value = std::exchange(rest, value % rest);
    }
    return (x % modulus + modulus) % modulus;
}

// Makes the padding a part of the source, unless no window meets it.
void pad_by_border(forward_problem_t &p, padding_mode mode) {
    const auto is_padded = [](const axis_t &a) { return a.pad > 0 || a.extent(a.out) > a.in; };
    if (std::ranges::none_of(p.axes, is_padded) || p.dst_bytes() == 0) return;
    p.src.border.mode = mode;
    for (int axis = 0; axis < 3; ++axis) {
        axis_t &a = p.axes[axis];
        p.src.border.before[axis] = std::exchange(a.pad, 0);
        p.src.border.sizes[axis] = std::exchange(a.in, a.extent(a.out));
    }
}

} // namespace

range_t phase_t::inputs_of(range_t js) const {
    const dim_t begin = std::max<dim_t>(input_of(js.begin, 0), 0);
    const dim_t end = std::min(input_of(js.end - 1, taps - 1) + 1, inputs);
    return {begin, taps == 0 ? begin : std::max(begin, end)};
}

range_t phase_t::valid_taps(dim_t j) const {
    const range_t valid = steps_within(input_of(j, 0), tap_step, taps, inputs);
    return valid.empty() ? range_t{} : valid;
}

dim_t phase_t::same_taps_until(dim_t j) const {
    // The set changes when the last tap before an edge of the input crosses it.
    dim_t end = outputs;
    for (const dim_t edge : {dim_t(0), inputs}) {
        const dim_t tap = std::min(ceil_div(edge - input_of(j, 0), tap_step), taps) - 1;
        if (tap >= 0) end = std::min(end, j + div_up(edge - input_of(j, tap), in_step));
    }
    return end;
}

double forward_problem_t::src_bytes() const {
    return double(mb * axes[0].in * axes[1].in * axes[2].in) * double(groups * ic) *
           size_of(src.type);
}

double forward_problem_t::dst_bytes() const {
    return double(mb * axes[0].out * axes[1].out * axes[2].out) * double(groups * oc) *
           size_of(dst.type);
}

dim_t forward_problem_t::phases(int axis) const {
    return transposed ? std::min(axes[axis].stride, axes[axis].out) : 1;
}

phase_t forward_problem_t::phase(int axis, dim_t index) const {
    const axis_t &a = axes[axis];
    if (!transposed) return {a.out, 0, 1, a.in, -a.pad, a.stride, a.kernel, a.dilation, 0, 1};

    const dim_t common = std::gcd(a.stride, a.dilation), period = a.stride / common;
    phase_t phase{div_up(a.out - index, a.stride), index, a.stride, a.in, 0, 1, 0};
    // Weight k is of this phase if k * dilation = index + pad, modulo the stride.
    if ((index + a.pad) % common != 0) return phase;
    const dim_t wanted = ((index + a.pad) / common % period + period) % period;
    const dim_t first = wanted * inverse_modulo(a.dilation / common, period) % period;
    if (first >= a.kernel) return phase;
    phase.taps = div_up(a.kernel - first, period);
    // The last weight of the phase meets the first input.
    phase.weight_first = first + (phase.taps - 1) * period;
    phase.weight_step = -period;
    phase.in_first = (index + a.pad - phase.weight_first * a.dilation) / a.stride;
    phase.tap_step = a.dilation / common;
    return phase;
}

bool forward_problem_t::meets_padding() const {
    for (int axis = 0; axis < 3; ++axis)
        if (const phase_t first = phase(axis, 0); first.meets_padding({0, first.outputs}))
            return true;
    return false;
}

packing_t forward_problem_t::packing() const { return {n_axis, k_axis, groups, oc, ic, taps()}; }

forward_problem_t forward_problem(conv_desc_t &desc) {
    for (tensor_t *tensor : {&desc.src, &desc.dst, &desc.bias})
        if (tensor->is_any()) *tensor = tensor->as_channels_last();

    const int first = desc.grouped_weights ? 1 : 0;
    forward_problem_t p{view_of(desc.src), view_of(desc.dst), desc.weights.type,  arg::src,
                        arg::dst,          desc.mb,           desc.groups,        desc.ic,
                        desc.oc,           desc.axes,         desc.deconvolution, first,
                        first + 1};
    if (desc.prop == prop_kind::backward_data) {
        std::swap(p.src, p.dst);
        std::swap(p.ic, p.oc);
        std::swap(p.n_axis, p.k_axis);
        for (axis_t &axis : p.axes) std::swap(axis.in, axis.out);
        p.src_argument = arg::diff_dst;
        p.dst_argument = arg::diff_src;
        p.transposed = !p.transposed;
    }
    for (axis_t &axis : p.axes)
        if (axis.kernel == 1) axis.dilation = 1;
    if (desc.padding != padding_mode::zeros) pad_by_border(p, desc.padding);
    return p;
}

void choose_direct(conv_desc_t &desc, const char *refusal) {
    using enum algorithm;
    supported(desc.alg != convolution_winograd && desc.alg != deconvolution_winograd, refusal);
    if (desc.alg == convolution_auto) desc.alg = convolution_direct;
}

} // namespace kiln::impl
