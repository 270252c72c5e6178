"""Find the table in a grid: its header and its data, among titles, units, footnotes and comments."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from verify.data import totals
from verify.data.grid import COMMENT, Grid, Row, Table, matches
from verify.data.identifiers import counts_rows
from verify.data.numbers import is_missing, is_number, to_number
from verify.data.options import Doubt, Options, among
from verify.errors import InputError

_UNIT = re.compile(
    r"|[(\[].*[)\]]|in .+|units?|[-%°$€£]|°[CF]|[kcmµn]?[mgsl][23²³]?(/\w+)?|[kM]?(Pa|Hz|W|J|N|V)|h|min|sec(onds)?"
    r"|y(ea)?rs?|days?|hours?|EUR|USD|GBP|dollars|euros?|count|number|pcs|percent|(sq\.? ?)?(ft|feet|mi|in)|lbs?"
)


class Profile:
    """What the rows of data have in common: the columns that most of them fill, and those that hold numbers."""

    def __init__(self, rows: list[Row], aligned: bool) -> None:
        found = [(row, [j for j, cell in enumerate(row.cells) if is_number(cell)]) for row in rows]
        # In a short table, lines such as "Rows: 5" must not outvote the data.
        counts = Counter(len(numbers) for _, numbers in found if numbers)
        if counts.total() > min(2, len(rows) / 4):
            usual = max(counts, key=lambda count: (counts[count] * count, count))
            found = [(row, numbers) for row, numbers in found if 2 * len(numbers) > usual]
        filled = Counter(j for row, _ in found for j, cell in enumerate(row.cells) if cell)
        numeric = Counter(j for _, numbers in found for j in numbers)
        self.used = sorted(j for j in filled if 2 * filled[j] >= len(found)) or [0]
        self.numeric = [j for j in self.used if 2 * numeric[j] >= filled[j]]
        self.width, self.aligned = self.used[-1] + 1, aligned
        seen = Counter(pair for cells in {tuple(row.cells) for row in rows} for pair in enumerate(cells) if pair[1])
        self.repeated = {pair for pair, count in seen.items() if count > 1}

    def has_number(self, row: Row) -> bool:
        return any(is_number(row.cell(j)) for j in self.numeric)

    def spans(self, row: Row) -> bool:
        """Whether the row reaches across the table. The name of an index may be left empty."""
        return len(row.cells) == self.width if self.aligned else all(map(row.cell, self.used[1:] or self.used))

    def is_data(self, row: Row) -> bool:
        """Whether each cell that should be a number is one or is missing, or most cells are in other rows too."""
        cells = [row.cell(j) for j in self.numeric]
        is_numeric = any(cells) and all(is_number(cell) or is_missing(cell) for cell in cells)
        return is_numeric or 2 * len(self.repeated.intersection(enumerate(row.cells))) > len(self.used)

    def may_be_data(self, row: Row, below: Row) -> bool:
        if self.is_data(row):  # A lone number above the table, such as a count of rows, is unless it stands apart.
            return self.spans(row) or row.line + 1 == below.line or len(row.cells) > 1
        # Words that go on past the table's edge are a sentence, and a label with a colon is a detail of the export.
        is_prose = len(row.cells) > self.width and not is_number(row.cells[0]) and (self.aligned or " " in row.cells[0])
        cells = (row.cell(j).lstrip("<>≤≥~≈= ") for j in self.numeric)
        has_digits = any(is_number(cell) and not re.search(r"[^\W\deE]", cell) for cell in cells)
        return has_digits and not is_prose and not row.cells[0].endswith(":")

    def is_footnote(self, row: Row) -> bool:
        """Words that cannot be a faulty row of data."""
        first = next(filter(None, row.cells))
        if is_number(first) or is_missing(first) or len(self.used) == 1:
            return False
        if self.used[0] in self.numeric and re.match(r"[^\W\d][\w ]*:( |$)", first):
            return True
        return not (self.has_number(row) or self.spans(row) if self.aligned else any(map(row.cell, self.used[1:])))

    def as_names(self, row: Row) -> Row:
        """Between spaces, "Data:" may come before the names, and a unit in brackets after each."""
        options = row.cells[row.cells[0].endswith(":") :], re.split(r" (?![(\[])", " ".join(row.cells))
        fitting = [cells for cells in options if self.aligned and len(cells) == self.width < len(row.cells)]
        return Row(row.line, fitting[0]) if fitting else row


def find_table(grid: Grid, options: Options, features: Sequence[str] = ()) -> Table:
    """Every row that is neither header nor data is named in the remarks.

    `features` are those of a fitted model. Then all rows below the header are data, so that each keeps its place.
    """
    grid, comments = _without_comments(grid.without(among(grid.lines, options.skip_lines), "as asked"), options)
    # Both ends and a sample of the middle show the layout.
    n, k = len(grid.lines), max(10, min(200, 20_000 // int(grid.counts.max())))
    rows = [grid.row(i) for i in np.unique(np.r_[: min(k, n), : n : n // k + 1, max(n - k, 0) : n])]
    # Bare numbers that end an aligned file, under a line of names, must not be outvoted by a long preamble.
    aligned, width = grid.separator == "space", len(rows[-1].cells)
    bare = list(takewhile(lambda row: len(row.cells) == width and all(map(is_number, row.cells)), rows[::-1]))
    closes = aligned and 3 <= len(bare) < len(rows) and not any(map(is_number, rows[-1 - len(bare)].cells))
    profile = Profile(bare if closes else rows[bool(options.header) :] or rows, aligned)
    wanted = set(map(str.casefold, features))
    named = (i for i, row in enumerate(rows) if wanted and wanted <= set(map(str.casefold, row.cells)))
    start = next(named, -1) + 1 or _start_of_data(rows, profile, options)
    header = _header(rows[:start], rows[start:], comments, grid, profile, options)
    if not (rows := [row for row in rows[start:] if row is not header]):
        raise InputError("There is no row of data. If there is, give --delimiter or --encoding.")
    while len(rows) > 1 and not features and profile.is_footnote(rows[-1]):
        rows.pop()
    if options.header is None and (not header or len(set(header.cells)) < len(header.cells)):
        _refuse_numbers_as_names(rows, header, grid, profile)
    line = (header or rows[0]).line
    grid = grid.without(grid.lines < line, "above the table")
    grid = grid.without((grid.lines > line) & (grid.lines < rows[0].line), "between the header and the data")
    grid = grid.without(grid.lines > rows[-1].line, "below the table")
    if comments := [row for row in comments if row.line != line]:
        grid = grid.noting([row.line for row in comments], "commented out", comments[0])
    if header:
        grid = grid.without(grid.lines == line)
        again = np.array(pc.equal(grid.column(len(header.cells) - 1), header.cells[-1]), dtype=bool)
        again[again] = [grid.row(i).cells == header.cells for i in np.flatnonzero(again)]
        grid = grid.without(again, "the header again")
    grid = totals.without_labelled(grid, profile.used, profile.numeric, options)
    return grid.table(header or Row(0, []), profile.used)


def _without_comments(grid: Grid, options: Options) -> tuple[Grid, list[Row]]:
    """A full row is no comment if the first column is text, which may hold #ff0000 or #12."""
    first, gap = grid.column(0), " " if grid.separator == "space" else ","
    marked = matches(first, "^[#%/]") & ~among(grid.lines, options.keep_lines) & (grid.separator != "sheet")
    marked[marked] = [bool(COMMENT.match(gap.join(grid.row(i).cells))) for i in np.flatnonzero(marked)]
    if marked.any() and sum(map(is_number, others := first.filter(~marked)[:200].to_pylist())) <= len(others) / 3:
        marked &= ~(matches(first, r"^#\S") & (grid.counts == np.median(grid.counts[~marked | marked.all()])))
    comments = [grid.row(i) for i in np.flatnonzero(marked)]
    for row in comments:
        row.cells[:1] = [first] if (first := row.cells[0].lstrip("#%/ ")) or gap == "," else []
    return grid.without(marked), comments


