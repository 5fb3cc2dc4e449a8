// The primitives that take statistics, all in f64: normalizations, softmax, LRN and reduction.
#include <cmath>

#include "cpu/ref/functions.hpp"
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

// The indices from `first` on, `extent` of them along each axis.
struct index_box_t {
    int ndims;
    dims_t first, extent;

    template <typename visit_t>
    void for_each(const visit_t &visit) const {
        dims_t step{}, index{};
        do {
            for (int axis = 0; axis < ndims; ++axis) index[axis] = first[axis] + step[axis];
            visit(index);
        } while (advance(step, extent, ndims));
    }
    double size() const {
        double count = 1;
        for (int axis = 0; axis < ndims; ++axis) count *= double(extent[axis]);
        return count;
    }
};

// Cuts `src` into as many even boxes as `counts` has indices, and calls visit(index, box).
template <typename visit_t>
void for_each_box(const execution_t &execution, const attributes_t &attributes, const tensor_t &src,
                  const tensor_t &counts, const visit_t &visit) {
    if (is_empty(src)) return;
    for_each_index(execution, attributes.max_threads, counts, [&](const dims_t &index) {
        index_box_t box{src.ndims, {}, {}};
        for (int axis = 0; axis < src.ndims; ++axis) {
            box.extent[axis] = src.dims[axis] / counts.dims[axis];
            box.first[axis] = index[axis] * box.extent[axis];
        }
        visit(index, box);
    });
}

struct moments_t {
    float mean, variance;
};

moments_t moments_of(const elements_t &src, const index_box_t &box, bool is_rms) {
    double mean = 0, squares = 0;
    if (!is_rms) box.for_each([&](const dims_t &at) { mean += src.load(at); });
    mean /= box.size();
    box.for_each([&](const dims_t &at) {
        const double deviation = src.load(at) - mean;
        squares += deviation * deviation;
    });
    return {float(mean), float(squares / box.size())};
}

void normalize(const normalization_desc_t &d, const attributes_t &attributes,
               const execution_t &execution) {
    using enum normalization_desc_t::kind_t;
    const elements_t src(execution, arg::src), addend(execution, arg::src_1);
    const elements_t means(execution, arg::mean), variances(execution, arg::variance);
    const elements_t scale(execution, arg::scale), shift(execution, arg::shift);
    const output_t output(execution, attributes);
    const float src_scale = quantization_t(execution, attributes, arg::src).scale({});
    // Narrow types fold a given mean into the offset, as generated code does.
    const bool folds = d.kind == batch && d.reads_statistics && size_of(d.src.type) < 4;
    tensor_t sets = d.src;
    for (int axis = 0; axis < sets.ndims; ++axis)
        if ((d.reduced_axes() >> axis & 1) != 0) sets.dims[axis] = 1;
    if (d.kind == group) sets.dims[1] = d.groups;
    for_each_box(
        execution, attributes, d.src, sets, [&](const dims_t &set, const index_box_t &box) {
            const dims_t place = d.kind == batch ? dims_t{set[1]} : set;
            const moments_t moments =
                d.reads_statistics ? moments_t{means ? means.load(place) : 0, variances.load(place)}
                                   : moments_of(src, box, d.is_rms);
            if (!d.reads_statistics && means) means.store(place, moments.mean);
            if (!d.reads_statistics && variances) variances.store(place, moments.variance);
            const float inverse = 1 / std::sqrt(moments.variance + d.epsilon);
            box.for_each([&](const dims_t &at) {
                const dims_t channel{at[d.scaled_axis()]};
                const float factor = inverse * (scale ? scale.load(channel) : 1);
                const float offset = shift ? shift.load(channel) : 0;
                float x = folds ? std::fma(src.load(at), factor, offset - moments.mean * factor)
                                : std::fma(src.load(at) - moments.mean, factor, offset);
                if (addend) x += addend.load(at);
                output.store(at, d.fuses_relu && x < 0 ? 0 : x * src_scale);
            });
        });
}

