// Convolution, deconvolution and the backward-data of both as one kind of problem, and its
// split into stride phases.
#pragma once

#include "common/problem/descriptors.hpp"
#include "common/tensor/view.hpp"

namespace kiln::impl {

// The outputs of one axis that use the same taps. Output j of the phase lies at
// out_first + j * out_step. Its tap t reads the input at input_of(j, t), which may be padding, and
// takes the weight at weight_of(t).
struct phase_t {
    dim_t outputs = 1, out_first = 0, out_step = 1;
    dim_t inputs = 1, in_first = 0, in_step = 1;
    dim_t taps = 1, tap_step = 1; // possibly no taps; the step is positive
    dim_t weight_first = 0, weight_step = 1;

    dim_t input_of(dim_t j, dim_t t) const { return in_first + j * in_step + t * tap_step; }
    dim_t weight_of(dim_t t) const { return weight_first + t * weight_step; }
    bool meets_padding(range_t js) const {
        return input_of(js.begin, 0) < 0 || input_of(js.end - 1, taps - 1) >= inputs;
    }

    // The inputs that these outputs reach.
    range_t inputs_of(range_t js) const;
    // The taps of output j that are not padding; {0, 0} if there are none.
    range_t valid_taps(dim_t j) const;
    // The end of the run of outputs from j on that have the same valid taps.
    dim_t same_taps_until(dim_t j) const;
};

// `src` is what is read and `dst` what is written, so backward-data swaps them, and `ic` and `oc`.
struct forward_problem_t {
    view_t src, dst;
    data_type_t weights_type = data_type_t::undef;
    int src_argument = 0, dst_argument = 0;
    dim_t mb = 0, groups = 1, ic = 0, oc = 0; // channels of one group
    axes_t axes;
    bool transposed = false;    // tap k of input x reaches output x * stride - pad + k * dilation
    int n_axis = 0, k_axis = 1; // where oc and ic lie among the axes of the weights

    dim_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
    double src_bytes() const;
    double dst_bytes() const;
    dim_t phases(int axis) const;
    dim_t phase_count() const { return phases(0) * phases(1) * phases(2); }
    phase_t phase(int axis, dim_t index) const;
    // Whether the first phase has outputs with taps in the padding.
    bool meets_padding() const;
    // A packing of these weights with only its sizes filled in.
    packing_t packing() const;
};

// Makes `any` activations channels-last and an `any` bias dense. The weights are left as they are.
// Padding other than zeros becomes the border of `src`, and the axes then have none.
forward_problem_t forward_problem(conv_desc_t &desc);

// Makes convolution_auto direct, and declines the Winograd algorithms in these words.
void choose_direct(conv_desc_t &desc, const char *refusal = "Winograd was asked for");

inline const tensor_t &written_tensor(const conv_desc_t &desc) {
    return desc.prop == prop_kind::backward_data ? desc.src : desc.dst;
}

} // namespace kiln::impl
