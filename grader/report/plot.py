"""A wrong path against the expected one, as inline SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from grader.i18n import _
from grader.results import PathsExhibit

Path = Sequence[float | None]

WIDTH, HEIGHT = 440, 200
LEFT, RIGHT, TOP, BOTTOM = 60, 428, 10, 176
_MOST_POINTS = 200
_MOST_DOTS = 30
# A path that diverges leaves the picture this many spans from the expected one, or it would flatten it.
_FARTHEST = 4
_HUGE = 1e300


@dataclass(frozen=True)
class Plot:
    svg: Markup
    incomplete: bool  # some of the student's values are off the scale, or not finite


def plot_paths(exhibit: PathsExhibit) -> Plot | None:
    """Both paths in one picture, or None when there is nothing to draw."""
    yours, expected = (
        [None if value is None or not abs(value) < _HUGE else value for value in path]
        for path in (exhibit["yours"], exhibit["expected"])
    )
    if all(value is None for value in yours + expected):
        return None
    low, high = _limits(yours, expected)
    last = max(len(yours), len(expected), 2) - 1

    def x(index: float) -> float:
        return LEFT + (RIGHT - LEFT) * index / last

    def y(value: float) -> float:
        share = (value - low) / (high - low)
        return BOTTOM - (BOTTOM - TOP) * min(max(share, -10), 10)

    def line(path: Path, style: str) -> str:
        steps, dots, pen = [], [], "M"
        stride = math.ceil(len(path) / _MOST_POINTS) or 1
        for index in [*range(0, len(path) - 1, stride), len(path) - 1] if path else []:
            if (value := path[index]) is None:
                pen = "M"
                continue
            point = f"{x(index):.1f} {y(value):.1f}"
            steps.append(pen + point)
            if last < _MOST_DOTS or pen == "M":
                dots.append(f"M{point}h0")
            pen = "L"
        return f'<path class="{style}" d="{"".join(steps)}"/><path class="{style} dots" d="{"".join(dots)}"/>'

    axes = [
        f'<path class="grid" d="M{LEFT} {y(value):.1f}H{RIGHT}"/>'
        f'<text x="{LEFT - 8}" y="{y(value) + 4:.1f}" text-anchor="end">{value:.6g}</text>'
        for value in _ticks(low, high)
    ] + [
        f'<text x="{x(index):.1f}" y="{HEIGHT - 4}" text-anchor="middle">{index:.0f}</text>'
        for index in _ticks(0, last)
        if index == int(index)
    ]
    frame = f"0 0 {WIDTH} {BOTTOM + TOP}"
    svg = Markup(
        '<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}<svg height="{}" viewBox="{}">{}</svg></svg>'
    ).format(
        WIDTH,
        HEIGHT,
        _("Your path and the expected path"),
        Markup("".join(axes)),
        BOTTOM + TOP,
        frame,
        Markup(line(expected, "expected") + line(yours, "yours")),
    )
    return Plot(svg, incomplete=any(value is None or not low <= value <= high for value in yours))


def _limits(yours: Path, expected: Path) -> tuple[float, float]:
    values = [value for value in (*yours, *expected) if value is not None]
    anchor = [value for value in expected if value is not None] or values
    reach = _FARTHEST * max(max(anchor) - min(anchor), *map(abs, (min(anchor), max(anchor))), 1)
    low, high = max(min(values), min(anchor) - reach), min(max(values), max(anchor) + reach)
    # A flat path needs some height too, and more than the labels can resolve.
    margin = max((high - low) * 0.05, abs(high) * 1e-4, 1e-9 if high > low else 0.5)
    return low - margin, high + margin


def _ticks(low: float, high: float) -> list[float]:
    """A few round numbers in the range."""
    rough = (high - low) / 7
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [step * multiple for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]
