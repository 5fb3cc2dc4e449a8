"""Speaks a text into a WAV file, with a Piper voice on kiln's provider for ONNX Runtime.

It needs the program espeak-ng for phonemes, and the package huggingface_hub to fetch the voice.
"""

import argparse
import json
import re
import shutil
import subprocess
import time
import unicodedata
import wave
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort
import onnxruntime_ep_kiln as kiln_ep

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TEXT = (
    "A kiln turns soft clay into stone. It takes a day to heat, and two more to cool. "
    "Potters wait. When the door opens at last, no two pots have quite the same colour."
)


def fetch_voice() -> Path:
    from huggingface_hub import hf_hub_download

    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    return Path(hf_hub_download("rhasspy/piper-voices", VOICE))


def session_with_kiln(voice: Path) -> ort.InferenceSession:
    ort.register_execution_provider_library("kiln", kiln_ep.get_library_path())
    devices = [d for d in ort.get_ep_devices() if d.ep_name == kiln_ep.get_ep_name()]
    options = ort.SessionOptions()
    options.add_provider_for_devices(devices, {})
    return ort.InferenceSession(voice, options)


def phonemes_of(sentence: str, language: str) -> str:
    """espeak-ng drops punctuation, which the voice pauses at, so each clause goes alone."""
    spoken = []
    for words, mark in re.findall(r"(.+?)([,;:.?!]*)(?:(?<=[,;:.?!]) |$)", sentence):
        command = ["espeak-ng", "-q", "--ipa", "-v", language, "--stdin"]
        sounds = subprocess.check_output(command, input=words, encoding="utf-8")
        spoken.append(" ".join(sounds.split()) + mark)
    return unicodedata.normalize("NFD", " ".join(spoken))


def inputs_for(sentence: str, config: dict[str, Any]) -> dict[str, Any]:
    """A Piper voice reads a start mark, the phonemes with a gap after each, and an end mark."""
    known = config["phoneme_id_map"]
    sounds = [each for each in phonemes_of(sentence, config["espeak"]["voice"]) if each in known]
    ids = [known[each][0] for each in "_".join(["^", *sounds, "$"])]
    scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array(scales, np.float32),
    }


def compare(sessions: dict[str, ort.InferenceSession], sentences: list[Any], rate: int) -> None:
    """The voice draws its durations at random, so the lengths change with each call."""
    seconds, samples = dict.fromkeys(sessions, 0.0), dict.fromkeys(sessions, 0)
    for is_timed in [False] + [True] * 5:
        for name, session in sessions.items():
            time.sleep(0.1)  # until the other session's threads stop spinning
            start = time.perf_counter()
            made = sum(session.run(None, inputs)[0].size for inputs in sentences)
            seconds[name] += is_timed * (time.perf_counter() - start)
            samples[name] += is_timed * made
    ours, theirs = (samples[name] / rate / seconds[name] for name in sessions)
    print(f"Seconds of speech a second: {ours:.1f} with kiln, {theirs:.1f} without it")
    print(f"kiln is {ours / theirs:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default=TEXT)
    parser.add_argument("--output", type=Path, default=Path("speech.wav"))
    parser.add_argument("--voice", type=Path, help="an .onnx file, with its .onnx.json beside it")
    parser.add_argument("--compare", action="store_true", help="time it beside the CPU provider")
    given = parser.parse_args()
    if shutil.which("espeak-ng") is None:
        parser.error("espeak-ng is not installed (Debian and Ubuntu: apt-get install espeak-ng)")
    if not given.text.strip():
        parser.error("there is no text to speak")

    voice = given.voice or fetch_voice()
    config = json.loads(Path(f"{voice}.json").read_text(encoding="utf-8-sig"))
    rate = config["audio"]["sample_rate"]
    text = " ".join(given.text.split())
    sentences = [inputs_for(each, config) for each in re.split(r"(?<=[.?!]) ", text)]
    session = session_with_kiln(voice)
    sound = np.concatenate([session.run(None, inputs)[0].ravel() for inputs in sentences])

    with given.output.open("wb") as file, wave.open(file, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes((sound.clip(-1, 1) * 32767).astype("<i2").tobytes())
    print(f"Wrote {sound.size / rate:.1f} s of speech to {given.output}")
    if given.compare:
        compare({"kiln": session, "cpu": ort.InferenceSession(voice)}, sentences, rate)


if __name__ == "__main__":
    main()
