"""Small networks: their results, that their layers fuse, and the options."""

import pytest
import torch
import torch.nn.functional as F
from comparing import assert_alike, check, check_in_kiln, error_of, trained, watch
from torch import nn
from torch._dynamo.exc import BackendCompilerFailed
from torch._dynamo.testing import CompileCounterWithBackend


class Residual(nn.Sequential):
    def forward(self, x):
        y = super().forward(x)
        y += x
        return y.relu_()


class Transformer(nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.norm, self.qkv = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.mlp = nn.Sequential(nn.Linear(width, 64), nn.GELU(), nn.Linear(64, width))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4)
        mixed = (q @ k.mT * 0.25).softmax(-1) @ v
        x = x + mixed.transpose(1, 2).flatten(2)
        return x + self.mlp(x)


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.up = nn.Conv2d(16, 16, 3, 2, 1), nn.Conv2d(32, 4, 3, padding=1)

    def forward(self, x):
        low = F.interpolate(F.silu(self.down(x)), x.shape[2:], mode="bilinear")
        y = F.interpolate(self.up(torch.cat([x, low], 1)), scale_factor=2)
        return y.flatten(2).mT / x.shape[2]


def layer(inputs, outputs, kernel, activation=nn.Identity, groups=1):
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation(inplace=True))


def basic_block():
    return trained(Residual(layer(16, 16, 3, nn.ReLU), layer(16, 16, 3)))


def image():
    return torch.randn(2, 16, 13, 11)


def alone(ran, *operators):
    """The steps that do one of these and nothing heavier."""
    return [step for step in ran.steps if step.startswith(operators)]


def test_batch_norm_activation_and_residual_fuse():
    ran = check_in_kiln(basic_block(), image())
    assert len(alone(ran, "convolution")) == 2
    assert not alone(ran, "batch_norm", "relu", "add")


def test_inverted_residual_fuses():
    layers = layer(16, 96, 1, nn.ReLU6), layer(96, 96, 3, nn.Hardswish, 96), layer(96, 16, 1)
    ran = check_in_kiln(trained(Residual(*layers)), image())
    assert not alone(ran, "batch_norm", "clip", "hardswish", "add")


def test_padding_folds_into_a_convolution():
    ran = check_in_kiln(nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(16, 8, 3, 2)), image())
    assert not [step for step in ran.steps if "pad" in step and "convolution" not in step]


def test_transformer_fuses_with_attention_written_out():
    ran = check_in_kiln(trained(Transformer()), torch.randn(2, 19, 32))
    assert any("attention" in step for step in ran.steps)
    assert not alone(ran, "softmax", "gelu")


@pytest.mark.parametrize(
    ("make", "shapes"),
    [
        (basic_block, [(2, 16, 9, 12), (3, 16, 20, 5), (5, 16, 7, 7)]),
        (UNet, [(2, 16, 9, 12), (3, 16, 20, 5), (5, 16, 7, 7)]),
        (Transformer, [(2, 19, 32), (3, 5, 32), (4, 70, 32)]),
    ],
)
def test_one_compilation_serves_all_sizes(make, shapes):
    model, counter = trained(make()), CompileCounterWithBackend("kiln")
    compiled = torch.compile(model, backend=counter, dynamic=True)
    for shape in shapes:
        check_in_kiln(model, torch.randn(shape), compiled=compiled)
    assert counter.frame_count == 1


def test_a_float_argument_may_change():
    def model(x, factor):
        return F.leaky_relu(x * factor, factor) @ x

    compiled = torch.compile(model, backend="kiln", dynamic=True)
    for factor in (0.5, 0.25, 3.0):
        assert check(model, torch.randn(5, 5), factor, compiled=compiled).regions == 1


@pytest.mark.parametrize("make", [basic_block, Transformer])
def test_inference_mode(make):
    with torch.inference_mode():
        check_in_kiln(trained(make()), image() if make is basic_block else torch.randn(2, 9, 32))


def test_bf16_keeps_the_types_and_loses_little():
    model, x = basic_block(), image()
    got = torch.compile(model, backend="kiln", options={"precision": "bf16"})(x)
    assert_alike(got, model(x), tolerance=1e-2)
    assert error_of(got, model(x)) > 1e-4


@pytest.mark.parametrize("make", [basic_block, Transformer])
def test_autocast(make):
    model, x = trained(make()), image() if make is basic_block else torch.randn(2, 9, 32)
    compiled = torch.compile(model, backend="kiln")
    with torch.autocast("cpu", torch.bfloat16):
        check_in_kiln(model, x, compiled=compiled, tolerance=2e-2)
    check_in_kiln(model, x, compiled=compiled)


def test_direct_algorithms_leave_weights_plain():
    from kiln._explain import observe

    model, x = nn.Conv2d(128, 128, 3, padding=1), torch.randn(1, 128, 28, 28)

    def growth(**options):
        compiled = torch.compile(model, backend="kiln", options=options)
        report = observe(lambda: compiled(x))[1][0].report
        return report.packed_weights_bytes / report.plain_weights_bytes

    assert growth(max_weights_growth=8) > 1.5
    assert growth(max_weights_growth=8, algorithms="direct") < 1.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": 3}, "no option 'speed'; it has precision, algorithms and max_weights_growth"),
        ({"precision": "f8"}, "must be f32 or bf16, but is 'f8'"),
        ({"algorithms": None}, "must be fast or direct, but is 'None'"),
        ({"max_weights_growth": 0.5}, "at least 1, but is '0.5'"),
        ({"max_weights_growth": float("nan")}, "at least 1, but is 'nan'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(BackendCompilerFailed, match=message):
        torch.compile(nn.ReLU(), backend="kiln", options=options)(image())


def test_a_model_from_torchao_runs_in_int8():
    from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
    from torchao.quantization.pt2e.quantizer import x86_inductor_quantizer as x86

    head = nn.MaxPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10)
    model, x = nn.Sequential(basic_block(), *head).eval(), image()
    quantizer = x86.X86InductorQuantizer()
    quantizer.set_global(x86.get_default_x86_inductor_quantization_config())
    observed = prepare_pt2e(torch.export.export(model, (x,)).module(), quantizer)
    observed(x)
    quantized = convert_pt2e(observed)
    got, ran = watch(torch.compile(quantized, backend="kiln"), x)
    assert (ran.regions, ran.computed_in_pytorch()) == (1, {})
    assert error_of(got, quantized(x)) < 0.5 * error_of(quantized(x), model(x))
    assert "convolution + relu + quantize" in ran.steps and not alone(ran, "dequantize")


def test_quantizing_to_a_narrow_range():
    import torch.ao.quantization.fx._decomposed

    def model(x):
        ops = torch.ops.quantized_decomposed
        bytes_ = ops.quantize_per_tensor(x, 1 / 64, 60, 0, 127, torch.uint8)
        return bytes_, ops.dequantize_per_tensor(bytes_, 1 / 64, 60, 0, 127, torch.uint8)

    check_in_kiln(model, image(), tolerance=0)
