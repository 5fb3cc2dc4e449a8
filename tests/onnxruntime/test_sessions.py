"""Whole models: how they are split, and the provider's life in a process."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime_ep_kiln as provider
import pytest
from sessions import assignment, check, error_of, model_of, random, session_of


def network(opset=17):
    return model_of(
        """net (float[N, 8, H, W] x) => (float[N, 10] y) {
            a = Conv<pads = [1, 1, 1, 1]>(x, w1)
            b = Relu(a)
            c = Conv<auto_pad = "SAME_UPPER", strides = [2, 2]>(b, w2)
            d = MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(c)
            e = Softmax<axis = 1>(d)
            f = GlobalAveragePool(e)
            g = Flatten(f)
            y = Gemm<transB = 1>(g, w3, bias)
        }""",
        opset,
        w1=(32, 8, 3, 3),
        w2=(16, 32, 4, 4),
        w3=(10, 16),
        bias=(10,),
    )


IMAGES = [{"x": random(*shape)} for shape in [(1, 8, 9, 14), (3, 8, 30, 7), (2, 8, 41, 41)]]


def steps_of(model, inputs, capfd):
    capfd.readouterr()
    session_of(model, log_severity_level=0).run(None, inputs)
    return [
        line.split(" ms: ")[1] for line in capfd.readouterr().err.splitlines() if " ms: " in line
    ]


@pytest.mark.parametrize("opset", [11, 12, 13, 18, 22])
def test_a_network_is_one_region_at_any_size(opset):
    regions, left = check(network(opset), *IMAGES)
    assert (len(regions), left) == (1, [])


def test_an_empty_batch():
    assert session_of(network()).run(None, {"x": random(0, 8, 9, 9)})[0].shape == (0, 10)


def test_written_out_layer_norm_gelu_and_attention_fuse(capfd):
    model = model_of(
        """net (float[N, T, 32] x) => (float[N, T, 32] y)
            <float two = {2}, float epsilon = {1e-5}, float root = {1.4142135}, float one = {1},
             float half = {0.5}, int64[1] zero = {0}, int64[1] end = {2}, int64[2] heads = {4, 8}> {
            mean = ReduceMean<axes = [-1]>(x)
            centred = Sub(x, mean)
            squares = Pow(centred, two)
            variance = ReduceMean<axes = [-1]>(squares)
            padded = Add(variance, epsilon)
            deviation = Sqrt(padded)
            normal = Div(centred, deviation)
            scaled = Mul(normal, gamma)
            shifted = Add(scaled, beta)
            h = MatMul(shifted, w)
            g1 = Div(h, root)
            g2 = Erf(g1)
            g3 = Add(g2, one)
            g4 = Mul(h, g3)
            gelu = Mul(g4, half)
            sizes = Shape(gelu)
            outer = Slice(sizes, zero, end)
            split = Concat<axis = 0>(outer, heads)
            by_head = Reshape(gelu, split)
            q = Transpose<perm = [0, 2, 1, 3]>(by_head)
            k = Transpose<perm = [0, 2, 3, 1]>(by_head)
            scores = MatMul(q, k)
            damped = Div(scores, root)
            shares = Softmax<axis = -1>(damped)
            mixed = MatMul(shares, q)
            by_step = Transpose<perm = [0, 2, 1, 3]>(mixed)
            y = Reshape(by_step, sizes)
        }""",
        13,
        gamma=(32,),
        beta=(32,),
        w=(32, 32),
    )
    inputs = {"x": random(2, 21, 32)}
    assert check(model, inputs, {"x": random(1, 5, 32)})[1] == []
    steps = "\n".join(steps_of(model, inputs, capfd))
    assert all(name in steps for name in ("layer_norm", "gelu", "attention"))


def test_what_kiln_lacks_is_left_and_logged(capfd):
    model = model_of(
        """net (float[N, 6] x) => (float[N, 6] y) {
            a = MatMul(x, w)
            b = Atan(a)
            c = MatMul(b, w)
            d = Mul(a, c)
            e = Softsign(d)
            y = Relu(e)
        }""",
        w=(6, 6),
    )
    regions, left = check(model, {"x": random(3, 6)})
    assert sorted(map(sorted, regions)) == [["MatMul"], ["MatMul", "Mul"]]
    assert sorted(left) == ["Atan", "Relu", "Softsign"]
    session_of(model, log_severity_level=1)
    log = capfd.readouterr().err
    assert "kiln leaves Atan '': kiln lacks this operator" in log
    assert "kiln leaves Relu '': its region would have no convolution or matrix product" in log


def test_sizes_that_data_decide_cut_a_region():
    model = model_of(
        """net (float[T, 4] x) => (float[L, 4] y) <int64[1] zero = {0}> {
            a = MatMul(x, w)
            b = Abs(a)
            most = ReduceMax<axes = [1], keepdims = 0>(b)
            length = ReduceMax<axes = [0]>(most)
            end = Cast<to = 7>(length)
            c = Slice(a, zero, end)
            y = MatMul(c, w)
        }""",
        w=(4, 4),
    )
    regions, left = check(model, *({"x": random(100, 4) * scale} for scale in (1, 9, 0)))
    assert (len(regions), left) == (2, ["Cast"])


def test_branches_read_the_outer_graph():
    model = model_of(
        """net (float[N, 6] x, bool which) => (float[N, 6] y) {
            a = MatMul(x, w)
            y = If<then_branch = one () => (float[N, 6] b) { b = MatMul(a, w) },
                   else_branch = two () => (float[N, 6] c) { c = Gemm(x, w, a) }>(which)
        }""",
        w=(6, 6),
    )
    assert check(model, *({"x": random(3, 6), "which": np.array(w)} for w in (True, False)))[0]


def test_external_weights(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(network(), path, save_as_external_data=True, size_threshold=0)
    assert check(path, *IMAGES)[1] == []


def test_weights_that_a_caller_may_override():
    model = model_of(
        "net (float[2, 6] x, float[6, 6] w) => (float[2, 6] y) { y = MatMul(x, w) }", w=(6, 6)
    )
    inputs = {"x": random(2, 6)}
    assert check(model, inputs, inputs | {"w": random(6, 6)}, inputs)[1] == []


@pytest.mark.parametrize("threads", [1, 3])
def test_concurrent_runs_give_the_same_bits(threads):
    session = session_of(network(), intra_op_num_threads=threads)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda inputs: session.run(None, inputs)[0], IMAGES * 20))
    alone = session_of(network())
    expected = [alone.run(None, inputs)[0] for inputs in IMAGES] * 20
    assert all(map(np.array_equal, results, expected))


def test_bf16():
    exact, narrow = (
        session_of(network(), {"precision": precision}).run(None, IMAGES[0])[0]
        for precision in ("f32", "bf16")
    )
    assert 1e-6 < error_of(narrow, exact) < 2e-2


def test_an_unknown_option_is_refused():
    with pytest.raises(Exception, match="no option 'speed'; it has precision, algorithms and"):
        session_of(network(), {"speed": "high"})


def test_an_error_names_the_node_and_the_session_lives_on():
    model = model_of("net (float[N, K] x) => (float[N, 6] y) { y = MatMul(x, w) }", w=(6, 6))
    model.graph.node[0].name = "projection"
    session = session_of(model, log_severity_level=4)
    assert assignment(session)[1] == []
    with pytest.raises(Exception, match="projection"):
        session.run(None, {"x": random(2, 5)})
    assert session.run(None, {"x": random(2, 6)})[0].shape == (2, 6)


CYCLES = """
import os, onnxruntime as ort, sessions, test_sessions as t
def threads(): return len(os.listdir("/proc/self/task"))
for _ in range(5):
    session = sessions.session_of(t.network(), intra_op_num_threads=2)
    before = threads()
    session.run(None, t.IMAGES[2])
    assert threads() == before, "kiln started threads of its own"
    del session
    sessions.kiln_devices.cache_clear()
    ort.unregister_execution_provider_library("kiln")
    assert [device.ep_name for device in ort.get_ep_devices()] == ["CPUExecutionProvider"]
"""


def test_it_unregisters_and_starts_no_threads():
    subprocess.run([sys.executable, "-c", CYCLES], cwd=Path(__file__).parent, check=True)


def test_the_library_exports_two_functions_and_does_not_link_onnx_runtime():
    path = provider.get_library_path()
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", path], text=True)
    assert symbols.split() == ["CreateEpFactories", "ReleaseEpFactory"]
    assert "[libonnxruntime.so" not in subprocess.check_output(["readelf", "-d", path], text=True)
