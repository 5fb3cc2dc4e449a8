"""Translators of products, normalizations, reductions and pooling."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from torch.fx import Node

from kiln._operators import translates
from kiln._pointwise import scaled
from kiln._recipe import (
    FLOATS,
    Numbers,
    Op,
    Operand,
    Size,
    Sizes,
    binary,
    converted,
    dtype,
    eltwise,
    need,
    op,
    rank,
    reshaped,
    shape,
    sliced,
)


@translates("convolution")
def _convolution(
    out: Node,
    x: Node,
    weights: Node,
    bias: Node | None,
    strides: list[int],
    pads: list[int],
    dilations: list[int],
    is_transposed: bool,
    output_padding: list[int],
    groups: int,
) -> Op:
    need(rank(x) in (3, 4, 5) and dtype(x) == dtype(weights), "its operands do not match")
    window = {"strides": strides, "dilations": dilations, "pads_begin": pads, "pads_end": pads}
    if is_transposed:
        window["output_padding"] = output_padding
    name = "deconvolution" if is_transposed else "convolution"
    return op(name, x, weights, bias, groups=groups, **window)


@translates("mm", "bmm", "mv", "dot")
def _matmul(out: Node, a: Node, b: Node) -> Op:
    need(dtype(a) == dtype(b), "its operands do not match")
    return op("matmul", a, b)


@translates("addmm", "baddbmm", "addmv")
def _add_matmul(out: Node, c: Node, a: Node, b: Node, beta: Any, alpha: Any) -> Operand:
    need(dtype(c) == dtype(a), "its operands do not match")
    product = scaled(_matmul(out, a, b), alpha, dtype(out))
    return product if beta == 0 else binary("add", product, scaled(c, beta, dtype(out)))


@translates("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    out: Node, q: Node, k: Node, v: Node, dropout: float, causal: bool, mask: Any, scale: Any
) -> list[Op]:
    need(dropout == 0, "it has dropout")
    need(scale != 0, "its scale is 0")
    return [op("attention", q, k, v, mask, alpha=scale or 0.0, is_causal=causal)]


@translates("_transformer_encoder_layer_fwd")
def _encoder_layer(out: Node, x: Node, width: int, heads: int, *given: Any) -> Op:
    """What `torch.nn.TransformerEncoderLayer` calls in inference."""
    projections, (uses_gelu, normalizes_first, epsilon) = given[:4], given[4:7]
    norms, feed_forward, (mask, mask_kind) = given[7:11], given[11:15], given[15:]
    need(mask is None or mask_kind == 2, "its mask is not one for each head")

    def linear(y: Operand, weights: Node, bias: Node) -> Op:
        return binary("add", op("matmul", y, op("transpose", weights)), bias)

    def attend(y: Operand) -> Op:
        packed = reshaped(linear(y, *projections[:2]), [*shape(x)[:2], 3 * heads, width // heads])
        by_head = op("transpose", packed, axes=[0, 2, 1, 3])
        q, k, v = (sliced(by_head, 1, part * heads, (part + 1) * heads) for part in range(3))
        kept = None if mask is None else binary("eq", mask, Numbers(0, dtype(mask)))
        by_step = op("transpose", op("attention", q, k, v, kept), axes=[0, 2, 1, 3])
        return linear(reshaped(by_step, shape(x)), *projections[2:])

    def feed(y: Operand) -> Op:
        hidden = eltwise("gelu_erf" if uses_gelu else "relu", linear(y, *feed_forward[:2]))
        return linear(hidden, *feed_forward[2:])

    def residual(y: Operand, block: Callable[[Operand], Op], scale: Node, shift: Node) -> Op:
        def normalized(z: Operand) -> Op:
            return op("layer_norm", z, scale, shift, axis=-1, epsilon=epsilon)

        if normalizes_first:
            return binary("add", block(normalized(y)), y)
        return normalized(binary("add", block(y), y))

    return residual(residual(x, attend, *norms[:2]), feed, *norms[2:])


@translates("_softmax")
def _softmax(out: Node, x: Node, axis: int, *_: Any, algorithm: str = "softmax_accurate") -> Op:
    need(rank(x) > 0, "its tensor has no axes")
    return op("softmax", converted(x, dtype(out)), axis=axis, algorithm=algorithm)


translates("_log_softmax")(partial(_softmax, algorithm="softmax_log"))


@translates("_safe_softmax")
def _safe_softmax(out: Node, x: Node, axis: int, *_: Any) -> Op:
    """A row that is masked whole gives zeros."""
    largest = op("reduce", x, reduction="max", axes=[axis], keeps_axes=True)
    is_masked = binary("eq", largest, Numbers(-math.inf, dtype(x)))
    return op("select", is_masked, Numbers(0, dtype(out)), _softmax(out, x, axis))


@translates("native_batch_norm", "_native_batch_norm_legit")
def _batch_norm(
    out: Node,
    x: Node,
    scale: Node | None,
    shift: Node | None,
    mean: Node | None,
    variance: Node | None,
    is_training: bool,
    momentum: float,
    epsilon: float,
) -> list[Op]:
    if not is_training:
        return [op("batch_norm", x, scale, shift, mean, variance, epsilon=epsilon)]
    # Instance normalization arrives as a batch of one, with every image's channels side by side.
    need(mean is None and shape(x)[0] == 1, "it takes statistics of the batch; call model.eval()")
    return [op("group_norm", x, scale, shift, groups=0, epsilon=epsilon)]


@translates("_native_batch_norm_legit_no_training")
def _inference_batch_norm(out: Node, *given: Any) -> list[Op]:
    return _batch_norm(out, *given[:5], False, *given[5:])


@translates("native_layer_norm")
def _layer_norm(
    out: Node, x: Node, sizes: list[Size], scale: Node | None, shift: Node | None, epsilon: float
) -> list[Op]:
    return [op("layer_norm", x, scale, shift, axis=-len(sizes), epsilon=epsilon)]


@translates("native_group_norm")
def _group_norm(out: Node, x: Node, scale: Node | None, shift: Node | None, *rest: Any) -> list[Op]:
    groups, epsilon = rest[-2:]
    return [op("group_norm", x, scale, shift, groups=groups, epsilon=epsilon)]


def _reduce(name: str, out: Node, x: Node, axes: list[int] | None, keeps_axes: bool, *_: Any) -> Op:
    need(dtype(x) in FLOATS and rank(x) > 0, "it does not reduce an array of floats")
    source = converted(x, dtype(out))
    return op("reduce", source, reduction=name, axes=axes or [], keeps_axes=keeps_axes)


translates("mean.dim")(partial(_reduce, "mean"))
translates("sum.dim_IntList")(partial(_reduce, "sum"))
translates("amax")(partial(_reduce, "max"))
translates("amin")(partial(_reduce, "min"))
translates("mean")(lambda out, x, _: _reduce("mean", out, x, None, False))
translates("sum")(lambda out, x, _: _reduce("sum", out, x, None, False))


@translates("linalg_vector_norm")
def _norm(out: Node, x: Node, order: float, axes: list[int] | None, keeps_axes: bool, _: Any) -> Op:
    need(order in (1, 2), f"its order is {order}")
    return _reduce(f"norm_l{order:g}", out, x, axes, keeps_axes)


@translates("var.correction")
def _variance(out: Node, x: Node, axes: list[int] | None, correction: Any, keeps_axes: bool) -> Op:
    squares = eltwise("square", binary("sub", x, _reduce("mean", out, x, axes, True)))
    count = math.prod(shape(x)[axis] for axis in axes or range(rank(x)))
    need(correction in (None, 0, 1) and dtype(x) == FLOATS[0], "it is an unusual variance")
    total = op("reduce", squares, reduction="sum", axes=axes or [], keeps_axes=keeps_axes)
    return binary("div", total, converted(count - int(correction != 0), dtype(out)))


def _on_images(axes: int, x: Node, compute: Callable[[Operand], Op]) -> Op:
    """PyTorch's pooling also takes one image without the batch's axis."""
    if rank(x) == axes + 2:
        return compute(x)
    return op("squeeze", compute(op("unsqueeze", x, axes=[0])), axes=[0])


def _pool(
    axes: int, x: Node, kernel: list[int], strides: list[int], pads: list[int], **rest: Any
) -> Op:
    kernel = list(kernel) * axes if len(kernel) == 1 else kernel
    window = {"kernel": kernel, "strides": strides or kernel, "pads_begin": pads, "pads_end": pads}
    return _on_images(axes, x, lambda images: op("pooling", images, **window, **rest))


def _max_pool(axes: int, out: Node, x: Node, *given: Any) -> list[Op]:
    kernel, strides, pads, dilations, rounds_up = given
    rest = {"algorithm": "pooling_max", "dilations": dilations, "rounds_up": rounds_up}
    return [_pool(axes, x, kernel, strides, pads, **rest)]


def _average_pool(axes: int, out: Node, x: Node, *given: Any) -> Op:
    kernel, strides, pads, rounds_up, counts_padding, divisor = given
    need(divisor is None, "it has a divisor of its own")
    algorithm = f"pooling_avg_{'include' if counts_padding else 'exclude'}_padding"
    return _pool(axes, x, kernel, strides, pads, algorithm=algorithm, rounds_up=rounds_up)


def _adaptive_pool(name: str, axes: int, out: Node, x: Node, _: Any) -> Op:
    sizes = Sizes(shape(out)[-axes:])
    return _on_images(axes, x, lambda images: op("adaptive_pooling", images, sizes, algorithm=name))


def _adaptive_max_pool(*given: Any) -> list[Op]:
    return [_adaptive_pool("pooling_max", *given)]


for _axes in (2, 3):
    translates(f"max_pool{_axes}d_with_indices")(partial(_max_pool, _axes))
    translates(f"avg_pool{_axes}d")(partial(_average_pool, _axes))
    translates(f"adaptive_max_pool{_axes}d")(partial(_adaptive_max_pool, _axes))
    translates(f"_adaptive_avg_pool{_axes}d")(
        partial(_adaptive_pool, "pooling_avg_exclude_padding", _axes)
    )
