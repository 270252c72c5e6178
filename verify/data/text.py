"""Split the lines of a text table into cells."""

import csv
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from statistics import median_high

import clevercsv
import numpy as np
import pyarrow.compute as pc

from verify.data.dataset import MOST_CELLS, check_size, quoted
from verify.data.grid import COMMENT, Block, Cells, Grid, Row, matches
from verify.data.numbers import is_number
from verify.data.options import Doubt, Options, among
from verify.errors import InputError

_NAMED = {"tab": "\t", "\\t": "\t", " ": "space", "space": "space", "comma": ",", "semicolon": ";"}
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_GAP = re.compile(r"\s{2,}|\t")
_RULE = r"^ *(?:(?:```|~~~)\w*|[-=+|:_ \t]*[-=_]{3}[-=+|:_ \t]*|[\"']?sep=.[\"']?[,;]*) *$"


def read_grid(head: Block, rest: Iterable[Block], content: bytes, options: Options) -> Grid:
    """Rules and the lines to skip are set aside. The first block shows how to split the others."""
    aside: dict[str, list[Row]] = {"as asked": [], "not part of the table": []}

    def sift(numbers: np.ndarray, lines: Cells) -> Block:
        rules = matches(lines, _RULE) & ~(skipped := among(numbers, options.skip_lines))
        for rows, found in zip(aside.values(), (skipped, rules), strict=True):
            rows += (Row(numbers[i], [lines[i].as_py()]) for i in np.flatnonzero(found))
        return numbers[~(skipped | rules)], lines.filter(~(skipped | rules))

    lines = (head := sift(*head))[1].to_pylist()
    told = (row.cells[0].partition("sep=")[2][:1] for row in aside["not part of the table"])
    plain = [line for line in lines if not COMMENT.match(line)]
    plain = plain if len(plain) > 1 else lines
    # Lines with digits, spread over the block, outnumber those of a title or a footer.
    sample = [line for line in plain if re.search(r"\d", line)]
    sample = sample if len(sample) > min(2, len(plain) / 4) else plain
    sample = sample[:: len(sample) // 60 + 1]
    separator, quote = _dialect(sample, options.delimiter or next(filter(None, told), None))
    if b'"' not in content and (marks := content.count(separator.encode())) > MOST_CELLS / 2:
        count = max(1, content.count(b"\n") - 2 * content.count(b"\n\n") - 2 * content.count(b"\n\r\n"))
        check_size(count, marks / count + 1)  # Counting is far quicker than splitting.
    split = _aligned(sample, plain[-200:]) if separator == "space" else partial(_delimited, separator, quote)
    grid = Grid.of((split(*block) for block in chain([head], (sift(*block) for block in rest))), separator)
    for reason, rows in aside.items():
        grid = grid.noting([row.line for row in rows], reason, rows[0]) if rows else grid
    return grid


def _dialect(sample: list[str], delimiter: str | None) -> tuple[str, str]:
    """The separator and the quotation mark."""
    # Only a mark that most lines have can separate cells. Without this, "1 234,5;2 000" is split at its spaces.
    bare = [re.sub(r'"[^"]*"', "", line) for line in sample]
    marks = [mark for mark in "\t;|," if 2 * sum(mark in line for line in bare) > len(bare) and not _is_aligned(bare)]
    if (marks := [_NAMED.get(delimiter, delimiter)] if delimiter else marks) in ([], ["space"]):
        return "space", '"'
    if len(marks[0]) != 1 or marks[0] in '"\r\n':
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
    tabs, widths = {line.rstrip().count("\t") for line in numeric}, {len(line.split()) for line in numeric}
    return 2 * len(numeric) > len(sample) and (tabs == {0} or (len(widths) == 1 and len(tabs) > 1))


def _delimited(separator: str, quote: str, numbers: np.ndarray, lines: Cells) -> Block:
    if quote.encode() not in bytes(lines.buffers()[2] or b""):
        return numbers, pc.split_pattern(lines, separator)
    texts, starts, rows = [f"{text}\n" for text in lines.to_pylist()], [0], []
    reader = csv.reader(texts, delimiter=separator, quotechar=quote, skipinitialspace=True)
    with suppress(csv.Error):
        for cells in reader:
            # A stray quotation mark would take the rows after it into one cell.
            spilt = (line.split(separator) for cell in cells if "\n" in cell for line in cell.split("\n")[1:])
            if any(len(part) >= max(len(cells), 2) and any(is_number(x.strip()) for x in part) for part in spilt):
                break
            rows.append(cells)
            starts.append(reader.line_num)
    if (i := starts.pop()) < len(texts):
        message = f"Line {numbers[i]} opens a quotation that it does not close: {quoted(texts[i].strip())}."
        raise Doubt(message, skip_lines=[numbers[i]])
    return numbers[starts], rows


def _aligned(sample: list[str], last: list[str]) -> Callable[[np.ndarray, Cells], Block]:
    """At white space. A line with too many words is split at its wide gaps, if that gives the usual number of cells."""
    usual = median_high([len(_WORD.findall(line)) for line in sample] or [0])
    wide = {len(_GAP.split(line.strip())) for line in last}
    gapped = max(wide) if len(wide) == 1 and wide != {1} else None

    def split(line: str) -> list[str]:
        if '"' in line:
            return [inner or bare for inner, bare in _WORD.findall(line)]
        if len(cells := line.split()) <= usual and gapped in (None, len(cells)):
            return cells
        phrases = _GAP.split(line.strip())
        has_words = all(" " not in phrase or re.search(r"[^\W\deE]", phrase) for phrase in phrases)
        return phrases if has_words and len(phrases) in (usual, gapped) else cells

    return lambda numbers, lines: (numbers, [split(line) for line in lines.to_pylist()])
