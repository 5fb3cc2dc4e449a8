"""Translators of the operators that work element by element, quantization among them."""

import math
from functools import partial
from typing import Any

import torch
from torch.fx import Node

from kiln._operators import translates
from kiln._recipe import (
    FLOATS,
    TYPES,
    Numbers,
    Op,
    Operand,
    binary,
    converted,
    dtype,
    eltwise,
    need,
    op,
    rank,
    shape,
    sliced,
)

# PyTorch's functions of one tensor, as kiln's function with its alpha and beta. Adding a beta of
# -0.0 keeps the sign of a zero.
_FUNCTIONS: dict[str, tuple[str, float, float]] = {
    "abs": ("abs", 0, 0),
    "exp": ("exp", 0, 0),
    "hardsigmoid": ("hardsigmoid", 1 / 6, 0.5),
    "hardswish": ("hardswish", 1 / 6, 0.5),
    "log": ("log", 0, 0),
    "mish": ("mish", 0, 0),
    "neg": ("linear", -1, -0.0),
    "reciprocal": ("pow", 1, -1),
    "relu": ("relu", 0, 0),
    "round": ("round", 0, 0),
    "rsqrt": ("pow", 1, -0.5),
    "sigmoid": ("logistic", 0, 0),
    "silu": ("swish", 1, 0),
    "sqrt": ("sqrt", 0, 0),
    "tanh": ("tanh", 0, 0),
}


def _function(name: str, out: Node, x: Node) -> Op:
    if name not in _FUNCTIONS:
        return op(name, converted(x, dtype(out)))
    function, alpha, beta = _FUNCTIONS[name]
    return eltwise(function, converted(x, dtype(out)), alpha, beta)


for _name in [*_FUNCTIONS, "erf", "floor", "ceil", "sin", "cos"]:
    translates(_name)(partial(_function, _name))


@translates("leaky_relu")
def _leaky_relu(out: Node, x: Node, slope: float) -> Op:
    return eltwise("relu", x, slope)


@translates("_prelu_kernel")
def _prelu(out: Node, x: Node, slopes: Node) -> Op:
    return op("prelu", x, slopes)


@translates("elu")
def _elu(out: Node, x: Node, alpha: float, scale: float, input_scale: float) -> Operand:
    need(input_scale == 1, "it scales its input")
    return scaled(eltwise("elu", x, alpha), scale, dtype(out))


@translates("gelu")
def _gelu(out: Node, x: Node, approximate: str) -> Op:
    return eltwise("gelu_tanh" if approximate == "tanh" else "gelu_erf", x)


@translates("softplus")
def _softplus(out: Node, x: Node, beta: float, threshold: float) -> Op:
    # From 20 on, the function and the line that PyTorch switches to are the same in f32.
    need(isinstance(threshold, int | float) and threshold >= 20 and beta != 0, "it is cut short")
    return eltwise("soft_relu", x, beta)


@translates("glu")
def _glu(out: Node, x: Node, axis: int) -> Op:
    half = shape(out)[axis]
    gate = eltwise("logistic", sliced(x, axis, half, 2 * half))
    return binary("mul", sliced(x, axis, 0, half), gate)


@translates("clamp", "hardtanh")
def _clamp(out: Node, x: Node, least: Any, most: Any) -> Op:
    least, most = -math.inf if least is None else least, math.inf if most is None else most
    clipped = eltwise("clip", converted(x, dtype(out)), least, most)
    need(least <= most, "its bounds are out of order")
    return clipped


translates("clamp_min")(lambda out, x, least: _clamp(out, x, least, None))
translates("clamp_max")(lambda out, x, most: _clamp(out, x, None, most))


@translates("pow.Tensor_Scalar")
def _power(out: Node, x: Node, exponent: float) -> Op:
    return eltwise("pow", converted(x, dtype(out)), 1.0, exponent)


def scaled(x: Operand, factor: Any, kind: torch.dtype) -> Operand:
    return x if factor == 1 else _with_number("mul", x, factor, kind)


def _with_number(name: str, x: Operand, number: Any, kind: torch.dtype) -> Op:
    if kind == torch.float32:
        return binary(name, x, converted(number, kind))
    # PyTorch does not round the number to a narrow type.
    wide = binary(name, op("cast", x, type="f32"), converted(number, torch.float32))
    return op("cast", wide, type=TYPES[kind])


