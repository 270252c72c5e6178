"""Cells as they stand in a text table or a sheet, and the named columns that every format is brought to."""

import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from verify.data.dataset import Indices, Mask, check_size, left_out, quoted, spans
from verify.data.options import Doubt
from verify.errors import InputError

Cells = Any
"""An Arrow array of strings, or of floats where the file stores them so."""
Block = tuple[Indices, Any]
"""The numbers of some lines, and each one's text or its cells."""

# Spreadsheets' errors start with # too, and so does "#" as the name of a column.
COMMENT = re.compile(r"\s*(?:#(?!N/?[AV]|[A-Z/0]+[!?]|#{2,}[,;\t]|[,;])|%\s|//)")


def matches(cells: Cells, pattern: str) -> Mask:
    return np.array(pc.match_substring_regex(cells, pattern), dtype=bool)


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Stripped, and without the empty ones at the end."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def __str__(self) -> str:
        return quoted(" ".join(filter(None, self.cells)))


@dataclass(frozen=True)
class Table:
    names: list[str]
    column: Callable[..., Cells]
    """The cells of column j. A table from a grid also takes a slice of the rows."""
    lines: Indices
    noun: str
    remarks: tuple[str, ...]
    headings: list[str] | None = None
    """The names as the file gives them, if it does."""
    grid: "Grid | None" = None
    nominal: frozenset[int] = frozenset()
    """The columns that the file declares to be categories."""
    first_index: int | None = None

    def title(self, j: int) -> str:
        return f"Column {j + 1} ({self.names[j]})"

    def option(self, j: int) -> str:
        """A column for the command line: its number, with a 0 in front if that is the name of another."""
        return f"0{j + 1}" if str(j + 1) in self.names else str(j + 1)

    def show(self, i: int | np.intp, j: int) -> str:
        cell = quoted(str(self.column(j)[i].as_py()))
        return f"{self.noun.capitalize()} {self.lines[i]}, column {j + 1} ({self.names[j]}): {cell}"


@dataclass(frozen=True)
class Grid:
    """Rows of any length in one array, since a Python string for each cell would take ten times the memory."""

    cells: Cells
    """An empty one, and then those of each row."""
    starts: Indices
    counts: Indices
    lines: Indices
    separator: str
    """The delimiter, or "space" for aligned text, or "sheet"."""
    noun: str
    remarks: tuple[str, ...] = ()
    stored: frozenset[str] = frozenset()
    """What a workbook stored as numbers, so that a point is a decimal point."""

    @classmethod
    def of(cls, blocks: Iterable[Block], separator: str, noun: str = "line") -> "Grid":
        text, ends, counts, lines = bytearray(), array("i", [0, 0]), array("q"), array("q")
        for numbers, rows in (block for block in blocks if len(block[0])):
            rows = pa.array(rows, pa.list_(pa.string())) if isinstance(rows, list) else rows
            cells = pc.utf8_trim_whitespace(rows.flatten())
            offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1)
            ends.frombytes((offsets[1:] + len(text)).tobytes())
            text += memoryview(cells.buffers()[2] or b"")[: offsets[-1]]
            counts.frombytes(np.diff(rows.offsets).astype(np.int64).tobytes())
            lines.frombytes(numbers.astype(np.int64).tobytes())
            check_size(len(lines), (len(ends) - 2) / len(lines))
        cells = pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))
        grid = cls(cells, 1 + np.cumsum(counts) - counts, np.asarray(counts), np.asarray(lines), separator, noun)
        return grid.without(~grid._reaches(0))

    def _reaches(self, column: int) -> Mask:
        """Which rows hold anything in this column or beyond."""
        offsets = np.frombuffer(self.cells.buffers()[1], np.int32)
        return offsets[self.starts + self.counts] > offsets[self.starts + np.minimum(self.counts, column)]

    def row(self, i: int | np.intp) -> Row:
        cells = self.cells.slice(self.starts[i], self.counts[i]).to_pylist()
        return Row(int(self.lines[i]), cells[: max(j for j, cell in enumerate(cells) if cell) + 1])

    def column(self, j: int, rows: slice = slice(None)) -> Cells:
        pa.default_memory_pool().release_unused()  # Arrow would keep the room of earlier columns.
        return self.cells.take((self.starts[rows] + j) * (j < self.counts[rows]))

    def show(self, row: Row) -> str:
        return f"{self.noun.capitalize()} {row.line}, {row},"

    def noting(self, lines: Sequence[int] | Indices, reason: str, first: Row) -> "Grid":
        return replace(self, remarks=(*self.remarks, *left_out(self.noun, lines, reason, f": {first}")))

    def without(self, rows: Mask, reason: str = "") -> "Grid":
        if rows.all():
            raise InputError("There is no row of data.")
        grid = self.noting(self.lines[rows], reason, self.row(rows.argmax())) if reason else self
        kept = ~rows if rows.any() else slice(None)
        return replace(grid, starts=self.starts[kept], counts=self.counts[kept], lines=self.lines[kept])

    def table(self, header: Row, used: list[int]) -> Table:
        """The columns that hold anything. Between spaces a missing cell leaves no trace, so a short row is a fault."""
        width = max(used[-1] + 1, len(header.cells))
        if (ragged := self._reaches(width) | ((self.counts < width) & (self.separator == "space"))).any():
            row, count = self.row(ragged.argmax()), ragged.sum()
            raise Doubt(
                f"{self.show(row)} has {len(row.cells)} cells where the table has {width} columns, and {count:,} of "
                f"{len(ragged):,} rows do not fit. Correct that, or give the right --delimiter, or --skip-lines.",
                skip_lines=spans(self.lines[ragged]) if count < min(0.4 * len(ragged), 2000) else (),
            )
        kept = [j for j in range(width) if header.cell(j) or j in used or pc.max(self.column(j)).as_py()]
        titles, empty = [" ".join(header.cell(j).split()) for j in kept], int(self.counts.min()) - len(kept)
        names, headings = [title or f"column{k}" for k, title in enumerate(titles, 1)], titles if header.cells else None
        said = [f"Left out {empty} empty column{'s' * (empty > 1)}, not numbered."] * (empty > 0 and not headings)
        remarks, cells = (*self.remarks, *said), lambda k, *rows: self.column(kept[k], *rows)
        return Table(names, cells, self.lines, self.noun, remarks, headings, self)
