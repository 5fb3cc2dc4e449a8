"""What the nodes of a traced graph do to memory: which share it, and which write to it."""

import operator
from collections import defaultdict

import torch
from torch.fx import Graph, Node
from torch.utils._pytree import tree_leaves

from kiln._operators import arguments
from kiln._recipe import Size, size_of

_NUMBERS = (torch.SymInt, torch.SymFloat, torch.SymBool, int, float)


def _storages(node: Node) -> set[int]:
    values = [value for value in tree_leaves(node.meta.get("val")) if torch.is_tensor(value)]
    return {value.untyped_storage()._cdata for value in values if value.layout == torch.strided}


def _is_python(node: Node) -> bool:
    """Whether it picks one of several results, or computes with plain numbers."""
    is_operator = isinstance(node.target, torch._ops.OperatorBase)
    is_number = not is_operator and isinstance(node.meta.get("val"), _NUMBERS)
    return node.target is operator.getitem or is_number


def _written_by(node: Node) -> list[Node]:
    if node.op != "call_function" or _is_python(node):
        return []
    if not isinstance(node.target, torch._ops.OpOverload):
        return node.all_input_nodes
    given = arguments(node)
    declared = zip(node.target._schema.arguments, given, strict=True)
    written = [value for each, value in declared if each.alias_info and each.alias_info.is_write]
    # In training, this one updates its statistics although its schema does not say so.
    if node.target is torch.ops.aten.native_batch_norm.default and given[5]:
        written += given[3:5]
    return [each for each in tree_leaves(written) if isinstance(each, Node)]


def _elements(node: Node) -> Size:
    return size_of(node.meta["val"].numel())


class Effects:
    """Answers questions about the nodes of one graph."""

    def __init__(self, graph: Graph) -> None:
        self._storages = {node: _storages(node) for node in graph.nodes}
        self._written = {node: _written_by(node) for node in graph.nodes}
        self._overwrites = self._find_overwrites(graph)
        writers = [node for node in graph.nodes if node not in self._overwrites]
        self._changing = {
            storage
            for node in writers
            for written in self._written[node]
            for storage in self._storages[written]
        }

    def _find_overwrites(self, graph: Graph) -> set[Node]:
        place = {node: index for index, node in enumerate(graph.nodes)}
        sharers: dict[int, list[Node]] = defaultdict(list)
        found = set()
        for node in graph.nodes:
            is_in_place = self.writes(node) and self._written[node] == [*node.args[:1]]
            if is_in_place and torch.is_tensor(node.meta.get("val")) and self._storages[node]:
                earlier = sharers[min(self._storages[node])]
                if (
                    earlier
                    and earlier[0].op == "call_function"
                    and _elements(earlier[0]) == _elements(node)
                    and all(place[user] <= place[node] for each in earlier for user in each.users)
                ):
                    found.add(node)
            if torch.is_tensor(node.meta.get("val")):
                for storage in self._storages[node]:
                    sharers[storage].append(node)
        return found

    def writes(self, node: Node) -> bool:
        """Whether PyTorch changes an existing tensor when it runs the node."""
        return bool(self._written[node])

    def only_overwrites(self, node: Node) -> bool:
        """Whether it works in place on a temporary that nothing reads later, as `relu_` often does.

        A new tensor may then stand for its result.
        """
        return node in self._overwrites

    def changes(self, node: Node) -> bool:
        """Whether some node writes to this one's memory, other than by such overwriting."""
        return not self._changing.isdisjoint(self._storages[node])

    def is_view(self, node: Node) -> bool:
        shared = (self._storages[node] & self._storages[each] for each in node.all_input_nodes)
        return not self.writes(node) and any(shared)

    def is_pure(self, node: Node) -> bool:
        """Whether it does nothing but compute its result from its arguments."""
        if node.op == "get_attr" or _is_python(node):
            return True
        if not isinstance(node.target, torch._ops.OpOverload) or self.writes(node):
            return False
        # The fake tensors of the trace have passed this assertion.
        if node.target is torch.ops.aten._assert_tensor_metadata.default:
            return True
        return (
            node.target.namespace in ("aten", "prims", "quantized_decomposed")
            and torch.Tag.nondeterministic_seeded not in node.target.tags
            and bool(node.target._schema.returns)
        )
