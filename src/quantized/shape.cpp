// PyTorch's rules for geometry and output sizes.
#include "quantized/shape.hpp"

#include "common/arithmetic.hpp"
#include "common/error.hpp"

namespace kiln::impl::quantized {
namespace {

// Keeps the products of sizes, strides and dilations within 64 bits.
constexpr dim_t largest = INT32_MAX;

memory::dims for_each_axis(const char *name, const memory::dims &list, size_t axes, dim_t least) {
    require(list.size() == 1 || list.size() == axes, name,
            " must have one value, or one for each of the ", axes, " spatial axes, but has ",
            list.size());
    for (const dim_t value : list)
        require(value >= least && value <= largest, name, " must be from ", least, " to ", largest,
                ", but is ", value);
    return list.size() == axes ? list : memory::dims(axes, list[0]);
}

} // namespace

shape_t::shape_t(const memory::dims &weights_dims, const api::geometry &geometry)
    : transposed(geometry.transposed), groups(geometry.groups) {
    require(weights_dims.size() >= 3 && weights_dims.size() <= 5,
            "the weights must have 3 to 5 axes, but have ", weights_dims.size());
    for_each_axis("each size of the weights", weights_dims, weights_dims.size(), 1);
    require(groups >= 1 && weights_dims[0] % groups == 0, "groups must divide the ",
            weights_dims[0], transposed ? " input" : " output", " channels, but is ", groups);
    output_channels = weights_dims[0];
    input_channels = weights_dims[1] * groups;
    if (transposed) std::swap(input_channels, output_channels);

    kernel.assign(weights_dims.begin() + 2, weights_dims.end());
    const size_t axes = kernel.size();
    strides = for_each_axis("stride", geometry.stride, axes, 1);
    dilates = for_each_axis("dilation", geometry.dilation, axes, 1);
    padding_l = for_each_axis("padding", geometry.padding, axes, 0);
    padding_r = geometry.padding_end.empty()
                    ? padding_l
                    : for_each_axis("padding_end", geometry.padding_end, axes, 0);
    const memory::dims extra = for_each_axis("output_padding", geometry.output_padding, axes, 0);
    for (size_t i = 0; i < axes; ++i) {
        require(transposed || extra[i] == 0,
                "output_padding must be 0 unless the convolution is transposed, but is ", extra[i]);
        require(extra[i] < std::max(strides[i], dilates[i]),
                "output_padding must be below the stride, ", strides[i], ", or the dilation, ",
                dilates[i], ", but is ", extra[i]);
        padding_r[i] -= extra[i];
        dilates[i] -= 1;
    }
}

memory::dims shape_t::output_dims(const memory::dims &input_dims) const {
    require(input_dims.size() == kernel.size() + 2, "the input must have ", kernel.size() + 2,
            " axes, as the weights do, but has ", input_dims.size());
    require(input_dims[0] >= 0, "the batch must be at least 0, but is ", input_dims[0]);
    require(input_dims[1] == input_channels, "the input must have ", input_channels,
            " channels, but has ", input_dims[1]);
    memory::dims output = input_dims;
    output[1] = output_channels;
    for (size_t i = 0; i < kernel.size(); ++i) {
        const dim_t size = input_dims[2 + i], padding = padding_l[i] + padding_r[i];
        require(size >= 1 && size <= largest, "the input's size on spatial axis ", i,
                " must be from 1 to ", largest, ", but is ", size);
        const dim_t extent = (kernel[i] - 1) * (dilates[i] + 1) + 1;
        const dim_t least =
            transposed ? ceil_div(padding + 1 - extent, strides[i]) + 1 : extent - padding;
        require(size >= least, "the output would be empty: the input's size on spatial axis ", i,
                " must be at least ", least, ", but is ", size);
        output[2 + i] = transposed ? (size - 1) * strides[i] + extent - padding
                                   : (size + padding - extent) / strides[i] + 1;
    }
    return output;
}

} // namespace kiln::impl::quantized
