"""Numbers as people write them: either decimal mark, thousands separators, and units."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from verify.data.dataset import Floats, Indices, Mask
from verify.data.grid import Cells, matches

_SPELLINGS = str.maketrans("−–－＋．，’\xa0\u202f\u2009０１２３４５６７８９", "---+.,'   0123456789")
_OTHER = {".": ",", ",": "."}
_CURRENCY = "$€£¥₹"


def _syntax(mark: str) -> re.Pattern[str]:
    groups = rf"[1-9]\d{{0,2}}(?P<group>[{_OTHER[mark]} '])(?:\d{{3}}(?P=group))*\d{{3}}"
    fraction = r"(?:\.\d*)?" if mark == "." else r"(?:,\d+)?"
    return re.compile(rf"[+-]?(?:{groups}{fraction}|(?:\d+{fraction}|[{mark}]\d+)(?:[eEdD][+-]?\d+)?)")


_SYNTAX = {mark: _syntax(mark) for mark in ".,"}
_WITH_UNIT = re.compile(
    rf"([+-]?)([{_CURRENCY}]|USD|EUR|GBP|CHF|JPY|INR|R\$|Rs\.?|) ?([+-]?[\d.,](?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?) ?"
    rf"((?:[%°{_CURRENCY}]|[^\W\d_])(?:[^\W\d_]|[/°²³]|(?<=m)[23])*)?"
)
_MISSING = re.compile(r"|n/?a|n\.a\.|<na>|nan|null|\?|#n/?[av]|#[a-z/0]+[!?]|#+", re.IGNORECASE)
_DASHES = frozenset(["-", "--", "–", "—", ".", "none", "None", "missing"])
_GAPS = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "?", "-"]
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


def to_number(cell: str) -> float | None:
    """The cell under either decimal mark, with or without a unit."""
    digits = _split_unit(cell)[0]
    return _value(digits, ",") if (value := _value(digits, ".")) is None else value


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


@dataclass(frozen=True)
class Column:
    readings: dict[str, Floats]
    """The values under each decimal mark. A cell that is no finite number under a mark is NaN there."""
    numbers: Mask
    words: list[str]
    """The different cells that are no numbers."""
    codes: Indices
    """For each such cell, its place in `words`."""
    unit: str = ""

    def mark(self) -> str:
        """The decimal mark under which more cells are numbers, if there is one."""
        point, comma = (np.isnan(self.readings[mark]).sum() for mark in ".,")
        return "," if comma < point else "." if point < comma or (~self.numbers).sum() < point else ""

    def missing(self, among_labels: bool = False) -> Mask:
        return self.where(lambda word: is_missing(word, among_labels))

    def where(self, holds: Callable[[str], object]) -> Mask:
        """The cells with a word of this kind."""
        found = ~self.numbers
        found[~self.numbers] = np.array([bool(holds(word)) for word in self.words], dtype=bool)[self.codes]
        return found


def as_column(cells: Cells, readings: dict[str, Floats], unit: str = "") -> Column:
    """Under a mark that has no reading, no cell is a number."""
    readings = dict.fromkeys(".,", np.broadcast_to(np.nan, len(cells))) | readings
    numbers = np.isfinite(readings["."]) | np.isfinite(readings[","])
    words = cells.filter(~numbers).cast(pa.string()).dictionary_encode()
    return Column(readings, numbers, words.dictionary.to_pylist(), np.asarray(words.indices), unit)


def read_column(cells: Cells, stored: frozenset[str], truth_values: bool) -> Column:
    """A unit is dropped only if every number has the same one. `truth_values` reads true and false as 1 and 0."""
    if not pa.types.is_string(cells.type):
        return as_column(cells, dict.fromkeys(".,", np.where(np.isinf(cells), np.nan, cells)))
    head = cells[:50].to_pylist()
    shown = {mark for cell in head for mark in ".," if mark in cell and _value(cell, _OTHER[mark]) is None}
    if len(shown) == 1 and not stored:  # The quick way, for a column that a program wrote.
        plain = pc.if_else(pc.is_in(cells, pa.array(_GAPS)), None, cells)
        plain = pc.replace_substring(pc.replace_substring(plain, ".", "x"), ",", ".") if "," in shown else plain
        with suppress(pa.ArrowInvalid):
            if not np.isinf(values := np.asarray(plain.cast(pa.float64()))).any():
                return as_column(cells, {shown.pop(): values})
    # Whole numbers and the likes of 1.234 are converted in bulk, and any other cell once, however often it occurs.
    bulk = matches(cells, r"^-?\d{1,30}$" if stored else r"^-?(\d{1,30}|[1-9]\d{0,2}\.\d{3})$")
    distinct = (rest := cells.filter(~bulk).dictionary_encode()).dictionary.to_pylist()
    if truth_values and not bulk.any() and all(cell.lower() in _TRUTH or is_missing(cell) for cell in distinct):
        distinct = [_TRUTH.get(cell.lower(), "") for cell in distinct]
    parts = [_split_unit(cell) for cell in distinct]
    units = {unit for digits, unit in parts if is_number(digits)} | ({""} if bulk.any() else set())
    unit, readings = units.pop() if len(units) == 1 else "", {mark: np.empty(len(cells)) for mark in ".,"}
    for mark, reading in readings.items():
        each = [_value(text, "." if text in stored else mark) if found == unit else None for text, found in parts]
        reading[bulk] = pc.replace_substring(cells.filter(bulk), _OTHER[mark], "").cast(pa.float64())
        reading[~bulk] = np.array(each, dtype=np.float64)[np.asarray(rest.indices)]
        reading[np.isinf(reading)] = np.nan
    return as_column(cells, readings, unit)
