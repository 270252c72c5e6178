"""Split the lines of a text table into cells."""

import csv
import re
from collections.abc import Iterator

import clevercsv

from verify.data.dataset import check_size, quoted
from verify.data.grid import Grid, Row
from verify.data.numbers import is_number
from verify.data.options import Options
from verify.errors import InputError

_NAMED = {"tab": "\t", "\\t": "\t", " ": "space", "space": "space", "comma": ",", "semicolon": ";"}
_QUOTED = re.compile(r'"[^"]*"')
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_DECORATION = re.compile(r"(```|~~~)\w*|[-=+|:_ \t]*[-=_]{3}[-=+|:_ \t]*|[\"']?sep=(?P<mark>.)[\"']?[,;]*")
# Spreadsheets' errors start with # too, and so does "#" as the name of a column.
_COMMENT = re.compile(r"\s*(?:#(?!N/?[AV]|[A-Z/0]+[!?]|#{2,}[,;\t]|[,;])|%\s|//)[#%/\s]*")


def read_grid(lines: list[str], options: Options) -> Grid:
    """Comments, rules and the lines to skip are set aside. The rest is split at the delimiter."""
    delimiter, kept = options.delimiter, []
    skipped, decoration, comments = [], [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if number in options.skip_lines:
            skipped.append(Row(number, [line]))
        elif comment := _COMMENT.match(line):
            comments.append(Row(number, [line[comment.end() :]]))
        elif len(line) < 2000 and (match := _DECORATION.fullmatch(line.strip(" "))):
            decoration.append(Row(number, [line]))
            delimiter = delimiter or match["mark"]
        else:
            kept.append((number, line))
    # Lines spread over the file outnumber those of a title or a footer.
    sample = [line for _, line in kept[:: len(kept) // 60 + 1] if re.search(r"\d", line)]
    separator, quote = _dialect(sample, delimiter)
    if sample:
        check_size(len(kept), min(len(line.split(None if separator == "space" else separator)) for line in sample))
    grid = Grid([], separator)
    grid.leave_out(skipped, "as asked")
    grid.leave_out(decoration, "not part of the table")
    for number, cells in _split(kept, separator, quote):
        grid.add(number, cells)
    for row in comments:
        cells = [cell for _, found in _split([(row.line, row.cells[0])], separator, quote) for cell in found]
        grid.comments.append(Row(row.line, cells or ["#"]))
    return grid


def _dialect(sample: list[str], delimiter: str | None) -> tuple[str, str]:
    """The separator and the quotation mark."""
    if delimiter is None:
        # Only a mark that most lines have can separate cells. Without this, "1 234,5;2 000" is split at its spaces.
        bare = [_QUOTED.sub("", line) for line in sample]
        marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in bare) > len(bare)]
        if not marks or _is_aligned(sample):
            return "space", '"'
    elif (marks := [_NAMED.get(delimiter, delimiter)]) == ["space"]:
        return "space", '"'
    elif len(marks[0]) != 1 or marks[0] in '"\r\n':
        raise InputError(f"The delimiter is one character, 'tab' or 'space', not {delimiter!r}.")
    # CleverCSV knows no number with a space between its thousands.
    excerpt = "".join(re.sub(r"[^\S\t]", "", line[:300]) + "\n" for line in sample if marks[0] in line)
    dialect = clevercsv.Detector().detect(excerpt, delimiters=marks) if excerpt else None
    if dialect is None or dialect.delimiter not in marks:
        return marks[0], '"'
    return dialect.delimiter, "'" if dialect.quotechar == "'" else '"'


def _is_aligned(sample: list[str]) -> bool:
    """Whether commas are decimal marks between spaces, or tabs only pad the columns."""
    numeric = [line for line in sample if len(line.split()) > 1 and all(map(is_number, line.split()))]
    tabs = {line.rstrip().count("\t") for line in numeric}
    even = len({len(line.split()) for line in numeric}) == 1
    return 2 * len(numeric) > len(sample) and (tabs == {0} or (even and len(tabs) > 1))


def _split(lines: list[tuple[int, str]], separator: str, quote: str) -> Iterator[tuple[int, list[str]]]:
    if separator == "space":
        yield from _split_aligned(lines)
        return
    reader = csv.reader((line + "\n" for _, line in lines), delimiter=separator, quotechar=quote, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            # A stray quotation mark would take the rows after it into one cell.
            if reader.line_num > start + 1 and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
                raise csv.Error
            yield lines[start][0], list(map(str.strip, cells))
            start = reader.line_num
    except csv.Error:
        number, line = lines[start]
        raise InputError(f"Line {number} opens a quotation that it does not close: {quoted(line)}.") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    parts = [line.split(separator) for line in cell.split("\n")[1:]]
    return any(len(part) >= max(width, 2) and any(is_number(item.strip()) for item in part) for part in parts)


def _split_aligned(lines: list[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """At white space. A line with too many words is split at its wide gaps, if that gives the usual number of cells."""
    counts = sorted(len(_WORD.findall(line)) for _, line in lines[:: len(lines) // 200 + 1] if re.search(r"\d", line))
    gaps = re.compile(r"\s{2,}|\t")
    wide = sorted(len(gaps.split(line.strip())) for _, line in lines[-200:])
    usual = counts[len(counts) // 2] if counts else 0
    for number, line in lines:
        cells = [inner or bare for inner, bare in _WORD.findall(line)] if '"' in line else line.split()
        if len(cells) > usual or (wide and wide[0] == wide[-1] > 1):
            phrases = gaps.split(line.strip())
            has_words = all(" " not in phrase or re.search(r"[^\W\deE]", phrase) for phrase in phrases)
            if has_words and '"' not in line and (len(phrases) == usual or wide[0] == wide[-1] == len(phrases) > 1):
                cells = phrases
        yield number, cells
