"""Decides which nodes of a traced graph kiln takes, and gathers them into regions.

A region is one call of kiln. It gives new tensors, laid out as PyTorch would lay them out. Views
and constants belong to no side: each region repeats those that it needs, and so does PyTorch. So
every view that PyTorch or the caller sees is PyTorch's own, and aliases what it should.

PyTorch's nodes keep their order. One that reads the open region's results, or writes to any
tensor, ends that region; any other runs before it.
"""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy
import torch
from torch.fx import GraphModule, Node

# Importing these registers their translators.
from kiln import _layers, _movement, _pointwise, _resampling  # noqa: F401
from kiln._effects import Effects
from kiln._operators import recipe_for
from kiln._recipe import TYPES, Op, Operand, Sizes, Unsupported, dtype, need, size_of
from kiln._tracing import inputs_of


@dataclass(eq=False)
class Part:
    """The nodes of one region."""

    members: list[Node] = field(default_factory=list)
    inputs: list[Node] = field(default_factory=list)  # tensors that PyTorch passes in each call
    weights: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)


def leaves(recipe: Operand | None) -> Iterator[Operand]:
    if isinstance(recipe, Op):
        for operand in recipe.operands:
            yield from leaves(operand)
    elif recipe is not None:
        yield recipe


class Partition:
    """`steps` are the regions and PyTorch's nodes, in the order in which they run."""

    def __init__(self, traced: GraphModule) -> None:
        self.module = traced
        self._effects = Effects(traced.graph)
        # The inputs that are sizes, by their symbols.
        self.symbols: dict[sympy.Symbol, Node] = {
            size_of(node.meta["val"]): node
            for node in inputs_of(traced)
            if isinstance(node.meta.get("val"), torch.SymInt)
            and isinstance(size_of(node.meta["val"]), sympy.Symbol)
        }
        self.recipes: dict[Node, Operand] = {}
        self.reasons: dict[Node, str] = {}  # why the other nodes have none
        self.constants: set[Node] = set()
        self._repeated: set[Node] = set()  # the views and constants
        self.steps: list[Node | Part] = []

        nodes = self._needed(list(traced.graph.nodes))
        for node in nodes:
            self._classify(node)
        self._order(nodes)

    def why_in_pytorch(self, node: Node) -> str:
        if node in self.constants:
            return "it depends on weights alone"
        return self.reasons.get(node, "it is a view, which must share its tensor's memory")

    def why_no_region(self) -> str:
        nodes = [node for node in self.steps if isinstance(node, Node)]
        found = [node for node in nodes if isinstance(node.target, torch._ops.OperatorBase)]
        reasons = dict.fromkeys(f"{node.target}: {self.why_in_pytorch(node)}" for node in found)
        return "; ".join(reasons) or "it computes nothing"

    def _needed(self, nodes: list[Node]) -> list[Node]:
        for node in reversed(nodes):
            if not node.users and node.op != "placeholder" and self._effects.is_pure(node):
                self.module.graph.erase_node(node)
        return list(self.module.graph.nodes)

    def _classify(self, node: Node) -> None:
        effects, value = self._effects, node.meta.get("val")
        if node.op == "placeholder":
            is_weight = node.meta["is_weight"] and not effects.changes(node)
            if is_weight and value.layout == torch.strided and value.numel() != 0:
                self.constants.add(node)
            return
        is_constant = self.constants.issuperset(node.all_input_nodes)
        if is_constant and effects.is_pure(node) and not effects.changes(node):
            self.constants.add(node)
            self._repeated.add(node)
        # Results that come together are translated together, or not at all.
        is_several = isinstance(value, list | tuple)
        if node.op != "call_function" or node.target is operator.getitem:
            return
        if not is_several and not torch.is_tensor(value):
            self.reasons[node] = "it gives no tensor"
            return
        results = list(node.users) if is_several else [node]
        try:
            recipes = {result: self._recipe(node, result) for result in results}
        except Unsupported as refusal:
            self.reasons[node] = str(refusal)
            return
        self.recipes.update(recipes)
        if is_several:
            self._repeated.add(node)
        if effects.is_view(node):
            self._repeated.update(results)

    def _recipe(self, node: Node, result: Node) -> Operand:
        effects = self._effects
        need(result is node or result.target is operator.getitem, "its results are used as a list")
        recipe = recipe_for(result)
        need(not effects.writes(node) or effects.only_overwrites(node), "it changes a live tensor")
        need(not (effects.is_view(node) and effects.changes(node)), "it views a changing tensor")
        value = result.meta["val"]
        sizes = [size_of(size) for size in (*value.shape, *value.stride())]
        for leaf in leaves(recipe):
            if isinstance(leaf, Sizes):
                sizes += leaf.values
        for source in node.all_input_nodes:
            need(dtype(source) in (*TYPES, torch.float64), f"it reads {dtype(source)}")
        formulas = [size for size in sizes if not isinstance(size, int)]
        is_known = all(self.symbols.keys() >= formula.free_symbols for formula in formulas)
        need(is_known, "its sizes depend on data")
        return recipe

    def _is_kilns(self, node: Node) -> bool:
        return node in self.recipes and node not in self._repeated

    def _sources(self, node: Node) -> list[Node]:
        """The nodes that a region reads to compute this one. Sizes it has as formulas."""
        return [
            source
            for source in node.all_input_nodes
            if source in self.constants or not is_integer(source)
        ]

    def _gather(self, part: Part) -> None:
        """Finds a region's inputs and weights, behind the views and constants that it repeats."""
        seen = set(part.members)
        waiting = [source for member in part.members for source in self._sources(member)]
        for node in waiting:
            if node in seen:
                continue
            seen.add(node)
            if node in self._repeated:
                waiting += self._sources(node)
            else:
                (part.weights if node in self.constants else part.inputs).append(node)

    def _order(self, nodes: list[Node]) -> None:
        # Sizes and views wait for the open region too, but do not end it.
        part, after = Part(), list[Node]()
        pending = set[Node]()
        steps: list[Node | Part] = []
        for node in nodes:
            if self._is_kilns(node) and not self._reads_hosted(node, after):
                part.members.append(node)
                pending.add(node)
                continue
            waits = not pending.isdisjoint(node.all_input_nodes)
            is_light = node in self._repeated or _is_size(node)
            if waits and is_light:
                after.append(node)
                pending.add(node)
                continue
            if waits or self._effects.writes(node) or self._is_kilns(node) or node.op == "output":
                steps += [part, *after]
                part, after, pending = Part(), [], set()
            if self._is_kilns(node):
                part.members.append(node)
                pending.add(node)
            else:
                steps.append(node)
        self._prune(steps)

    def _reads_hosted(self, node: Node, after: list[Node]) -> bool:
        """Whether it reads a number that PyTorch computes only after the open region."""
        numbers = [each for each in self._sources(node) if _is_size(each)]
        return any(number in after for number in numbers)

    def _is_idle(self, node: Node) -> bool:
        return node in self._repeated or self._effects.is_pure(node)

    def _prune(self, steps: list[Node | Part]) -> None:
        """Keeps the steps that something needs, and finds each region's outputs."""
        needed = set[Node]()
        for step in reversed(steps):
            if isinstance(step, Part):
                step.outputs = [member for member in step.members if member in needed]
                if not step.outputs:
                    continue
                self._gather(step)
                needed.update(step.inputs, step.weights)
            elif step in needed or step.op == "placeholder" or not self._is_idle(step):
                needed.update(step.all_input_nodes)
            else:
                continue
            self.steps.append(step)
        self.steps.reverse()


def is_integer(node: Node) -> bool:
    return isinstance(node.meta.get("val"), torch.SymInt | int)


def _is_size(node: Node) -> bool:
    """Whether it computes a number from sizes, which kiln knows as a formula."""
    is_number = isinstance(node.meta.get("val"), torch.SymInt | torch.SymFloat | int)
    return is_number and node.target is not torch.ops.aten._local_scalar_dense.default
