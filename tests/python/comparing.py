"""Runs a model in kiln and in eager PyTorch, and compares what comes back."""

from dataclasses import dataclass

import torch
from kiln._explain import observe
from torch.utils._pytree import tree_leaves, tree_map_only


def error_of(got, expected):
    """Relative, in the L2 norm."""
    size = expected.double().norm().clamp_min(1e-30)
    return float((got.double() - expected.double()).norm() / size)


def assert_alike(got, expected, tolerance=1e-5):
    for ours, theirs in zip(tree_leaves(got), tree_leaves(expected), strict=True):
        if not torch.is_tensor(theirs):
            assert ours == theirs
            continue
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        assert ours.stride() == theirs.stride()
        assert ours.requires_grad == theirs.requires_grad
        finite = theirs.isfinite()
        torch.testing.assert_close(ours[~finite], theirs[~finite], equal_nan=True)
        assert error_of(ours[finite].detach(), theirs[finite].detach()) <= tolerance


@dataclass
class Ran:
    """Who did what in one call."""

    steps: list[str]  # kiln's, each with the operators that it fused
    regions: int
    left: dict[str, str]  # PyTorch's operators, with the reasons

    def computed_in_pytorch(self):
        return {what: why for what, why in self.left.items() if "must share" not in why}


def watch(compiled, *inputs):
    result, parts = observe(lambda: compiled(*inputs))
    reports = [part.report for part in parts if part.report]
    steps = [step.what for report in reports for step in report.steps]
    return result, Ran(steps, len(reports), {p.what: p.reason for p in parts if not p.report})


def check(model, *inputs, tolerance=1e-5, compiled=None, **arguments):
    """Also compares what became of the inputs."""
    compiled = compiled or torch.compile(model, backend="kiln", **arguments)
    copies = tree_map_only(torch.Tensor, _copied, inputs)
    got, ran = watch(compiled, *inputs)
    assert_alike(got, model(*copies), tolerance)
    assert_alike(inputs, copies, tolerance)
    return ran


def check_in_kiln(model, *inputs, **arguments):
    ran = check(model, *inputs, **arguments)
    assert (ran.regions, ran.computed_in_pytorch()) == (1, {})
    return ran


def _copied(x):
    """With the same strides, even where they leave gaps or repeat elements."""
    whole = torch.empty(0, dtype=x.dtype).set_(x.untyped_storage().clone())
    return whole.as_strided(x.shape, x.stride(), x.storage_offset()).requires_grad_(x.requires_grad)


def trained(model):
    """In inference mode, with normalizations that do more than their initial identity."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.ndim == 1:
            is_positive = name.endswith(("running_var", "weight"))
            tensor.uniform_(*((0.5, 1.5) if is_positive else (-0.5, 0.5)))
    return model.eval()
