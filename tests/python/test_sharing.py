"""What stays with PyTorch, and that sharing a model with it changes nothing that a caller sees."""

import copy
import random

import pytest
import torch
import torch.nn.functional as F
from comparing import assert_alike, check, trained, watch
from kiln import _native, _region
from torch import nn


def test_an_unknown_operator_splits_the_graph():
    ran = check(lambda x: (x @ x).cumsum(0).relu() + x.tril(), torch.randn(9, 9))
    assert ran.regions == 2
    lacking = "kiln lacks this operator"
    assert ran.left == {"aten.cumsum.default": lacking, "aten.tril.default": lacking}


@pytest.mark.parametrize("dtype", [torch.float64, torch.int64, torch.complex64])
def test_other_types_stay(dtype):
    compiled = torch.compile(lambda x: x @ x + 1, backend="kiln")
    x = (9 * torch.randn(5, 5)).to(dtype)
    got, ran = watch(compiled, x)
    assert torch.equal(got, x @ x + 1)
    assert str(dtype) in ran.left["a whole graph"]


def test_other_devices_stay():
    got, ran = watch(torch.compile(F.relu, backend="kiln"), torch.empty(3, device="meta"))
    assert got.is_meta and "on meta" in ran.left["a whole graph"]


def test_empty_tensors_stay():
    check(nn.Conv2d(3, 4, 3), torch.randn(0, 3, 5, 5))
    check(lambda x: torch.cat([x[:0], x.relu()]) @ x, torch.randn(4, 4))


def test_gradients_are_pytorchs():
    model, x = nn.Sequential(nn.Linear(6, 5), nn.Tanh()), torch.randn(3, 6)
    compiled = torch.compile(model, backend="kiln")
    with torch.enable_grad():
        got, ran = watch(compiled, x)
        assert "needs gradients" in ran.left["a whole graph"]
        gradients = [torch.autograd.grad(y.sum(), model[0].weight) for y in (got, model(x))]
        assert_alike(*gradients, tolerance=0)
        model.requires_grad_(False)
        assert check(model, x, compiled=compiled).regions == 1
        assert check(model, x.requires_grad_(), compiled=compiled).regions == 0


def test_a_model_that_switches_gradients_off_runs_in_kiln():
    linear = nn.Linear(6, 5)

    def model(x):
        with torch.no_grad():
            return linear(x).cumsum(0) * linear.bias.cumsum(0)

    with torch.enable_grad():
        assert check(model, torch.randn(3, 6)).regions == 2
        assert torch.is_grad_enabled()


def test_training_updates_statistics_and_draws_the_same_numbers():
    model = nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4), nn.Dropout(), nn.Conv2d(4, 4, 1))
    twin, x = copy.deepcopy(model), torch.randn(2, 3, 5, 5)
    compiled = torch.compile(model, backend="kiln")
    for is_training in (False, True, True, False):
        results = []
        for each in (compiled, twin):
            torch.manual_seed(1)
            results.append(each.train(is_training)(x))
        assert_alike(*results)
    assert_alike(model.state_dict(), twin.state_dict())


def test_outputs_alias_as_in_pytorch():
    def model(x):
        y = x @ x
        return x, x[1:], x.clone(), y, y.t(), y[2:, ::2], y + 0, y.clone(), y

    def sharing(tensors):
        places = [each.untyped_storage().data_ptr() for each in tensors]
        return [(places.index(p), t.storage_offset()) for p, t in zip(places, tensors, strict=True)]

    x = torch.randn(6, 6)
    got, ran = watch(torch.compile(model, backend="kiln"), x)
    assert_alike(got, model(x))
    assert ran.regions == 1 and sharing([x, *got]) == sharing([x, *model(x)])


def test_inputs_may_have_any_strides():
    x = torch.randn(4, 8, 12, 12)
    for view in (x[1:, :, ::2, 3:], x.transpose(0, 3), x[:1, :, :1].expand(2, -1, 5, -1)):
        assert check(nn.Conv2d(8, 8, 3), view).regions == 1


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a @ b / 4,
    lambda a, b: a.t(),
    lambda a, b: a[:, :],
    lambda a, b: a.clone(),
    lambda a, b: a.relu_(),
    lambda a, b: a.mul_(0.5),
    lambda a, b: a.add_(b.tanh()),
    lambda a, b: a.cumsum(0),
    lambda a, b: a.tril_(),
    lambda a, b: (a[1].neg_(), b)[1],
    lambda a, b: (a + 1).t_(),
    lambda a, b: torch.ones(4, 4),
]


@pytest.mark.parametrize("seed", range(25))
def test_drawn_programs_of_views_and_writes(seed):
    draw = random.Random(seed)
    program = [
        (draw.choice(STEPS), draw.randint(max(known - 3, 0), known), draw.randint(0, known))
        for known in range(1, 15)
    ]
    kept = [15, *draw.sample(range(15), 2)]

    def model(x, y):
        values = [x, y]
        for step, a, b in program:
            values.append(step(values[a], values[b]))
        return [values[index] for index in kept]

    check(model, torch.randn(4, 4), torch.randn(4, 4))


def test_sizes_that_depend_on_data():
    def model(x):
        return (x[(x @ x)[:, 0] > 0] * 2).sum(0) @ x

    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert check(model, torch.randn(9, 9)).regions == 2


def test_pytorch_runs_a_region_that_kiln_refuses(monkeypatch, caplog):
    def refuse(*_):
        raise _native.Error("not today")

    monkeypatch.setattr(_region.Region, "_graph_for", refuse)
    model = trained(
        nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.Flatten())
    )
    ran = check(model, torch.randn(2, 3, 6, 6), dynamic=True)
    assert ran.left["a region"] == "not today" and "not today" in caplog.text
