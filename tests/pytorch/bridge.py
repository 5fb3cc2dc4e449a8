"""Runs kiln on PyTorch tensors, through bridge.cpp."""

from __future__ import annotations

import ctypes
from ctypes import c_double, c_int64, c_void_p

import torch
from cases import ACTIVATIONS, Case, Quantized

# The values of memory::data_type.
TYPES = {torch.float32: 3, torch.int8: 5, torch.uint8: 6}


class CTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int64),
        ("axes", c_int64),
        ("dims", c_int64 * 5),
        ("channels_last", c_int64),
        ("zero_point", c_int64),
        ("scale", c_double),
    )


class CLayer(ctypes.Structure):
    _fields_ = (
        ("weights", CTensor),
        *((name, c_void_p) for name in ("scales", "bias", "zero_points")),
        *((name, c_int64) for name in ("scale_count", "groups", "transposed", "stateless")),
        *(
            (name, c_int64 * 3)
            for name in ("stride", "padding", "padding_end", "dilation", "output_padding")
        ),
    )


class CCall(ctypes.Structure):
    _fields_ = (
        *((name, CTensor) for name in ("input", "output", "add")),
        ("activation", c_int64),
        ("alpha", c_double),
        ("beta", c_double),
    )


def c_tensor(tensor: Quantized | None) -> CTensor:
    if tensor is None:
        return CTensor()
    values = tensor.values
    channels_last = not values.is_contiguous()
    assert not channels_last or values.movedim(1, -1).is_contiguous()
    return CTensor(
        values.data_ptr(),
        TYPES[values.dtype],
        values.dim(),
        tuple(values.shape),
        channels_last,
        tensor.zero_point,
        tensor.scale,
    )


def load(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    for name in ("prepack", "run", "half_product", "resnet", "run_task", "read_image"):
        getattr(library, f"bridge_{name}").restype = ctypes.c_char_p
    return library


def raise_any(message: bytes | None) -> None:
    if message is not None:
        raise RuntimeError(f"kiln: {message.decode()}")


class Layer:
    """The packed layer of a case, ready to be called on the case's input."""

    def __init__(self, library: ctypes.CDLL, case: Case, output: Quantized | None) -> None:
        """Without `output`, each call allocates one."""
        self.library, self.handle = library, c_void_p()
        lists = (case.stride, case.padding, case.padding_end, case.dilation, case.output_padding)
        description = CLayer(
            c_tensor(Quantized(case.weights, 1.0, 0)),
            case.scales.data_ptr(),
            None if case.bias is None else case.bias.data_ptr(),
            case.zero_points.data_ptr(),
            len(case.scales),
            case.groups,
            case.transposed,
            case.engine == "pointwise",
            *map(tuple, lists),
        )
        raise_any(library.bridge_prepack(ctypes.byref(description), ctypes.byref(self.handle)))
        allocated = CTensor(scale=case.scale, zero_point=case.zero_point)
        activation = ACTIVATIONS[case.activation]
        self.call = ctypes.pointer(
            CCall(
                c_tensor(case.input),
                allocated if output is None else c_tensor(output),
                c_tensor(case.add),
                activation.value,
                activation.alpha,
                activation.beta,
            )
        )

    def __call__(self) -> None:
        raise_any(self.library.bridge_run(self.handle, self.call))

    def __del__(self) -> None:
        self.library.bridge_free(self.handle)


def c_value(value: int | str | torch.Tensor) -> c_int64 | bytes | c_void_p:
    if isinstance(value, torch.Tensor):
        assert value.is_contiguous() and value.dtype == torch.float32
        return c_void_p(value.data_ptr())
    return value.encode() if isinstance(value, str) else c_int64(value)


class Task:
    """What bridge_NAME prepares. Each call runs it on the tensors among the arguments."""

    def __init__(self, library: ctypes.CDLL, name: str, *arguments: int | str | torch.Tensor):
        self.library, self.handle, self.arguments = library, c_void_p(), arguments
        prepare = getattr(library, f"bridge_{name}")
        raise_any(prepare(*map(c_value, arguments), ctypes.byref(self.handle)))

    def __call__(self) -> None:
        raise_any(self.library.bridge_run_task(self.handle))

    def __del__(self) -> None:
        self.library.bridge_free_task(self.handle)


def read_image(library: ctypes.CDLL, path: str) -> torch.Tensor:
    """The input that examples/classify makes of a photograph."""
    image = torch.empty(1, 3, 224, 224)
    raise_any(library.bridge_read_image(c_value(path), c_value(image)))
    return image
