"""Times calls in turns, so that a change in the machine's speed falls on all of them."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable


def microseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e6


def alternate(*calls: Callable[[], object], pause: float = 0) -> list[float]:
    """The median microseconds of each call, from runs that take turns.

    Rivals with different thread pools need a pause, in seconds, for idle threads to stop spinning.
    """
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(8):
        for call, taken in zip(calls, times):
            time.sleep(pause)
            call()
            taken += [microseconds(call) for _ in range(5)]
    return [statistics.median(taken) for taken in times]
