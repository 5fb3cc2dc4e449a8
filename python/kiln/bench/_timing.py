"""Times several calls in alternating rounds, so that a change in the machine's speed hits all."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

_MIN_ROUNDS = 3
_TURN_SECONDS = 0.1
# Idle workers spin for a while after a call, and would take the cores from the next engine.
_REST_SECONDS = 0.06


def _turn(call: Callable[[], Any]) -> float:
    """The median of a few calls' seconds. The first one wakes the threads and fills the caches."""
    time.sleep(_REST_SECONDS)
    times: list[float] = []
    while sum(times) < _TURN_SECONDS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:] or times)


def milliseconds(
    calls: Mapping[str, Callable[[], Any]], seconds: float, progress: Callable[[str], None]
) -> dict[str, float]:
    """The median over the rounds, which go on for about `seconds`, but are three at least."""
    rounds: list[dict[str, float]] = []
    end = time.perf_counter() + seconds
    names = list(calls)
    while len(rounds) < _MIN_ROUNDS or time.perf_counter() < end:
        progress(f"round {len(rounds) + 1}")
        rounds.append({name: _turn(calls[name]) for name in names})
        names.reverse()
    return {name: 1e3 * statistics.median(each[name] for each in rounds) for name in calls}
