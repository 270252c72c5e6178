"""The geometry of a counterexample's picture, in the coordinates of an SVG."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike, NDArray

from verify.findings import Picture
from verify.report.words import value

WIDTH, HEIGHT = 420, 300
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    negative: bool
    violates: bool
    copies: int
    label: str


@dataclass
class Panel:
    """One answer over the data. Paths are SVG path data."""

    title: str
    role: str
    curve: str = ""
    """Over one feature, the function; over two, the boundary or the level lines of a regression."""
    margins: str = ""
    """Where the decision function is ±1."""
    positive: str = ""
    """The region that is given the label +1."""
    marks: list[Mark] = field(default_factory=list)
    x_ticks: list[tuple[float, str]] = field(default_factory=list)
    y_ticks: list[tuple[float, str]] = field(default_factory=list)
    x_label: str = "x"
    y_label: str = "y"


@dataclass(frozen=True)
class _Scale:
    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: ArrayLike) -> Array:
        share = (np.asarray(values, dtype=float) - self.low) / (self.high - self.low)
        return self.start + np.clip(share, -100, 100) * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """Round values, with as many digits as tell them apart: badly scaled data is the usual case here."""
        span = self.high - self.low
        power = 10.0 ** np.floor(np.log10(span / 4))
        step = power * next(factor for factor in (1, 2, 5, 10) if span / (factor * power) <= 6)
        values = step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) + 0.0
        digits = max(4, int(np.log10(max(abs(self.low), abs(self.high)) / step)) + 2)
        return [(round(float(self(v)), 1), f"{v:.{digits}g}") for v in values[:: 2 if digits > 6 else 1]]


def _scale(values: ArrayLike, start: float, end: float, padding: float = 0) -> _Scale:
    numbers = np.asarray(values, dtype=float)
    numbers = numbers[np.abs(numbers) < 1e300]
    low, high = (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 0.0)
    flat = high - low <= max(1e-300, 1e-14 * abs(high))
    room = max(1.0, abs(high)) if flat else padding * (high - low)
    return _Scale(low - room, high + room, start, end)


def panels(picture: Picture) -> list[Panel]:
    """The solver's answer beside the right one, on the same axes."""
    answers = ("This solver", "yours", picture.candidate), ("The optimum", "right", picture.oracle)
    draw = _over_a_line if len(picture.axes) == 1 else _over_a_plane
    with np.errstate(all="ignore"):
        return [
            draw(picture, Panel(title, role), None if values is None else np.asarray(values, dtype=float))
            for title, role, values in answers
            if values is not None or role == "yours"
        ]


def _path(xs: Array, ys: Array) -> str:
    """A polyline, broken where a value is not a number."""
    known = np.isfinite(xs) & np.isfinite(ys)
    joined = np.concatenate([[False], known[:-1]])
    return "".join(f"{'L' if j else 'M'}{x:.1f} {y:.1f}" for x, y, j, k in zip(xs, ys, joined, known, strict=True) if k)


def _marks(picture: Picture, panel: Panel, xs: Array, ys: Array) -> list[Mark]:
    """One for each distinct point, since counterexamples are often made of duplicates."""
    violators = set(picture.violators) if panel.role == "yours" else set()
    copies = defaultdict(list)
    for row, (point, target) in enumerate(zip(picture.points, picture.targets, strict=True)):
        copies[tuple(point), target].append(row)
    return [
        Mark(
            round(float(xs[rows[0]]), 1),
            round(float(ys[rows[0]]), 1),
            negative=picture.kind == "classification" and target < 0,
            violates=not violators.isdisjoint(rows),
            copies=len(rows),
            label=f"rows {value(rows)}: x = {value(point, 15)}, y = {value(target, 15)}",
        )
        for (point, target), rows in copies.items()
    ]


def _over_a_line(picture: Picture, panel: Panel, values: Array | None) -> Panel:
    """Each point stands at the height of its target, so a right decision function meets the free support vectors."""
    grid = np.asarray(picture.axes[0], dtype=float)
    classifies = picture.kind == "classification"
    x = _scale(grid, 0, WIDTH)
    heights = [-2, 2] if classifies else [*picture.targets, *(picture.oracle or [])]
    y = _scale(heights, HEIGHT, 0, padding=0.15)
    if values is not None:
        panel.curve = _path(x(grid), y(values))
    if classifies:
        panel.y_label = "decision value"
        panel.margins = "".join(f"M0 {y(level):.1f}H{WIDTH}" for level in (-1, 1))
        panel.positive = f"M0 0H{WIDTH}V{y(0):.1f}H0Z"
    panel.marks = _marks(picture, panel, x([point[0] for point in picture.points]), y(picture.targets))
    panel.x_ticks, panel.y_ticks = x.ticks(), y.ticks()
    return panel


def _over_a_plane(picture: Picture, panel: Panel, values: Array | None) -> Panel:
    x, y = _scale(picture.axes[0], 0, WIDTH), _scale(picture.axes[1], HEIGHT, 0)
    if values is not None:
        contours = contour_generator(x(picture.axes[0]), y(picture.axes[1]), values, fill_type="OuterOffset")

        def level_lines(*levels: float) -> str:
            return "".join(_path(*np.asarray(line).T) for level in levels for line in contours.lines(level))

        if picture.kind == "classification":
            panel.curve, panel.margins = level_lines(0), level_lines(-1, 1)
            rings = (r for p, o in zip(*contours.filled(0, np.inf), strict=True) for r in np.split(p, o[1:-1]))
            panel.positive = "".join(_path(*ring.T) + "Z" for ring in rings)
        else:
            span = _scale(picture.targets, 0, 1)
            panel.curve = level_lines(*np.linspace(span.low, span.high, 5))
    points = np.asarray(picture.points, dtype=float).reshape(-1, 2)
    panel.marks = _marks(picture, panel, x(points[:, 0]), y(points[:, 1]))
    panel.x_ticks, panel.y_ticks = x.ticks(), y.ticks()
    panel.x_label, panel.y_label = "x₁", "x₂"
    return panel
