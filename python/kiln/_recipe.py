"""A recipe says how operators of kiln's graph compute one node of a traced PyTorch graph.

It is a tree of `Op`s, whose leaves are other nodes, numbers and lists of sizes. It holds no
weights, so it serves again when they change. src/graph/operators.hpp defines the operators.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import sympy
import torch
from torch.fx import Node

# The names of the types in kiln's graph.
TYPES = {
    torch.float32: "f32",
    torch.bfloat16: "bf16",
    torch.float16: "f16",
    torch.int64: "s64",
    torch.int32: "s32",
    torch.int8: "s8",
    torch.uint8: "u8",
    torch.bool: "u8",
}
FLOATS = (torch.float32, torch.bfloat16, torch.float16)

# A number, or a formula in the sizes that change from call to call.
Size: TypeAlias = int | sympy.Expr


class Unsupported(Exception):
    """Says why something stays with PyTorch."""


@dataclass(frozen=True, eq=False)
class Op:
    name: str
    operands: tuple["Operand | None", ...]
    attributes: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Numbers:
    """A constant of one number, or of a list of them."""

    values: float | list[float]
    dtype: torch.dtype


@dataclass(frozen=True, eq=False)
class Sizes:
    values: list[Size]


Operand: TypeAlias = Node | Op | Numbers | Sizes


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


def op(name: str, *operands: Operand | None, **attributes: Any) -> Op:
    for key, value in attributes.items():
        items = value if isinstance(value, list | tuple) else [value]
        need(all(isinstance(item, int | float | str) for item in items), f"its {key} may change")
    return Op(name, operands, attributes)


def eltwise(name: str, x: Operand, alpha: float = 0.0, beta: float = 0.0) -> Op:
    return op("eltwise", x, algorithm=f"eltwise_{name}", alpha=alpha, beta=beta)


def binary(name: str, x: Operand, y: Operand) -> Op:
    return op("binary", x, y, algorithm=f"binary_{name}")


def size_of(size: int | torch.SymInt) -> Size:
    if isinstance(size, int):
        return size
    formula = size.node.expr
    return int(formula) if formula.is_number else formula


def shape(x: Node) -> list[Size]:
    return [size_of(size) for size in x.meta["val"].shape]


def rank(x: Node) -> int:
    return x.meta["val"].ndim


def dtype(x: Node) -> torch.dtype:
    """Python's own floats count as f64."""
    return getattr(x.meta["val"], "dtype", torch.float64)


def reshaped(x: Operand, sizes: list[Size]) -> Op:
    return op("reshape", x, Sizes(sizes))


def sliced(x: Operand, axis: int, start: Size, end: Size, step: Size = 1) -> Op:
    return op("slice", x, Sizes([start]), Sizes([end]), Sizes([step]), axes=[axis])


def converted(x: Node | Size | float, to: torch.dtype) -> Operand:
    """A tensor or a number, as an operand of this type."""
    need(to in TYPES, f"it computes in {to}")
    if isinstance(x, sympy.Expr):
        return op("cast", reshaped(Sizes([x]), []), type=TYPES[to])
    if not isinstance(x, Node):
        need(isinstance(x, int | float), "it has a complex number")
        return Numbers(x, to)
    if dtype(x) == to:
        return x
    # Scales are often f64. They enter kiln's graph as f32.
    is_scale = dtype(x) == torch.float64 and to in FLOATS
    need(dtype(x) in TYPES or is_scale, f"it reads {dtype(x)}")
    return op("cast", x, type=TYPES[to])
