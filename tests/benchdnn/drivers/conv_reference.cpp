// Convolution and deconvolution in every direction, as plain sums in double precision.
#include "conv.hpp"

#include "../layout.hpp"

#include <array>

namespace benchdnn {
namespace {

// A tap of the kernel joins one source position to one destination position.
struct link_t {
    dim_t src, dst, tap;
};

// The pixel that stands at a place of a padded axis. Zeros stay where they are, outside it.
dim_t pixel_under(const std::string &padding, dim_t place, dim_t size) {
    while (padding != "zeros" && size > 0 && (place < 0 || place >= size)) {
        if (padding == "replicate" || size == 1) return place < 0 ? 0 : size - 1;
        if (padding == "circular") place += place < 0 ? size : -size;
        if (padding == "reflect") place = place < 0 ? -place : 2 * (size - 1) - place;
    }
    return place;
}

// All the links of a problem, grouped by the position of the tensor that is being computed.
class links_t {
public:
    links_t(const problem_t &p, dim_t link_t::*key) {
        std::copy_backward(p.axes.begin(), p.axes.end(), axes_.end());
        const bool transposed = p.driver == "deconv";
        for (std::size_t d = 0; d < 3; ++d) {
            const axis_t &a = axes_[d];
            by_axis_[d].resize(link_t{a.in, a.out, a.kernel}.*key);
            for (dim_t window = 0; window < (transposed ? a.in : a.out); ++window)
                for (dim_t tap = 0; tap < a.kernel; ++tap) {
                    const dim_t reached = pixel_under(
                        p.padding, window * a.stride - a.left + tap * (a.dilation + 1), a.in);
                    if (reached < 0 || reached >= (transposed ? a.out : a.in)) continue;
                    const link_t link =
                        transposed ? link_t{window, reached, tap} : link_t{reached, window, tap};
                    by_axis_[d][link.*key].push_back(link);
                }
        }
    }

    template <typename Visit>
    void for_each(dim_t position, const Visit &visit) const {
        const dim_t width = by_axis_[2].size(), height = by_axis_[1].size();
        const axis_t &y = axes_[1], &x = axes_[2];
        for (const link_t &d : by_axis_[0][position / width / height])
            for (const link_t &h : by_axis_[1][position / width % height])
                for (const link_t &w : by_axis_[2][position % width])
                    visit(link_t{(d.src * y.in + h.src) * x.in + w.src,
                                 (d.dst * y.out + h.dst) * x.out + w.dst,
                                 (d.tap * y.kernel + h.tap) * x.kernel + w.tap});
    }

private:
    std::array<axis_t, 3> axes_;
    std::array<std::vector<std::vector<link_t>>, 3> by_axis_;
};

struct sizes_t {
    explicit sizes_t(const problem_t &p)
        : mb(p.at("src").dims[0]), groups(p.groups), ic(p.at("src").dims[1] / groups),
          oc(p.at("dst").dims[1] / groups), in(volume(p.at("src").dims, 2)),
          out(volume(p.at("dst").dims, 2)),
          taps(volume(p.at("wei").dims, p.at("wei").dims.size() - p.axes.size())),
          large(p.operations > 4e7) {}
    dim_t mb, groups, ic, oc, in, out, taps; // channels per group
    bool large;
};

// Swaps the last two dimensions of a batch x rows x columns tensor.
values_t transposed(const values_t &values, dim_t batch, dim_t rows, dim_t columns) {
    return gather(values, offsets_of({batch, columns, rows}, {rows * columns, 1, columns}));
}

// Forward and backward-data are one computation, with the ends of each link swapped.
intervals_t propagate(const reference_t &r, const sizes_t &s, bool forward) {
    const dim_t k = forward ? s.ic : s.oc, n = forward ? s.oc : s.ic;
    const dim_t from = forward ? s.in : s.out, to = forward ? s.out : s.in;
    const values_t a =
        transposed(r.centred(forward ? "src" : "diff_dst"), s.mb, s.groups * k, from);
    const dim_t oc_stride = s.ic * s.taps;
    const values_t b =
        gather(r.centred("wei"), offsets_of({s.taps, s.groups, k, n},
                                            {1, s.oc * oc_stride, forward ? s.taps : oc_stride,
                                             forward ? oc_stride : s.taps}));
    const links_t links(r.problem, forward ? &link_t::dst : &link_t::src);

    values_t c(s.mb * to * s.groups * n);
#pragma omp parallel for schedule(dynamic, 8) if (s.large)
    for (dim_t pixel = 0; pixel < s.mb * to; ++pixel)
        links.for_each(pixel % to, [&](link_t link) {
            const dim_t source = pixel / to * from + (forward ? link.src : link.dst);
            for (dim_t g = 0; g < s.groups; ++g)
                multiply_add(c.data() + (pixel * s.groups + g) * n,
                             a.data() + (source * s.groups + g) * k,
                             b.data() + (link.tap * s.groups + g) * k * n, k, n);
        });
    return r.accumulated(transposed(c, s.mb, to, s.groups * n), a, b);
}

intervals_t weights_gradient(const reference_t &r, const sizes_t &s) {
    const values_t &a = r.inputs.at("src");
    const values_t b = transposed(r.inputs.at("diff_dst"), s.mb * s.groups, s.oc, s.out);
    const links_t links(r.problem, &link_t::tap);

    const dim_t rows = s.groups * s.ic * s.taps;
    values_t c(rows * s.oc);
#pragma omp parallel for schedule(dynamic, 8) if (s.large)
    for (dim_t row = 0; row < rows; ++row) {
        const dim_t channel = row / s.taps, g = channel / s.ic;
        for (dim_t image = 0; image < s.mb; ++image) {
            values_t reached(s.out); // the source value that this tap brings to each output
            links.for_each(row % s.taps, [&](link_t link) {
                reached[link.dst] = a[(image * s.groups * s.ic + channel) * s.in + link.src];
            });
            multiply_add(c.data() + row * s.oc, reached.data(),
                         b.data() + (image * s.groups + g) * s.out * s.oc, s.out, s.oc);
        }
    }
    return r.accumulated(transposed(c, s.groups, s.ic * s.taps, s.oc), a, b);
}

intervals_t bias_gradient(const reference_t &r, const sizes_t &s) {
    const values_t &gradient = r.inputs.at("diff_dst");
    values_t sums(s.groups * s.oc);
    for (std::size_t i = 0; i < gradient.size(); ++i) sums[i / s.out % sums.size()] += gradient[i];
    return r.accumulated(sums, gradient, {1.0});
}

} // namespace

expected_t conv_reference(const reference_t &r) {
    const problem_t &p = r.problem;
    const sizes_t sizes(p);
    expected_t expected;
    if (p.direction == direction_t::backward_data) {
        expected["diff_src"] = r.finish(propagate(r, sizes, false), p.at("src"));
    } else if (p.direction == direction_t::backward_weights) {
        expected["diff_wei"] = weights_gradient(r, sizes);
        if (p.find("diff_bia")) expected["diff_bia"] = bias_gradient(r, sizes);
    } else {
        expected["dst"] = r.finish_products(propagate(r, sizes, true), 1);
    }
    return expected;
}

} // namespace benchdnn
