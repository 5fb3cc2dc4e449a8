"""Times whole models in kiln, eager PyTorch, Inductor, ONNX Runtime and OpenVINO."""

import argparse
import logging
import os
import re
import sys
import tempfile
import warnings
from pathlib import Path

import torch

from kiln.bench import _models, _report, _timing
from kiln.bench._engines import ENGINES, Settings


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of at least 1")
    return int(text)


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m kiln.bench", description=__doc__)
    add = parser.add_argument
    add(
        "models",
        nargs="*",
        default=_models.STANDARD,
        help=f"{', '.join(_models.STANDARD)} (the default is all these), or any classifier of "
        f"torchvision; with {_models.INT8} after the name, its quantized ONNX file",
    )
    add("--engines", help=f"some of {','.join(ENGINES)}; the default is all that are installed")
    add("--batch", type=_positive, default=1)
    add("--threads", type=_positive, default=torch.get_num_threads())
    add("--precision", choices=["f32", "bf16"], default="f32")
    add("--seconds", type=_positive, default=10, help="of timing for each model (default: 10)")
    add("--cache", type=Path, help="a folder that keeps the ONNX files for the next run")
    add("--svg", type=Path, help="also draw the chart into this file")
    given = parser.parse_args()

    installed = [name for name, engine in ENGINES.items() if not engine.missing()]
    given.engines = given.engines.split(",") if given.engines else installed
    for name in given.engines:
        if name not in ENGINES:
            parser.error(f"there is no engine '{name}'; there are {', '.join(ENGINES)}")
        if name not in installed:
            parser.error(f"the engine {name} needs {' and '.join(ENGINES[name].missing())}")
    for name in given.models:
        if not _models.is_known(name):
            parser.error(f"there is no model '{name}'; --help lists them")
    if given.svg and not given.svg.parent.is_dir():
        parser.error(f"there is no folder {given.svg.parent} for the chart")
    return given


def _cpu_name() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    return found[1] if found else "An unnamed CPU"


def _measure(name: str, given: argparse.Namespace, folder: Path) -> _report.Result:
    def progress(stage: str) -> None:
        # A terminal shows one changing line. A log gets no line for each round.
        if sys.stderr.isatty():
            print(f"\r\x1b[K{name}: {stage}", end="", file=sys.stderr, flush=True)
        elif not stage.startswith("round"):
            print(f"{name}: {stage}", file=sys.stderr, flush=True)

    progress("loading")
    torch.compiler.reset()
    model = _models.load(name, given.batch, folder)
    settings = Settings(given.threads, given.precision)
    expected = model.module(model.example)
    calls, errors = {}, {}
    for engine in given.engines:
        if ENGINES[engine].can_run(model, settings):
            progress(f"preparing {engine}")
            calls[engine] = ENGINES[engine].prepare(model, settings)
            difference = torch.as_tensor(calls[engine]()) - expected
            errors[engine] = float(difference.double().norm() / expected.double().norm())
    if not calls:
        sys.exit(f"\nnone of these engines runs {name} in {given.precision}")
    times = _timing.milliseconds(calls, given.seconds, progress)
    progress(", ".join(f"{engine} {time:.2f} ms" for engine, time in times.items()))
    if sys.stderr.isatty():
        print(file=sys.stderr)
    return _report.Result(name + ("" if model.is_trained else "*"), times, errors)


def main() -> None:
    given = _parse()
    # The exporters' and the loaders' remarks would bury the progress.
    warnings.simplefilter("ignore")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    torch.set_num_threads(given.threads)
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        folder = given.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        results = [_measure(name, given, folder) for name in given.models]

    title = f"{_cpu_name()}, {given.threads} threads, batch {given.batch}, {given.precision}"
    engines = [name for name in given.engines if any(name in r.milliseconds for r in results)]
    print(title, "", *_report.tables(results, engines), "", sep="\n")
    if any(result.model.endswith("*") for result in results):
        print("* has seeded weights, not trained ones\n")
    print(*_report.text_chart(results), sep="\n")
    if given.svg:
        given.svg.write_text(_report.svg_chart(results, title), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except ModuleNotFoundError as missing:
        sys.exit(
            f"\nThis needs the package {missing.name}, which kiln-dnn's extra [bench] installs."
        )
