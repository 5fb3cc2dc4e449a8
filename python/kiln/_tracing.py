"""Lowers the graph that Dynamo captured to the ATen operators that eager PyTorch would call."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import torch
from torch._guards import detect_fake_mode
from torch._prims_common import suggest_memory_format
from torch.fx import Graph, GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._pytree import tree_leaves

from kiln._recipe import need

_RESAMPLERS = {
    "nearest": "upsample_nearest",
    "nearest-exact": "_upsample_nearest_exact",
    "linear": "upsample_linear",
    "bilinear": "upsample_bilinear",
    "trilinear": "upsample_trilinear",
}


def _interpolate(
    input: torch.Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> torch.Tensor:
    """Stands in for PyTorch's function, whose tracing would fix the sizes of the image."""
    if antialias or mode not in _RESAMPLERS:
        return torch.nn.functional.interpolate(
            input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias
        )
    axes = input.ndim - 2

    def for_each_axis(given: Any) -> list[Any]:
        return list(given) if isinstance(given, list | tuple) else [given] * axes

    scales = for_each_axis(scale_factor)
    if size is None:
        size = [torch.sym_int(old * by) for old, by in zip(input.shape[2:], scales, strict=True)]
    corners = [bool(align_corners)] if "linear" in mode else []
    resample = getattr(torch.ops.aten, f"{_RESAMPLERS[mode]}{axes}d").default
    return resample(
        input, for_each_axis(size), *corners, *([] if recompute_scale_factor else scales)
    )


def _batch_norm(input: torch.Tensor, *args: Any, **kwargs: Any) -> torch.Tensor:
    """With the strides of eager PyTorch, which its fake tensors do not predict."""
    result = torch.nn.functional.batch_norm(input, *args, **kwargs)
    return result.contiguous(memory_format=suggest_memory_format(input))


def _roll(input: torch.Tensor, shifts: Any, dims: Any = ()) -> torch.Tensor:
    """Likewise."""
    layout = torch.contiguous_format if dims == () else suggest_memory_format(input)
    return torch.roll(input, shifts, dims).contiguous(memory_format=layout)


# By function, or by the name of a method.
_STAND_INS: dict[Any, Any] = {
    torch.nn.functional.interpolate: _interpolate,
    torch.nn.functional.batch_norm: _batch_norm,
    torch.roll: _roll,
    "roll": _roll,
}


class _Tracer(Interpreter):
    def run_node(self, node: Node) -> Any:
        if node.op not in ("call_function", "call_method") or node.target not in _STAND_INS:
            return super().run_node(node)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        return _STAND_INS[node.target](*args, **kwargs)


def _check(captured: GraphModule) -> None:
    """Refuses the graphs that ATen operators alone would not reproduce."""
    need(not torch._C._are_functorch_transforms_active(), "it runs under a torch.func transform")
    need(torch.autograd.forward_ad._current_level < 0, "it needs gradients")
    inputs = {id(node.meta.get("example_value")) for node in inputs_of(captured)}
    for node in captured.graph.nodes:
        for value in tree_leaves(node.meta.get("example_value")):
            if not isinstance(value, torch.Tensor):
                continue
            need(value.device.type == "cpu", f"it has a tensor on {value.device}")
            is_plain = isinstance(value, torch._subclasses.FakeTensor)
            need(is_plain, f"it has a tensor of the class {type(value).__name__}")
            # Without gradients, weights and their views still say that they require them.
            if value.requires_grad and node.op != "placeholder":
                is_weight = value.grad_fn is None and (id(value) in inputs or value._is_view())
                need(is_weight, "it needs gradients; call it under torch.no_grad()")


def _fix_floats(traced: GraphModule) -> None:
    """With `dynamic=True`, even a ReLU6's bounds are inputs. Its kernel needs them as constants.

    Reading such a float makes PyTorch compile again if it changes. Arithmetic takes any float.
    """
    aten = torch.ops.aten
    for node in traced.graph.find_nodes(
        op="call_function", target=aten._local_scalar_dense.default
    ):
        value = node.meta.get("val")
        if not isinstance(value, torch.SymFloat) or not value.node.has_hint():
            continue
        for user in list(node.users):
            packet = getattr(user.target, "overloadpacket", None)
            if packet not in (None, aten.add, aten.sub, aten.mul, aten.div):
                user.replace_input_with(node, float(value))  # type: ignore[arg-type]


def inputs_of(module: GraphModule) -> list[Node]:
    return list(module.graph.find_nodes(op="placeholder"))


def lift_held_tensors(captured: GraphModule) -> tuple[GraphModule, list[torch.Tensor]]:
    """The graph with the tensors that it holds as its last inputs, and those tensors.

    Dynamo leaves the weights in the graph if Inductor's `freezing` is on, whatever the backend.
    """
    attributes = captured.graph.find_nodes(op="get_attr")
    values = {node: attrgetter(node.target)(captured) for node in attributes}
    held = {node: value for node, value in values.items() if torch.is_tensor(value)}
    if not held:
        return captured, []
    graph = Graph()
    new = {node: graph.node_copy(node) for node in inputs_of(captured)}
    for node in held:
        new[node] = graph.placeholder(node.name)
        new[node].meta = node.meta | {"is_held": True}
    graph.output(graph.graph_copy(captured.graph, new))
    return GraphModule(captured, graph), list(held.values())


def trace(captured: GraphModule, examples: Sequence[Any]) -> GraphModule:
    """The graph in ATen operators, to be run without autocast and without gradients."""
    _check(captured)
    for example in examples:
        is_plain = type(example) in (torch.Tensor, torch.nn.Parameter)
        need(is_plain or isinstance(example, torch.SymInt | int), f"it takes a {type(example)}")
    mode = detect_fake_mode(examples)
    assert mode is not None, "Dynamo provides one"
    fakes = [
        mode.from_tensor(each, static_shapes=node.meta.get("is_held"))
        if torch.is_tensor(each)
        else each
        for node, each in zip(inputs_of(captured), examples, strict=True)
    ]

    # Tracing runs the graph's switches of these modes for real, and records none.
    modes = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")
    try:
        with mode:
            traced = make_fx(lambda *inputs: _Tracer(captured).run(*inputs))(*fakes)
        after = torch.is_grad_enabled(), torch.is_autocast_enabled("cpu")
        need(after == modes, "it switches gradients or autocast for its caller")
    finally:
        torch.set_grad_enabled(modes[0])
        torch.set_autocast_enabled("cpu", modes[1])

    for old, new, example in zip(inputs_of(captured), inputs_of(traced), examples, strict=True):
        is_static = "is_held" in old.meta or "_dynamo_static_input_type" in old.meta.get(
            "tensor_dict", {}
        )
        new.meta["is_weight"] = is_static or isinstance(example, torch.nn.Parameter)
    _fix_floats(traced)
    return traced
