"""The cells of an xlsx sheet."""

import io
import re
import unicodedata
import warnings
import zipfile
import zlib
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from verify.data.dataset import listed, quoted
from verify.data.grid import Grid
from verify.data.numbers import is_number
from verify.data.options import Doubt, Options
from verify.errors import InputError

MOST_CELLS = 5_000_000
_STRICT = re.compile(rb"purl\.oclc\.org/ooxml/(\w+)/")


def read_grid(content: bytes, options: Options) -> Grid:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles, which do not matter here.
            return _read_grid(content, options)
    except InputError:
        raise
    except (LookupError, ValueError, TypeError, OSError, SyntaxError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The workbook is damaged: {error}.") from error


def _read_grid(content: bytes, options: Options) -> Grid:
    import openpyxl

    book = openpyxl.load_workbook(file := _transitional(content), read_only=True, data_only=True)
    sheet = _choose_sheet(book.worksheets, options.sheet)
    formulas = openpyxl.load_workbook(file, read_only=True)[sheet.title]
    rows, size, stored = [], 0, set()
    for cells, sources in zip(_rows(sheet), _rows(formulas), strict=True):
        if (size := size + len(cells)) > MOST_CELLS:
            raise InputError(f"The sheet has more than the limit of {MOST_CELLS:,} cells. Save it as CSV.")
        # A formula that no spreadsheet has yet computed would pass for an empty cell. One that gave "" has type "str".
        unsaved = [cell.value is None and cell.data_type != "str" for cell in cells]
        rows.append([_text(sources[j] if unsaved[j] else cell) for j, cell in enumerate(cells)])
        stored |= {str(cell.value) for cell in cells if isinstance(cell.value, float)}
    remarks = (f"The sheet is {quoted(sheet.title)}.",) * (len(book.worksheets) > 1)
    grid = Grid.of([(np.arange(1, len(rows) + 1), rows)], "sheet", "row")
    return replace(grid, remarks=remarks, stored=frozenset(stored))


def _transitional(content: bytes) -> io.BytesIO:
    """Excel's "Strict Open XML" has other namespaces, in which openpyxl finds no sheet."""
    source, file = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    if not _STRICT.search(source.read("xl/workbook.xml")):
        return io.BytesIO(content)
    with zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, _STRICT.sub(rb"schemas.openxmlformats.org/\1/2006/", source.read(name)))
    return file


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs record too small a range, and openpyxl would stop at it.
    return sheet.iter_rows()


def _text(cell: Any) -> str:
    return "" if cell.value is None else unicodedata.normalize("NFC", str(cell.value).strip())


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
    if len(tables) > 1:
        titles = listed([quoted(sheet.title) for sheet in tables])
        raise Doubt(f"The sheets {titles} hold tables. Choose with --sheet.", sheet=tables[0].title)
    return tables[0]


def _has_table(sheet: Any) -> bool:
    rows = [[_text(cell) for cell in row if cell.value is not None] for row in islice(_rows(sheet), 200)]
    return sum(len(row) > 1 and any(map(is_number, row)) for row in rows) > 1
