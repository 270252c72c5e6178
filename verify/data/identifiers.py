"""Columns that only name or number the rows, and would pass for features."""

import re
from collections.abc import Sequence

from verify.data.numbers import is_number

_IDENTIFIER = re.compile(r"|Unnamed: \d+(?:\.\d+)?|\.\.\.1|(?i:(?:.*[ _.-])?(?:uu)?id)|.*[a-z]I[Dd]")
_NUMBER = r"(?:#|№|no|nr|num|number)\.?"
_COUNTER = re.compile(
    rf"(?:(?:s|sl|sr|serial|lfd|row|obs|record|sample|case)[ _.-]*)?{_NUMBER}|index|idx|row|obs|rownames|level_0",
    re.IGNORECASE,
)
_NUMBERED = re.compile(rf".*(?:[ _.-]|(?-i:[a-z](?=N)))(?:{_NUMBER}|code)", re.IGNORECASE)
_FEWEST_ROWS = 5
"""Fewer rows than this count up, or differ, by chance."""


def counts_rows(cells: Sequence[str]) -> bool:
    return any(all(cell == str(count) for count, cell in enumerate(cells, first)) for first in (0, 1))


def identifies_rows(name: str, cells: Sequence[str]) -> bool:
    """An unnamed or "id" column whose entries all differ, or one such as "No." or "index" that counts the rows."""
    if _IDENTIFIER.fullmatch(name):
        return len(set(cells)) == len(cells) and all(cell.isdecimal() or not is_number(cell) for cell in cells)
    return bool(_COUNTER.fullmatch(name)) and counts_rows(cells)


def may_identify_rows(headings: Sequence[str] | None, cells: Sequence[str]) -> bool:
    """Whether a first column of whole numbers could as well be an index as a feature, such as "Week no."."""
    if len(cells) < _FEWEST_ROWS or not all(map(str.isdecimal, cells)):
        return False
    # X is R's name for row names that were read back, unless it is one of a family.
    if headings is None or (headings[0] == "X" and not any(re.fullmatch(r"X.?\d+|Y|Z", name) for name in headings)):
        return counts_rows(cells)
    name = headings[0]
    is_named_so = any(pattern.fullmatch(name) for pattern in (_IDENTIFIER, _COUNTER, _NUMBERED))
    return not name or (is_named_so and 2 * len(set(cells)) > len(cells))
