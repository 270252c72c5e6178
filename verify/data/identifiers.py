"""Columns that only name or number the rows, and would pass for features."""

import re

import numpy as np
import pyarrow as pa

from verify.data.dataset import listed
from verify.data.grid import Cells, Table, matches
from verify.data.numbers import is_number
from verify.data.options import Doubt

WORD = r"^[^\pL\pN=]*\pL"
"""Text that starts with a letter. What starts with a digit may be a quantity in a form that is not understood."""
_IDENTIFIER = re.compile(r"|Unnamed: \d+(?:\.\d+)?|\.\.\.1|(?i:(?:.*[ _.-])?(?:uu)?id)|.*[a-z]I[Dd]")
_NUMBER = r"(?:#|№|no|nr|num|number)\.?"
_COUNTER = re.compile(
    rf"(?:(?:s|sl|sr|serial|lfd|row|obs|record|sample|case)[ _.-]*)?{_NUMBER}|index|idx|row|obs|rownames|level_0",
    re.IGNORECASE,
)
_NUMBERED = re.compile(rf".*(?:[ _.-]|(?-i:[a-z](?=N)))(?:{_NUMBER}|code)", re.IGNORECASE)
_FEWEST_ROWS = 5
"""Fewer rows than this count up, or differ, by chance."""


def counts_rows(cells: Cells) -> bool:
    first = cells[0].as_py()
    return first in ("0", "1") and cells.equals(pa.array(np.arange(len(cells)) + int(first)).cast(pa.string()))


def _identifies_rows(table: Table, j: int) -> bool:
    """IDs or words that all differ, or a column such as "No." or "index" that counts the rows."""
    name = table.headings[j] if table.headings and (j == 0 or table.headings[j]) else None
    first = (cells := table.column(j, slice(200))).to_pylist()
    is_id = name is not None and _IDENTIFIER.fullmatch(name) and all(c.isdecimal() or not is_number(c) for c in first)
    is_text = j + 1 < len(table.names) and len(first) >= _FEWEST_ROWS and matches(cells, WORD).mean() > 0.75
    if is_id or (is_text and not any(map(is_number, first))):
        return len(table.column(j).unique()) == len(table.lines)
    return bool(name and _COUNTER.fullmatch(name)) and counts_rows(table.column(j))


def find_identifiers(table: Table, ignored: set[int], wanted: set[int], remarks: list[str]) -> set[int]:
    """The columns to leave out, as long as a feature and a target remain."""
    found, width = set[int](), len(table.names)

    def is_spare(j: int) -> bool:
        return bool(table.grid) and j not in ignored and j not in wanted and width - len(ignored) - len(found) > 2

    for j in filter(is_spare, range(width)):
        if _identifies_rows(table, j):
            found.add(j)
            use = f"--{'keep' if is_number(table.column(j)[0].as_py()) else 'categories'} {table.option(j)}"
            remarks.append(f"Left out column {j + 1} ({table.names[j]}) as an ID. To use it: {use}.")
    j = min(set(range(width)) - found)
    if is_spare(j) and _may_identify_rows(table.headings and table.headings[j:], cells := table.column(j)):
        raise Doubt(
            f"{table.title(j)}, which holds {listed(cells[:3].to_pylist())}, ..., may only number the rows. "
            f"Give --ignore {table.option(j)} to leave it out, or --keep {table.option(j)} if it is a feature.",
            ignore=table.option(j),
        )
    return found


def _may_identify_rows(headings: list[str] | None, cells: Cells) -> bool:
    """Whether a first column of whole numbers could as well be an index as a feature, such as "Week no."."""
    if len(cells) < _FEWEST_ROWS or not matches(cells, r"^\d+$").all():
        return False
    # X is R's name for row names that were read back, unless it is one of a family.
    if headings is None or (headings[0] == "X" and not any(re.fullmatch(r"X.?\d+|Y|Z", name) for name in headings)):
        return counts_rows(cells)
    is_named_so = any(pattern.fullmatch(headings[0]) for pattern in (_IDENTIFIER, _COUNTER, _NUMBERED))
    return not headings[0] or (is_named_so and 2 * len(cells.unique()) > len(cells))
