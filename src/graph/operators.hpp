// The operators that a network is made of. They fix no sizes: each call infers its own.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kiln/types.hpp"

namespace kiln::graph {

// f32, bf16, f16, s64, s32, s8 or u8. Booleans are u8 of 0 and 1.
using type_t = detail::data_type;

// Each comment gives the operands, with the optional ones in brackets, then the attributes that the
// operator reads. There is one result, of the first operand's type unless the comment names
// another.
//
// Negative axes count from the end, and operands broadcast as in NumPy. Images are N, C and one to
// three spatial axes. An operand marked # is a short list of numbers that decides the result's
// sizes, so it must follow from constants, `shape` and inputs of a few elements.
enum class op_t {
    // x, weights (OC, IC / groups, kernel), [bias]; window, groups
    convolution,
    // x, weights (IC, OC / groups, kernel), [bias]; window, groups, output_padding
    deconvolution,
    // a, b, of any ranks from 1
    matmul,
    // a, b, [a's zero point], [b's zero point, or one for each column]. From u8 or s8, to s32.
    integer_matmul,
    // query, key, value (each ..., steps, channels), [mask: floats to add, or booleans that keep];
    // alpha (the scale of the scores, or 0 for 1 / sqrt(channels)), is_causal
    attention,

    // x; algorithm (an eltwise_ one), alpha, beta
    eltwise,
    // x. The functions that `algorithm` has no name for.
    erf,
    floor,
    ceil,
    sin,
    cos,
    // x, y; algorithm (a binary_ one). Comparisons give u8, and integers divide towards zero.
    binary,
    // x, y. The remainder has the sign of y.
    power,
    floor_divide,
    remainder,
    // condition, x, y. The type is x's.
    select,
    // x, slopes
    prelu,
    // x; type. Floats become integers towards zero.
    cast,

    // x, [scale], [shift], mean, variance; epsilon
    batch_norm,
    // x, [scale], [shift]; axis (the first of the normalized ones), epsilon
    layer_norm,
    rms_norm,
    // x, [scale], [shift] (a value for each channel); groups (0: one for each channel), epsilon
    group_norm,
    // x; axis, algorithm (softmax_accurate or softmax_log)
    softmax,
    // x; reduction, axes (none: all), keeps_axes
    reduce,

    // x; algorithm (a pooling_ one), kernel, window, rounds_up
    pooling,
    // x, #sizes of the spatial axes; algorithm
    adaptive_pooling,
    // x, [#sizes], [#scales], for the last axes; algorithm (a resampling_ one), coordinates,
    // rounding. Without sizes, a size is floor(old size * scale). Without scales, a scale is the
    // ratio of the sizes.
    resize,

    // x, #amounts (all the beginnings, then all the ends; a negative one crops), [value];
    // axes (none: all), fill
    pad,
    // One or more tensors; axis
    concat,
    // x, indices (s64 or s32, of any rank; negative ones count from the end); axis
    gather,

    // x, #sizes, of which one may be -1; zero_keeps_size
    reshape,
    // x; axis. Gives a matrix, whose columns are the axes from `axis` on.
    flatten,
    // x; axes (none: all of size 1). Named axes of other sizes stay.
    squeeze,
    // x; axes, as numbered in the result
    unsqueeze,
    // x; axes (axis i of the result is axes[i] of x; none: reversed)
    transpose,
    // x, #starts, #ends, [#steps]; axes (none: the first ones). Bounds are clamped, as in Python.
    slice,
    // x, #sizes, which broadcast with x's; -1 keeps a size
    expand,

    // x. Gives its sizes, as a list of s64.
    shape,
    // #start, #limit, #step
    range,

    // x, scale, [zero point], each one value or a list along `axis`; axis, type (u8 or s8)
    quantize,
    // x (u8, s8 or s32), scale, [zero point]; axis. Gives f32.
    dequantize,
    // x. The scale (f32) and the zero point (u8) that spread x's values, and 0, over those of u8.
    dynamic_scale,
    dynamic_zero_point,
};

enum class reduction_t { sum, mean, max, min, product, norm_l1, norm_l2 };

// What stands beyond the ends of a, b, c: a value; c, b | a; a, a | a; or b, c | a.
enum class fill_t { constant, reflect, edge, wrap };

// `same` pads so that there are ceil(size / stride) outputs, or size * stride in a deconvolution.
// An odd pixel goes to the end (upper) or to the beginning (lower).
enum class padding_t { given, same_upper, same_lower };

// Where output o lies in the source of `resize`.
enum class coordinates_t {
    half_pixel,         // (o + 0.5) / scale - 0.5
    half_pixel_or_zero, // the same, but 0 if there is only one output
    align_corners,      // o * (old size - 1) / (new size - 1)
    asymmetric,         // o / scale
};

// Which pixel is the nearest to such a place.
enum class rounding_t { half_down, half_up, down, up };

// A "window" is the five attributes from `strides` to `padding`. Each of their lists has a value
// for every spatial axis, one for all, or none for the default.
struct attributes_t {
    kiln::algorithm algorithm = kiln::algorithm::undef;
    float alpha = 0, beta = 0, epsilon = 0;
    type_t type = type_t::undef;

    int64_t axis = 0;
    std::vector<int64_t> axes{};
    int64_t groups = 1;

    std::vector<int64_t> kernel{};
    std::vector<int64_t> strides{}, dilations{}; // a dilation of 1 is dense
    std::vector<int64_t> pads_begin{}, pads_end{};
    padding_t padding = padding_t::given;
    std::vector<int64_t> output_padding{};
    bool rounds_up = false; // a last window may hang over the end, if it starts before the padding

    reduction_t reduction = reduction_t::sum;
    bool keeps_axes = false;
    fill_t fill = fill_t::constant;
    coordinates_t coordinates = coordinates_t::half_pixel;
    rounding_t rounding = rounding_t::half_down;
    bool zero_keeps_size = false; // a size of 0 stands for x's on that axis
    bool is_causal = false;       // query i sees the keys up to i
};

std::string name_of(op_t op);

} // namespace kiln::graph
