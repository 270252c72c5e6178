"""From the cells of a table to numbers, with every doubt reported."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from verify.data import totals
from verify.data.dataset import Dataset, choose_columns, find_column, find_columns, listed, quoted
from verify.data.grid import Grid, Row
from verify.data.identifiers import identifies_rows, may_identify_rows
from verify.data.layout import Layout, find_layout
from verify.data.numbers import Column, is_missing, read_column
from verify.data.options import Options
from verify.errors import InputError

_TARGET = re.compile(r"y|target|label|class|response|outcome", re.IGNORECASE)


@dataclass(frozen=True)
class _Table:
    grid: Grid
    rows: list[Row]
    names: list[str]
    headings: list[str] | None
    """The header's cells, where there is a header."""
    cells: list[tuple[str, ...]]
    """Column by column."""

    def place(self, i: int, j: int) -> str:
        return f"{self.grid.noun} {self.rows[i].line}, column {j + 1} ({self.names[j]})"

    def show(self, i: int, j: int) -> str:
        place = self.place(i, j)
        return f"{place[0].upper()}{place[1:]}: {quoted(self.cells[j][i])}"


def read_table(grid: Grid, options: Options) -> Dataset:
    layout = find_layout(grid, options)
    table = _columns(grid, layout, _without_labelled_totals(grid, layout, options))
    ignored = find_columns(table.names, options.ignore)
    ignored |= _identifiers(table, ignored, options)
    features, target = choose_columns(table.names, options.target, ignored)
    _refuse_formulas(table, [*features, target])
    columns = {j: read_column(table.cells[j], truth_values=j != target) for j in sorted([*features, target])}
    has_labels = _holds_labels(table.cells[target], columns[target])
    first_label = table.show(int(columns.pop(target).numbers().argmin()), target) if has_labels else ""
    values = {j: columns[j].readings[mark] for j, mark in _decimal_marks(table, columns, options).items()}
    complete = _complete_rows(table, values, target if has_labels else None, options)
    _refuse_summaries(table, values, complete, options)
    grid.remarks += [f"Column {quoted(table.names[j])} is in {c.unit}." for j, c in columns.items() if c.unit]
    if options.target is None:
        grid.remarks += _likelier_targets(table.names, features, target)
    y = np.array(table.cells[target]) if has_labels else values[target]
    return Dataset(
        np.column_stack([values[j][complete] for j in features]),
        y[complete],
        tuple(table.names[j] for j in features),
        table.names[target],
        tuple(grid.remarks),
        first_label,
    )


def _without_labelled_totals(grid: Grid, layout: Layout, options: Options) -> list[Row]:
    """The word "Total" in place of a number cannot be data. In a column of text it can, so there the user decides."""
    numeric, rows, found = set(layout.profile.numeric), layout.rows, []
    candidates = sorted({0, *layout.profile.used[:2], *(set(layout.profile.used) - numeric)})
    last = layout.profile.used[-1]
    classes = Counter(() if last in numeric else (row.cell(last) for row in rows))
    for i, row in enumerate(rows):
        for j in [*candidates, len(row.cells) - 1]:
            cell = row.cell(j)
            if not cell or cell[-1].isdigit() or row.line in options.keep_lines or (j == last and classes[cell] >= 3):
                continue
            # "Average" may be a class, but not one that only a last row has.
            statistic = i >= len(rows) - 8 and totals.names_statistic(cell)
            if j in numeric and (totals.names_total(cell) or statistic):
                found.append(row)
                break
            if totals.names_total(cell) or (statistic and sum(other.cell(j) == cell for other in rows) == 1):
                lines = [other.line for other in rows if other.cell(j) == cell]
                raise _doubtful_total(grid, row, f"is labelled {quoted(cell)}", lines)
    grid.leave_out(found, "a summary of other rows")
    dropped = {row.line for row in found}
    if len(dropped) == len(rows):
        raise InputError("There is no row of data.")
    return [row for row in rows if row.line not in dropped]


def _doubtful_total(grid: Grid, row: Row, evidence: str, lines: list[int]) -> InputError:
    numbers = ",".join(map(str, lines)) if len(lines) <= 100 else f"{lines[0]}-{lines[-1]}"
    return InputError(
        f"{grid.noun.capitalize()} {row.line}, {row.text}, {evidence}, so it looks like a totals row. "
        + (f"Give --skip-lines {numbers} to leave it out, or" if len(lines) <= 100 else "Give")
        + f" --keep-lines {numbers} if it is data."
    )


