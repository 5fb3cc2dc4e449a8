"""Compares examples/classify with PyTorch and ONNX Runtime."""

from __future__ import annotations

import ctypes
import importlib.util
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path

import bridge
import torch
from timing import alternate
from torch import Tensor, nn

PRECISIONS = ("f32", "bf16", "int8")
TOLERANCE = 1e-3
PHOTOS = {
    "skimage": (
        "data/astronaut.png",
        "data/camera.png",
        "data/chelsea.png",
        "data/coffee.png",
        "data/motorcycle_left.png",
        "data/rocket.jpg",
    ),
    "sklearn": ("datasets/images/china.jpg", "datasets/images/flower.jpg"),
}


def sample_photos() -> list[str]:
    paths = []
    for package, names in PHOTOS.items():
        spec = importlib.util.find_spec(package)
        if spec is None or spec.origin is None:
            sys.exit("give --photos, or run 'pip install scikit-image scikit-learn' for theirs")
        paths += [str(Path(spec.origin).parent / name) for name in names]
    return paths


def layer(state: dict[str, Tensor], name: str, norm: str, stride: int, fold: bool) -> nn.Module:
    outputs, inputs, kernel, _ = state[f"{name}.weight"].shape
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False).eval()
    convolution.load_state_dict({"weight": state[f"{name}.weight"]})
    batch_norm = nn.BatchNorm2d(outputs).eval()
    batch_norm.load_state_dict({key: state[f"{norm}.{key}"] for key in batch_norm.state_dict()})
    if fold:
        return nn.utils.fuse_conv_bn_eval(convolution, batch_norm)
    return nn.Sequential(convolution, batch_norm)


class Block(nn.Module):
    def __init__(self, state: dict[str, Tensor], name: str, stride: int, fold: bool) -> None:
        super().__init__()
        strides = (1, stride, 1) if f"{name}.conv3.weight" in state else (stride, 1)
        path = []
        for i, step in enumerate(strides, 1):
            path += [layer(state, f"{name}.conv{i}", f"{name}.bn{i}", step, fold), nn.ReLU(True)]
        self.path = nn.Sequential(*path[:-1])
        self.shortcut: nn.Module = nn.Identity()
        if f"{name}.downsample.0.weight" in state:
            self.shortcut = layer(
                state, f"{name}.downsample.0", f"{name}.downsample.1", stride, fold
            )

    def forward(self, x: Tensor) -> Tensor:
        return self.path(x).add_(self.shortcut(x)).relu_()


def pytorch_model(path: str, fold: bool) -> nn.Module:
    from safetensors.torch import load_file

    if not Path(path).is_file():
        sys.exit(f"{path} is missing: scripts/get-resnet downloads a model")
    state = load_file(path)
    layers = [layer(state, "conv1", "bn1", 2, fold), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)]
    for stage in range(1, 5):
        index = 0
        while f"layer{stage}.{index}.conv1.weight" in state:
            stride = 2 if stage > 1 and index == 0 else 1
            layers.append(Block(state, f"layer{stage}.{index}", stride, fold))
            index += 1
    classes, features = state["fc.weight"].shape
    head = nn.Linear(features, classes)
    head.load_state_dict({"weight": state["fc.weight"], "bias": state["fc.bias"]})
    model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)
    return model.eval().requires_grad_(False)


def kiln_model(
    library: ctypes.CDLL, path: str, precision: str, calibration: list[Tensor], classes: int
) -> Callable[[Tensor], Tensor]:
    image, logits = torch.empty_like(calibration[0]), torch.empty(1, classes)
    arguments = (path, precision, torch.cat(calibration), len(calibration), image, logits)
    task = bridge.Task(library, "resnet", *arguments)

    def run(given: Tensor) -> Tensor:
        image.copy_(given)
        task()
        return logits

    return run


def check(library: ctypes.CDLL, path: str, photos: list[str]) -> int:
    """int8 is calibrated on the other photographs, if there are any."""
    reference = pytorch_model(path, fold=False)
    images = [bridge.read_image(library, photo) for photo in photos]
    print("The top class, and the largest difference from PyTorch's logits")
    print(f"{'':22}{'PyTorch':>8}{'lead':>6}" + "".join(f"{p:>16}" for p in PRECISIONS))
    failed = 0
    for i, (photo, image) in enumerate(zip(photos, images)):
        expected = reference(image)
        (first, second), (top, _) = (part[0].tolist() for part in expected.topk(2))
        line = f"{Path(photo).name:22}{top:8}{first - second:6.2f}"
        others = images[:i] + images[i + 1 :] or [image]
        for precision in PRECISIONS:
            logits = kiln_model(library, path, precision, others, expected.numel())(image)
            ours, error = int(logits.argmax()), float((logits - expected).abs().max())
            agrees = ours == top and (precision != "f32" or error <= TOLERANCE)
            failed += not agrees
            line += f"{ours:6}{error:9.2g}{' ' if agrees else '!'}"
        print(line)
    print(f"PyTorch {torch.__version__}: {len(photos)} photographs, {failed} results failed")
    return int(failed > 0)


def onnx_runtime(model: nn.Module, image: Tensor) -> Callable[[], Tensor]:
    import onnxruntime

    exported = io.BytesIO()
    torch.onnx.export(model, (image,), exported, input_names=["image"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(exported.getvalue(), options, ["CPUExecutionProvider"])
    inputs = {"image": image.numpy()}
    return lambda: torch.from_numpy(session.run(None, inputs)[0])


def time_rivals(library: ctypes.CDLL, path: str) -> int:
    """All have batch norm folded. PyTorch runs in the two ways that it offers without a compiler."""
    if os.environ.get("OMP_PROC_BIND", "false").lower() != "false":
        sys.exit("unset OMP_PROC_BIND: ONNX Runtime's threads would inherit a single core")
    image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(1))
    model = pytorch_model(path, fold=True)
    expected = model(image)
    frozen = torch.jit.optimize_for_inference(torch.jit.trace(model, image))
    onnx = onnx_runtime(model, image)
    eager = pytorch_model(path, fold=True).to(memory_format=torch.channels_last)
    pixels = image.contiguous(memory_format=torch.channels_last)
    ours = {p: kiln_model(library, path, p, [image], expected.numel()) for p in PRECISIONS}
    rivals: dict[str, Callable[[], Tensor]] = {
        "kiln f32": lambda: ours["f32"](image),
        "PyTorch, channels-last": lambda: eager(pixels),
        "PyTorch, optimize_for_inference": lambda: frozen(image),
        "ONNX Runtime": onnx,
    }
    with torch.inference_mode():
        for run in rivals.values():
            torch.testing.assert_close(run(), expected, rtol=0, atol=TOLERANCE)
        rivals["kiln bf16"] = lambda: ours["bf16"](image)
        rivals["kiln int8"] = lambda: ours["int8"](image)
        times = alternate(*rivals.values(), pause=0.25)
    print(
        f"{f'{Path(path).stem}, {torch.get_num_threads()} threads':34}{'ms':>8}{'over kiln f32':>15}"
    )
    for name, taken in zip(rivals, times):
        print(f"{name:34}{taken / 1000:8.2f}{taken / times[0]:15.2f}")
    return 0
