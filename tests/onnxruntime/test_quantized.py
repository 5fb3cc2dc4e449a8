"""Models from ONNX Runtime's own quantizers."""

import os
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from sessions import assignment, error_of, model_of, random, session_of
from test_sessions import steps_of

INPUTS = {"x": random(4, 8, 20, 20)}


def network():
    return model_of(
        """net (float[N, 8, 20, 20] x) => (float[N, 24] y, float[N, 24] shares) {
            a = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)
            b = Relu(a)
            c = Conv<pads = [1, 1, 1, 1], group = 32>(b, w2)
            d = LeakyRelu(c)
            e = Conv(d, w3)
            f = Add(e, b)
            gate = Sigmoid(f)
            gated = Mul(f, gate)
            g = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(gated)
            h = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(b)
            i = Concat<axis = 1>(g, h)
            j = GlobalAveragePool(i)
            k = Flatten(j)
            l = Gemm<transB = 1>(k, w4, b4)
            y = MatMul(l, w5)
            shares = Softmax(y)
        }""",
        w1=(32, 8, 3, 3),
        b1=(32,),
        w2=(32, 1, 3, 3),
        w3=(32, 32, 1, 1),
        w4=(40, 64),
        b4=(40,),
        w5=(40, 24),
    )


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.rest = [INPUTS]

    def get_next(self):
        return self.rest.pop() if self.rest else None


def quantized(folder, **how):
    onnx.save(network(), folder / "floats.onnx")
    quantization.quantize_static(folder / "floats.onnx", folder / "int8.onnx", Calibration(), **how)
    return folder / "int8.onnx"


def assert_as_accurate_as_the_cpu_provider(path, original, inputs):
    ours = session_of(path)
    assert assignment(ours)[1] == []
    exact, theirs = (session_of(m, with_kiln=False).run(None, inputs) for m in (original, path))
    for got, peer, expected in zip(ours.run(None, inputs), theirs, exact, strict=True):
        assert error_of(got, expected) <= min(1.5 * error_of(peer, expected), 0.1)


@pytest.mark.parametrize("form", [QuantFormat.QDQ, QuantFormat.QOperator])
@pytest.mark.parametrize(
    ("activations", "weights", "per_channel"),
    [
        (QuantType.QUInt8, QuantType.QInt8, True),
        (QuantType.QInt8, QuantType.QInt8, False),
        (QuantType.QUInt8, QuantType.QUInt8, False),
    ],
)
def test_static(form, activations, weights, per_channel, tmp_path, capfd):
    how = {"activation_type": activations, "weight_type": weights, "per_channel": per_channel}
    path = quantized(tmp_path, quant_format=form, **how)
    assert_as_accurate_as_the_cpu_provider(path, network(), INPUTS)
    convolutions = [step for step in steps_of(path, INPUTS, capfd) if "convolution" in step]
    assert convolutions and not [step for step in convolutions if ", f32" in step]


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic(per_channel, tmp_path):
    model = model_of(
        """net (float[N, T, 48] x) => (float[N, T, 20] y) {
            a = MatMul(x, w1)
            b = Add(a, bias)
            c = Relu(b)
            y = MatMul(c, w2)
        }""",
        w1=(48, 70),
        bias=(70,),
        w2=(70, 20),
    )
    onnx.save(model, tmp_path / "floats.onnx")
    path = tmp_path / "int8.onnx"
    quantization.quantize_dynamic(tmp_path / "floats.onnx", path, per_channel=per_channel)
    assert_as_accurate_as_the_cpu_provider(path, model, {"x": random(2, 9, 48)})


BYTES = """
import sys, sessions
outputs = sessions.session_of(sys.argv[1]).run(None, {"x": sessions.random(4, 8, 20, 20)})
print(outputs[0].tobytes().hex())
"""


def test_the_bytes_are_the_same_with_and_without_vnni(tmp_path):
    path = quantized(tmp_path, activation_type=QuantType.QUInt8, per_channel=True)
    without = subprocess.check_output(
        [sys.executable, "-c", BYTES, path],
        cwd=Path(__file__).parent,
        env=os.environ | {"KILN_MAX_CPU_ISA": "avx2"},
        text=True,
    )
    assert without.strip() == session_of(path).run(None, INPUTS)[0].tobytes().hex()
