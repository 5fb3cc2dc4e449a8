"""The ways to run a model. Each gives a function that makes one whole call, as a user's would."""

import functools
import importlib.util
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from kiln.bench._models import Model

Call = Callable[[], Any]


@dataclass(frozen=True)
class Settings:
    threads: int
    precision: str


def _kiln(model: Model, settings: Settings) -> Call:
    options: dict[str, Any] = {"precision": settings.precision}
    return functools.partial(
        torch.compile(model.module, backend="kiln", options=options), model.example
    )


def _under_autocast(module: Callable[..., Any], model: Model, settings: Settings) -> Call:
    autocast = torch.autocast("cpu", torch.bfloat16, enabled=settings.precision == "bf16")
    return functools.partial(autocast(module), model.example)


def _eager(model: Model, settings: Settings) -> Call:
    return _under_autocast(model.module, model, settings)


def _inductor(model: Model, settings: Settings) -> Call:
    import torch._inductor.config

    # Freezing lets Inductor fold and pack the weights, as all the others do.
    torch._inductor.config.freezing = True
    return _under_autocast(torch.compile(model.module), model, settings)


def _session(model: Model, settings: Settings, devices: list[Any]) -> Call:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = settings.threads
    if devices:
        options.add_provider_for_devices(devices, {"precision": settings.precision})
    session = onnxruntime.InferenceSession(model.onnx_file(), options, enable_fallback=False)
    inputs = {"x": model.example.numpy()}
    return lambda: session.run(None, inputs)[0]


@functools.cache
def _provider_devices() -> list[Any]:
    import onnxruntime
    import onnxruntime_ep_kiln as provider

    name = provider.get_ep_name()
    onnxruntime.register_execution_provider_library(name, provider.get_library_path())
    return [device for device in onnxruntime.get_ep_devices() if device.ep_name == name]


def _openvino(model: Model, settings: Settings) -> Call:
    # Importing OpenVINO's converter would report usage over the network. OpenVINO does without it.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": settings.threads,
        "INFERENCE_PRECISION_HINT": settings.precision,
        # Left alone, it uses one thread of each core however many are asked for.
        "ENABLE_HYPER_THREADING": True,
    }
    request = openvino.Core().compile_model(model.onnx_file(), "CPU", config).create_infer_request()
    inputs = [model.example.numpy()]
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


@dataclass(frozen=True)
class Engine:
    prepare: Callable[[Model, Settings], Call]
    modules: tuple[str, ...] = ()  # what it needs beside PyTorch
    has_bf16: bool = True

    @property
    def reads_onnx(self) -> bool:
        return "onnxscript" in self.modules

    def missing(self) -> list[str]:
        return [module for module in self.modules if importlib.util.find_spec(module) is None]

    def can_run(self, model: Model, settings: Settings) -> bool:
        has_precision = self.has_bf16 or settings.precision == "f32"
        return has_precision and (self.reads_onnx or not model.is_quantized)


ENGINES = {
    "kiln": Engine(_kiln),
    "kiln-onnx": Engine(
        lambda model, settings: _session(model, settings, _provider_devices()),
        ("onnxscript", "onnxruntime", "onnxruntime_ep_kiln"),
    ),
    "eager": Engine(_eager),
    "inductor": Engine(_inductor),
    "onnxruntime": Engine(
        lambda model, settings: _session(model, settings, []),
        ("onnxscript", "onnxruntime"),
        has_bf16=False,
    ),
    "openvino": Engine(_openvino, ("onnxscript", "openvino")),
}
