"""Find the table among titles, headings and footnotes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from verify.data.grid import Grid, Row
from verify.data.identifiers import counts_rows, identifies_rows
from verify.data.numbers import is_missing, is_number
from verify.data.options import Options
from verify.errors import InputError

_UNIT = re.compile(
    r"[(\[].*[)\]]|in .+|units?|[-%°$€£]|°[CF]|[kcmµn]?[mgsl][23²³]?(/\w+)?|[kM]?(Pa|Hz|W|J|N|V)|h|min|sec(onds)?"
    r"|y(ea)?rs?|days?|hours?|EUR|USD|GBP|dollars|euros?|count|number|pcs|percent|(sq\.? ?)?(ft|feet|mi|in)|lbs?"
)
_CAPTION = re.compile(r"[^\W\d][\w ]*:( |$)")


@dataclass(frozen=True)
class Profile:
    """What the rows that hold numbers have in common."""

    used: list[int]
    """The columns that most of them fill."""
    numeric: list[int]

    @classmethod
    def of(cls, rows: list[Row]) -> "Profile":
        width = max(len(row.cells) for row in rows)
        sample = rows[:: len(rows) // max(10, min(300, 50_000 // width)) + 1]
        found = [(row, [j for j, cell in enumerate(row.cells) if is_number(cell)]) for row in sample]
        # In a short table, lines such as "Rows: 5" must not outvote the data.
        counts = Counter(len(numbers) for _, numbers in found if numbers)
        if not counts:
            raise InputError(
                f"There is no row of numbers. The last line is {rows[-1].text}. If it holds numbers, give --delimiter "
                "or --encoding, or remove any quotation marks around whole lines."
            )
        usual = max(counts, key=lambda count: (counts[count] * count, count))
        found = [(row, numbers) for row, numbers in found if 2 * len(numbers) > usual]
        filled = Counter(j for row, _ in found for j, cell in enumerate(row.cells) if cell)
        numeric = Counter(j for _, numbers in found for j in numbers)
        used = sorted(j for j in filled if 2 * filled[j] >= len(found))
        return cls(used, sorted(j for j in numeric if 2 * numeric[j] >= filled[j] and j in used))

    def has_number(self, row: Row) -> bool:
        return any(is_number(row.cell(j)) for j in self.numeric)

    def is_data(self, row: Row) -> bool:
        """Whether each cell that should be a number is one, or is marked as missing."""
        cells = [row.cell(j) for j in self.numeric]
        return self.has_number(row) and all(is_number(cell) or is_missing(cell) for cell in cells)

    def spans(self, row: Row) -> bool:
        """Whether the row reaches across the table. The name of an index may be left empty."""
        return all(row.cell(j) for j in self.used[1:]) and (len(self.used) > 1 or bool(row.cell(self.used[0])))

    def is_blank(self, row: Row) -> bool:
        """Whether this is a row of data in which every number is marked as missing."""
        return self.spans(row) and all(row.cell(j) and is_missing(row.cell(j), True) for j in self.numeric)


@dataclass(frozen=True)
class Layout:
    header: Row | None
    rows: list[Row]
    profile: Profile


def find_layout(grid: Grid, options: Options) -> Layout:
    """Every row that is neither header nor data is recorded in the grid's remarks."""
    if not grid.rows:
        raise InputError("There is no table in the file.")
    profile = Profile.of(_closing_block(grid) or (grid.rows[1:] if options.header else []) or grid.rows)
    if not profile.numeric:
        raise InputError("No column holds numbers in most of its rows. If cells were split wrongly, give --delimiter.")
    start = _start_of_data(grid, profile, options)
    header = None if options.header is False else _over_row_names(grid, start, profile, options)
    if options.header and not header and not any(map(profile.spans, grid.rows[:start])):
        start += 1
    above, rows = grid.rows[:start], grid.rows[start:]
    if not rows:
        raise InputError("There is a header, and no row of data below it.")
    if options.header is not False:
        header = header or _header(grid, above, rows[0], profile, options)
    if header is None and options.header is None:
        _refuse_numbered_header(grid, rows, profile)
    line = header.line if header else rows[0].line
    grid.leave_out([row for row in above if row.line < line], "above the table", block=True)
    grid.leave_out([row for row in above if row.line > line], "between the header and the data")
    grid.leave_out([row for row in grid.comments if row.line != line], "commented out")
    end = len(rows)
    while end > 1 and _is_footnote(rows[end - 1], profile, grid):
        end -= 1
    grid.leave_out(rows[end:], "below the table", block=True)
    names = header.cells if header else None
    grid.leave_out([row for row in rows[:end] if row.cells == names and not profile.is_data(row)], "the header again")
    rows = [row for row in rows[:end] if row.cells != names or profile.is_data(row)]
    return Layout(header and _aligned(header, profile, grid), rows, profile)


def _closing_block(grid: Grid) -> list[Row]:
    """Rows of bare numbers that end an aligned file, under a line of names. A long preamble must not outvote them."""
    if grid.separator != "space":
        return []
    width = len(grid.rows[-1].cells)
    block = list(takewhile(lambda row: len(row.cells) == width and all(map(is_number, row.cells)), grid.rows[:-200:-1]))
    named = len(block) < len(grid.rows) and not any(map(is_number, grid.rows[-1 - len(block)].cells))
    return block if named and len(block) >= 3 else []


def _start_of_data(grid: Grid, profile: Profile, options: Options) -> int:
    rows = grid.rows
    width = profile.used[-1] + 1
    whole = (
        i
        for i, row in enumerate(rows)
        if profile.is_data(row) and profile.spans(row) and (grid.separator != "space" or len(row.cells) == width)
    )
    start = next(whole, None)
    if start is None:
        start = next(i for i, row in enumerate(rows) if profile.has_number(row))
    # Faulty rows above the first whole one are still data, so that they are reported and not lost.
    for i in reversed(range(start)):
        if _may_be_data(rows[i], rows[start], grid, profile, options):
            start = i
        elif profile.spans(rows[i]):
            break
    return start


