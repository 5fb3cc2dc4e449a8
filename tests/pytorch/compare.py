"""Compares kiln with PyTorch.

tasks:
  check        results of <kiln/quantized.hpp> and the quantized convolutions (the default)
  time         their speed
  sizes        the cost of changing image sizes
  fixtures     rewrites the tests' fixtures
  matmul       the speed of f32 times f16 weights, against FBGEMM
  resnet       results of examples/classify on photographs; needs safetensors
  resnet-time  its speed, also against ONNX Runtime; needs onnx and onnxruntime as well
"""

from __future__ import annotations

import argparse
import collections
import ctypes
import random
import re
import resource
import statistics
import sys
import warnings
from pathlib import Path

import bridge
import cases
import products
import resnet
import torch
from cases import Case, Quantized
from timing import alternate, microseconds

TESTS = Path(__file__).resolve().parent.parent
FIXTURES = TESTS / "gtests/quantized/pytorch_cases.inc"
TYPE_NAMES = {torch.uint8: "u8", torch.int8: "s8", torch.float32: "f32"}
VARIED_LAYERS = ("mb1ic64ih64oc64kh3ph1", "mb1ic64ih64oc256kh1ph0", "g96mb1ic96ih64oc96kh3ph1")


def steps_between(a: torch.Tensor, b: torch.Tensor) -> float:
    """The largest difference. For f32 a step is 1e-5 of the largest value."""
    if a.shape != b.shape:
        return float("inf")
    step = 1e-5 * max(b.abs().max().item(), 1.0) if a.is_floating_point() else 1.0
    return (a.double() - b.double()).abs().nan_to_num(float("inf")).max().item() / step


def kiln_result(library: ctypes.CDLL, case: Case, dims: torch.Size) -> torch.Tensor:
    values = cases.channels_last(torch.full(dims, 77, dtype=case.type))
    bridge.Layer(library, case, Quantized(values, case.scale, case.zero_point))()
    return values


def check(library: ctypes.CDLL, count: int) -> int:
    """Where an operator contradicts PyTorch's own float computation, the latter decides."""
    steps = collections.defaultdict(list)
    for seed in range(count):
        case = cases.draw(seed, small=False)
        name, engine = f"seed {seed}, {case.operator} on {case.engine}", case.engine
        expected, real = cases.pytorch_result(case), cases.float_result(case)
        if (own := steps_between(expected, real)) > 1:
            print(f"{name}: PyTorch is {own:g} steps from its float computation, which is used")
            expected, engine = real, "float"
        worst = steps_between(kiln_result(library, case, expected.shape), expected)
        steps[case.operator, engine].append(worst)
        if worst > 1:
            print(f"{name}: kiln is {worst:g} steps off")
    print(f"{'operator':24}{'engine':12}{'cases':>6}{'most steps':>12}")
    for (operator, engine), all_steps in steps.items():
        print(f"{operator:24}{engine:12}{len(all_steps):6}{max(all_steps):12.2f}")
    failed = sum(step > 1 for all_steps in steps.values() for step in all_steps)
    print(f"PyTorch {torch.__version__}: {count} cases, {failed} failed")
    return int(failed > 0)


def braced(values: torch.Tensor | list[int] | torch.Size | None) -> str:
    if isinstance(values, torch.Tensor):
        return "{" + ",".join(f"{v:.9g}" for v in values.flatten().tolist()) + "}"
    return "{" + ",".join(map(str, values or [])) + "}"


def fixture(case: Case) -> str:
    def tensor(t: Quantized | None) -> str:
        if t is None:
            return "{}"
        kind = TYPE_NAMES[t.values.dtype]
        return (
            f"{{{kind},{braced(t.values.shape)},{t.scale:.9g},{t.zero_point},{braced(t.values)}}}"
        )

    lists = map(braced, (case.stride, case.padding, case.padding_end, case.dilation))
    activation = cases.ACTIVATIONS[case.activation]
    transposed = str(case.transposed).lower()
    fields = (
        f'"{case.operator} on {case.engine}"',
        f"{{{','.join(lists)},{case.groups},{transposed},{braced(case.output_padding)}}}",
        f"{{algorithm::{activation.algorithm},{activation.alpha:.9g},{activation.beta:.9g}}}",
        f"{{{braced(case.scales)},{braced(case.zero_points)}}},{braced(case.bias)}",
        tensor(Quantized(case.weights, 1.0, 0)),
        tensor(case.input),
        tensor(case.add),
        tensor(Quantized(cases.pytorch_result(case), case.scale, case.zero_point)),
    )
    return "{" + ",\n ".join(fields) + "},\n"


