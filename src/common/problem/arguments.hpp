// The KILN_ARG_* macros as constants: the numbers by which execute's arguments are known.
#pragma once

#include "kiln/arguments.hpp"

namespace kiln::impl::arg {

constexpr int src = KILN_ARG_SRC, src_1 = KILN_ARG_SRC_1, src_2 = KILN_ARG_SRC_2;
constexpr int dst = KILN_ARG_DST, weights = KILN_ARG_WEIGHTS, bias = KILN_ARG_BIAS;
constexpr int mean = KILN_ARG_MEAN, variance = KILN_ARG_VARIANCE;
constexpr int scale = KILN_ARG_SCALE, shift = KILN_ARG_SHIFT, scratchpad = KILN_ARG_SCRATCHPAD;
constexpr int queries = KILN_ARG_QUERIES, keys = KILN_ARG_KEYS, values = KILN_ARG_VALUES;
constexpr int mask = KILN_ARG_MASK;
constexpr int diff_src = KILN_ARG_DIFF_SRC, diff_dst = KILN_ARG_DIFF_DST;
constexpr int diff_weights = KILN_ARG_DIFF_WEIGHTS, diff_bias = KILN_ARG_DIFF_BIAS;

constexpr int depthwise(int of) { return KILN_ARG_ATTR_POST_OP_DW | of; }
constexpr int multiple_src(int index) { return KILN_ARG_MULTIPLE_SRC + index; }
constexpr int scales(int of) { return KILN_ARG_ATTR_SCALES | of; }
constexpr int zero_points(int of) { return KILN_ARG_ATTR_ZERO_POINTS | of; }
constexpr int post_op(int index, int operand) {
    return KILN_ARG_ATTR_MULTIPLE_POST_OP(index) | operand;
}

} // namespace kiln::impl::arg
