"""Weights are packed once, and again when they change."""

import gc
import weakref

import pytest
import torch
import torch._inductor.config
from comparing import check_in_kiln, trained
from kiln import _region
from torch import nn


def make():
    return trained(nn.Sequential(nn.Conv2d(64, 64, 3), nn.BatchNorm2d(64), nn.ReLU()))


@pytest.fixture
def builds(monkeypatch):
    """Grows by one each time that a region's network is described."""
    calls, builder = [], _region._Builder
    monkeypatch.setattr(_region, "_Builder", lambda *given: calls.append(1) or builder(*given))
    return calls


CHANGES = {
    "load_state_dict": lambda m: m.load_state_dict(make().state_dict()),
    "assign": lambda m: m.load_state_dict(make().state_dict(), assign=True),
    "one_element": lambda m: m[0].weight[17, 33, 1].add_(5),
    "buffer": lambda m: m[1].running_mean.add_(1),
    "through_data": lambda m: m[0].weight.data.mul_(2),
    "one_bias_through_numpy": lambda m: m[1].bias.detach().numpy().put(40, 9),
    "new_data": lambda m: setattr(m[0].weight, "data", m[0].weight * 2),
    "shared_memory": lambda m: m.share_memory(),
}


@pytest.fixture(params=[False, True], ids=["usual", "frozen"])
def freezing(request):
    """Inductor's setting, under which Dynamo hands every backend the weights inside the graph."""
    with torch._inductor.config.patch(freezing=request.param):
        yield


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed(change, freezing, builds):
    model, x = make(), torch.randn(1, 64, 5, 5)
    compiled = torch.compile(model, backend="kiln")
    for expected_builds in (1, 2):
        for _ in range(2):
            check_in_kiln(model, x, compiled=compiled)
        assert len(builds) == expected_builds
        CHANGES[change](model)


def test_weights_from_inference_mode_may_change():
    with torch.inference_mode():
        model, x = make(), torch.randn(1, 64, 5, 5)
        compiled = torch.compile(model, backend="kiln")
        check_in_kiln(model, x, compiled=compiled)
        model.load_state_dict(make().state_dict())
        check_in_kiln(model, x, compiled=compiled)


def test_models_of_one_class_keep_their_own_packed_weights(builds):
    x = torch.randn(1, 64, 5, 5)
    pairs = [(model, torch.compile(model, backend="kiln")) for model in (make(), make())]
    for model, compiled in pairs * 2:
        check_in_kiln(model, x, compiled=compiled)
    assert len(builds) == 2


def test_packed_weights_go_with_their_model():
    def built():
        return sum(type(each) is _region._Built for each in gc.get_objects())

    gc.collect()
    before, model = built(), make()
    torch.compile(model, backend="kiln")(torch.randn(1, 64, 5, 5))
    assert built() == before + 1
    memory = weakref.ref(model[0].weight.untyped_storage())
    del model
    gc.collect()
    assert memory() is None and built() == before
