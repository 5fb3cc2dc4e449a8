"""Finds the recipe for a node of a traced graph.

A translator takes the node, and then all arguments of its ATen operator in the schema's order.
It returns a recipe, or a list of them for an operator with several results. It raises
`Unsupported` for what kiln would not compute as PyTorch does. Nothing is fused here.
"""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from kiln._recipe import FLOATS, TYPES, Operand, Unsupported, need, size_of

Translator = Callable[..., Any]

MAX_AXES = 12
_TRANSLATORS: dict[str, Translator] = {}
_FOR_ANY_TYPE: set[str] = set()


def translates(*names: str, floats_only: bool = True) -> Callable[[Translator], Translator]:
    """Registers a translator. A name without an overload stands for the default one."""

    def register(translator: Translator) -> Translator:
        _TRANSLATORS.update(dict.fromkeys(names, translator))
        _FOR_ANY_TYPE.update([] if floats_only else names)
        return translator

    return register


def arguments(node: Node) -> list[Any]:
    """All of them, in the schema's order, with the defaults filled in."""
    declared = node.target._schema.arguments  # type: ignore[union-attr]
    rest = [node.kwargs.get(each.name, each.default_value) for each in declared[len(node.args) :]]
    return [*node.args, *rest]


def _name_of(target: Any) -> str:
    """The name of an operator, or for one that works in place, of its functional twin."""
    name = target._schema.name.removeprefix("aten::").removesuffix("_")
    overload = target._schema.overload_name
    return f"{name}.{overload}" if overload else name


def _as_argument(node: Node) -> Any:
    value = node.meta.get("val")
    if isinstance(value, torch.SymInt | int):
        return size_of(value)
    if isinstance(value, torch.Tensor):
        _check_tensor(value)
    return node


def _check_tensor(value: torch.Tensor) -> None:
    need(value.layout == torch.strided and not value.is_neg(), "a tensor is not a plain array")
    need(value.ndim <= MAX_AXES, f"a tensor has more than {MAX_AXES} axes")
    need(all(size_of(size) != 0 for size in value.shape), "a tensor is empty")


def _translate(node: Node, result: Node) -> Any:
    need(isinstance(node.target, torch._ops.OpOverload), "kiln lacks this operator")
    name = _name_of(node.target)
    need(name in _TRANSLATORS, "kiln lacks this operator")
    value = result.meta["val"]
    _check_tensor(value)
    need(value.dtype in (TYPES if name in _FOR_ANY_TYPE else FLOATS), f"it gives {value.dtype}")
    return _TRANSLATORS[name](result, *map_arg(arguments(node), _as_argument))


def recipe_for(node: Node) -> Operand:
    """The recipe for a node that gives one tensor."""
    if node.target is not operator.getitem:
        return _translate(node, node)
    source: Any
    index: Any
    source, index = node.args
    recipes = _translate(source, node)
    if index >= len(recipes):
        raise Unsupported("its indices or statistics are used")
    return recipes[index]
