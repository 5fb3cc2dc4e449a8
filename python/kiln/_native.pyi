"""The types of native.cpp. A tensor is a DLPack capsule, and a value of a network is a number."""

from collections.abc import Mapping, Sequence
from typing import Any

class Error(ValueError): ...

class Network:
    def input(self, type: str, /) -> int: ...
    def borrow(self, type: str, values: object, /) -> int: ...
    def copy(self, type: str, values: object, /) -> int: ...
    def integers(self, values: Sequence[int], /) -> int: ...
    def add(
        self, op: str, operands: Sequence[int], attributes: dict[str, Any], name: str, /
    ) -> int: ...
    def output(self, value: int, /) -> None: ...

class Options:
    def __init__(self, given: Mapping[str, str], /) -> None: ...

class Step:
    what: str
    names: list[str]
    implementation: str
    result: str
    milliseconds: float

class Report:
    steps: list[Step]
    arena_bytes: int
    plain_weights_bytes: int
    packed_weights_bytes: int

class Graph:
    def __init__(self, network: Network, options: Options, /) -> None: ...
    def run(
        self,
        inputs: Sequence[object],
        outputs: Sequence[object],
        threads: int,
        report: Report | None,
        /,
    ) -> None: ...

class WeightsSample:
    def __init__(self, weights: Sequence[object], /) -> None: ...
    def is_unchanged(self) -> bool: ...
