// Convolution, deconvolution and their gradients, straight from the definitions.
#include "common/error.hpp"
#include "common/problem/forward_problem.hpp"
#include "cpu/ref/output.hpp"
#include "cpu/ref/ref.hpp"

namespace kiln::impl::ref {
namespace {

// Output channels that are computed together, so that the compiler can vectorize.
constexpr int block = 16;

void choose_layouts(conv_desc_t &desc) {
    choose_direct(desc, "the portable path has no Winograd");
    supported(desc.weights.packing.winograd.rows == 0, "the weights are packed for Winograd");
    for (tensor_t *tensor : {&desc.src, &desc.dst, &desc.bias})
        if (tensor->is_any()) *tensor = tensor->as_channels_last();
    if (desc.weights.is_any()) desc.weights = desc.weights.as_row_major();
}

// Relates the pixels of src and dst through the taps of the weights.
class geometry_t {
public:
    explicit geometry_t(const conv_desc_t &desc)
        : desc_(desc), spatial_(desc.src.ndims - 2),
          first_tap_axis_(desc.weights.ndims - spatial_) {}

    dim_t taps() const { return desc_.weights.elements() / (desc_.groups * desc_.oc * desc_.ic); }

    dims_t weights_index(dim_t group, dim_t oc, dim_t ic, dim_t tap) const {
        dims_t index = desc_.grouped_weights ? dims_t{group, oc, ic} : dims_t{oc, ic};
        unflatten(tap, desc_.weights.dims, first_tap_axis_, desc_.weights.ndims, index);
        return index;
    }

    // Sets the pixel of `other` that the weight joins to `pixel`. False if there is none. `pixel`
    // lies in dst, or in src if `from_src`.
    bool find(const dims_t &pixel, bool from_src, const dims_t &weight, dims_t &other) const {
        for (int i = 0; i < spatial_; ++i) {
            const axis_t &axis = desc_.axes[3 - spatial_ + i];
            const dim_t shift = weight[first_tap_axis_ + i] * axis.dilation - axis.pad;
            dim_t at = pixel[2 + i] * axis.stride + shift;
            if (from_src != desc_.deconvolution) {
                if ((pixel[2 + i] - shift) % axis.stride != 0) return false;
                at = (pixel[2 + i] - shift) / axis.stride;
            }
            if (desc_.padding != padding_mode::zeros)
                at = border_run(desc_.padding, at, axis.in).first;
            if (at < 0 || at >= (from_src ? axis.out : axis.in)) return false;
            other[2 + i] = at;
        }
        return true;
    }

private:
    const conv_desc_t &desc_;
    int spatial_, first_tap_axis_;
};

dim_t pixels_of(const tensor_t &tensor) { return tensor.elements() / tensor.dims[1]; }

dims_t pixel_at(dim_t flat, const tensor_t &tensor) {
    dims_t sizes = tensor.dims, index{};
    sizes[1] = 1;
    unflatten(flat, sizes, 0, tensor.ndims, index);
    return index;
}

// Forward and backward-data, which differ in the roles of src and dst. It reduces over k channels
// of a group to make n.
template <typename sum_t>
class forward_t {
public:
    forward_t(const conv_desc_t &desc, const attributes_t &attributes, const execution_t &execution)
        : desc_(desc), geometry_(desc), backward_(desc.prop == prop_kind::backward_data),
          n_(backward_ ? desc.ic : desc.oc), k_(backward_ ? desc.oc : desc.ic),
          written_(backward_ ? desc.src : desc.dst),
          product_(execution, attributes, backward_ ? arg::diff_dst : arg::src,
                   backward_ ? arg::diff_src : arg::dst) {}

    dim_t items() const { return desc_.groups * div_up(n_, block) * pixels_of(written_); }

    // `panel` holds the weights of one block of output channels: [tap][k][block].
    void run(range_t items, sum_t *panel) const {
        const dim_t pixels = pixels_of(written_), blocks = div_up(n_, block);
        for (dim_t item = items.begin; item < items.end; ++item) {
            const dim_t group = item / pixels / blocks, first = item / pixels % blocks * block;
            if (item == items.begin || item % pixels == 0) fill(panel, group, first);
            compute(panel, group, first, pixel_at(item % pixels, written_));
        }
    }

private:
    dims_t weights_index(dim_t group, dim_t n, dim_t k, dim_t tap) const {
        return geometry_.weights_index(group, backward_ ? k : n, backward_ ? n : k, tap);
    }

