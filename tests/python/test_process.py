"""kiln as a guest in a Python process: its threads, its memory, and the package's two tools."""

import multiprocessing
import os
import random
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import kiln
import pytest
import torch
from comparing import assert_alike, check_in_kiln, trained
from kiln.bench.__main__ import main as bench
from torch import nn


def make():
    layers = nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.Conv2d(32, 32, 3)
    return trained(nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 4)))


def test_threads_share_a_compiled_model():
    model = make()
    compiled = torch.compile(model, backend="kiln", dynamic=True)
    images = [torch.randn(2, 3, 8 + i % 7, 20) for i in range(60)]
    check_in_kiln(model, images[0], compiled=compiled)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(torch.no_grad()(compiled), images))
    assert_alike(results, [model(image) for image in images])


def threads_after_runs():
    """In a new process: its threads after a run on one, and after runs on three."""
    model, x, counts = make(), torch.randn(1, 3, 64, 64), []
    compiled = torch.compile(model, backend="kiln")
    with torch.no_grad():
        torch.set_num_threads(1)
        compiled(x)  # compiling may start threads of Python's
        for threads, run in [(1, compiled), (3, compiled), (3, model)]:
            torch.set_num_threads(threads)
            before = len(os.listdir("/proc/self/task"))
            run(x)
            counts.append(len(os.listdir("/proc/self/task")) - before)
        check_in_kiln(model, x, compiled=compiled)
    maps = Path("/proc/self/maps").read_text(encoding="utf-8")
    return counts, set(re.findall(r"\S*/lib[gi]?omp\S*", maps))


def test_a_spawned_worker_computes_on_pytorchs_threads():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        started, runtimes = pool.submit(threads_after_runs).result()
    assert started == [0, 2, 0]
    assert len(runtimes) == 1


def test_the_module_does_not_link_pytorch():
    needed = subprocess.check_output(["readelf", "-d", kiln._native.__file__], text=True)
    assert "libgomp" in needed and "torch" not in needed and "c10" not in needed


def test_memory_is_level_over_a_thousand_sizes():
    compiled, draw = torch.compile(make(), backend="kiln", dynamic=True), random.Random(0)

    def resident_megabytes_after(calls):
        for _ in range(calls):
            compiled(torch.randn(1, 3, draw.randint(8, 64), draw.randint(8, 64)))
        pages = int(Path("/proc/self/statm").read_text(encoding="utf-8").split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    warm = resident_megabytes_after(300)
    assert resident_megabytes_after(1000) - warm < 8


def test_explain_tells_both_sides(capsys):
    model = make()
    with torch.enable_grad():
        kiln.explain(lambda x: model(x).cumsum(1), torch.randn(1, 3, 9, 9))
        kiln.explain(model, torch.randn(1, 3, 9, 9), options={"algorithms": "direct"})
    text = capsys.readouterr().out
    assert re.search(r"\d\.\d{3}  convolution \+ batch_norm \+ relu", text)
    assert "1 x aten.cumsum.default: kiln lacks this operator" in text
    assert "100.0% is in kiln" in text and "under torch.no_grad()" in text


def run_bench(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["bench", *arguments])
    bench()


def test_bench_prints_a_table_and_draws_a_chart(monkeypatch, capsys, tmp_path):
    chart = tmp_path / "chart.svg"
    run_bench(monkeypatch, "squeezenet1_1", "--engines=kiln,eager", "--seconds=1", f"--svg={chart}")
    table, progress = capsys.readouterr()
    ours, eager, lead = map(
        float, re.search(r"_1\* \| +(\S+) \| +(\S+) \| +(\S+) \|", table).groups()
    )
    assert lead == pytest.approx(eager / ours, rel=0.05)
    assert "preparing eager" in progress
    assert len(ElementTree.parse(chart).findall("{*}rect")) == 3


@pytest.mark.parametrize("argument", ["resnet51", "--engines=kiln,fastest", "--threads=0"])
def test_bench_refuses_what_it_does_not_know(argument, monkeypatch, capsys):
    with pytest.raises(SystemExit, match="2"):
        run_bench(monkeypatch, argument)
    assert re.split("[=,]", argument)[-1] in capsys.readouterr().err.splitlines()[-1]
