"""The models that are timed, with their inputs and their ONNX files."""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

INT8 = "_int8"  # ends the name of a model that ONNX Runtime's quantize_static has quantized
STANDARD = [
    "resnet50",
    "mobilenet_v2",
    "convnext_tiny",
    "vit_b_16",
    "whisper_tiny",
    "wav2vec2",
    "vae_decoder",
]

Loaded = tuple[torch.nn.Module, tuple[int, ...], bool]  # with one input's shape; is it trained?


class _FirstOutput(torch.nn.Module):
    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.model(x)[0]


def _trained_or_seeded(load: Callable[[], Any], make: Callable[[], Any]) -> tuple[Any, bool]:
    try:
        return load(), True
    except OSError:
        return make(), False


def _seeded_classifier(name: str) -> torch.nn.Module:
    """With the statistics of random images, without which the activations would fade to nothing."""
    import torchvision

    model = torchvision.models.get_model(name)
    norms = [layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = 1.0
    if norms:
        model(torch.randn(2, 3, 224, 224))
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear) and not layer.weight.any():
            layer.reset_parameters()
    return model


def _resnet50() -> Loaded:
    import torchvision
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    def load() -> torch.nn.Module:
        weights = load_file(hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors"))
        model = torchvision.models.resnet50()
        model.load_state_dict(weights)
        return model

    model, is_trained = _trained_or_seeded(load, lambda: _seeded_classifier("resnet50"))
    return model, (3, 224, 224), is_trained


def _whisper_tiny() -> Loaded:
    from transformers import WhisperConfig, WhisperModel

    model, is_trained = _trained_or_seeded(
        lambda: WhisperModel.from_pretrained("openai/whisper-tiny"),
        lambda: WhisperModel(WhisperConfig()),
    )
    return _FirstOutput(model.encoder), (80, 3000), is_trained  # 30 s of sound


def _wav2vec2() -> Loaded:
    from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

    model, is_trained = _trained_or_seeded(
        lambda: Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h"),
        lambda: Wav2Vec2ForCTC(Wav2Vec2Config()),
    )
    return _FirstOutput(model), (80_000,), is_trained  # 5 s of sound


def _vae_decoder() -> Loaded:
    from diffusers.models.autoencoders.vae import Decoder

    # As in Stable Diffusion 1 and 2. The latents are those of an image of 256 x 256.
    blocks = ("UpDecoderBlock2D",) * 4
    return Decoder(4, 3, blocks, (128, 256, 512, 512), layers_per_block=2), (4, 32, 32), False


_LOADERS = {
    "resnet50": _resnet50,
    "whisper_tiny": _whisper_tiny,
    "wav2vec2": _wav2vec2,
    "vae_decoder": _vae_decoder,
}


def is_known(name: str) -> bool:
    """Any of torchvision's classifiers will do, beside the standard models."""
    if name.removesuffix(INT8) in STANDARD:
        return True
    import torchvision

    return name.removesuffix(INT8) in torchvision.models.list_models(torchvision.models)


@dataclass
class Model:
    name: str
    module: torch.nn.Module
    example: torch.Tensor
    is_trained: bool
    folder: Path  # keeps the ONNX files

    @property
    def is_quantized(self) -> bool:
        return self.name.endswith(INT8)

    def onnx_file(self) -> Path:
        stem = f"{self.name.removesuffix(INT8)}-batch{len(self.example)}"
        stem += "" if self.is_trained else "-seeded"
        floats, integers = self.folder / f"{stem}.onnx", self.folder / f"{stem}{INT8}.onnx"
        with contextlib.redirect_stdout(io.StringIO()):
            if not floats.exists():
                torch.onnx.export(self.module, (self.example,), floats, input_names=["x"])
            if self.is_quantized and not integers.exists():
                self._quantize(floats, integers)
        return integers if self.is_quantized else floats

    def _quantize(self, floats: Path, integers: Path) -> None:
        from onnxruntime import quantization

        seeded = torch.Generator().manual_seed(1)
        samples = ({"x": torch.randn(self.example.shape, generator=seeded).numpy()} for _ in "1234")

        class Reader(quantization.CalibrationDataReader):
            def get_next(self) -> Any:
                return next(samples, None)

        # u8 by s8 is what the peers run fastest.
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            floats, integers, Reader(), per_channel=True, activation_type=unsigned
        )


def load(name: str, batch: int, folder: Path) -> Model:
    torch.manual_seed(0)
    base = name.removesuffix(INT8)
    loader = _LOADERS.get(base, lambda: (_seeded_classifier(base), (3, 224, 224), False))
    module, sizes, is_trained = loader()
    example = torch.randn(batch, *sizes, generator=torch.Generator().manual_seed(0))
    return Model(name, module.eval(), example, is_trained, folder)
