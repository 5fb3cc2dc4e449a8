"""Says what kiln does with a model."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch

from kiln._backend import Timed, compile_graph, timeline


def observe(call: Callable[[], Any]) -> tuple[Any, list[Timed]]:
    """The result of a call, and the parts of the compiled graphs that it ran."""
    parts: list[Timed] = []
    token = timeline.set(parts)
    try:
        return call(), parts
    finally:
        timeline.reset(token)


def _in_kiln(regions: list[Timed]) -> Iterator[str]:
    for number, region in enumerate(regions, 1):
        report = region.report
        assert report is not None
        yield f"In kiln, region {number} of {len(regions)}: {region.milliseconds:.3f} ms"
        rows = [("ms", "operators", "result", "implementation", "last node")]
        for step in report.steps:
            last = step.names[-1] if step.names else ""
            time_taken = f"{step.milliseconds:.3f}"
            rows.append((time_taken, step.what, step.result, step.implementation, last))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for first, *rest in rows:
            yield "  ".join([f"{first:>10}", *map(str.ljust, rest, widths[1:])]).rstrip()
        yield (
            f"  Weights: {report.plain_weights_bytes / 1e6:.1f} MB, packed into "
            f"{report.packed_weights_bytes / 1e6:.1f} MB. Tensors between the steps: "
            f"{report.arena_bytes / 1e6:.1f} MB.\n"
        )


def _in_pytorch(parts: list[Timed]) -> Iterator[str]:
    alike: dict[tuple[str, str], list[float]] = defaultdict(list)
    for part in parts:
        alike[part.what, part.reason].append(part.milliseconds)
    yield "In PyTorch:" if parts else "Nothing that was compiled stayed with PyTorch."
    for (what, reason), times in sorted(alike.items(), key=lambda item: -sum(item[1])):
        yield f"{sum(times):10.3f}  {len(times)} x {what}: {reason}"


def explain(
    model: Callable[..., Any],
    *inputs: Any,
    options: Mapping[str, Any] | None = None,
    **named_inputs: Any,
) -> None:
    """Prints what kiln runs and fuses, the time of each part, and what stays with PyTorch and why.

    It compiles the model with these `options`, and calls it three times under `torch.no_grad()`.
    """
    model = getattr(model, "_orig_mod", model)
    compiled = torch.compile(model, backend=compile_graph, options=dict(options or {}))
    with torch.no_grad():
        for _ in range(2):
            start = time.perf_counter()
            compiled(*inputs, **named_inputs)
            whole = (time.perf_counter() - start) * 1e3
        _, parts = observe(lambda: compiled(*inputs, **named_inputs))

    regions = [part for part in parts if part.report]
    print(*_in_kiln(regions), *_in_pytorch([p for p in parts if not p.report]), sep="\n")
    in_kiln, compiled_time = (sum(p.milliseconds for p in each) for each in (regions, parts))
    print(
        f"\nA call takes {whole:.3f} ms with {torch.get_num_threads()} threads. Of the time in "
        f"compiled graphs, {in_kiln / (compiled_time or 1):.1%} is in kiln."
    )
    weights = model.parameters() if isinstance(model, torch.nn.Module) else ()
    if torch.is_grad_enabled() and any(weight.requires_grad for weight in weights):
        print("Call it under torch.no_grad(): what needs gradients stays with PyTorch.")
