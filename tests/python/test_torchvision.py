"""One of each architecture among torchvision's classifiers and segmenters, on small images."""

import copy
import os

import pytest
import torch
import torchvision
from comparing import error_of, watch
from torch.utils._pytree import tree_leaves

pytestmark = pytest.mark.skipif(
    not os.environ.get("KILN_TEST_TORCHVISION"),
    reason="takes minutes; set KILN_TEST_TORCHVISION=1 to run it",
)

CLASSIFIERS = [
    "alexnet",
    "convnext_tiny",
    "densenet121",
    "efficientnet_b0",
    "efficientnet_v2_s",
    "googlenet",
    "inception_v3",
    "maxvit_t",
    "mnasnet0_5",
    "mobilenet_v2",
    "mobilenet_v3_small",
    "regnet_x_400mf",
    "regnet_y_400mf",
    "resnet18",
    "resnext50_32x4d",
    "shufflenet_v2_x0_5",
    "squeezenet1_1",
    "swin_t",
    "swin_v2_t",
    "vgg11_bn",
    "vit_b_32",
    "wide_resnet50_2",
]
SEGMENTERS = ["deeplabv3_mobilenet_v3_large", "fcn_resnet50", "lraspp_mobilenet_v3_large"]
SIZES = {"inception_v3": 107}
ARGUMENTS = {
    "googlenet": {"init_weights": False, "aux_logits": False},
    "inception_v3": {"init_weights": False, "aux_logits": False},
    "maxvit_t": {"input_size": (224, 224)},
    "vit_b_32": {"image_size": 64},
} | {name: {"weights_backbone": None} for name in SEGMENTERS}


@pytest.mark.parametrize("name", CLASSIFIERS + SEGMENTERS)
def test_architecture(name):
    model = torchvision.models.get_model(name, **ARGUMENTS.get(name, {}))
    size = 224 if name == "maxvit_t" else SIZES.get(name, 64)
    # As they start, these would give activations that fade, and a head of zeros.
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
        if isinstance(layer, torch.nn.Linear) and not layer.weight.any():
            layer.reset_parameters()
    x = torch.randn(2, 3, size, size)
    model(x)
    x = x[:1]
    got, ran = watch(torch.compile(model.eval(), backend="kiln"), x)
    (ours,), (eager,) = tree_leaves(got), tree_leaves(model(x))
    assert (ours.shape, ours.stride()) == (eager.shape, eager.stride())
    assert ran.regions > 0 and not [what for what in ran.left if "conv" in what or "a re" in what]
    print(name, ran.regions, ran.computed_in_pytorch(), error_of(ours, eager))
    if error_of(ours, eager) > 1e-4:
        (exact,) = tree_leaves(copy.deepcopy(model).double()(x.double()))
        assert error_of(ours, eager) <= 10 * error_of(eager, exact)
