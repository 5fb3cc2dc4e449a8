"""Faster PyTorch inference on x86-64: `torch.compile(model, backend="kiln")`.

PyTorch finds the backend by itself. This module is only needed for `explain`.
"""

# PyTorch is loaded first, so that the loader gives kiln the OpenMP runtime that PyTorch ships.
# Both then compute on the same threads.
import torch  # noqa: F401

from kiln._explain import explain

__all__ = ["explain"]
