"""The results as tables in Markdown, and as a chart in text or in SVG."""

import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

_NAMES_WIDTH, _LONGEST_BAR, _BAR_PITCH = 76, 96, 15  # in pixels of the chart


@dataclass
class Result:
    model: str
    milliseconds: dict[str, float]  # by engine
    errors: dict[str, float]

    def lead(self, engine: str) -> float | None:
        """The time of the fastest peer over that of one of kiln's engines."""
        peers = [time for name, time in self.milliseconds.items() if not _is_ours(name)]
        has_both = peers and engine in self.milliseconds
        return min(peers) / self.milliseconds[engine] if has_both else None

    def speeds(self) -> dict[str, float]:
        """As shares of the fastest engine's."""
        least = min(self.milliseconds.values())
        return {name: least / time for name, time in self.milliseconds.items()}


def _is_ours(engine: str) -> bool:
    return engine.startswith("kiln")


def _cell(number: float | None, style: str) -> str:
    return "" if number is None else format(number, style)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in rest)]
    for name, *cells in [rows[0], rule, *rows[1:]]:
        yield f"| {' | '.join([name.ljust(first), *map(str.rjust, cells, rest)])} |"


def tables(results: Sequence[Result], engines: Sequence[str]) -> Iterator[str]:
    leads = {ours: [result.lead(ours) for result in results] for ours in filter(_is_ours, engines)}
    leads = {ours: column for ours, column in leads.items() if any(column)}
    rows = [["ms a call", *engines, *(f"best peer / {ours}" for ours in leads)]]
    for row, result in enumerate(results):
        times = [_cell(result.milliseconds.get(engine), ".2f") for engine in engines]
        rows.append([result.model, *times, *(_cell(each[row], ".2f") for each in leads.values())])
    if leads and len(results) > 1:
        means = [statistics.geometric_mean(filter(None, column)) for column in leads.values()]
        rows.append(["geometric mean", *[""] * len(engines), *(f"{mean:.2f}" for mean in means)])
    yield from _table(rows)
    yield ""
    errors = [[r.model, *(_cell(r.errors.get(name), ".1e") for name in engines)] for r in results]
    yield from _table([["L2 error against eager f32", *engines], *errors])


def text_chart(results: Sequence[Result]) -> Iterator[str]:
    yield "Speed (longer is faster)"
    for result in results:
        yield result.model
        for name, speed in result.speeds().items():
            bar = "#" * max(round(48 * speed), 1)
            yield f"  {name:<12}{bar} {result.milliseconds[name]:.2f} ms"


def _panel(result: Result, x: int, y: int) -> Iterator[str]:
    yield f'<text x="{x}" y="{y}" font-weight="bold">{escape(result.model)}</text>'
    for name, speed in result.speeds().items():
        y += _BAR_PITCH
        colour, length = "#d9541e" if _is_ours(name) else "#9aa0a6", round(_LONGEST_BAR * speed)
        left = x + _NAMES_WIDTH
        yield f'<text x="{left - 6}" y="{y}" text-anchor="end">{name}</text>'
        yield f'<rect x="{left}" y="{y - 10}" width="{length}" height="12" fill="{colour}"/>'
        yield f'<text x="{left + length + 4}" y="{y}">{result.milliseconds[name]:.1f}</text>'


def svg_chart(results: Sequence[Result], title: str) -> str:
    """A panel of bars for each model, in rows of four."""
    panel_width = _NAMES_WIDTH + _LONGEST_BAR + 44
    panel_height = _BAR_PITCH * max(len(result.milliseconds) for result in results) + 28
    shapes = [f'<text x="8" y="18">{escape(title)}. Longer is faster; the numbers are ms.</text>']
    for index, result in enumerate(results):
        row, column = divmod(index, 4)
        shapes += _panel(result, 8 + column * panel_width, 44 + row * panel_height)
    width, height = 16 + 4 * panel_width, 28 + math.ceil(len(results) / 4) * panel_height
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
