"""Seeded quantized convolutions, and their results in PyTorch."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch.nn import functional

Tensor = torch.Tensor


class Activation(NamedTuple):
    function: Callable[[Tensor], Tensor]
    algorithm: str  # kiln's name and value for it
    value: int
    alpha: float = 0.0
    beta: float = 0.0


# By their names in qconv_pointwise.
ACTIVATIONS = {
    "none": Activation(lambda x: x, "undef", 0),
    "relu": Activation(functional.relu, "eltwise_relu", 0x20),
    "hardtanh": Activation(functional.relu6, "eltwise_clip", 0x2E, 0.0, 6.0),
    "hardswish": Activation(functional.hardswish, "eltwise_hardswish", 0x34, 1 / 6, 0.5),
    "swish": Activation(functional.silu, "eltwise_swish", 0x2C, 1.0),
}


class Quantized(NamedTuple):
    values: Tensor
    scale: float
    zero_point: int

    def real(self) -> Tensor:
        return (self.values.double() - self.zero_point) * self.scale

    def native(self) -> Tensor:
        return torch._make_per_tensor_quantized_tensor(self.values, self.scale, self.zero_point)


@dataclass
class Case:
    operator: str
    engine: str  # a quantized engine, "pointwise" for the onednn operators, or "float"
    input: Quantized
    weights: Tensor
    scales: Tensor
    zero_points: Tensor
    bias: Tensor | None
    stride: list[int]
    padding: list[int]
    padding_end: list[int]
    dilation: list[int]
    output_padding: list[int]
    groups: int
    transposed: bool = False
    activation: str = "none"
    add: Quantized | None = None
    type: torch.dtype = torch.uint8  # of the output, as are the next two
    scale: float = 1.0
    zero_point: int = 0


RANKS = ("1d", "2d", "3d")
# qnnpack and the float computation take the whole range of activations, the others seven bits.
OPERATORS = [
    *((f"conv{r}{relu}", "fbgemm") for r in RANKS for relu in ("", "_relu")),
    *((f"conv{r}{relu}", "qnnpack") for r in RANKS[:2] for relu in ("", "_relu")),
    *((f"conv_transpose{r}", "fbgemm") for r in RANKS),
    *((f"conv_transpose{r}", "qnnpack") for r in RANKS[:2]),
    ("conv2d_add", "onednn"),
    ("conv2d_add_relu", "onednn"),
    *((f"qconv{r}_pointwise", "pointwise") for r in RANKS),
    ("qconv2d_pointwise_add", "pointwise"),
    *((f"conv{kind}{r}", "float") for r in RANKS for kind in ("", "_transpose")),
]


def single(value: float) -> float:
    return torch.tensor(value, dtype=torch.float32).item()


def channels_last(values: Tensor) -> Tensor:
    return values.movedim(1, -1).contiguous().movedim(-1, 1)


def draw_tensor(rng: random.Random, dims: list[int], signed: bool, bits: int) -> Quantized:
    low = -(1 << bits - 1) if signed else 0
    values = torch.randint(low, low + (1 << bits), dims).to(torch.int8 if signed else torch.uint8)
    if rng.random() < 0.5:
        values = channels_last(values)
    return Quantized(values, single(rng.uniform(0.01, 0.05)), low + rng.randrange(1 << bits))


def draw_layer(rng: random.Random, operator: str, engine: str, small: bool) -> Case:
    axes = next(i for i, rank in enumerate(RANKS, 1) if rank in operator)
    transposed, free = "transpose" in operator, engine == "float"

    def per_axis(low: int, high: int) -> list[int]:
        return [rng.randint(low, high) for _ in range(axes)]

    groups = rng.choice([1, 2] if small else [1, 1, 1, 2, 3, 24])
    most = 2 if small or groups > 3 else 40 // axes
    inputs, outputs = rng.randint(1, most), rng.randint(1, most)
    longest = max(2, 4 - axes) if small else 4
    kernel, stride, dilation = per_axis(1, longest), per_axis(1, longest), per_axis(1, 2)
    extent = [(k - 1) * d + 1 for k, d in zip(kernel, dilation)]
    padding = [rng.randint(0, (e - 1) // 2) for e in extent]
    padding_end = [rng.randint(0, e // 2) for e in extent] if free else padding
    room = [max(s, d) if free else s for s, d in zip(stride, dilation)]
    image = per_axis(1, 4 - axes + (axes == 3) if small else 24 // axes)
    if not transposed:
        image = [i + e - 1 for i, e in zip(image, extent)]

    per_channel = rng.random() < 0.5 and (free or not transposed)
    count = groups * outputs if per_channel else 1
    symmetric = engine in ("onednn", "pointwise") or rng.random() < 0.4
    dims = [groups * inputs, outputs] if transposed else [groups * outputs, inputs]
    return Case(
        operator,
        engine,
        input=draw_tensor(
            rng,
            [1 if small else rng.randint(1, 3), groups * inputs, *image],
            signed=free and rng.random() < 0.5,
            bits=8 if engine in ("qnnpack", "float") else 7,
        ),
        weights=torch.randint(-128, 128, dims + kernel, dtype=torch.int8),
        scales=torch.rand(count) * 0.002 + 0.001,
        zero_points=torch.randint(-20, 21, [count], dtype=torch.int32) * (not symmetric),
        bias=torch.randn(groups * outputs) if rng.random() < 0.7 else None,
        stride=stride,
        padding=padding,
        padding_end=padding_end,
        dilation=dilation,
        output_padding=[rng.randrange(r) if transposed else 0 for r in room],
        groups=groups,
        transposed=transposed,
    )


def draw(seed: int, small: bool) -> Case:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    operator, engine = OPERATORS[seed % len(OPERATORS)]
    case = draw_layer(rng, operator, engine, small)
    if "add" in operator or (engine == "float" and rng.random() < 0.5):
        dims = list(real_result(case).shape)
        case.add = draw_tensor(rng, dims, signed=engine == "float" and rng.random() < 0.5, bits=8)
    if engine in ("pointwise", "float"):
        if engine == "float" or operator == "qconv2d_pointwise":
            case.activation = rng.choice(list(ACTIVATIONS))
        elif "3d" not in operator:
            case.activation = rng.choice(["none", "relu"])
        types = [torch.uint8, torch.int8, torch.float32]
        case.type = torch.uint8 if "add" in operator else rng.choice(types)
    elif "relu" in operator:
        case.activation = "relu"
    if case.type != torch.float32:
        # A step so fine that a few results saturate.
        case.scale = single(max(real_result(case).abs().max().item(), 0.1) / 140)
        case.zero_point = rng.randint(90, 160) - (128 if case.type == torch.int8 else 0)
    return case


def real_result(case: Case) -> Tensor:
    """The result in double precision, before it is quantized."""
    axes, weights = len(case.stride), case.weights.double()
    if case.transposed:
        weights, shape = weights.unflatten(0, (case.groups, -1)), [case.groups, 1, -1]
    else:
        shape = [-1, 1]
    shape = shape + [1] * axes if len(case.scales) > 1 else [1]
    weights = (weights - case.zero_points.view(shape)) * case.scales.view(shape)
    weights = weights.view(case.weights.shape)

    def pad(values: Tensor, before: list[int], after: list[int]) -> Tensor:
        return functional.pad(values, [p for pair in [*zip(before, after)][::-1] for p in pair])

    x, none = case.input.real(), [0] * axes
    if not case.transposed:
        x = pad(x, case.padding, case.padding_end)
    y = torch.convolution(
        x, weights, None, case.stride, none, case.dilation, case.transposed, none, case.groups
    )
    if case.transposed:
        after = [extra - end for extra, end in zip(case.output_padding, case.padding_end)]
        y = pad(y, [-p for p in case.padding], after)
    if case.bias is not None:
        y += case.bias.view([-1] + [1] * axes)
    if case.add is not None:
        y += case.add.real()
    return ACTIVATIONS[case.activation].function(y)


def float_result(case: Case) -> Tensor:
    y = real_result(case)
    if case.type != torch.float32:
        limits = torch.iinfo(case.type)
        y = (y / case.scale + case.zero_point).round().clamp(limits.min, limits.max)
    return y.to(case.type)


def prepared_operator(case: Case) -> Callable[[], Tensor]:
    """A call of the case's operator in torch.ops.quantized, on prepacked weights."""
    torch.backends.quantized.engine = case.engine
    if len(case.scales) == 1:
        weights = Quantized(case.weights, case.scales.item(), int(case.zero_points)).native()
    else:
        weights = torch._make_per_channel_quantized_tensor(
            case.weights, case.scales.double(), case.zero_points.long(), 0
        )
    geometry = [case.stride, case.padding, case.dilation, case.groups]
    if case.transposed:
        geometry.insert(2, case.output_padding)
    family = case.operator.removesuffix("_relu").removesuffix("_add")
    packed = getattr(torch.ops.quantized, f"{family}_prepack")(weights, case.bias, *geometry)
    inputs = [case.input.native()] + ([] if case.add is None else [case.add.native()])
    operator = getattr(torch.ops.quantized, case.operator)
    overload = getattr(operator, "new" if "new" in operator.overloads() else "default")
    return lambda: overload(*inputs, packed, case.scale, case.zero_point)


def pointwise_result(case: Case) -> Tensor:
    operators, x = torch.ops.onednn, case.input
    geometry = (case.stride, case.padding, case.dilation, case.groups)
    packed = operators.qconv_prepack(
        case.weights, case.scales, x.scale, x.zero_point, *geometry, list(x.values.shape)
    )
    first = (*x, packed, case.scales, case.zero_points.long())
    rest = (case.bias, *geometry, case.scale, case.zero_point, case.type)
    if case.add is None:
        limits = [0.0, 6.0] if case.activation == "hardtanh" else []
        return operators.qconv_pointwise(*first, *rest, case.activation, limits, "")
    accumulator = torch.empty_like(case.add.values, memory_format=torch.channels_last)
    accumulator.copy_(case.add.values)
    return operators.qconv2d_pointwise.binary(
        *first, accumulator, *rest, *case.add[1:], "sum", None, case.activation, [], ""
    )


def pytorch_result(case: Case) -> Tensor:
    if case.engine == "float":
        return float_result(case)
    if case.engine == "pointwise":
        return pointwise_result(case)
    return prepared_operator(case)().int_repr()