def _start_of_data(rows: list[Row], profile: Profile, options: Options) -> int:
    full = [i for i, row in enumerate(rows) if profile.spans(row)] or [0]
    if not profile.numeric:  # The first row of a table of categories names them, unless it is like the others.
        return full[0] + (options.header is None and not profile.is_data(rows[full[0]]))
    numbered = [i for i, row in enumerate(rows) if profile.has_number(row)]
    start = next(chain((i for i in numbered if i in full and profile.is_data(rows[i])), numbered))
    # Faulty rows above the first whole one are still data, so that they are reported and not lost.
    for i in reversed(range(start)):
        lacks_numbers = not any(map(rows[i].cell, profile.numeric)) and i - 1 in full and all(rows[i - 1].cells)
        if profile.may_be_data(rows[i], rows[start]) or (i in full and (options.header is False or lacks_numbers)):
            start = i
        elif i in full or (profile.aligned and len(rows[i].cells) > profile.width):
            break
    return start


def _header(
    above: list[Row], rows: list[Row], comments: list[Row], grid: Grid, profile: Profile, options: Options
) -> Row | None:
    """Of the headings just above the data, the one that looks most like names."""

    def likeness(row: Row) -> tuple[bool, bool, bool]:
        cells = [cell.casefold() for cell in row.cells]
        is_units = all(map(_UNIT.fullmatch, row.cells))
        return str(options.target).casefold() in cells, not is_units, len(set(cells)) == len(cells)

    if options.header is False or not rows:
        return None
    last = next((row for row in above[:-3:-1] if sum(map(bool, row.cells)) > 1), None)
    if last and len(last.cells) == profile.width - 1 and not any(map(profile.spans, above[-2:])):
        # R and pandas give no name to the column of the rows' own names.
        if options.header or (profile.aligned and counts_rows(pa.array([row.cells[0] for row in rows[:3]]))):
            return Row(last.line, ["", *last.cells])
        if not profile.aligned or last.line + 1 == rows[0].line:
            advice = f"Give --header if only the first column lacks a name, or --skip-lines {last.line}"
            raise Doubt(f"{grid.show(last)} is one cell short of a header. {advice}.", header=True)
    headings: list[Row] = []
    for row in map(profile.as_names, reversed(above)):
        if headings and (not profile.spans(row) or row.line + 1 < headings[-1].line):
            break
        headings += [row] * profile.spans(row)
    if headings or options.header:
        return max(headings, key=likeness, default=rows[0])
    if last and last is above[-1] and not profile.aligned:
        if len(last.cells) >= profile.width:
            return last
        advice = f"Quote any number that holds the delimiter, name every column, or give --skip-lines {last.line}"
        raise InputError(f"{grid.show(last)} has {len(last.cells)} names for {profile.width} columns. {advice}.")
    comment = next((row for row in reversed(comments) if row.line < rows[0].line), None)
    return comment if comment and len(comment.cells) == profile.width and not profile.has_number(comment) else None


