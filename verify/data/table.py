"""From named columns to numbers, with every doubt reported."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from verify.data import totals
from verify.data.dataset import Dataset, Feature, Floats, Mask, design, left_out, level_of, listed, quoted, spans
from verify.data.grid import Table, matches
from verify.data.identifiers import WORD, find_identifiers
from verify.data.numbers import Column, as_column, is_missing, read_column
from verify.data.options import Doubt, Options, find_column, find_columns
from verify.errors import InputError

_MOST_LEVELS, _MOST_STRAYS = 100, 200
_TARGET = re.compile(r"target|label|class|response|outcome", re.IGNORECASE)


def to_dataset(table: Table, options: Options) -> Callable[[], Dataset]:
    """The last step is left to the caller, who can first free the table, whose text takes more room than X."""
    remarks, declared = list(table.remarks), find_columns(table.names, options.categories) | table.nominal
    features, target = _choose_columns(table, declared, options, remarks)
    columns = {j: read(table, j, j in declared, truth_values=j != target) for j in sorted([*features, target])}
    if first_label := _first_label(table, target, columns[target], options):
        columns[target] = as_column(table.column(target), {})
    text = {j for j in features if j in declared or _holds_categories(columns[j])}
    text |= {target} if first_label else set()
    _refuse_unusable(table, {j: columns[j] for j in features if j not in text})
    values = read_numbers(table, {j: columns[j] for j in columns if j not in text}, options, remarks)
    complete = _complete_rows(table, {j: columns[j].missing(j in text) for j in columns}, target, options)
    remarks += left_out(table.noun, table.lines[~complete], "with a missing value")
    if table.grid and values:
        totals.refuse_unlabelled(table.grid, list(values.values()), complete, options)
    found = {j: Feature(table.names[j], j, columns[j].unit) for j in features}
    for j in sorted(text - {target}):
        levels = sorted({level_of(columns[j].words[code]) for code in np.unique(columns[j].codes[complete])})
        found[j] = Feature(table.names[j], j, "", tuple(levels), options.baseline)
        values[j] = found[j].codes(columns[j].words)[columns[j].codes]
        each = "Each but the first" if options.baseline else "Each"
        remarks.append(f"{table.title(j)} holds the categories {listed(levels, 5)}. {each} has a column of 0 and 1.")
    y = np.array(columns[target].words)[columns[target].codes] if first_label else values[target]
    shape = len(table.names), target, table.headings is not None, table.first_index
    rest = y[complete], (described := tuple(found.values())), table.names[target], tuple(remarks), first_label, *shape
    return lambda: Dataset(design(described, (values[j][complete] for j in features), complete.sum()), *rest)


def _choose_columns(table: Table, declared: set[int], options: Options, remarks: list[str]) -> tuple[list[int], int]:
    """The features and the target, which is the last column that is left unless one is named."""
    names, ignored = table.names, find_columns(table.names, options.ignore)
    named = [] if options.target is None else [find_column(names, options.target)]
    if ignored.intersection(named):
        raise InputError(f"The target {quoted(names[named[0]])} is also a column to ignore.")
    ignored |= find_identifiers(table, ignored, find_columns(names, options.keep) | declared | {*named}, remarks)
    if len(kept := [j for j in range(len(names)) if j not in ignored]) < 2:
        there = f"the only column is {quoted(names[kept[0]])}" if kept else "every column is ignored"
        raise InputError(f"A fit needs a feature and a target, and {there}. If cells were not split, give --delimiter.")
    kept.remove(target := (named or kept)[-1])
    for j in kept if not named and not _TARGET.fullmatch(names[target]) and names[target].lower() != "y" else ():
        if _TARGET.fullmatch(names[j]) or (names[j].lower() == "y" and j == kept[0]):
            remarks.append(f"The target is the last column. To predict {names[j]!r}, give --target {table.option(j)}.")
    return kept, target


def read(table: Table, j: int, as_text: bool, truth_values: bool = True) -> Column:
    cells, stored = table.column(j), table.grid.stored if table.grid else frozenset()
    column = as_column(cells, {}) if as_text else read_column(cells, stored, truth_values)
    if table.grid and table.grid.separator == "sheet":
        fault = "is a formula with no saved value. Open the workbook in a spreadsheet program and save it"
        _refuse_cells(table, {j: column.where(re.compile("=.").match)}, fault)
    return column


def _has_few_levels(column: Column) -> bool:
    levels = len(column.words) + len(np.unique(column.readings["."][column.numbers]))
    return levels <= min(_MOST_LEVELS, max(len(column.numbers) // 2, 4))


def _holds_categories(column: Column) -> bool:
    """Words that repeat, with no number among them."""
    words = [] if column.numbers.any() else [word for word in column.words if not is_missing(word, among_labels=True)]
    return bool(words) and matches(pa.array(words), WORD).mean() > 0.5 and _has_few_levels(column)


def _first_label(table: Table, j: int, column: Column, options: Options) -> str:
    """Where the target is text, its first word. A stray word or two among numbers is a fault, and not a class."""
    counts = np.bincount(column.codes)[[not is_missing(word, not column.numbers.any()) for word in column.words]]
    if counts.sum() <= column.numbers.sum() and not (min(counts, default=0) >= 3 and _has_few_levels(column)):
        return ""
    first, few = table.show(column.numbers.argmin(), j), _has_few_levels(column)
    if few and options.model == "least-squares" and column.missing(True).mean() <= 0.5:
        raise Doubt(f"{first} is not a number. Give --model svc to classify, or name another --target.", model="svc")
    if not few and options.model and options.target is None:
        advice = f"Leave it out with --ignore {table.option(j)}, or name the --target"
        raise Doubt(f"{first} is no number, and its column is no set of classes. {advice}.", ignore=table.option(j))
    return first


def _refuse_unusable(table: Table, features: dict[int, Column]) -> None:
    """More than a few words among numbers are better settled for the whole column than row by row."""
    messages, guess = [], dict[str, list[str]]()
    for j, column in features.items():
        strays = ~(column.numbers | column.missing())
        if (count := strays.sum()) > min(_MOST_STRAYS, max(3, len(strays) / 20), column.numbers.sum()):
            is_codes = _has_few_levels(column) and column.numbers.sum() <= 4 * count
            guess.setdefault("categories" if is_codes else "ignore", []).append(k := table.option(j))
            cell = f"{table.show(strays.argmax(), j)} is not a number ({count:,} of {len(strays):,} are not)"
            messages.append(f"{cell}. Give --ignore {k}, or --categories {k}.")
    if messages:
        raise Doubt("\n".join(messages[:10] + ["Other columns are like these."] * (len(messages) > 10)), **guess)


def read_numbers(table: Table, columns: dict[int, Column], options: Options, remarks: list[str]) -> dict[int, Floats]:
    """Each column's own cells show its decimal mark. Where they cannot, the other columns do, if those agree."""
    marks = {j: mark for j, column in columns.items() if (mark := options.decimal or column.mark())}
    shown = set(marks.values())
    for j in sorted(columns.keys() - marks.keys()):
        marks[j] = next(iter(shown)) if len(shown) == 1 else _assumed_mark(table, j, columns[j])
    values = {j: column.readings[marks[j]] for j, column in columns.items()}
    strays = {j: ~(column.numbers | column.missing()) for j, column in columns.items()}
    _refuse_cells(table, strays, "is not a finite number. Correct it")
    odd = {j: np.isnan(values[j]) & column.numbers for j, column in columns.items()}
    _refuse_cells(table, odd, "has another decimal mark than its column. Write them one way")
    remarks += ["Numbers were read with a decimal comma."] * ("," in shown)
    remarks += [f"{table.title(j)} is in {column.unit}." for j, column in columns.items() if column.unit]
    return values


