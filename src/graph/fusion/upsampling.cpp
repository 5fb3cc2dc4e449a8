// A convolution of an image whose pixels were repeated is a deconvolution of the image itself. Taps
// that read copies of one pixel are added up beforehand: a 3x3 kernel after doubling becomes 4x4 at
// stride 2, which takes 4 multiplications for each output in place of 9.
#include <algorithm>

#include "graph/fusion/fusion.hpp"

namespace kiln::graph {
namespace {

// The whole factor by which a resize repeats the pixels of each axis; none for any other resize.
dims_t repeats_of(const node_t &resize) {
    const attributes_t &rule = resize.attributes;
    const bool takes_nearer =
        rule.rounding == rounding_t::half_down || rule.rounding == rounding_t::half_up;
    const bool repeats = rule.coordinates == coordinates_t::asymmetric
                             ? rule.rounding == rounding_t::down
                             : rule.coordinates != coordinates_t::align_corners && takes_nearer;
    if (rule.algorithm != algorithm::resampling_nearest || !repeats || resize.elements() == 0)
        return {};
    dims_t factors;
    for (dim_t axis = 2; axis < resize.rank(); ++axis) {
        const dim_t from = resize.source()->dims[axis],
                    factor = resize.dims[axis] / std::max<dim_t>(from, 1);
        if (factor * from != resize.dims[axis] ||
            (!resize.scales.empty() && resize.scales[axis - 2] != float(factor)))
            return {};
        factors.push_back(factor);
    }
    return factors;
}

// Tap t reads copy r of a pixel for the output that new tap r - t + kernel - 1 writes.
node_t *summed_taps(node_t *weights, const dims_t &kernel, const dims_t &factors,
                    const dims_t &wider) {
    const dim_t taps = elements_of(kernel), new_taps = elements_of(wider);
    std::vector<double> shares(taps * new_taps, 1);
    for (dim_t at = 0; at < taps * new_taps; ++at) {
        dim_t tap = at / new_taps, new_tap = at % new_taps;
        for (size_t axis = kernel.size(); axis-- > 0; tap /= kernel[axis], new_tap /= wider[axis]) {
            const dim_t copy = new_tap % wider[axis] + tap % kernel[axis] - (kernel[axis] - 1);
            if (copy < 0 || copy >= factors[axis]) shares[at] = 0;
        }
    }
    net_t &net = *weights->net;
    const dim_t rows = weights->dims[0] * weights->dims[1];
    std::vector<node_t *> operands(slot::of_products);
    operands[slot::src] = reshaped(weights, {rows, taps});
    operands[slot::weights] = numbers(net, weights->type, {taps, new_taps}, shares);
    dims_t dims{weights->dims[0], weights->dims[1]};
    dims.insert(dims.end(), wider.begin(), wider.end());
    node_t *sums = net.add({op_t::matmul, weights->type, {rows, new_taps}}, std::move(operands));
    return swapped(reshaped(sums, dims), 0, 1);
}

} // namespace

void fold_upsampling(node_t *node) {
    if (!node->is(op_t::convolution) || !node->source()->is(op_t::resize)) return;
    constexpr dim_t most_taps = 64;
    node_t *resize = node->source(), *weights = node->operands[slot::weights];
    attributes_t window = node->attributes;
    const dims_t factors = repeats_of(*resize), ones(factors.size(), 1);
    if (factors.empty() || !weights->constant || !is_float(weights->type) || window.groups != 1 ||
        window.fill != fill_t::constant || window.strides != ones || window.dilations != ones)
        return;
    window.strides = factors;
    for (size_t axis = 0; axis < factors.size(); ++axis) {
        for (dim_t *pad : {&window.pads_begin[axis], &window.pads_end[axis]})
            if ((*pad = window.kernel[axis] - 1 - *pad) < 0) return;
        window.kernel[axis] += factors[axis] - 1;
    }
    // The new weights may be at most twice as large.
    const dim_t taps = elements_of(node->attributes.kernel);
    if (elements_of(window.kernel) > std::min(2 * taps, most_taps)) return;
    net_t &net = *node->net;
    net.set_operand(node, slot::weights,
                    summed_taps(weights, node->attributes.kernel, factors, window.kernel));
    net.set_operand(node, slot::src, resize->source());
    node->op = op_t::deconvolution;
    node->attributes = std::move(window);
    node->labels.insert(node->labels.begin(), "resize");
}

} // namespace kiln::graph
