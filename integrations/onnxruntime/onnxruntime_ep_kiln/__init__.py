"""kiln as an execution provider of ONNX Runtime: where its library is, and what it is called."""

from pathlib import Path

__all__ = ["get_ep_name", "get_library_path"]


def get_library_path() -> str:
    """The path to give to `onnxruntime.register_execution_provider_library`."""
    return str(Path(__file__).with_name("libonnxruntime_ep_kiln.so"))


def get_ep_name() -> str:
    """The name by which ONNX Runtime lists the provider and its device."""
    return "KilnExecutionProvider"
