// The checked sizes of a quantized convolution, apart from those of its input.
#pragma once

#include "kiln/quantized.hpp"

namespace kiln::impl::quantized {

namespace api = kiln::quantized;

struct shape_t {
    shape_t(const memory::dims &weights_dims, const api::geometry &geometry);

    // Checks the input's sizes.
    memory::dims output_dims(const memory::dims &input_dims) const;
    bool operator==(const shape_t &) const = default;

    bool transposed;
    memory::dim groups, input_channels = 0, output_channels = 0; // of all groups
    // As the primitives take them: 0 is dense, and output padding lessens padding_r.
    memory::dims kernel, strides, dilates, padding_l, padding_r;
};

} // namespace kiln::impl::quantized