@np.errstate(all="ignore")
def _refuse_numbers_as_names(rows: list[Row], above: Row | None, grid: Grid, profile: Profile) -> None:
    """Years, wavelengths and pandas' 0, 1, 2 would pass for data. They have a pattern that other rows lack."""
    numeric = [j for j in profile.numeric[:200] if is_number(rows[0].cell(j))]
    if len(rows) < 4 or not numeric:
        return
    table = np.array([[to_number(row.cell(j)) for j in numeric] for row in rows], dtype=np.float64)
    first, steps, low, high = table[0], np.diff(table), np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    ordered = np.all(steps > 0, axis=1) | np.all(steps < 0, axis=1)
    even = np.isclose(steps, steps[:, :1], atol=0).all(axis=1) & (len(first) > 2 + (first[0] == 1))
    years = np.isin(table, np.arange(1800, 2100)).all(axis=1)
    whole = [len(numeric) > 1 and all(row.cell(j).lstrip("-").isdecimal() for j in numeric) for row in rows]
    text = [j for j in profile.used if j not in profile.numeric]
    own_word = [any((j, row.cell(j)) not in profile.repeated for j in text) for row in rows]
    patterns = np.array([even & ordered, years, whole, own_word]) & ordered[0]
    apart = np.maximum(low - first, first - high) > (high - low) * max(1, 6 / len(rows))
    if (patterns[:, 0] & (patterns[:, 1:].mean(axis=1) < 0.1)).any() or apart.mean() > (0.5 if ordered[0] else 0.9):
        advice = f"Give --header, and for names --skip-lines {above.line}" if above else "Give --header or --no-header"
        message = f"{grid.show(rows[0])} could be names or data. {advice}."
        raise Doubt(message, header=True, skip_lines=above and above.line)
