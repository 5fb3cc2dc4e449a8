// Post-ops, scales, zero points and limits, as implementations see them once checked.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "common/problem/arguments.hpp"
#include "common/tensor/tensor.hpp"

namespace kiln::impl {

constexpr int max_post_ops = 32;

// A depthwise or pointwise convolution among the post-ops of another.
struct fused_convolution_t {
    data_type_t weights = data_type_t::undef, bias = data_type_t::undef, dst = data_type_t::undef;
    dim_t kernel = 1, stride = 1, pad = 0;
    dim_t channels = 0; // of a pointwise one's result; 0 for a depthwise one

    bool operator==(const fused_convolution_t &) const = default;
    bool is_depthwise() const { return channels == 0; }
};

struct post_op_t {
    enum class kind_t { sum, eltwise, binary, prelu, convolution };
    kind_t kind = kind_t::sum;
    algorithm alg = algorithm::undef; // eltwise, binary
    float alpha = 0, beta = 0;        // eltwise

    // Sum. An undefined type is the destination's.
    float scale = 1;
    int32_t zero_point = 0;
    data_type_t type = data_type_t::undef;

    // Binary operands and prelu's weights have the destination's rank, size 1 where they
    // broadcast, and a strided layout by the time that an implementation sees them.
    tensor_t operand;   // arg::post_op(i, arg::src_1), or for prelu arg::post_op(i, arg::weights)
    tensor_t condition; // select: arg::post_op(i, arg::src_2)
    int mask = 0;       // prelu

    // A sum of scale 0 does not read the destination, which may hold anything, NaN included.
    bool is_void() const { return kind == kind_t::sum && scale == 0; }

    // Implementations never see one: it starts the next layer of a chain_desc_t.
    fused_convolution_t convolution{};

    bool operator==(const post_op_t &) const = default;
};

struct attributes_t {
    std::vector<post_op_t> post_ops;
    // By argument. Bit i of a mask is set if the values vary along axis i. Scales are f32 and zero
    // points s32, both dense.
    std::map<int, int> scale_masks, zero_point_masks;
    // Where the user gives zero points as s8 or u8. They are widened before an implementation runs.
    std::map<int, data_type_t> zero_point_types;
    // The scales of a matmul's source where they vary, as a tensor that broadcasts to dst. The
    // implementation that knows the sizes sets it.
    std::optional<tensor_t> row_scales;
    int max_threads = 0; // at least 1 by the time that an implementation sees it
    // KILN_ALGORITHMS stands in for `undef`; without either, the descriptor's algorithm decides.
    kiln::algorithms algorithms = kiln::algorithms::undef;
    float max_weights_growth = std::numeric_limits<float>::infinity(); // packed bytes over plain
    fpmath_mode fpmath = fpmath_mode::strict;
    padding_mode padding = padding_mode::zeros;

    bool operator==(const attributes_t &) const = default;

    bool has_scales(int of) const { return scale_masks.contains(of); }
    bool has_zero_points(int of) const { return zero_point_masks.contains(of); }
    int scale_mask(int of) const { return has_scales(of) ? scale_masks.at(of) : 0; }
    int zero_point_mask(int of) const { return has_zero_points(of) ? zero_point_masks.at(of) : 0; }
};

} // namespace kiln::impl