void softmax(const softmax_desc_t &d, const attributes_t &attributes,
             const execution_t &execution) {
    const elements_t src(execution, arg::src);
    const output_t output(execution, attributes);
    const float scale = quantization_t(execution, attributes, arg::src).scale({});
    tensor_t lines = d.src;
    lines.dims[d.axis] = 1;
    for_each_box(execution, attributes, d.src, lines, [&](const dims_t &, const index_box_t &line) {
        double largest = -HUGE_VAL, total = 0;
        line.for_each([&](const dims_t &at) { largest = larger<double>(largest, src.load(at)); });
        line.for_each([&](const dims_t &at) { total += std::exp(src.load(at) - largest); });
        line.for_each([&](const dims_t &at) {
            const double x = src.load(at) - largest;
            const double y =
                d.alg == algorithm::softmax_log ? x - std::log(total) : std::exp(x) / total;
            output.store(at, float(y) * scale);
        });
    });
}

void normalize_locally(const lrn_desc_t &d, const attributes_t &attributes,
                       const execution_t &execution) {
    const elements_t src(execution, arg::src);
    const double places = std::pow(double(d.size), double(d.axes().size()));
    store_each(execution, attributes, arg::dst, [&](const dims_t &centre) {
        index_box_t window{d.src.ndims, centre, {}};
        window.extent.fill(1);
        for (dim_t axis = d.axes().begin; axis < d.axes().end; ++axis) {
            const range_t inside = intersection(
                {centre[axis] - d.reach(), centre[axis] + d.reach() + 1}, {0, d.src.dims[axis]});
            window.first[axis] = inside.begin;
            window.extent[axis] = inside.size();
        }
        double squares = 0;
        window.for_each([&](const dims_t &at) { squares += double(src.load(at)) * src.load(at); });
        return float(src.load(centre) *
                     std::pow(d.k + d.alpha * squares / places, -double(d.beta)));
    });
}

float reduced(const reduction_desc_t &d, const elements_t &src, const index_box_t &box) {
    using enum algorithm;
    double total = d.alg == reduction_max   ? -HUGE_VAL
                   : d.alg == reduction_min ? HUGE_VAL
                                            : double(d.alg == reduction_mul);
    box.for_each([&](const dims_t &at) {
        const double x = src.load(at);
        switch (d.alg) {
        case reduction_max: total = larger(total, x); break;
        case reduction_min: total = smaller(total, x); break;
        case reduction_mul: total *= x; break;
        case reduction_sum:
        case reduction_mean: total += x; break;
        default: total += std::pow(std::abs(x), double(d.p));
        }
    });
    float result = 0;
    d.conclude({&total, 1}, box.size(), &result);
    return result;
}

void reduce(const reduction_desc_t &d, const attributes_t &attributes,
            const execution_t &execution) {
    const elements_t src(execution, arg::src);
    const output_t output(execution, attributes);
    for_each_box(
        execution, attributes, d.src, d.dst,
        [&](const dims_t &at, const index_box_t &box) { output.store(at, reduced(d, src, box)); });
}

} // namespace

plan_t plan_normalization(normalization_desc_t &desc, const attributes_t &attributes) {
    return plan_function(desc.name(), arg::dst, std::bind_front(normalize, desc, attributes));
}

plan_t plan_softmax(softmax_desc_t &desc, const attributes_t &attributes) {
    return plan_function("softmax", arg::dst, std::bind_front(softmax, desc, attributes));
}

plan_t plan_lrn(lrn_desc_t &desc, const attributes_t &attributes) {
    return plan_function("lrn", arg::dst, std::bind_front(normalize_locally, desc, attributes));
}

plan_t plan_reduction(reduction_desc_t &desc, const attributes_t &attributes) {
    return plan_function("reduction", arg::dst, std::bind_front(reduce, desc, attributes));
}

} // namespace kiln::impl::ref
