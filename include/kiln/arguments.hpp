// The keys under which primitive::execute takes its memories.
#pragma once

/// The sources.
#define KILN_ARG_SRC 1
#define KILN_ARG_SRC_0 1
#define KILN_ARG_SRC_1 2
#define KILN_ARG_SRC_2 3

/// The inputs of attention. Not in oneDNN.
#define KILN_ARG_QUERIES 9
#define KILN_ARG_KEYS 10
#define KILN_ARG_VALUES 11
#define KILN_ARG_MASK 12

/// The destination.
#define KILN_ARG_DST 17
#define KILN_ARG_DST_0 17

/// The source and destination of a reorder.
#define KILN_ARG_FROM 1
#define KILN_ARG_TO 17

/// Weights and bias.
#define KILN_ARG_WEIGHTS 33
#define KILN_ARG_WEIGHTS_0 33
#define KILN_ARG_BIAS 41

/// The statistics, scale and shift of a normalization.
#define KILN_ARG_MEAN 49
#define KILN_ARG_VARIANCE 50
#define KILN_ARG_SCALE 51
#define KILN_ARG_SHIFT 52

/// Accepted and ignored: no primitive keeps a workspace.
#define KILN_ARG_WORKSPACE 64

/// The temporary memory in scratchpad_mode::user.
#define KILN_ARG_SCRATCHPAD 80

/// Gradients.
#define KILN_ARG_DIFF_SRC 129
#define KILN_ARG_DIFF_SRC_0 129
#define KILN_ARG_DIFF_DST 145
#define KILN_ARG_DIFF_DST_0 145
#define KILN_ARG_DIFF_WEIGHTS 161
#define KILN_ARG_DIFF_WEIGHTS_0 161
#define KILN_ARG_DIFF_BIAS 169

/// Plus i: source i of a sum or concat.
#define KILN_ARG_MULTIPLE_SRC 1024

/// Combined by | with a tensor's key: its scales, and its zero points.
#define KILN_ARG_ATTR_SCALES 4096
#define KILN_ARG_ATTR_ZERO_POINTS 8192

/// Combined by | with a tensor's key: that tensor of the depthwise post-op.
#define KILN_ARG_ATTR_POST_OP_DW 16384

/// Combined by | with an operand's key: that operand of post-op number `index`.
#define KILN_ARG_ATTR_MULTIPLE_POST_OP_BASE 32768
#define KILN_ARG_ATTR_MULTIPLE_POST_OP(index) (KILN_ARG_ATTR_MULTIPLE_POST_OP_BASE * ((index) + 1))
