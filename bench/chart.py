"""Draws the ratios against the faster peer as SVG: bars that start at 1, so losses point left."""

import math
from collections.abc import Callable, Iterator, Sequence
from html import escape

from .measure import Trial
from .report import geometric_mean

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 160, 16, 68, 32
ROW, BAR = 36, 13

# Mid-tones, which can be read on white and on black: an image cannot see the page's theme.
INK = "#767f8a"
SERIES = {"One thread": "#2f81f7", "Two threads": "#d9730d"}

Scale = Callable[[float], float]


def chart(one_thread: Sequence[Trial], two_threads: Sequence[Trial]) -> str:
    names = [*(trial.case.name for trial in one_thread), "Geometric mean"]
    series = [
        [trial.ratio_to_faster_peer() for trial in trials] for trials in (one_thread, two_threads)
    ]
    series = [[*ratios, geometric_mean(ratios)] for ratios in series]
    ticks = _ticks([ratio for ratios in series for ratio in ratios if ratio])
    bottom = TOP + ROW * len(names)

    def place(ratio: float) -> float:
        return LEFT + (WIDTH - LEFT - RIGHT) * (ratio - ticks[0]) / (ticks[-1] - ticks[0])

    title = f"Speed over the faster of {' and '.join(peer.name for peer in one_thread[0].peers)}"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + BOTTOM}"'
        f' viewBox="0 0 {WIDTH} {bottom + BOTTOM}" font-family="sans-serif" fill="{INK}">',
        f"<title>{title}</title>",
        _text(LEFT, 22, title, size=15, bold=True),
    ]
    for tick in ticks:
        parts.append(_rectangle(place(tick) - 0.5, TOP, 1, bottom - TOP, INK, opacity=0.2))
        parts.append(_text(place(tick), bottom + 18, f"{tick:.1f}", "middle"))
    for row, name in enumerate(names):
        middle = TOP + ROW * (row + 0.5)
        parts.append(_text(LEFT - 12, middle + 4, name, "end", size=13, bold=name is names[-1]))
    for index, ((label, color), ratios) in enumerate(zip(SERIES.items(), series, strict=True)):
        parts.append(_rectangle(LEFT + 130 * index, 39, BAR, BAR, color))
        parts.append(_text(LEFT + 130 * index + BAR + 6, 50, label))
        parts += _bars(ratios, TOP + ROW / 2 + (index - 1) * (BAR + 1), color, place)
    parts.append(_rectangle(place(1) - 1, TOP - 4, 2, bottom - TOP + 8, INK))
    return "\n".join([*parts, "</svg>\n"])


def _ticks(ratios: Sequence[float]) -> list[float]:
    """They take in 1, and leave room for a label beyond the longest bar on each side."""
    low, high = min([1, *ratios]), max([1, *ratios])
    step = math.ceil(max(high - low, 0.1) / 0.8) / 10
    first, last = math.floor((low - 1) / step - 0.7), math.ceil((high - 1) / step + 0.7)
    return [1 + step * index for index in range(first, last + 1)]


def _bars(ratios: Sequence[float | None], top: float, color: str, place: Scale) -> Iterator[str]:
    for row, ratio in enumerate(ratios):
        y = top + ROW * row
        if ratio is None:
            yield _text(place(1) + 5, y + BAR - 2, "not measured")
            continue
        start, end = sorted((place(1), place(ratio)))
        yield _rectangle(start, y, end - start, BAR, color)
        x, anchor = (start - 5, "end") if ratio < 1 else (end + 5, "start")
        yield _text(x, y + BAR - 2, f"{ratio:.2f}", anchor)


def _rectangle(x: float, y: float, w: float, h: float, color: str, opacity: float = 1) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{w:.1f}" height="{h:.1f}"'
        f' fill="{color}" opacity="{opacity}"/>'
    )


def _text(
    x: float, y: float, words: str, anchor: str = "start", size: int = 12, bold: bool = False
) -> str:
    return (
        f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-size="{size}"'
        f' font-weight="{"bold" if bold else "normal"}">{escape(words)}</text>'
    )
