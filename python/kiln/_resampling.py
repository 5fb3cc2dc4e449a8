"""Translators of `interpolate`, wherever kiln would read the same pixels as PyTorch."""

import math
from fractions import Fraction
from functools import partial
from typing import Any

import sympy
import torch
from torch.fx import Node

from kiln._operators import translates
from kiln._recipe import Numbers, Op, Size, Sizes, need, op, shape


def _resize(out: Node, x: Node, scales: tuple[Any, ...], **how: str) -> Op:
    given = None
    if any(scale is not None for scale in scales):
        need(all(isinstance(scale, float) and scale > 0 for scale in scales), "its scales change")
        for old, new, scale in zip(shape(x)[2:], shape(out)[2:], scales, strict=True):
            # PyTorch copies an axis that keeps its size, whatever its scale. No changing size is 1.
            may_stay = new == old if isinstance(old, int) else 1 < scale < 1.5
            need(scale == 1 or not may_stay, "a scale may leave its axis as it is")
        given = Numbers(list(scales), torch.float32)
    return op("resize", x, Sizes(shape(out)[2:]), given, **how)


def _rounds_exactly(mode: str, old: Size, new: Size, scale: float | None) -> bool:
    """kiln finds the nearest pixel by exact fractions. PyTorch's f32 now and then finds another."""
    if not isinstance(old, int) or not isinstance(new, int):
        ratio = sympy.sympify(scale or new / old)
        return ratio.is_number and math.log2(ratio).is_integer()
    factor = Fraction(scale).limit_denominator(100) if scale else Fraction(new, old)
    if scale and (float(factor) != scale or (new == 2 * old and scale != 2)):
        return False
    halves = 2 * torch.arange(new, device="cpu") + int(mode == "nearest-exact")
    exact = (halves * factor.denominator // (2 * factor.numerator)).clamp_max(old - 1)
    pixels = torch.arange(old, dtype=torch.float32, device="cpu").view(1, 1, -1)
    aten = torch.ops.aten
    resample = aten.upsample_nearest1d if mode == "nearest" else aten._upsample_nearest_exact1d
    return torch.equal(resample.default(pixels, [new], scale).flatten().long(), exact)


def _nearest(mode: str, out: Node, x: Node, _: Any, *scales: Any) -> Op:
    place, way = ("asymmetric", "down") if mode == "nearest" else ("half_pixel", "half_up")
    recipe = _resize(
        out, x, scales, algorithm="resampling_nearest", coordinates=place, rounding=way
    )
    for axis in zip(shape(x)[2:], shape(out)[2:], scales, strict=True):
        need(_rounds_exactly(mode, *axis), "PyTorch may round to other pixels at this ratio")
    return recipe


for _axes in (1, 2, 3):
    translates(f"upsample_nearest{_axes}d")(partial(_nearest, "nearest"))
    translates(f"_upsample_nearest_exact{_axes}d")(partial(_nearest, "nearest-exact"))


@translates("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d")
def _linear(out: Node, x: Node, _: Any, aligns_corners: bool, *scales: Any) -> Op:
    if aligns_corners:
        return _resize(out, x, (), algorithm="resampling_linear", coordinates="align_corners")
    return _resize(out, x, scales, algorithm="resampling_linear", coordinates="half_pixel")