def write_fixtures() -> int:
    header = (
        f"// Results of PyTorch {torch.__version__}, from `scripts/compare-pytorch fixtures`.\n"
    )
    count = len(cases.OPERATORS) + 9
    FIXTURES.write_text(header + "".join(fixture(cases.draw(-1 - s, True)) for s in range(count)))
    print(f"wrote {count} cases to {FIXTURES}")
    return 0


def network_layer(descriptor: str) -> Case:
    """A square conv2d with ReLU, bias, per-channel scales and a zero point."""
    size = {"g": 1, "sh": 1} | {k: int(v) for k, v in re.findall(r"([a-z]+)(\d+)", descriptor)}
    dims = [size["mb"], size["ic"], size["ih"], size["ih"]]
    outputs, kernel, padding = size["oc"], [size["kh"]] * 2, [size["ph"]] * 2
    return Case(
        "conv2d_relu",
        "fbgemm",
        Quantized(cases.channels_last(torch.randint(0, 128, dims, dtype=torch.uint8)), 0.03125, 5),
        torch.randint(-128, 128, [outputs, size["ic"] // size["g"], *kernel], dtype=torch.int8),
        scales=torch.rand(outputs) * 0.002 + 0.001,
        zero_points=torch.zeros(outputs, dtype=torch.int32),
        bias=torch.randn(outputs),
        stride=[size["sh"]] * 2,
        padding=padding,
        padding_end=padding,
        dilation=[1, 1],
        output_padding=[0, 0],
        groups=size["g"],
        activation="relu",
        scale=0.125,
    )


def time_network(library: ctypes.CDLL, network: str) -> None:
    def row(name: str, ours: float, theirs: float) -> None:
        print(f"{name:44}{ours:10.1f}{theirs:12.1f}{theirs / ours:8.2f}")

    print(f"{network:44}{'kiln, µs':>10}{'fbgemm, µs':>12}{'ratio':>8}")
    ours = theirs = 0.0
    layers = (TESTS / "benchdnn/inputs" / network).read_text()
    for descriptor, repeats in re.findall(r'(\w+)n"[^"]*\*(\d+)"', layers):
        case = network_layer(descriptor)
        times = alternate(bridge.Layer(library, case, None), cases.prepared_operator(case))
        row(descriptor, *times)
        ours += int(repeats) * times[0]
        theirs += int(repeats) * times[1]
    row(f"{network}, {torch.get_num_threads()} threads", ours, theirs)


def resident_kilobytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 1024


def vary_sizes(library: ctypes.CDLL, descriptor: str) -> None:
    """What a call at a new size takes beyond the next call at that size, and the memory in use."""
    case = network_layer(descriptor)
    layer, rng = bridge.Layer(library, case, None), random.Random(1)
    print(f"{descriptor:28}{'resident, kB':>14}{'a new size adds, µs: median':>30}{'mean':>8}")
    for done in range(2000, 10001, 2000):
        extra = []
        for _ in range(2000):
            layer.call.contents.input.dims[2:4] = rng.randint(4, 64), rng.randint(4, 64)
            first = microseconds(layer)
            extra.append(first - microseconds(layer))
        median, mean = statistics.median(extra), statistics.fmean(extra)
        print(f"{done:22} sizes{resident_kilobytes():14}{median:30.1f}{mean:8.1f}")


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/compare-pytorch",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--bridge", required=True, help=argparse.SUPPRESS)
    tasks = ["check", "time", "sizes", "fixtures", "matmul", "resnet", "resnet-time"]
    parser.add_argument("task", nargs="?", choices=tasks, default="check", metavar="TASK")
    parser.add_argument(
        "--model",
        default=str(TESTS.parent / ".deps/models/resnet50.safetensors"),
        help="a file from scripts/get-resnet; the default is its ResNet-50",
    )
    parser.add_argument(
        "--photos",
        nargs="+",
        help="JPEG or PNG files; the default is those of scikit-image and scikit-learn",
    )
    parser.add_argument("--cases", type=int, default=1080, help="how many cases to check")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", message=".*deprecated.*")
    if options.task == "fixtures":
        return write_fixtures()
    library = bridge.load(options.bridge)
    if options.task == "check":
        return check(library, options.cases)
    if options.task == "matmul":
        return products.time_products(library)
    if options.task == "resnet":
        return resnet.check(library, options.model, options.photos or resnet.sample_photos())
    if options.task == "resnet-time":
        return resnet.time_rivals(library, options.model)
    if options.task == "sizes":
        for descriptor in VARIED_LAYERS:
            vary_sizes(library, descriptor)
        return 0
    for network in ("resnet50", "mobilenet_v2"):
        time_network(library, network)
    return 0


if __name__ == "__main__":
    sys.exit(main())
