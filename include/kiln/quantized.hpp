/// @file
/// Quantized convolution with the semantics of PyTorch's operators: tensors that carry a scale and
/// a zero point, and weights that are packed once. docs/quantization.md is the guide.
///
/// Bad arguments throw kiln::error before anything is written.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "kiln/memory.hpp"

namespace kiln::impl::quantized {
class packed_t;
struct layer_t;
} // namespace kiln::impl::quantized

namespace kiln::quantized {

/// The order of a dense tensor in memory. Sizes are listed as N, C, [[D,] H,] W in both.
enum class layout {
    channels_last,  ///< N, [[D,] H,] W, C: the faster one.
    channels_first, ///< N, C, [[D,] H,] W: PyTorch's contiguous format.
};

/// Activations, whose real values are `scale * (value - zero_point)`. Copies share the buffer.
struct KILN_API tensor {
    memory values;      ///< u8, s8 or f32, in any layout.
    float scale;        ///< Positive and finite; 1 for f32.
    int32_t zero_point; ///< In the range of the type; 0 for f32.

    /// No tensor.
    tensor() : tensor(memory(), 1, 0) {}
    /// Any memory, such as a view of some channels of a larger one.
    tensor(memory avalues, float ascale, int32_t azero_point)
        : values(std::move(avalues)), scale(ascale), zero_point(azero_point) {}
    /// Borrows a dense buffer, or takes KILN_MEMORY_ALLOCATE.
    tensor(void *buffer, memory::data_type type, const memory::dims &adims, layout alayout,
           float ascale, int32_t azero_point);
    /// Borrows a dense buffer of `uint8_t`, `int8_t` or `float`. Only an output is ever written.
    template <typename T>
    tensor(const T *buffer, const memory::dims &adims, layout alayout, float ascale,
           int32_t azero_point)
        : tensor(const_cast<T *>(buffer), type_of<T>(), adims, alayout, ascale, azero_point) {}

    /// The sizes.
    memory::dims dims() const { return values.get_desc().get_dims(); }
    /// The type of the values.
    memory::data_type type() const { return values.get_desc().get_data_type(); }
    /// The buffer; for a view, that of the whole tensor. Throws unless T is the type of the values.
    template <typename T>
    T *data() const {
        return static_cast<T *>(buffer_of(type_of<std::remove_const_t<T>>()));
    }

private:
    template <typename T>
    static constexpr memory::data_type type_of() {
        constexpr bool u8 = std::is_same_v<T, uint8_t>, s8 = std::is_same_v<T, int8_t>;
        static_assert(u8 || s8 || std::is_same_v<T, float>, "values are uint8_t, int8_t or float");
        return u8 ? memory::data_type::u8 : s8 ? memory::data_type::s8 : memory::data_type::f32;
    }
    void *buffer_of(memory::data_type expected) const;
};

/// Where a result goes, and how it is quantized.
struct output {
    /// The tensor to write. Without values, a channels-last one is allocated.
    tensor into;
    /// The type of a tensor that is allocated; `undef` is the input's.
    memory::data_type type = memory::data_type::undef;

    /// A new tensor.
    output(float scale, int32_t zero_point, memory::data_type atype = memory::data_type::undef)
        : into(memory(), scale, zero_point), type(atype) {}
    /// A new tensor with scale 1 and zero point 0, as f32 has.
    output(memory::data_type atype) : output(1, 0, atype) {}
    /// The caller's tensor, which must have the output's sizes and must not overlap the input.
    output(tensor existing) : into(std::move(existing)) {}
};

/// An eltwise function of real values, with the parameters of post_ops::append_eltwise.
struct activation {
    algorithm function = algorithm::undef; ///< `undef` leaves the values as they are.
    float alpha = 0;                       ///< Its first parameter.
    float beta = 0;                        ///< Its second.
};

/// max(x, 0).
inline constexpr activation relu{algorithm::eltwise_relu};

/// What follows the convolution and its bias, in this order, before the result is quantized.
struct fusion {
    /// A tensor of the output's sizes to add, if it has values. It may be the output's own memory.
    tensor add = {};
    /// The function of the sum.
    quantized::activation activation = {};
};

/// How the kernel moves over the image. A list has one value for all spatial axes, or one for each.
struct geometry {
    memory::dims stride = {1};     ///< At least 1.
    memory::dims padding = {0};    ///< At the start of an axis.
    memory::dims padding_end = {}; ///< At its end; if empty, the same as `padding`.
    memory::dims dilation = {1};   ///< The distance between taps: 1 is dense.
    memory::dim groups = 1;        ///< Divides the input and the output channels.
    bool transposed = false;       ///< Whether this is conv_transpose.
    /// Lengthens the output of a transposed convolution. Below the stride or the dilation.
    memory::dims output_padding = {0};
};

/// The real value of a weight is `scale * (value - zero_point)`. Each list has one entry, or one
/// for each output channel of all groups.
struct weight_quantization {
    std::vector<float> scales = {1};        ///< Positive and finite.
    std::vector<int32_t> zero_points = {0}; ///< From -128 to 127.
};

/// s8 weights in PyTorch's order: OC, IC / groups and the kernel's one to three axes; or for a
/// transposed convolution IC, OC / groups and the kernel.
struct KILN_API weights {
    memory values;                    ///< With any strides.
    weight_quantization quantization; ///< What they stand for.

