"""Columns that only name or number the rows, and would pass for features."""

import re
from collections.abc import Sequence

from verify.data.numbers import is_number

_IDENTIFIER = re.compile(r"|Unnamed: \d+(?:\.\d+)?|(?i:(?:.*[ _.-])?(?:uu)?id)|.*[a-z]I[Dd]")
_COUNTER = re.compile(r"(?:.*[ _.-])?(?:#|№|no\.?|nr\.?)|index|idx|row|obs|rownames|#|№", re.IGNORECASE)


def identifies_rows(name: str, cells: Sequence[str]) -> bool:
    """An unnamed or "id" column whose entries all differ, or one such as "No." or "index" that counts the rows."""
    if _IDENTIFIER.fullmatch(name):
        return len(set(cells)) == len(cells) and all(cell.isdecimal() or not is_number(cell) for cell in cells)
    if _COUNTER.fullmatch(name):
        return any(all(cell == str(count) for count, cell in enumerate(cells, first)) for first in (0, 1))
    return False
