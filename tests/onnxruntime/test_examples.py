"""The two programs in examples/onnxruntime."""

import os
import re
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import onnx
import onnxruntime_ep_kiln as provider
import pytest
from sessions import check
from test_sessions import network

EXAMPLES = Path(__file__).parents[2] / "examples/onnxruntime"


@pytest.mark.skipif("KILN_RUN_ONNX" not in os.environ, reason="scripts/test-python builds it")
def test_a_cpp_program_registers_the_library(tmp_path):
    onnx.save(network(), tmp_path / "model.onnx")
    command = [os.environ["KILN_RUN_ONNX"], provider.get_library_path(), tmp_path / "model.onnx"]
    said = subprocess.check_output(command, text=True)
    # Were there no difference at all, the CPU provider would have run both.
    assert 0 < float(re.match(r"320 values differ .* by (\S+)", said)[1]) < 1e-5


@pytest.fixture(scope="module")
def voice():
    hub = pytest.importorskip("huggingface_hub")
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    try:
        hub.hf_hub_download("rhasspy/piper-voices", f"{name}.json")
        return hub.hf_hub_download("rhasspy/piper-voices", name)
    except OSError as failure:
        pytest.skip(f"the voice did not download: {failure}")


def test_piper_without_its_noise_agrees_with_the_cpu_provider(voice):
    feeds = [
        {
            "input": np.random.default_rng(length).integers(1, 100, (1, length)),
            "input_lengths": np.array([length]),
            "scales": np.array([0, 1, 0], np.float32),
        }
        for length in (3, 21, 70)
    ]
    _, left = check(voice, *feeds, tolerance=1e-3)
    assert not [operator for operator in left if "Conv" in operator or "MatMul" in operator]


@pytest.mark.skipif(shutil.which("espeak-ng") is None, reason="espeak-ng is not installed")
def test_a_sentence_is_spoken(voice, tmp_path):
    command = [sys.executable, EXAMPLES / "speak.py", "Well, hello there.", f"--voice={voice}"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with wave.open(str(tmp_path / "speech.wav")) as wav:
        sound = np.frombuffer(wav.readframes(wav.getnframes()), "<i2")
        assert 0.5 < sound.size / wav.getframerate() < 3 and sound.std() > 500