    /// Any memory without blocks.
    weights(memory avalues, weight_quantization aquantization = {})
        : values(std::move(avalues)), quantization(std::move(aquantization)) {}
    /// Borrows a row-major buffer.
    weights(const int8_t *buffer, const memory::dims &adims,
            weight_quantization aquantization = {});
};

/// None, or a value for each output channel: real, or in units of the sum of products, which are
/// the input's scale times the channel's.
using bias = std::variant<std::monostate, std::vector<float>, std::vector<int32_t>>;

/// The values of weights alone, copied into the layout of the kernels, for conv_pointwise. Any
/// number of threads may use them at once.
struct KILN_API packed_weights : handle<const impl::quantized::packed_t> {
    /// An empty handle.
    packed_weights() = default;
    /// Packs for calls with this geometry and quantization. Calls may differ in anything but
    /// `groups` and `transposed`, though they may then be slower. It starts no threads.
    explicit packed_weights(const weights &aweights, const geometry &ageometry = {});
    /// The same, on the threads of a stream.
    packed_weights(const weights &aweights, const geometry &ageometry, const stream &astream);

    /// A row-major copy of the values that were packed. It starts no threads.
    memory unpack() const;
    /// The same, on the threads of a stream.
    memory unpack(const stream &astream) const;
};

/// A layer: packed weights with their quantization, bias and geometry. It never changes, and any
/// number of threads may run it at once, on any batch and image size.
struct KILN_API convolution : handle<const impl::quantized::layer_t> {
    /// An empty handle.
    convolution() = default;
    /// Packs the weights on the calling thread, and keeps no reference to the arguments.
    explicit convolution(const weights &aweights, const bias &abias = {},
                         const geometry &ageometry = {});
    /// The same, on the threads of a stream.
    convolution(const weights &aweights, const bias &abias, const geometry &ageometry,
                const stream &astream);

    /// Convolves a u8 or s8 tensor, and returns the output. Without a stream it runs on OpenMP.
    tensor run(const tensor &input, const output &aoutput, const fusion &afusion = {},
               const stream &astream = {}) const;
    /// The sizes of the output for an input of these sizes.
    memory::dims output_dims(const memory::dims &input_dims) const;

    /// The layer with another bias. The two share the packed weights.
    convolution with_bias(const bias &abias) const;

    /// A row-major copy of the weights, with their quantization as it was given. It starts no
    /// threads.
    weights unpack() const;
    /// The same, on the threads of a stream.
    weights unpack(const stream &astream) const;
    /// The bias as it was given.
    const bias &get_bias() const;
    /// The geometry as it was given.
    const geometry &get_geometry() const;
};

/// convolution::run with all but the values of the weights given in the call.
KILN_API tensor conv_pointwise(const tensor &input, const packed_weights &aweights,
                               const weight_quantization &aquantization, const bias &abias,
                               const geometry &ageometry, const output &aoutput,
                               const fusion &afusion = {}, const stream &astream = {});

/// The sizes of the output for an input and weights of these sizes.
KILN_API memory::dims output_dims(const memory::dims &input_dims, const memory::dims &weights_dims,
                                  const geometry &ageometry);

} // namespace kiln::quantized
