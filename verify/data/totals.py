"""Rows that sum up other rows, told by their label or by their arithmetic."""

import re

import numpy as np
import pyarrow.compute as pc

from verify.data.dataset import Floats, Indices, Mask, spans
from verify.data.grid import Grid, matches
from verify.data.options import Doubt, Options, among

_TOTAL = re.compile(
    r"\W*(?:(?:grand|sub|column|overall)[- ]?)?(?:totals?|sums?)\b(?! ?\w*\d).{0,30}|.{1,30} (?:sub)?total"
    r"|(?:gesamt|zwischen)?summe:?|(?:ins)?gesamt(?:ergebnis)?:?|total[et]|totaal|somm[ae]|s[ou]ma|summa|razem|celkem"
    r"|toplam|итого:?|всего:?|сумма|Σ|合計|合计|総計|总计|小計|小计|합계",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"(?:(?:overall|grand|column|weighted) )?(?:averages?|avg|means?|median)(?: (?:of|over|for) .{1,30}| values?)?[.:]?"
    r"|(?:min(?:imum)?|max(?:imum)?|sd|sem|variance|count|all"
    r"|std|(?:st|std|standard)[. _]*(?:dev(?:iation)?|err(?:or)?)"
    r"|mittelwert|durchschnitt|standardabweichung|moyenne|écart[- ]type|m[eé]dia|promedio|среднее|平均)[.:]?",
    re.IGNORECASE,
)


def without_labelled(grid: Grid, used: list[int], numeric: list[int], options: Options) -> Grid:
    """The word "Total" in place of a number cannot be data. In a column of text it can, so there the user decides."""
    unasked = ~among(grid.lines, options.keep_lines)
    sure, unsure = np.zeros_like(unasked), np.zeros_like(unasked)
    for j in {0, *used[:2], used[-1], *(set(used) - set(numeric))}:
        cells = grid.column(j)
        for word in cells.filter(matches(cells, r"\D$")).unique().to_pylist():
            if (is_total := _TOTAL.fullmatch(word)) or _STATISTIC.fullmatch(word):
                rows = np.asarray(pc.equal(cells, word)) & unasked
                # "Average" may be a category, but not one that only a last row has. "Total" may be a class.
                rows &= bool(is_total) or (not rows[:-8].any() and (j in numeric or rows.sum() == 1))
                (sure if j in numeric else unsure)[rows] |= j in numeric or j != used[-1] or rows.sum() < 3
    _ask(grid, np.flatnonzero(unsure & ~sure), "is labelled as a summary")
    return grid.without(sure, "a summary of other rows")


@np.errstate(all="ignore")
def refuse_unlabelled(grid: Grid, columns: list[Floats], complete: Mask, options: Options) -> None:
    unasked, n, columns = complete & ~among(grid.lines, options.keep_lines), len(complete), columns[-200:]
    # The middle of a long table is added up in 1,000 parts, and is not searched for subtotals.
    starts = np.unique(np.r_[: min(n, 3000), : n : n // 1000 + 1, max(n - 10, 0) : n])
    parts = np.column_stack([np.add.reduceat(np.where(np.isnan(column), 0, column), starts) for column in columns])
    found = [-1]
    while len(found) < 100 and (hits := np.flatnonzero(_sums_up(parts[found[-1] + 1 :]))).size:
        found.append(found[-1] + 1 + hits[0])
    # A total may also stand first. One below subtotals shows once they are left out.
    sums = starts[[i for i in found[1:] or [0] * int(_sums_up(parts[::-1])[-1]) if np.diff(starts, append=n)[i] == 1]]
    _ask(grid, sums[unasked[sums]], "holds the sums of other rows")
    whole, columns = np.flatnonzero(complete), columns if complete.all() else [column[complete] for column in columns]
    for start in range(max(4, len(whole) - 6), len(whole)):  # Up to six rows of statistics may end a table.
        if unasked[whole[start]] and _describes(columns, start):
            _ask(grid, whole[start:], "holds the mean or the spread of the rows above")


def _ask(grid: Grid, rows: Indices, evidence: str) -> None:
    if rows.size:
        lines = ",".join(spans(grid.lines[rows]))
        advice = f"Give --skip-lines {lines} to leave it out, or --keep-lines {lines} if it is data"
        raise Doubt(f"{grid.show(grid.row(rows[0]))} {evidence}, like a totals row. {advice}.", skip_lines=lines)


def _describes(columns: list[Floats], i: int) -> bool:
    """Whether row i is the mean or spread of those above to its last digits, and has so many that this is no chance."""
    figures = []
    for column in columns:
        mean, deviation, correction = column[:i].mean(), column[:i].std(), i / (i - 1)
        spreads = [mean, deviation, deviation * correction**0.5, deviation**2, deviation**2 * correction]
        tolerance = max(0.501 / 10.0 ** len(np.format_float_positional(column[i]).partition(".")[2]), deviation / 1e4)
        figures.append([np.fmin(tolerance / deviation, 1), *(np.abs(column[i] - spreads) <= tolerance)])
        if not np.all(figures, axis=0)[1:].any():
            return False
    return min(chances := [each[0] for each in figures]) < 6e-3 and np.prod(chances) < 1e-4


def _sums_up(table: Floats) -> Mask:
    """For each row, whether it holds the sums of the rows above, more often than chance would have it."""
    (n, d), size = table.shape, np.abs(table)
    if n < 4:
        return np.zeros(max(n, 1), dtype=bool)
    above = np.vstack([np.zeros(d), table[:-1]])
    error, largest = np.abs(table - above.cumsum(axis=0)), np.maximum.accumulate(np.abs(above))
    # A total of rounded figures is only near their sum. So is each term of 1, 2, 4, 8, ..., which is no total.
    exact, near = error <= 1e-9 * size, (error <= 2e-3 * size) & (largest < 0.45 * size)
    is_sum = (exact | near) & ((above != 0).cumsum(axis=0) >= 3) & (table != 0)
    # In a column of both signs, the running sum crosses the values by chance.
    is_sum[: n - (d > 1)] &= (size > largest)[: n - (d > 1)]
    # Small whole numbers add up by chance too. A sum of three digits or more is telling, and so is one at the end.
    sums, leading = is_sum.sum(axis=1), size / 10 ** np.floor(np.log10(size) - 1)
    is_long = np.abs(leading - leading.round()) > 1e-9
    telling = (is_sum & (size > largest) & is_long & (exact | (sums > 1)[:, None])).any(axis=1)
    closing = np.arange(n) >= n - 1 - np.allclose(table[-1], table[-2] / (n - 2), rtol=0.05)
    likely = (sums >= 2) & (2 * sums > d) & (telling | closing)
    fillers = (np.abs(table[-1] - table[:-1].mean(axis=0)) <= 0.01 * table.std(axis=0)) | (table[-1] == 0)
    likely[-1] |= telling[-1] or ((is_sum & (size > 1.2 * largest))[-1].any() and (is_sum[-1] | fillers).all())
    return likely
