"""What every format is read into, and the wording that the readers' messages share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError

MOST_CELLS = 60_000_000
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Feature:
    """A column of the file: numbers, or categories that become columns of 0 and 1."""

    name: str
    position: int
    unit: str = ""
    levels: tuple[str, ...] = ()
    baseline: bool = False
    """Whether the first level has no column, since an intercept stands for it."""

    @property
    def terms(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[self.baseline :]] if self.levels else [self.name]

    def codes(self, cells: Iterable[object]) -> Floats:
        """Each cell's place among the levels, or NaN."""
        places = {level: code for code, level in enumerate(self.levels)}
        return np.array([places.get(level_of(cell), np.nan) for cell in cells], dtype=np.float64)


def level_of(cell: object) -> str:
    """The code 2 is one category, whether it was saved as 2 or as 2.0."""
    return re.sub(r"^(-?\d+)\.0*$", r"\1", str(cell).strip())


def design(features: Sequence[Feature], columns: Iterable[Floats], rows: int) -> Floats:
    """The matrix for a solver, from each feature's numbers or codes."""
    check_size(rows, width := sum(len(feature.terms) for feature in features))
    if not width:
        raise InputError("No feature differs between the rows.")
    X, start = np.empty((rows, width)), 0
    for feature, values in zip(features, columns, strict=True):
        codes, stop = np.arange(feature.baseline, len(feature.levels)), start + len(feature.terms)
        X[:, start:stop], start = values[:, None] == codes if feature.levels else values[:, None], stop
    return X


@dataclass(frozen=True)
class Dataset:
    """X is finite. y is float64, or text if the target holds labels."""

    X: Floats
    y: NDArray
    columns: tuple[Feature, ...]
    target: str
    remarks: tuple[str, ...]
    first_label: str
    """Where the first target that is no number stands, and what it is."""
    width: int
    target_position: int
    has_header: bool
    first_index: int | None  # Of a LIBSVM file.

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(term for column in self.columns for term in column.terms)

    def numeric_target(self) -> Floats:
        """The target, for a regression."""
        if self.y.dtype != np.float64:
            raise InputError(
                f"{self.first_label} is not a number, and a regression needs numbers. "
                "Name another column with --target, or classify: --model svc for fit, --problem svc for solver."
            )
        return self.y


def check_size(rows: int, columns: float) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,.0f} columns pass the limit of {MOST_CELLS:,} cells.")


def quoted(text: str) -> str:
    """A cell or line as a message shows it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def spans(lines: Iterable[int]) -> list[str]:
    """1, 2, 3, 7 as 1-3 and 7."""
    ordered = np.unique(np.fromiter(lines, int))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def left_out(noun: str, lines: Sequence[int] | Indices, reason: str, first: str = "") -> list[str]:
    if len(lines) == 1:
        return [f"Left out {noun} {lines[0]}, {reason}{first}."]
    return [f"Left out {len(lines):,} {noun}s, {reason}: {listed(spans(lines), 20)}."] if len(lines) else []