    void fill(sum_t *panel, dim_t group, dim_t first) const {
        for (dim_t tap = 0; tap < geometry_.taps(); ++tap)
            for (dim_t k = 0; k < k_; ++k)
                for (dim_t n = first; n < first + block; ++n)
                    *panel++ = n < n_ ? product_.weight<sum_t>(weights_index(group, n, k, tap)) : 0;
    }

    void compute(const sum_t *panel, dim_t group, dim_t first, dims_t pixel) const {
        std::array<sum_t, block> sums{};
        dims_t input = pixel;
        for (dim_t tap = 0, taps = geometry_.taps(); tap < taps; ++tap, panel += k_ * block) {
            if (!geometry_.find(pixel, backward_, weights_index(0, 0, 0, tap), input)) continue;
            for (dim_t k = 0; k < k_; ++k) {
                input[1] = group * k_ + k;
                const auto x = product_.src<sum_t>(input);
                for (int n = 0; n < block; ++n) sums[n] += x * panel[k * block + n];
            }
        }
        for (dim_t n = first; n < std::min(first + block, n_); ++n) {
            pixel[1] = group * n_ + n;
            product_.store(pixel, weights_index(group, n, 0, 0), {pixel[1]}, sums[n - first]);
        }
    }

    const conv_desc_t &desc_;
    geometry_t geometry_;
    bool backward_;
    dim_t n_, k_;
    const tensor_t &written_;
    product_t product_;
};

template <typename sum_t>
plan_t plan_forward(const conv_desc_t &desc, const attributes_t &attributes) {
    const bool backward = desc.prop == prop_kind::backward_data;
    scratchpad_t scratchpad;
    const auto panel = scratchpad.book<sum_t>(
        geometry_t(desc).taps() * (backward ? desc.oc : desc.ic) * block, attributes.max_threads);
    const auto run = [=](const execution_t &execution) {
        const forward_t<sum_t> forward(desc, attributes, execution);
        parallel(
            execution, attributes.max_threads, forward.items(),
            [&](range_t items, int thread) { forward.run(items, panel.get(execution, thread)); });
    };
    return plan_function("conv", backward ? arg::diff_src : arg::dst, run, scratchpad);
}

// Sums term(pixel) over the pixels of one channel of dst.
template <typename term_t>
float sum_over_pixels(const tensor_t &dst, dim_t channel, const term_t &term) {
    double sum = 0;
    dims_t sizes = dst.dims, step{};
    sizes[1] = 1;
    for (bool more = !is_empty(dst); more; more = advance(step, sizes, dst.ndims)) {
        dims_t pixel = step;
        pixel[1] = channel;
        sum += term(pixel);
    }
    return float(sum);
}

void backward_weights(const conv_desc_t &desc, int threads, const execution_t &execution) {
    const elements_t src(execution, arg::src), diff_dst(execution, arg::diff_dst);
    const elements_t diff_weights(execution, arg::diff_weights),
        diff_bias(execution, arg::diff_bias);
    const geometry_t geometry(desc);
    for_each_index(execution, threads, desc.weights, [&](const dims_t &weight) {
        const int oc_axis = desc.grouped_weights ? 1 : 0;
        const dim_t group = desc.grouped_weights ? weight[0] : 0;
        const auto product = [&](const dims_t &pixel) {
            dims_t input{pixel[0], group * desc.ic + weight[oc_axis + 1]};
            if (!geometry.find(pixel, false, weight, input)) return 0.;
            return double(src.load(input)) * diff_dst.load(pixel);
        };
        diff_weights.store(weight,
                           sum_over_pixels(desc.dst, group * desc.oc + weight[oc_axis], product));
    });
    for_each_index(execution, threads, desc.bias, [&](const dims_t &channel) {
        const auto gradient = [&](const dims_t &pixel) { return diff_dst.load(pixel); };
        diff_bias.store(channel, sum_over_pixels(desc.dst, channel[0], gradient));
    });
}

} // namespace

plan_t plan_convolution(conv_desc_t &desc, const attributes_t &attributes) {
    choose_layouts(desc);
    return is_int8(desc.src.type) ? plan_forward<uint32_t>(desc, attributes)
                                  : plan_forward<double>(desc, attributes);
}

plan_t plan_backward_weights(conv_desc_t &desc, const attributes_t &attributes) {
    supported(!desc.weights.is_packed(), "diff_weights must have strides, but are packed");
    choose_layouts(desc);
    return plan_function("conv", arg::diff_weights,
                         [desc, threads = attributes.max_threads](const execution_t &execution) {
                             backward_weights(desc, threads, execution);
                         });
}

} // namespace kiln::impl::ref