def _may_be_data(row: Row, below: Row, grid: Grid, profile: Profile, options: Options) -> bool:
    if profile.is_data(row) or profile.is_blank(row):
        # A lone number above the table, such as a count of rows, is reported too, unless it stands apart.
        return profile.spans(row) or row.line + 1 == below.line or len(row.cells) > 1
    if options.header is False and profile.spans(row):
        return True
    is_text = grid.separator == "space" or " " in row.cells[0]
    # Words that go on past the table's edge are a sentence, and a label that ends in a colon is a detail of the export.
    is_prose = len(row.cells) > len(below.cells) and not is_number(row.cells[0]) and is_text
    has_digits = any(is_number(cell) and not re.search(r"[^\W\deE]", cell) for cell in map(row.cell, profile.numeric))
    return has_digits and not is_prose and not row.cells[0].endswith(":")


def _over_row_names(grid: Grid, start: int, profile: Profile, options: Options) -> Row | None:
    """The header, if it is one name short because R or pandas left out that of the rows' own names."""
    above, rows, width = grid.rows[:start], grid.rows[start:], profile.used[-1] + 1
    header = next((row for row in above[:-3:-1] if len(row.cells) > 1), None)
    if header is None or len(header.cells) != width - 1 or any(len(row.cells) == width for row in above[-2:]):
        return None
    names = [row.cells[0] for row in rows if profile.is_data(row)]
    if not (names and all(names) and identifies_rows("", names)):
        return None
    is_aligned, is_adjacent = grid.separator == "space", header.line + 1 == rows[0].line
    if options.header or (is_aligned and counts_rows(names)):
        return Row(header.line, ["", *header.cells])
    if is_aligned and is_adjacent:
        raise InputError(
            f"Line {header.line}, {header.text}, could be a title, or the names of all columns but the first. "
            f"Give --skip-lines {header.line} for a title, or --header for names."
        )
    return None


def _header(grid: Grid, above: list[Row], first: Row, profile: Profile, options: Options) -> Row | None:
    """Of the headings just above the data, the one that looks most like names."""
    width = profile.used[-1] + 1
    headings: list[Row] = []
    for row in reversed(above):
        names = _aligned(row, profile, grid)
        fits = profile.spans(names) and (grid.separator != "space" or len(names.cells) == width)
        if headings and (not fits or row.line + 1 < headings[-1].line):
            break
        if fits:
            headings.append(row)
    if headings:
        return max(headings, key=lambda row: _likeness_to_names(row, options))
    if above and sum(map(bool, above[-1].cells)) > 1 and grid.separator != "space":
        if len(above[-1].cells) >= width:
            return above[-1]
        raise InputError(
            f"{grid.noun.capitalize()} {above[-1].line} has {len(above[-1].cells)} names, and {grid.noun} {first.line} "
            f"has {len(first.cells)} cells. Quote any number that holds the delimiter, name every column, or "
            f"give --skip-lines {above[-1].line}. If the first column holds the rows' names, give --header."
        )
    comment = next((row for row in reversed(grid.comments) if row.line < first.line), None)
    return comment if comment and len(comment.cells) == width and not profile.has_number(comment) else None


def _likeness_to_names(row: Row, options: Options) -> tuple[bool, bool, bool]:
    cells = [cell.casefold() for cell in row.cells]
    is_units = all(not cell or _UNIT.fullmatch(cell) for cell in row.cells)
    return str(options.target).casefold() in cells, not is_units, len(set(cells)) == len(cells)


def _aligned(header: Row, profile: Profile, grid: Grid) -> Row:
    """The header with one name for each column."""
    width, cells = profile.used[-1] + 1, header.cells
    if grid.separator == "space" and len(cells) == width + 1 and cells[0].endswith(":"):
        return Row(header.line, cells[1:])
    if grid.separator == "space" and len(cells) > width:
        with_units = re.split(r" (?![(\[])", " ".join(cells))
        return Row(header.line, with_units) if len(with_units) == width else header
    return header


def _refuse_numbered_header(grid: Grid, rows: list[Row], profile: Profile) -> None:
    """pandas names unnamed columns 0, 1, 2, and years make names too. Either would pass for data."""
    cells = [rows[0].cell(j) for j in profile.numeric]
    if len(cells) > 2 and not cells[0]:
        cells = cells[1:]
    if len(rows) < 3 or len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 9 for cell in cells):
        return
    if any(int(cell) != int(cells[0]) + k for k, cell in enumerate(cells)):
        return
    fractional = sum(all(re.search("[.,]", row.cell(j)) for row in rows[1:50]) for j in profile.numeric)
    if fractional >= 2 or (len(cells) >= 3 and (fractional or len(cells) >= 4) and int(cells[0]) != 1):
        raise InputError(
            f"{grid.noun.capitalize()} {rows[0].line}, {rows[0].text}, could be numbered names or data. "
            "Give --header or --no-header."
        )


def _is_footnote(row: Row, profile: Profile, grid: Grid) -> bool:
    """Words that cannot be a faulty row of data."""
    cells = [cell for cell in row.cells if cell]
    if is_number(cells[0]) or is_missing(cells[0]):
        return False
    if profile.used[0] in profile.numeric and _CAPTION.match(cells[0]):
        return True
    if grid.separator == "space":
        return not profile.has_number(row) and len(cells) != len(profile.used)
    return not any(row.cell(j) for j in profile.used[1:])
