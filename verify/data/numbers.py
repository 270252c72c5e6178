"""Numbers as people write them: either decimal mark, thousands separators, and units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verify.data.grid import Stored

_SPELLINGS = str.maketrans("−–－＋．，’\xa0\u202f\u2009０１２３４５６７８９", "---+.,'   0123456789")
_CURRENCY = "$€£¥₹"


def _syntax(mark: str, thousands: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?P<group>[{thousands} '])(?:\d{{3}}(?P=group))*\d{{3}}"
    fraction = r"(?:\.\d*)?" if mark == "." else r"(?:,\d+)?"
    return re.compile(rf"[+-]?(?:{groups}{fraction}|(?:\d+{fraction}|[{mark}]\d+)(?:[eEdD][+-]?\d+)?)")


_SYNTAX = {".": _syntax(".", ","), ",": _syntax(",", ".")}
_WITH_UNIT = re.compile(
    rf"([+-]?)([{_CURRENCY}]|USD|EUR|GBP|CHF|JPY|INR|R\$|Rs\.?|) ?([+-]?[\d.,](?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?) ?"
    rf"((?:[%°{_CURRENCY}]|[^\W\d_])(?:[^\W\d_]|[/°²³]|(?<=m)[23])*)?"
)
_MISSING = re.compile(r"|n/?a|n\.a\.|<na>|nan|null|\?|#n/?[av]|#[a-z/0]+[!?]|#+", re.IGNORECASE)
_DASHES = frozenset(["-", "--", "–", "—", ".", "none", "None", "missing"])
_TRUTH = {"true": "1", "false": "0"}


def is_missing(cell: str, among_labels: bool = False) -> bool:
    """A dash or "none" can be a class, so among labels it counts as one."""
    return bool(_MISSING.fullmatch(cell)) or (not among_labels and cell in _DASHES)


def _split_unit(cell: str) -> tuple[str, str]:
    cell = cell.translate(_SPELLINGS)
    match = _WITH_UNIT.fullmatch(cell) if len(cell) < 100 else None
    return (match[1] + match[3], match[2] + (match[4] or "")) if match else (cell, "")


def _value(cell: str, mark: str) -> float | None:
    if not (match := _SYNTAX[mark].fullmatch(cell)):
        return None
    return float(cell.replace(match["group"] or "_", "").replace(",", ".").lower().replace("d", "e"))


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark, with or without a unit."""
    digits = _split_unit(cell)[0]
    return bool(_SYNTAX["."].fullmatch(digits) or _SYNTAX[","].fullmatch(digits))


@dataclass(frozen=True)
class Column:
    """A column's values under each decimal mark. A cell that is no finite number under a mark is NaN there."""

    readings: dict[str, NDArray[np.float64]]
    unit: str = ""

    def only_under(self, mark: str) -> NDArray[np.intp]:
        """The cells that show this to be the decimal mark."""
        return np.flatnonzero(np.isnan(self.readings["," if mark == "." else "."]) & ~np.isnan(self.readings[mark]))

    def ambiguous(self) -> NDArray[np.intp]:
        """The cells, such as 1.234, that are different numbers under the two marks."""
        return np.flatnonzero((self.readings["."] < self.readings[","]) | (self.readings["."] > self.readings[","]))

    def numbers(self) -> NDArray[np.bool_]:
        return ~(np.isnan(self.readings["."]) & np.isnan(self.readings[","]))


def read_column(cells: Sequence[str], truth_values: bool) -> Column:
    """A unit is dropped only if every number has the same one. `truth_values` reads true and false as 1 and 0."""
    if (plain := _plain(cells)) is not None:
        return plain
    distinct = set(cells)
    if truth_values and all(cell.lower() in _TRUTH or is_missing(cell) for cell in distinct):
        parts = {cell: (_TRUTH.get(cell.lower(), ""), "") for cell in distinct}
    else:
        parts = {cell: _split_unit(cell) for cell in distinct}
    units = {unit for cell, (_, unit) in parts.items() if is_number(cell)}
    unit = units.pop() if len(units) == 1 else ""
    stored = np.array([isinstance(cell, Stored) for cell in cells])
    readings = {}
    for mark in ".,":
        values = {cell: _value(digits, mark) if found == unit else None for cell, (digits, found) in parts.items()}
        reading = np.array([values[cell] for cell in cells], dtype=np.float64)
        readings[mark] = np.where(np.isinf(reading), np.nan, reading)
    readings[","][stored] = readings["."][stored]
    return Column(readings, unit)


def _plain(cells: Sequence[str]) -> Column | None:
    """The quick way for a column as programs write it: whole numbers, or with a cell that shows a decimal point."""
    joined = "".join(cells)
    if "_" in joined:
        return None
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        return None
    if not np.isfinite(values).all():
        return None
    if "." not in joined or all(isinstance(cell, Stored) for cell in cells):
        return Column({".": values, ",": values})
    witness = next((i for i, cell in enumerate(cells) if _value(cell, ",") is None and type(cell) is str), None)
    if witness is None:
        return None
    with_comma = values.copy()
    with_comma[witness] = np.nan
    return Column({".": values, ",": with_comma})
