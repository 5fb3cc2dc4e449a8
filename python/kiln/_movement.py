"""Translators of the operators that move elements or view them differently, and compute nothing."""

import itertools
from functools import partial
from typing import Any

from torch.fx import Node

from kiln._operators import translates
from kiln._recipe import (
    Op,
    Operand,
    Size,
    Sizes,
    converted,
    dtype,
    need,
    op,
    rank,
    reshaped,
    shape,
    size_of,
    sliced,
)

_END = 2**63 - 1
# Each result of a split is translated with all the others, so the time grows as their square.
_MAX_PARTS = 64


@translates("alias", "detach", floats_only=False)
def _same(out: Node, x: Node, *_: Any) -> Node:
    return x


# A copy of integers alone would gain nothing in kiln.
translates("clone")(_same)


@translates("as_strided")
def _restride(out: Node, x: Node, sizes: list[Size], strides: list[Size], offset: Any) -> Node:
    """PyTorch marks a pooled pixel as channels-last by the strides of its axes of size 1."""
    old = map(size_of, x.meta["val"].stride())
    is_same = all(size == 1 or a == b for size, a, b in zip(sizes, old, strides, strict=False))
    need(offset is None and list(sizes) == shape(x) and is_same, "it reads raw memory")
    return x


@translates("view", "_unsafe_view", "_reshape_alias", floats_only=False)
def _view(out: Node, x: Node, *_: Any) -> Op:
    return reshaped(x, shape(out))


@translates("squeeze", "squeeze.dim", "squeeze.dims", floats_only=False)
def _squeeze(out: Node, x: Node, given: Any = None) -> Operand:
    if rank(out) == rank(x):
        return x
    axes = range(rank(x)) if given is None else [given] if isinstance(given, int) else given
    return op("squeeze", x, axes=[axis for axis in axes if shape(x)[axis] == 1])


@translates("unsqueeze", floats_only=False)
def _unsqueeze(out: Node, x: Node, axis: int) -> Op:
    return op("unsqueeze", x, axes=[axis])


@translates("permute", floats_only=False)
def _permute(out: Node, x: Node, axes: list[int]) -> Operand:
    return op("transpose", x, axes=[axis % rank(x) for axis in axes]) if rank(x) > 1 else x


@translates("transpose.int", "transpose", "t", floats_only=False)
def _transpose(out: Node, x: Node, first: int = 0, second: int = -1) -> Operand:
    axes = list(range(max(rank(x), 1)))
    axes[first], axes[second] = axes[second], axes[first]
    return _permute(out, x, axes)


@translates("expand", floats_only=False)
def _expand(out: Node, x: Node, *_: Any) -> Operand:
    return x if shape(out) == shape(x) else op("expand", x, Sizes(shape(out)))


@translates("slice.Tensor", floats_only=False)
def _slice(out: Node, x: Node, axis: int, start: Any, end: Any, step: Size) -> Op:
    return sliced(x, axis, 0 if start is None else start, _END if end is None else end, step)


@translates("select.int", floats_only=False)
def _select(out: Node, x: Node, axis: int, index: Size) -> Op:
    start = index % shape(x)[axis] if not isinstance(index, int) or index < 0 else index
    return op("squeeze", sliced(x, axis, start, start + 1), axes=[axis])


def _parts(one: Node) -> list[Any]:
    """All the results of the split that this is one of."""
    parts = one.all_input_nodes[0].meta["val"]
    need(len(parts) <= _MAX_PARTS, f"it gives more than {_MAX_PARTS} parts")
    return parts


@translates("split.Tensor", "split_with_sizes", "unsafe_split.Tensor", floats_only=False)
def _split(out: Node, x: Node, _: Any, axis: int) -> list[Op]:
    parts = _parts(out)
    bounds = itertools.accumulate((size_of(part.shape[axis]) for part in parts), initial=0)
    return [sliced(x, axis, start, end) for start, end in itertools.pairwise(bounds)]


@translates("unbind.int", floats_only=False)
def _unbind(out: Node, x: Node, axis: int) -> list[Op]:
    return [_select(out, x, axis, index) for index in range(len(_parts(out)))]


@translates("cat")
def _concat(out: Node, parts: list[Node], axis: int) -> Op:
    return op("concat", *(converted(part, dtype(out)) for part in parts), axis=axis)


@translates("stack")
def _stack(out: Node, parts: list[Node], axis: int) -> Op:
    slabs = [op("unsqueeze", converted(part, dtype(out)), axes=[axis]) for part in parts]
    return op("concat", *slabs, axis=axis)


@translates("roll")
def _roll(out: Node, x: Node, shifts: list[Size], axes: list[int]) -> Operand:
    need(axes, "it rolls the flattened tensor")
    rolled: Operand = x
    for shift, axis in zip(shifts, axes, strict=True):
        if (cut := -shift % shape(x)[axis]) != 0:
            parts = sliced(rolled, axis, cut, _END), sliced(rolled, axis, 0, cut)
            rolled = op("concat", *parts, axis=axis)
    return rolled


@translates("pixel_shuffle")
def _pixel_shuffle(out: Node, x: Node, factor: int) -> Op:
    split = reshaped(x, [-1, factor, factor, *shape(x)[-2:]])
    return reshaped(op("transpose", split, axes=[0, 3, 1, 4, 2]), shape(out))


@translates("pixel_unshuffle")
def _pixel_unshuffle(out: Node, x: Node, factor: int) -> Op:
    split = reshaped(x, [-1, shape(out)[-2], factor, shape(out)[-1], factor])
    return reshaped(op("transpose", split, axes=[0, 2, 4, 1, 3]), shape(out))


def _pad(fill: str, out: Node, x: Node, amounts: list[Size], value: Any = None) -> Operand:
    """PyTorch lists the beginning and the end of the last axis first."""
    if not amounts:
        return x
    axes = [-1 - pair for pair in range(len(amounts) // 2)]
    constant = None if value is None else converted(value, dtype(out))
    return op("pad", x, Sizes([*amounts[::2], *amounts[1::2]]), constant, axes=axes, fill=fill)


translates("constant_pad_nd")(partial(_pad, "constant"))
for _axes in (1, 2, 3):
    translates(f"reflection_pad{_axes}d")(partial(_pad, "reflect"))
    translates(f"replication_pad{_axes}d")(partial(_pad, "edge"))
