"""ONNX's own tests of single nodes, for every operator that the provider has a translator for."""

import collections
import copy
import re
import warnings
from pathlib import Path

import numpy as np
import onnxruntime as ort
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests
from sessions import assignment, session_of

SOURCES = (Path(__file__).parents[2] / "integrations/onnxruntime/src").glob("*.cpp")
TABLES = "".join(s.read_text(encoding="utf-8").partition("_translators() {")[2] for s in SOURCES)
OPERATORS = sorted(re.findall(r'^        \{"(\w+)",', TABLES, re.MULTILINE))

TYPES = {
    getattr(TensorProto, name)
    for name in ["FLOAT", "FLOAT16", "INT64", "INT32", "INT8", "UINT8", "BOOL"]
}
NEWEST_OPSET = 26  # that all supported releases of ONNX Runtime load
NEWEST_IR = 11

# The cases that kiln leaves to the CPU provider, by name. It must run all others.
LEFT = re.compile(
    r"""(add|sub|mul|div|max|min)_u?int8$ | mod_(mixed_sign_(float|int8)|uint8|int64_fmod)
    | pow_types_int | reduce_m.._.*bool | reduce_sum_empty_axes_input_noop
    | attention.*(past|softcap|qk_matmul|nonpad|padded_kv|local_window$|window_[^d]|directional_w)
    | averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True | argmax
    | training | dropout.*mask | linear_blocked | qlinearmatmul.*float16
    | resize.*(cubic|tf_crop|antialias|axes_3_2|not_larger|not_smaller|_symmetric)""",
    re.VERBOSE,
)
# These use what opsets beyond NEWEST_OPSET added, or axes of int32, and ONNX Runtime refuses them.
UNLOADABLE = re.compile(
    "gemm_(linear|high_rank)|range_float16|spacetodepth.*mode|negative_pad_axes"
)


@pytest.fixture(scope="module")
def cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = load_model_tests(kind="node")
    by_operator = collections.defaultdict(list)
    for case in found:
        graph = case.model.graph
        types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
        is_single = len(graph.node) == 1 and "expanded" not in case.name
        if is_single and types <= TYPES and not UNLOADABLE.search(case.name):
            by_operator[graph.node[0].op_type].append(case)
    return by_operator


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def variant(case, variables):
    """The case's model and inputs, with all but the first `variables` inputs made constant."""
    model = copy.deepcopy(case.model)
    model.ir_version = min(max(model.ir_version, 4), NEWEST_IR)
    model.opset_import[0].version = min(model.opset_import[0].version, NEWEST_OPSET)
    # Layer normalization's cases also ask for its statistics, which inference has no use for.
    if model.graph.node[0].op_type == "LayerNormalization":
        del model.graph.output[1:]
    names = [value.name for value in model.graph.input]
    values = dict(zip(names, map(as_array, case.data_sets[0][0]), strict=True))
    for name in names[variables:]:
        model.graph.initializer.append(numpy_helper.from_array(values.pop(name), name))
    del model.graph.input[variables:]
    return model, values


def runs_in_kiln(case, variables):
    """Checks the results if it does."""
    model, inputs = variant(case, variables)
    unchanged = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        session = session_of(model, graph_optimization_level=unchanged, log_severity_level=4)
    except Exception:
        # A node that kiln leaves may be one that the CPU provider lacks too.
        if LEFT.search(case.name):
            return False
        raise
    if assignment(session) != ([[model.graph.node[0].op_type]], []):
        return False
    wanted = case.data_sets[0][1][: len(model.graph.output)]
    for got, expected in zip(session.run(None, inputs), wanted, strict=True):
        expected = as_array(expected)
        assert (got.dtype, got.shape) == (expected.dtype, expected.shape), case.name
        floor = 2e-3 if got.dtype == np.float16 else 1e-6
        np.testing.assert_allclose(
            got, expected, case.rtol, max(case.atol, floor), err_msg=case.name
        )
    return True


@pytest.mark.parametrize("operator", OPERATORS)
def test_operator(operator, cases):
    left = []
    for case in cases[operator]:
        # With every input a variable, as ONNX has it, and with weights and axes as real models do.
        ran = [runs_in_kiln(case, variables) for variables in (99, 1)]
        left += [] if ran[1] else [case.name]
    assert left == [case.name for case in cases[operator] if LEFT.search(case.name)]
    assert len(left) < len(cases[operator])
