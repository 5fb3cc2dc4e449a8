"""Every operator that the backend translates, against eager PyTorch on seeded shapes."""

import random

import pytest
import torch
import torch.nn.functional as F
from comparing import check, check_in_kiln, trained
from torch import nn


def drawn(name, axes):
    """An image of 12 channels, whose other sizes and whose layout follow from the test's name."""
    draw = random.Random(name)
    x = torch.randn(draw.randint(1, 3), 12, *(draw.randint(7, 19) for _ in range(axes)))
    return x.movedim(1, -1).contiguous().movedim(-1, 1) if draw.random() < 0.5 else x


def attention(x, **arguments):
    x = x.contiguous()
    return F.scaled_dot_product_attention(x, x * 0.5, x + 1, **arguments)


def grouped_attention(x):
    x = x.contiguous()
    return F.scaled_dot_product_attention(x, x[:, :3] * 0.5, x[:, 3:6], enable_gqa=True)


# Compiling takes longer than anything else, so alike operators share a case.
FUNCTIONS = {
    "activations": lambda x: [
        *(f(x) for f in (F.relu, F.relu6, F.gelu, F.silu, F.mish, F.selu, F.softplus, F.hardswish)),
        *(f(x) for f in (F.hardsigmoid, torch.sigmoid, torch.tanh)),
        *(F.leaky_relu(x, 0.2), F.elu(x, 0.7), F.gelu(x, approximate="tanh"), F.glu(x, 1)),
    ],
    "functions": lambda x: [
        *(f(x) for f in (torch.abs, torch.neg, torch.exp, torch.erf, torch.sin, torch.cos)),
        *(f(x) for f in (torch.floor, torch.ceil, torch.round, torch.reciprocal)),
        *(f(x) for f in (torch.log, torch.sqrt, torch.rsqrt)),
        *(x**2, x**3, x.abs() ** 0.7, x.clamp(-0.3, 0.5), x.clamp_min(0.1), x.clamp_max(0.2)),
    ],
    "arithmetic": lambda x: [
        *(x + x[:, :1], x - x[..., :1], x * x[:1, :, :1], x / (x[0, 0].abs() + 1), 2 - x, x / 3),
        *(torch.add(x, x[0], alpha=0.3), torch.maximum(x, x[0, 0]), torch.minimum(x, -x)),
    ],
    "choices": lambda x: [
        *(x > 0, x <= x[0, 0], x == x[:, :1], x != 1, x >= 0.5, x < -x),
        *(torch.where(x > 0, x, x[:, :1]), x.masked_fill(x[0, 0] < 0, -torch.inf)),
    ],
    "casts": lambda x: [x.bfloat16(), x.half(), x.bfloat16().float(), (x > 0).float()],
    "reductions": lambda x: [
        *(x.mean((2, 3)), x.mean(1, keepdim=True), x.sum(-1), x.abs().sum(), x.abs().mean()),
        *(x.amax(2), x.amin((0, 3)), x.norm(dim=1), x.norm(1, dim=-1), F.normalize(x, dim=1)),
        *(x.var(1), x.var((2, 3), correction=0, keepdim=True)),
    ],
    "softmax": lambda x: [x.softmax(-1), x.softmax(1), x.log_softmax(2)],
    "products": lambda x: [
        *(x @ x.mT, x[0, 0] @ x[0, 1, 0], x[0, 0, 0] @ x[0, 1, 1], x[0] @ x[0, 0].T),
        torch.addmm(x[0, 0, :, :1], x[0, 1], x[0, 2].T, beta=0.5, alpha=2),
        torch.baddbmm(x[0, :, :, :1], x[0], x[0].mT, beta=0),
        torch.einsum("nchw,ndhw->ncd", x, x),
    ],
    "attention": lambda x: [
        *(attention(x), attention(x, is_causal=True, scale=0.3), grouped_attention(x)),
        attention(x, attn_mask=x[0, 0, :, :1] * x[0, 1, :, 0]),
        attention(x, attn_mask=x[0, 0, :, :1] + x[0, 1, :, 0] > 0),
        attention(x[0], attn_mask=x[0, 0, :, :1] + x[0, 1, :, 0] > 1),
    ],
    "pooling": lambda x: [
        *(F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x, 2, ceil_mode=True), F.max_pool2d(x[0], (2, 3))),
        *(F.max_pool2d(x, 2, 1, dilation=2), F.avg_pool2d(x, 3, 2, 1, ceil_mode=True)),
        *(F.avg_pool2d(x, 3, 1, 1, count_include_pad=False), F.avg_pool1d(x[0], 2)),
        *(F.adaptive_avg_pool2d(x, (3, 5)), F.adaptive_avg_pool2d(x, 1)),
        *(F.adaptive_max_pool2d(x, 4), F.max_pool3d(x[None], 2), F.avg_pool3d(x[None], 3, 2)),
        F.adaptive_avg_pool3d(x[None], 2),
    ],
    "resampling": lambda x: (
        [
            F.interpolate(image, mode=mode, **how)
            for image, linear in [(x, "bilinear"), (x[0], "linear"), (x[None], "trilinear")]
            for mode in ("nearest", "nearest-exact", linear)
            for how in ({"scale_factor": 2}, {"scale_factor": 1.7}, {"size": 11})
        ]
        + [F.interpolate(x, (23, 5), mode="bilinear", align_corners=True)]
    ),
    "padding": lambda x: [
        *(F.pad(x, (1, 2, 3, 0), value=0.5), F.pad(x, (-1, 2, 0, 0, 1, 1))),
        *(F.pad(x, (1, 2, 3, 0), mode) for mode in ("reflect", "replicate")),
        *(F.pad(x[0], (2, 1), "reflect"), F.pad(x[None], (1,) * 6, "replicate")),
    ],
    "views": lambda x: [
        view + 1
        for view in (
            *(x.flatten(2), x.permute(3, 0, 2, 1), x[0, 0].t(), x[:, 1:9:3, -4:], x[:, -1]),
            *(x[:, :1].squeeze(1), x.unsqueeze(-1), x[:, :1].expand(-1, 5, -1, -1), x.detach()),
            *(*x.chunk(5, 1), *x.split([2, 10], 1), *x[0, :2].unbind()),
        )
    ],
    "rearranging": lambda x: [
        *(torch.cat([x, x * 2, x[:, :5]], 1), torch.cat([x, -x], -1), torch.stack([x, -x], 2)),
        *(x.roll((2, -3), (2, 3)), F.pixel_shuffle(x, 2), F.pixel_unshuffle(x[..., :6, :4], 2)),
        x.mT.clone(memory_format=torch.contiguous_format),
    ],
}