def _is_number(x: Any) -> bool:
    return not isinstance(x, Node) or getattr(x.meta["val"], "ndim", 0) == 0


def _arithmetic(name: str, out: Node, x: Any, y: Any, alpha: Any = 1) -> Operand:
    kind = dtype(out)
    if alpha == 1 and _is_number(y) and not _is_number(x):
        return _with_number(name, converted(x, kind), y, kind)
    return binary(name, converted(x, kind), scaled(converted(y, kind), alpha, kind))


for _name in ["add", "sub", "mul", "div"]:
    translates(f"{_name}.Tensor", f"{_name}.Scalar")(partial(_arithmetic, _name))
translates("maximum")(partial(_arithmetic, "max"))
translates("minimum")(partial(_arithmetic, "min"))
translates("rsub.Tensor", "rsub.Scalar")(lambda out, x, y, a: _arithmetic("sub", out, y, x, a))


def _comparison(name: str, out: Node, x: Node, y: Any) -> Op:
    need(dtype(out) == torch.bool and dtype(x) in FLOATS, f"it compares {dtype(x)}")
    need(not isinstance(y, Node) or dtype(y) == dtype(x), "it compares two types")
    return binary(name, x, converted(y, dtype(x)))


for _name in ["eq", "ne", "lt", "le", "gt", "ge"]:
    translates(f"{_name}.Tensor", f"{_name}.Scalar", floats_only=False)(partial(_comparison, _name))


@translates("where.self")
def _where(out: Node, condition: Node, x: Any, y: Any) -> Op:
    return op("select", condition, converted(x, dtype(out)), converted(y, dtype(out)))


@translates("masked_fill.Scalar", "masked_fill.Tensor")
def _masked_fill(out: Node, x: Node, mask: Node, value: Any) -> Op:
    return _where(out, mask, value, x)


@translates("_to_copy")
def _to(out: Node, x: Node, *_: Any) -> Operand:
    need(dtype(x) in TYPES, f"it reads {dtype(x)}")
    return converted(x, dtype(out))


_QUANTIZED = "quantized_decomposed::"


@translates(
    f"{_QUANTIZED}quantize_per_tensor", f"{_QUANTIZED}quantize_per_tensor.tensor", floats_only=False
)
def _quantize(
    out: Node, x: Node, scale: Any, zero_point: Any, least: int, most: int, kind: torch.dtype
) -> Op:
    need(kind in (torch.uint8, torch.int8), f"it gives {kind}")
    source = converted(x, torch.float32)
    if (least, most) != (torch.iinfo(kind).min, torch.iinfo(kind).max):
        need(not isinstance(scale, Node) and not isinstance(zero_point, Node), "its range changes")
        source = eltwise("clip", source, (least - zero_point) * scale, (most - zero_point) * scale)
    parameters = converted(scale, torch.float32), converted(zero_point, kind)
    return op("quantize", source, *parameters, type=TYPES[kind])


def _dequantized(out: Node, x: Node, scale: Any, zero_point: Any, axis: int) -> Op:
    need(dtype(x) in (torch.uint8, torch.int8, torch.int32), f"it reads {dtype(x)}")
    if isinstance(zero_point, int):
        limits = torch.iinfo(dtype(x))
        need(limits.min <= zero_point <= limits.max, "its zero point is out of range")
    zero = Numbers(0, dtype(x)) if zero_point is None else converted(zero_point, dtype(x))
    floats = op("dequantize", x, converted(scale, torch.float32), zero, axis=axis)
    return floats if dtype(out) == torch.float32 else op("cast", floats, type=TYPES[dtype(out)])


@translates(f"{_QUANTIZED}dequantize_per_tensor", f"{_QUANTIZED}dequantize_per_tensor.tensor")
def _dequantize(out: Node, x: Node, scale: Any, zero_point: Any, *_: Any) -> Op:
    return _dequantized(out, x, scale, zero_point, 0)


@translates(f"{_QUANTIZED}dequantize_per_channel")
def _dequantize_channels(out: Node, x: Node, scales: Node, zeros: Any, axis: int, *_: Any) -> Op:
    need(rank(scales) == 1, "its scales are not a list")
    return _dequantized(out, x, scales, zeros, axis)