def _columns(grid: Grid, layout: Layout, rows: list[Row]) -> _Table:
    """The columns that hold anything."""
    header, used = layout.header, layout.profile.used
    width = max(used[-1] + 1, len(header.cells) if header else 0)
    for row in rows:
        # Between spaces, a missing cell leaves no trace of its column.
        if len(row.cells) > width or (grid.separator == "space" and len(row.cells) < width):
            raise InputError(
                f"{grid.noun.capitalize()} {row.line}, {row.text}, has {len(row.cells)} cells where the table has "
                f"{width} columns. Correct it, give --skip-lines {row.line}, or give the right --delimiter."
            )
    cells = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    cells += [("",) * len(rows)] * (width - len(cells))
    named = [(" ".join(header.cell(j).split()) if header else "", column) for j, column in enumerate(cells)]
    named = [(name, column) for name, column in named if name or any(column)]
    if header is None and (empty := min(row.width for row in rows) - len(named)) > 0:
        grid.remarks.append(
            f"Left out {empty} empty column{'s' * (empty > 1)}. The others are numbered from 1 to {len(named)}."
        )
    names = [name or f"column{j + 1}" for j, (name, _) in enumerate(named)]
    headings = [name for name, _ in named] if header else None
    return _Table(grid, rows, names, headings, [column for _, column in named])


def _identifiers(table: _Table, ignored: set[int], options: Options) -> set[int]:
    """The columns that only identify the rows, as long as a feature and a target remain."""
    wanted = find_columns(table.names, options.keep)
    if options.target is not None:
        wanted.add(find_column(table.names, options.target))
    found: set[int] = set()

    def is_spare(j: int) -> bool:
        return j not in ignored | wanted | found and len(table.names) - len(ignored | found) > 2

    for j, name in enumerate(table.headings or ()):
        if is_spare(j) and (name or j == 0) and identifies_rows(name, table.cells[j]):
            found.add(j)
            table.grid.remarks.append(
                f"Left out column {j + 1} ({name or 'unnamed'}), which identifies the rows. "
                f"If it is data, give --keep {j + 1}."
            )
    j = min(set(range(len(table.names))) - found)
    if is_spare(j) and may_identify_rows(table.headings and table.headings[j:], table.cells[j]):
        raise InputError(
            f"Column {j + 1} ({table.names[j]}), which holds {listed(table.cells[j], 3)}, may only number the rows. "
            f"Give --ignore {j + 1} to leave it out, or --keep {j + 1} if it is a feature."
        )
    return found


def _likelier_targets(names: list[str], features: list[int], target: int) -> list[str]:
    if _TARGET.fullmatch(names[target]):
        return []
    return [
        f"The target is the last column, {quoted(names[target])}. To predict {quoted(names[j])}, give --target {j + 1}."
        for j in features
        if _TARGET.fullmatch(names[j]) and (names[j].lower() != "y" or features[0] == j)
    ]


def _refuse_formulas(table: _Table, columns: list[int]) -> None:
    for j in columns if table.grid.separator == "sheet" else ():
        for i, cell in enumerate(table.cells[j]):
            if cell.startswith("="):
                raise InputError(
                    f"{table.show(i, j)} is a formula with no saved value. Open the workbook in a spreadsheet program "
                    f"and save it, or give --skip-lines {table.rows[i].line}."
                )


def _holds_labels(cells: tuple[str, ...], column: Column) -> bool:
    """Whether the target is text. A stray word or two among numbers is a fault, and not a class."""
    numbers = column.numbers()
    words = Counter(cells[i] for i in np.flatnonzero(~numbers) if not is_missing(cells[i], among_labels=True))
    if numbers.any() and all(map(is_missing, words)):
        return False
    return words.total() > numbers.sum() or (min(words.values(), default=0) >= 3 and len(set(cells)) <= 50)


def _decimal_marks(table: _Table, columns: dict[int, Column], options: Options) -> dict[int, str]:
    """Each column's own cells decide. Where they cannot, the other columns do, if those agree."""
    if options.decimal:
        return dict.fromkeys(columns, options.decimal)
    marks = {}
    for j, column in columns.items():
        point, comma = column.only_under("."), column.only_under(",")
        if point.size and comma.size:
            odd, usual = sorted([point, comma], key=len)
            raise InputError(
                f"{table.show(odd[0], j)} has another decimal mark than {quoted(table.cells[j][usual[0]])} in "
                f"{table.grid.noun} {table.rows[usual[0]].line}. Write the whole column one way."
            )
        if point.size or comma.size:
            marks[j] = "." if point.size else ","
    shown = set(marks.values())
    for j in columns.keys() - marks.keys():
        marks[j] = next(iter(shown)) if len(shown) == 1 else _assumed_mark(table, j, columns[j])
    if "," in shown:
        table.grid.remarks.append("Numbers were read with a decimal comma.")
    return dict(sorted(marks.items()))


