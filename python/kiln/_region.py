"""Runs one region of a traced graph in kiln."""

import functools
import logging
import math
import threading
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch.fx import Node
from torch.fx.node import map_arg
from torch.utils._sympy.printers import PythonPrinter
from torch.utils.dlpack import to_dlpack

from kiln import _native
from kiln._partition import Part, Partition, is_integer, leaves
from kiln._recipe import TYPES, Numbers, Op, Operand, Size, Sizes, dtype, shape, size_of

_log = logging.getLogger("kiln")

# The sets of sizes for which a region remembers the values of its formulas.
_REMEMBERED_SIZES = 64


def _as_function(formulas: Sequence[Any], symbols: Sequence[sympy.Symbol]) -> Callable[..., Any]:
    """A function of the symbols' values that gives the formulas' values."""
    body = "".join(f"{PythonPrinter().doprint(sympy.sympify(each))}, " for each in formulas)
    return eval(f"lambda {', '.join(map(str, symbols))}: ({body})", {"math": math, "torch": torch})


def _for_kiln(value: Any) -> torch.Tensor:
    """kiln has no f64, and takes numbers as tensors."""
    tensor = value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=torch.float32)
    return tensor.float() if tensor.dtype == torch.float64 else tensor


def _type_of(node: Node) -> str:
    return TYPES.get(dtype(node), "f32")


class _Evaluator:
    """Computes nodes with PyTorch, from those whose values are known."""

    def __init__(self, partition: Partition, known: dict[Node, Any], sizes: Sequence[int]) -> None:
        self._partition, self._known, self._sizes = partition, known, sizes

    def __call__(self, node: Node) -> Any:
        if node not in self._known:
            self._known[node] = self._compute(node)
        return self._known[node]

    def _compute(self, node: Any) -> Any:
        if node.op == "get_attr":
            return getattr(self._partition.module, node.target)
        if is_integer(node) and node not in self._partition.constants:
            formula = size_of(node.meta["val"])
            return _as_function([formula], [*self._partition.symbols])(*self._sizes)[0]
        return node.target(*map_arg(node.args, self), **map_arg(node.kwargs, self))


class _Builder:
    """Describes a region, with some weights, as a network of kiln's."""

    def __init__(self, region: "Region", weights: Sequence[torch.Tensor]) -> None:
        part, self._partition = region.part, region.partition
        self.network = _native.Network()
        self._evaluate = _Evaluator(self._partition, dict(zip(part.weights, weights)), ())
        self._values: dict[Any, int] = {
            node: self.network.input(_type_of(node)) for node in part.inputs
        }
        self._values |= {formula: self.network.input("s64") for formula in region.formulas}
        # In order, so that the recursion is never deeper than one node's views and recipe.
        for member in part.members:
            self._value(member, member.name)
        for output in part.outputs:
            self.network.output(self._values[output])

    def _value(self, operand: Operand | None, name: str) -> int:
        if operand is None:
            return -1
        if operand not in self._values:
            self._values[operand] = self._add(operand, name)
        return self._values[operand]

    def _add(self, operand: Operand, name: str) -> int:
        if isinstance(operand, Op):
            values = [self._value(each, name) for each in operand.operands]
            return self.network.add(operand.name, values, operand.attributes, name)
        if isinstance(operand, Numbers):
            numbers = torch.tensor(operand.values, dtype=torch.float64).to(operand.dtype)
            return self.network.copy(TYPES[operand.dtype], to_dlpack(numbers))
        if isinstance(operand, Sizes):
            return self._add_sizes(operand.values, name)
        if operand in self._partition.recipes:
            return self._value(self._partition.recipes[operand], operand.name)
        constant = self._evaluate(operand)
        tensor = _for_kiln(constant)
        is_callers = operand.op == "placeholder" and tensor is constant
        add = self.network.borrow if is_callers else self.network.copy
        return add(_type_of(operand), to_dlpack(tensor.detach()))

    def _add_sizes(self, sizes: list[Any], name: str) -> int:
        if not any(size in self._values for size in sizes):
            return self.network.integers([int(size) for size in sizes])
        parts = [
            self._values[size] if size in self._values else self.network.integers([int(size)])
            for size in sizes
        ]
        return self.network.add("concat", parts, {}, name)


@dataclass
class _Built:
    """A region's graph for one set of weights. It reads their memory, but does not own it."""

    graph: _native.Graph
    versions: list[int]
    sample: _native.WeightsSample
    watchers: list[Any]  # weak references, which drop this when a weight's memory is freed


def _versions(weights: Sequence[torch.Tensor]) -> list[int]:
    """PyTorch counts the writes to each tensor, except to those made in inference mode."""
    try:
        return [weight._version for weight in weights]
    except RuntimeError:
        return [0 if weight.is_inference() else weight._version for weight in weights]