LAYERS = {
    "conv1d": (1, lambda: nn.Conv1d(12, 20, 3, padding="same", dilation=2)),
    "conv2d": (2, lambda: nn.Conv2d(12, 33, (3, 2), (2, 1), (1, 0), bias=False)),
    "conv3d": (3, lambda: nn.Conv3d(12, 8, 3, padding=1, groups=4)),
    "depthwise": (2, lambda: nn.Conv2d(12, 12, 5, padding=2, groups=12, padding_mode="reflect")),
    "deconv1d": (1, lambda: nn.ConvTranspose1d(12, 6, 8, 4, 2)),
    "deconv2d": (2, lambda: nn.ConvTranspose2d(12, 9, 3, 2, 1, output_padding=1, groups=3)),
    "weight_norm": (1, lambda: nn.utils.parametrizations.weight_norm(nn.Conv1d(12, 8, 3))),
    "batch_norm": (2, lambda: nn.BatchNorm2d(12)),
    "group_norm": (2, lambda: nn.GroupNorm(3, 12)),
    "instance_norm": (2, lambda: nn.InstanceNorm2d(12, affine=True)),
    "prelu": (2, lambda: nn.PReLU(12)),
}

ROW_LAYERS = {
    "linear": lambda: nn.Linear(12, 35),
    "layer_norm": lambda: nn.LayerNorm(12),
    "rms_norm": lambda: nn.RMSNorm(12),
    "encoder": lambda: nn.TransformerEncoderLayer(12, 2, 20, batch_first=True),
    "gelu_encoder": lambda: nn.TransformerEncoderLayer(12, 4, 9, 0, "gelu", 1e-3, True, True),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    check_in_kiln(FUNCTIONS[name], drawn(name, 2))


@pytest.mark.parametrize("name", LAYERS)
def test_layers(name):
    axes, make = LAYERS[name]
    check_in_kiln(trained(make()), drawn(name, axes))


@pytest.mark.parametrize("name", ROW_LAYERS)
def test_layers_on_rows(name):
    check_in_kiln(trained(ROW_LAYERS[name]()), drawn(name, 1).mT)


@pytest.mark.parametrize("name", ["activations", "arithmetic", "softmax", "products", "attention"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_narrow_floats(name, dtype):
    check_in_kiln(FUNCTIONS[name], drawn(name, 2).to(dtype), tolerance=4 * torch.finfo(dtype).eps)


def test_strides_that_fake_tensors_mispredict():
    norm, x = trained(nn.BatchNorm1d(12)), torch.randn(2, 8, 9, 12)
    check_in_kiln(lambda x: [norm(x[0].mT), x.permute(0, 3, 1, 2).roll(1, 2)], x)


def test_an_encoder_layer_with_masks():
    layer, x = trained(ROW_LAYERS["encoder"]()), torch.randn(2, 5, 12)
    future, padding = torch.ones(5, 5).triu(1).bool(), torch.arange(5) >= torch.tensor([[5], [3]])
    assert not [what for what in check(layer, x, future, padding).left if "encoder" in what]


def test_nan_and_infinity_go_where_they_go_in_pytorch():
    def model(x):
        return x.relu(), x.clamp(-1, 1), x.exp(), F.max_pool2d(x, 2), x.amax(1), x.maximum(x[0, 0])

    x = drawn("not finite", 2)
    x[0, 0, 1, 1:4] = torch.tensor([torch.nan, torch.inf, -torch.inf])
    check_in_kiln(model, x)


@pytest.mark.parametrize("dynamic", [False, True])
def test_nearest_pixels_are_pytorchs_at_any_ratio(dynamic):
    draw = random.Random(0)
    pairs = [(2, 82), *((draw.randint(2, 99), draw.randint(2, 99)) for _ in range(40))]

    def model(x):
        modes = "nearest", "nearest-exact"
        return [F.interpolate(x[..., :old], new, mode=m) for old, new in pairs for m in modes]

    def at_changing_sizes(x, like):
        return F.interpolate(x, like.shape[0]) + 1

    if dynamic:
        ran = check(at_changing_sizes, torch.randn(1, 1, 2), torch.zeros(82), dynamic=True)
    else:
        ran = check(model, torch.randn(1, 1, 99), tolerance=0)
    assert ran.regions > 0 and "other pixels" in ran.left["aten.upsample_nearest1d.default"]
