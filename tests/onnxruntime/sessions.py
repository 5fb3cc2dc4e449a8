"""Makes small ONNX models, and sessions with and without kiln."""

import functools

import numpy as np
import onnx
import onnxruntime as ort
import onnxruntime_ep_kiln as provider
from onnx import numpy_helper, parser


@functools.cache
def kiln_devices():
    ort.register_execution_provider_library("kiln", provider.get_library_path())
    return [device for device in ort.get_ep_devices() if device.ep_name == provider.get_ep_name()]


def session_of(model, options=None, *, with_kiln=True, **settings):
    """`settings` are attributes of SessionOptions."""
    chosen = ort.SessionOptions()
    chosen.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    for name, value in settings.items():
        setattr(chosen, name, value)
    if with_kiln:
        chosen.add_provider_for_devices(kiln_devices(), options or {})
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
    return ort.InferenceSession(source, chosen, enable_fallback=False)


def assignment(session):
    """The operators of each of kiln's regions, and those of the other providers."""
    regions, left = [], []
    for part in session.get_provider_graph_assignment_info():
        operators = [node.op_type for node in part.get_nodes()]
        if part.ep_name == provider.get_ep_name():
            regions.append(operators)
        else:
            left += operators
    return regions, left


def random(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def model_of(text, opset=17, **weights):
    """From ONNX's text form of a graph, and the shapes of its seeded weights."""
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]> {text}')
    for seed, (name, shape) in enumerate(weights.items(), 1):
        values = random(*shape, seed=seed) / np.float32(np.sqrt(np.prod(shape[1:])))
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    return model


def error_of(got, expected):
    """Relative, in the L2 norm."""
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    expected = expected.astype(np.float64)
    return np.linalg.norm(got - expected) / max(np.linalg.norm(expected), 1e-30)


def check(model, *feeds, tolerance=1e-5):
    """Compares with the CPU provider on each set of inputs, and gives the assignment."""
    ours, theirs = session_of(model), session_of(model, with_kiln=False)
    for inputs in feeds:
        for got, expected in zip(ours.run(None, inputs), theirs.run(None, inputs), strict=True):
            assert error_of(got, expected) <= tolerance
    return assignment(ours)
