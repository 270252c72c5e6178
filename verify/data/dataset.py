"""What every format is read into, and the choice of its target."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verify.errors import InputError

MOST_CELLS = 60_000_000


@dataclass(frozen=True)
class Dataset:
    X: NDArray[np.float64]
    """One row for each sample. Every entry is finite."""
    y: NDArray
    """float64, or text if the target holds labels."""
    features: tuple[str, ...]
    target: str
    remarks: tuple[str, ...] = ()
    """How the file was read: lines left out, the decimal mark, and so on."""
    first_label: str = ""
    """Where the first target that is no number stands, and what it is."""

    def numeric_target(self) -> NDArray[np.float64]:
        """The target, for a regression."""
        if self.y.dtype != np.float64:
            raise InputError(
                f"{self.first_label} is not a number, and a regression needs numbers. "
                "Name another column with --target, or classify: --model svc for fit, --problem svc for solver."
            )
        return self.y


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns are more than the limit of {MOST_CELLS:,} cells.")


def quoted(text: object) -> str:
    """A cell or line as a message shows it."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def find_column(names: Sequence[str], wanted: str | int) -> int:
    """A column by its name, in any letter case, or by its number from 1. A negative number counts from the right."""
    key = str(wanted).strip()
    if not isinstance(wanted, int):
        exact = [j for j, name in enumerate(names) if name == key]
        matches = exact or [j for j, name in enumerate(names) if name.casefold() == key.casefold()]
        if len(matches) > 1:
            raise InputError(
                f"Columns {listed([j + 1 for j in matches])} are all named {key!r}. Give a number instead."
            )
        if matches:
            return matches[0]
    if key.removeprefix("-").isdecimal() and 1 <= abs(number := int(key)) <= len(names):
        return number - 1 if number > 0 else len(names) + number
    raise InputError(f"There is no column {key!r}. The columns are {listed([quoted(name) for name in names], 20)}.")


def find_columns(names: Sequence[str], wanted: Sequence[str | int]) -> set[int]:
    """Like `find_column`. An item that is no name may list several, between commas."""
    items = [[item] if isinstance(item, int) or item in names else item.split(",") for item in wanted]
    return {find_column(names, part) for parts in items for part in parts}


def choose_columns(names: Sequence[str], target: str | int | None, ignored: set[int]) -> tuple[list[int], int]:
    """The features and the target, which is the last column that is left unless one is named."""
    kept = [j for j in range(len(names)) if j not in ignored]
    chosen = find_column(names, target) if target is not None else max(kept, default=0)
    if target is not None and chosen in ignored:
        raise InputError(f"The target {quoted(names[chosen])} is also a column to ignore.")
    if len(kept) < 2:
        raise InputError(
            f"A fit needs a feature and a target, and the only column is {listed([quoted(names[j]) for j in kept])}. "
            "If the columns were not told apart, give --delimiter."
            if kept
            else "Every column is ignored."
        )
    return [j for j in kept if j != chosen], chosen
