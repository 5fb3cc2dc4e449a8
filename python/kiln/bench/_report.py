"""The results as tables in Markdown, and as a chart in text or in SVG."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape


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


def svg_chart(results: Sequence[Result], title: str) -> str:
    width, left, longest, pitch = 760, 120, 540, 18
    y = 24
    shapes = [f'<text x="8" y="{y}">{escape(title)}. Longer is faster.</text>']
    for result in results:
        y += pitch + 8
        shapes.append(f'<text x="8" y="{y}" font-weight="bold">{escape(result.model)}</text>')
        for name, speed in result.speeds().items():
            y += pitch
            colour, length = "#d9541e" if _is_ours(name) else "#9aa0a6", round(longest * speed)
            shapes += [
                f'<text x="{left - 6}" y="{y}" text-anchor="end">{name}</text>',
                f'<rect x="{left}" y="{y - 11}" width="{length}" height="14" fill="{colour}"/>',
                f'<text x="{left + length + 6}" y="{y}">{result.milliseconds[name]:.2f} ms</text>',
            ]
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y + pitch}" '
        'font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
    )
    return "\n".join([head, *shapes, "</svg>\n"])
