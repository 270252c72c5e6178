"""The cells of an xlsx sheet."""

import io
import unicodedata
import warnings
import zipfile
import zlib
from itertools import islice
from typing import Any

from verify.data.dataset import listed, quoted
from verify.data.grid import Grid, Stored
from verify.data.numbers import is_number
from verify.data.options import Options
from verify.errors import InputError

MOST_CELLS = 5_000_000


def read_grid(content: bytes, options: Options) -> Grid:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which do not matter here.
            return _read_grid(content, options)
    except InputError:
        raise
    except (KeyError, ValueError, TypeError, IndexError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The workbook is damaged: {error}.") from error


def _read_grid(content: bytes, options: Options) -> Grid:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheet = _choose_sheet(book.worksheets, options.sheet)
    # A formula that no spreadsheet has yet computed has no value, and would pass for an empty cell.
    formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet.title]
    grid, size = Grid([], "sheet"), 0
    if len(book.worksheets) > 1:
        grid.remarks.append(f"The sheet is {quoted(sheet.title)}.")
    for line, (values, sources) in enumerate(zip(_rows(sheet), _rows(formulas), strict=True), 1):
        if (size := size + len(values)) > MOST_CELLS:
            raise InputError(f"The sheet has more than the limit of {MOST_CELLS:,} cells. Save it as CSV.")
        grid.add(
            line, [_text(source if value is None else value) for value, source in zip(values, sources, strict=True)]
        )
    grid.leave_out([row for row in grid.rows if row.line in options.skip_lines], "as asked")
    grid.rows = [row for row in grid.rows if row.line not in options.skip_lines]
    return grid


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs record too small a range, and openpyxl would stop at it.
    return sheet.iter_rows(values_only=True)


def _text(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return Stored(value)
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())


def _choose_sheet(sheets: list[Any], wanted: str | None) -> Any:
    """The one that is named, or the only one with a table of numbers."""
    names = [quoted(sheet.title) for sheet in sheets]
    if wanted is not None:
        named = [sheet for sheet in sheets if sheet.title.casefold() == str(wanted).casefold()]
        numbered = [sheet for number, sheet in enumerate(sheets, 1) if str(number) == str(wanted)]
        if not (named or numbered):
            raise InputError(f"There is no sheet {wanted!r}. The sheets are {listed(names)}.")
        return (named or numbered)[0]
    tables = [sheet for sheet in sheets if _has_table(sheet)] or sheets[:1]
    if len(tables) != 1:
        raise InputError(f"The sheets {listed([quoted(sheet.title) for sheet in tables])} hold tables. Give --sheet.")
    return tables[0]


def _has_table(sheet: Any) -> bool:
    rows = [[_text(value) for value in row if value is not None] for row in islice(_rows(sheet), 200)]
    return sum(len(row) > 1 and any(map(is_number, row)) for row in rows) > 1
