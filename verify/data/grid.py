"""Cells as they stand in a text table or a sheet, before anything is known of their meaning."""

from dataclasses import dataclass, field
from typing import NamedTuple

from verify.data.dataset import listed, quoted


class Stored(str):
    """A number that a workbook stored as a number, so that its point is a decimal point."""

    __slots__ = ()


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Stripped, and without the empty ones at the end. There is at least one."""
    width: int = 0
    """The number of cells with the empty ones at the end."""

    @property
    def text(self) -> str:
        return quoted(" ".join(filter(None, self.cells)))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass
class Grid:
    rows: list[Row]
    separator: str
    """The delimiter, or "space" for aligned text, or "sheet"."""
    remarks: list[str] = field(default_factory=list)
    comments: list[Row] = field(default_factory=list)
    """The lines that start with #, without that sign. One of them may be the header."""

    @property
    def noun(self) -> str:
        """What the user's editor numbers."""
        return "row" if self.separator == "sheet" else "line"

    def add(self, line: int, cells: list[str]) -> None:
        width = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            self.rows.append(Row(line, cells, width))

    def leave_out(self, rows: list[Row], reason: str, block: bool = False) -> None:
        """Record that rows are not data. A block is named by its ends."""
        if len(rows) == 1:
            self.remarks.append(f"Left out {self.noun} {rows[0].line}, {reason}: {rows[0].text}.")
        elif rows:
            spans = f"{rows[0].line}-{rows[-1].line}" if block else _spans([row.line for row in rows])
            self.remarks.append(f"Left out {len(rows):,} {self.noun}s, {reason}: {spans}.")


def _spans(lines: list[int]) -> str:
    present = set(lines)
    starts, ends = [n for n in lines if n - 1 not in present], [n for n in lines if n + 1 not in present]
    return listed([start if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)], 20)