def _assumed_mark(table: _Table, j: int, column: Column) -> str:
    """A point, unless the column has a cell that may well mean thousands."""
    if not (doubtful := column.ambiguous()).size:
        return "."
    i, separator = doubtful[0], table.grid.separator
    # A program that writes 1.234 writes 980.000 too, so a bare 980 beside it suggests thousands.
    uniform = doubtful.size == column.numbers().sum()
    if "." in table.cells[j][i] and (separator == "," or (uniform and separator != ";")):
        return "."
    raise InputError(
        f"{table.show(i, j)} is {column.readings['.'][i]:.15g} with a decimal point and "
        f"{column.readings[','][i]:.15g} with a decimal comma. Give --decimal . or --decimal , to say which."
    )


def _complete_rows(
    table: _Table, values: dict[int, NDArray[np.float64]], labels: int | None, options: Options
) -> NDArray[np.bool_]:
    """Which rows have every cell. Any other cell that is no number is an error."""
    faults = {j: np.isnan(column) for j, column in values.items()}
    if labels is not None:
        absent = {cell for cell in set(table.cells[labels]) if is_missing(cell, among_labels=True)}
        faults[labels] = np.array([cell in absent for cell in table.cells[labels]])
    if unusable := [j for j, fault in faults.items() if fault.all()]:
        raise _without_numbers(table, unusable, options)
    cells = sorted((int(i), j) for j, fault in faults.items() for i in np.flatnonzero(fault))
    if wrong := [(i, j) for i, j in cells if not is_missing(table.cells[j][i])]:
        i, j = wrong[0]
        hint = ", or --header if it holds names" if i == 0 and table.headings is None else ""
        raise InputError(
            f"{table.show(i, j)} is not a finite number{_and_others(table, wrong)}. "
            f"Correct it, or give --skip-lines {table.rows[i].line}{hint}."
        )
    complete = ~np.any(list(faults.values()), axis=0)
    if cells and not (options.drop_missing and complete.any()):
        advice = "Fill it in, or give --drop-missing to leave out such rows." if complete.any() else "No row is whole."
        if 2 * faults[cells[0][1]].sum() > len(table.rows):
            advice = f"{advice} Most of that column is missing, and --ignore {cells[0][1] + 1} leaves it out."
        raise InputError(f"{table.show(*cells[0])} is a missing value{_and_others(table, cells)}. {advice}")
    table.grid.leave_out([table.rows[i] for i in np.flatnonzero(~complete)], "with a missing value")
    return complete


def _without_numbers(table: _Table, columns: list[int], options: Options) -> InputError:
    j, numbers = columns[0], ",".join(str(j + 1) for j in columns)
    advice = (
        f"Leave it out with --ignore {numbers}"
        if len(columns) == 1
        else f"Leave out the {len(columns)} columns without numbers with --ignore {numbers}"
    )
    if all(map(is_missing, table.cells[j])):
        return InputError(f"Column {j + 1} ({table.names[j]}) has no values. {advice}.")
    as_target = f" If it holds the classes, give --target {j + 1}." if options.target is None else ""
    return InputError(
        f"{table.show(0, j)} is not a number, nor is any cell of that column. {advice}. "
        f"To be a feature, a category needs a column of 0 and 1.{as_target}"
    )


def _and_others(table: _Table, cells: list[tuple[int, int]]) -> str:
    others = [table.place(i, j) for i, j in cells[1:4]]
    more = f" and {len(cells) - 4:,} more" if len(cells) > 4 else ""
    return f" (likewise {'; '.join(others)}{more})" if others else ""


def _refuse_summaries(
    table: _Table, values: dict[int, NDArray[np.float64]], complete: NDArray[np.bool_], options: Options
) -> None:
    numbers, whole = np.array(list(values.values())).T, np.flatnonzero(complete)
    summaries = {
        "holds the sums of other rows": [i for i in totals.summing_rows(numbers) if complete[i]],
        "holds the mean or the spread of the rows above": [
            int(whole[i]) for i in totals.averaging_rows(numbers[whole])
        ],
    }
    for evidence, indices in summaries.items():
        if found := [table.rows[i] for i in indices if table.rows[i].line not in options.keep_lines]:
            raise _doubtful_total(table.grid, found[0], evidence, [row.line for row in found])