def _assumed_mark(table: Table, j: int, column: Column) -> str:
    """A point, unless the column has a cell that may well mean thousands."""
    point, comma = column.readings["."], column.readings[","]
    if not (table.grid and (doubtful := column.numbers & (point != comma)).any()):
        return "."
    i, separator = doubtful.argmax(), table.grid.separator
    # A program that writes 1.234 writes 980.000 too, so a bare 980 beside it suggests thousands.
    if abs(point[i]) < abs(comma[i]) and (separator == "," or (separator != ";" and doubtful[column.numbers].all())):
        return "."
    cell = f"{table.show(i, j)} is {point[i]:.15g} with a decimal point and {comma[i]:.15g} with a decimal comma"
    raise Doubt(f"{cell}. Give --decimal . or --decimal , to say which.", decimal="," if separator == ";" else ".")


def _first_of(table: Table, faults: dict[int, Mask], rows: Mask) -> str:
    j = next(j for j, column in faults.items() if column[rows.argmax()])
    others = f" (likewise {table.noun} {listed(table.lines[rows][1:].tolist(), 5)})" if rows.sum() > 1 else ""
    return table.show(rows.argmax(), j) + others


def _refuse_cells(table: Table, faults: dict[int, Mask], fault: str) -> None:
    if not (rows := np.any(list(faults.values()), axis=0)).any():
        return
    message = f"{_first_of(table, faults, rows)} {fault}"
    if rows.all() or rows.sum() > 10 * _MOST_STRAYS or not table.grid:
        raise InputError(f"{message}.")
    if rows[0] and table.headings is None:
        message += ", give --header if the row holds names"
        if all(matches(table.column(j)[:1], WORD)[0] for j in faults if faults[j][0]):
            raise Doubt(f"{message}, or give --skip-lines.", header=True)
    raise Doubt(f"{message}, or give --skip-lines.", skip_lines=spans(table.lines[rows]))


def _complete_rows(table: Table, missing: dict[int, Mask], target: int, options: Options) -> Mask:
    rows = np.any(list(missing.values()), axis=0)
    if not rows.any() or (options.drop_missing and not rows.all()):
        return ~rows
    if sparse := [j for j in missing if missing[j].mean() > 0.5 and (j != target or options.target is None)]:
        titles, numbers = listed([table.title(j) for j in sparse]), [table.option(j) for j in sparse]
        raise Doubt(f"{titles}: most values are missing. Give --ignore {','.join(numbers)}.", ignore=numbers)
    advice = f"Fill it in, or give --drop-missing to leave out {rows.sum():,} of the {len(rows):,} rows"
    raise Doubt(f"{_first_of(table, missing, rows)} is a missing value. {advice}.", drop_missing=not rows.all())
