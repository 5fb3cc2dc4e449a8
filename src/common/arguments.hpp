// The numbers by which execute's arguments are known. They are those of the DNNL_ARG_* macros.
#pragma once

namespace kiln::impl::arg {

constexpr int src = 1, src_1 = 2, src_2 = 3, dst = 17, weights = 33, bias = 41;
constexpr int mean = 49, variance = 50, scale = 51, shift = 52, workspace = 64, scratchpad = 80;
constexpr int diff_src = 129, diff_dst = 145, diff_weights = 161, diff_bias = 169;

constexpr int multiple_src(int index) { return 1024 + index; }
constexpr int scales(int of) { return 4096 | of; }
constexpr int zero_points(int of) { return 8192 | of; }
constexpr int post_op(int index, int operand) { return 32768 * (index + 1) | operand; }

} // namespace kiln::impl::arg
