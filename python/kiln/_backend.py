"""The backend of `torch.compile`: splits a captured graph between kiln and PyTorch."""

import logging
import operator
import time
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Interpreter, Node

from kiln import _native
from kiln._partition import Part, Partition
from kiln._recipe import Unsupported
from kiln._region import Region
from kiln._tracing import lift_held_tensors, trace

_log = logging.getLogger("kiln")


@dataclass
class Timed:
    """One part of a call: a region that kiln ran, with its report, or something that PyTorch did."""

    milliseconds: float
    report: _native.Report | None = None
    what: str = ""
    reason: str = ""


# While this holds a list, the calls of compiled graphs time their parts into it.
timeline: ContextVar[list[Timed] | None] = ContextVar("timeline", default=None)


def _milliseconds_since(start: float) -> float:
    return (time.perf_counter() - start) * 1e3


class _Timer(Interpreter):
    def __init__(self, module: GraphModule, parts: list[Timed]) -> None:
        super().__init__(module)
        self._parts = parts

    def run_node(self, node: Node) -> Any:
        if node.op != "call_function":
            return super().run_node(node)
        target: Any = node.target
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        report = _native.Report() if isinstance(target, Region) else None
        start = time.perf_counter()
        result = target(*args, report) if report else target(*args, **kwargs)
        milliseconds = _milliseconds_since(start)
        if report and target.failure and not report.steps:
            self._parts.append(Timed(milliseconds, what="a region", reason=target.failure))
        elif report or isinstance(target, torch._ops.OperatorBase):
            self._parts.append(Timed(milliseconds, report, str(target), node.meta.get("why", "")))
        return result


def _rewritten(partition: Partition, options: _native.Options) -> GraphModule:
    """The traced graph, with a call of a `Region` in place of each region's nodes."""
    graph = Graph()
    new: dict[Node, Any] = {}
    for step in partition.steps:
        if isinstance(step, Part):
            groups = partition.symbols.values(), step.inputs, step.weights
            given = tuple(tuple(new[node] for node in group) for group in groups)
            call = graph.call_function(Region(partition, step, options), given)
            for index, output in enumerate(step.outputs):
                new[output] = graph.call_function(operator.getitem, (call, index))
        else:
            new[step] = graph.node_copy(step, new.__getitem__)
            new[step].meta["why"] = partition.why_in_pytorch(step)
    return GraphModule(partition.module, graph)


def _shared_with_kiln(module: GraphModule, held: Sequence[torch.Tensor]) -> Callable[..., Any]:
    forward = module.forward

    def run(*inputs: Any) -> Any:
        inputs = (*inputs, *held)
        # The trace holds autocast's casts, and nothing in it needs gradients.
        with torch.no_grad(), torch._C._DisableAutocast():
            parts = timeline.get()
            return forward(*inputs) if parts is None else _Timer(module, parts).run(*inputs)

    return run


def _left_to_pytorch(captured: GraphModule, reason: str) -> Callable[..., Any]:
    _log.info("A graph stays with PyTorch: %s", reason)

    def run(*inputs: Any) -> Any:
        start = time.perf_counter()
        outputs = captured.forward(*inputs)
        if (parts := timeline.get()) is not None:
            parts.append(Timed(_milliseconds_since(start), what="a whole graph", reason=reason))
        return outputs

    return run


def compile_graph(
    captured: GraphModule,
    examples: Sequence[Any],
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
    name: str | None = None,
) -> Callable[..., Any]:
    """What `backend="kiln"` names. The last three arguments are those of `torch.compile`."""
    given = {str(key): str(value) for key, value in (options or {}).items()}
    parsed = _native.Options(given | ({"mode": mode} if mode else {}))
    try:
        lifted, held = lift_held_tensors(captured)
        partition = Partition(trace(lifted, [*examples, *held]))
        if not any(isinstance(step, Part) for step in partition.steps):
            raise Unsupported(partition.why_no_region())
        return _shared_with_kiln(_rewritten(partition, parsed), held)
    except Unsupported as refusal:
        return _left_to_pytorch(captured, str(refusal))
    except Exception as failure:  # noqa: BLE001 (whatever cannot be traced can still be run)
        _log.warning("PyTorch runs a graph that kiln could not trace: %r", failure)
        return _left_to_pytorch(captured, f"it could not be traced: {failure!r}")
