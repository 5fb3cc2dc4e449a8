"""Times f32 activations times packed f16 weights, in kiln and in FBGEMM."""

from __future__ import annotations

import ctypes
import re
import statistics
from pathlib import Path

import bridge
import torch
from timing import alternate

SHAPES = Path(__file__).resolve().parent.parent / "benchdnn/inputs/linear"


def time_product(library: ctypes.CDLL, m: int, n: int, k: int) -> list[float]:
    """The microseconds of kiln and FBGEMM, whose results must agree."""
    src, weights, dst = torch.randn(m, k), torch.randn(n, k), torch.empty(m, n)
    ours = bridge.Task(library, "half_product", m, n, k, src, weights, dst)
    packed = torch.ops.quantized.linear_prepack_fp16(weights, None)
    theirs = torch.ops.quantized.linear_dynamic_fp16.default
    times = alternate(ours, lambda: theirs(src, packed))
    torch.testing.assert_close(dst, theirs(src, packed), rtol=0, atol=1e-6 * k)
    return times


def time_products(library: ctypes.CDLL) -> int:
    torch.backends.quantized.engine = "fbgemm"
    overheads = time_product(library, 1, 16, 16)
    print(
        "Call overhead, which is the time of a 1x16:16x16 product, is taken off each time:\n"
        f"{overheads[0]:.1f} µs for kiln through ctypes, {overheads[1]:.1f} for FBGEMM through "
        "quantized.linear_dynamic_fp16.\n"
        "For AVX2, set KILN_MAX_CPU_ISA=AVX2 and FBGEMM_ENABLE_INSTRUCTIONS=AVX2.\n"
    )
    print(f"{'':24}{'kiln, µs':>10}{'fbgemm, µs':>12}{'ratio':>8}")
    ratios = []
    for shape in re.finditer(r"(\d+)x(\d+):\d+x(\d+)", SHAPES.read_text()):
        m, k, n = map(int, shape.groups())
        ours, theirs = (t - less for t, less in zip(time_product(library, m, n, k), overheads))
        ratios.append(theirs / ours)
        print(f"{shape[0]:24}{ours:10.1f}{theirs:12.1f}{ratios[-1]:8.2f}")
    print(
        f"geometric mean, {torch.get_num_threads()} threads: {statistics.geometric_mean(ratios):.2f}"
    )
    return 0