def _forget(region: "weakref.ref[Region]", addresses: tuple[int, ...], _: object) -> None:
    if (alive := region()) is not None:
        alive.built.pop(addresses, None)


class Region:
    """Called with the values of the size symbols, the inputs and the weights; gives the outputs."""

    def __init__(self, partition: Partition, part: Part, options: _native.Options) -> None:
        self.__name__ = "kiln"  # the name of its calls in the generated code
        self.partition, self.part, self._options = partition, part, options
        # The sizes in the recipes that change from call to call. They are inputs of the network.
        self.formulas = self._find_formulas()
        # Models of one class share their compiled code. The weights' addresses tell them apart.
        self.built: dict[tuple[int, ...], _Built] = {}
        self.failure = ""  # why kiln last refused a call
        self._building = threading.Lock()
        self._converts = any(dtype(node) not in TYPES for node in part.inputs)

        layouts: list[Size] = []
        for node in part.outputs:
            layouts += [*shape(node), *map(size_of, node.meta["val"].stride())]
        self._all_sizes = _as_function([*self.formulas, *layouts], [*partition.symbols])
        self._sized = functools.lru_cache(_REMEMBERED_SIZES)(
            functools.partial(_sized, self._all_sizes, len(self.formulas), part.outputs)
        )

    def _find_formulas(self) -> list[sympy.Expr]:
        formulas: dict[Any, None] = {}
        waiting, seen = list(self.part.members), {*self.part.members, *self.part.inputs}
        for node in waiting:
            for leaf in leaves(self.partition.recipes.get(node)):
                if isinstance(leaf, Sizes):
                    formulas |= {s: None for s in leaf.values if getattr(s, "free_symbols", None)}
                elif isinstance(leaf, Node) and leaf not in seen:
                    seen.add(leaf)
                    waiting.append(leaf)
        return list(formulas)

    def _current(self, addresses: tuple[int, ...], versions: list[int]) -> _native.Graph | None:
        built = self.built.get(addresses)
        is_current = built and built.versions == versions and built.sample.is_unchanged()
        return built.graph if built and is_current else None

    def _graph_for(self, weights: Sequence[torch.Tensor]) -> _native.Graph:
        addresses, versions = tuple(map(torch.Tensor.data_ptr, weights)), _versions(weights)
        if graph := self._current(addresses, versions):
            return graph
        with self._building:
            if graph := self._current(addresses, versions):
                return graph
            self.built.pop(addresses, None)
            sample = _native.WeightsSample([to_dlpack(weight.detach()) for weight in weights])
            graph = _native.Graph(_Builder(self, weights).network, self._options)
            forget = functools.partial(_forget, weakref.ref(self), addresses)
            watchers = [weakref.ref(weight.untyped_storage(), forget) for weight in weights]
            self.built[addresses] = _Built(graph, versions, sample, watchers)
            return graph

    def __call__(
        self,
        sizes: tuple[int, ...],
        inputs: Sequence[Any],
        weights: Sequence[torch.Tensor],
        report: _native.Report | None = None,
    ) -> list[torch.Tensor]:
        formulas, layouts = self._sized(*sizes)
        outputs = [torch.empty_strided(*each, dtype=kind, device="cpu") for each, kind in layouts]
        tensors = map(_for_kiln, inputs) if self._converts else inputs
        try:
            self._graph_for(weights).run(
                [*map(to_dlpack, tensors), *map(to_dlpack, formulas)],
                [*map(to_dlpack, outputs)],
                torch.get_num_threads(),
                report,
            )
        except _native.Error as refusal:
            if not self.failure:
                _log.warning("PyTorch runs a part of the model that kiln refused: %s", refusal)
            self.failure = str(refusal)
            return self._run_in_pytorch(sizes, inputs, weights)
        return outputs

    def _run_in_pytorch(
        self, sizes: tuple[int, ...], inputs: Sequence[Any], weights: Sequence[torch.Tensor]
    ) -> list[torch.Tensor]:
        known = dict(zip([*self.part.inputs, *self.part.weights], [*inputs, *weights], strict=True))
        evaluate = _Evaluator(self.partition, known, sizes)
        for member in self.part.members:
            evaluate(member)
        return [evaluate(output) for output in self.part.outputs]


def _sized(
    all_sizes: Callable[..., Sequence[int]], formulas: int, outputs: list[Node], *sizes: int
) -> tuple[list[torch.Tensor], list[Any]]:
    """The formulas as tensors, and the shape, strides and type of each output."""
    values = map(int, all_sizes(*sizes))
    tensors = [torch.tensor([next(values)], device="cpu") for _ in range(formulas)]

    def next_list(node: Node) -> list[int]:
        return [next(values) for _ in node.meta["val"].shape]

    return tensors, [((next_list(node), next_list(node)), dtype(node)) for node in outputs]
