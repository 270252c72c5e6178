"""Rows that sum up other rows, told by their label or by their arithmetic."""

import re

import numpy as np
from numpy.typing import NDArray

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
_MOST_STATISTICS = 6


def names_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def names_statistic(cell: str) -> bool:
    return bool(_STATISTIC.fullmatch(cell))


@np.errstate(all="ignore")
def summing_rows(table: NDArray[np.float64]) -> list[int]:
    """The rows that hold the sums of all the others, of all above them, or of those since the last such row."""
    table = np.nan_to_num(table)
    found: list[int] = []
    start = 0
    while len(found) < 100 and (hits := np.flatnonzero(_sums_up(table[start:]))).size:
        found.append(start + int(hits[0]))
        start = found[-1] + 1
    rest = np.delete(table, found, axis=0)
    if found and found[-1] != len(table) - 1 and _sums_up(rest)[-1]:
        found.append(len(table) - 1)
    return found or ([0] if _sums_up(table[::-1])[-1] else [])


@np.errstate(all="ignore")
def averaging_rows(table: NDArray[np.float64]) -> list[int]:
    """The last rows, from one that holds each column's mean, standard deviation or variance over the rows above."""
    n = len(table)
    for start in range(max(4, n - _MOST_STATISTICS), n):
        above = table[:start]
        deviation, correction = above.std(axis=0), start / (start - 1)
        spreads = (deviation**power * factor ** (power / 2) for power in (1, 2) for factor in (1, correction))
        if any(_rounds_to(figure, table[start], deviation) for figure in (above.mean(axis=0), *spreads)):
            return list(range(start, n))
    return []


def _rounds_to(figures: NDArray[np.float64], row: NDArray[np.float64], deviation: NDArray[np.float64]) -> bool:
    """Whether the row is the figures to its last digits, and has so many digits that this is no chance."""
    if not (np.abs(row - figures) <= 0.5 + 1e-4 * deviation).all():
        return False
    decimals = np.array([len(np.format_float_positional(entry).partition(".")[2]) for entry in row])
    tolerance = np.maximum(0.501 * 10.0**-decimals, 1e-4 * deviation)
    chances = np.minimum(tolerance / deviation, 1)
    return bool((np.abs(row - figures) <= tolerance).all() and chances.min() < 6e-3 and chances.prod() < 1e-4)


def _sums_up(table: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each row, whether it holds the sums of the rows above, more often than chance would have it."""
    n, d = table.shape
    if n < 4:
        return np.zeros(n, dtype=bool)
    sums, telling, fillers, outsized = np.zeros(n, dtype=int), np.zeros(n, dtype=bool), 0, False
    for column in np.ascontiguousarray(table.T):
        size, total = np.abs(column), np.append(0.0, np.cumsum(column)[:-1])
        largest = np.append(0.0, np.maximum.accumulate(size)[:-1])
        terms = np.append(0, np.cumsum(column != 0)[:-1])
        exact = np.abs(column - total) <= 1e-9 * size
        # A total of rounded figures is only near their sum. So is each term of 1, 2, 4, 8, ..., which is no total.
        near = (np.abs(column - total) <= 2e-3 * size) & (largest < 0.45 * size)
        is_sum = (exact | near) & (terms >= 3) & (column != 0)
        # In a column of both signs, the running sum crosses the values by chance.
        is_sum[: n - (d > 1)] &= (size > largest)[: n - (d > 1)]
        sums += is_sum
        for i in np.flatnonzero(is_sum & (size > largest)):
            telling[i] |= (exact[i] or sums[i] > 1) and len(f"{size[i]:.11e}".split("e")[0].rstrip("0")) > 3
        outsized |= is_sum[-1] and size[-1] > 1.2 * largest[-1]
        is_mean = abs(column[-1] - column[:-1].mean()) <= 0.01 * column.std()
        fillers += not is_sum[-1] and (is_mean or column[-1] == 0)
    # Small whole numbers add up by chance. A sum is telling if it has three digits or more.
    # Otherwise it must end the table, or have only the row of means below it.
    closing = np.arange(n) >= n - 1 - np.allclose(table[-1], table[-2] / (n - 2), rtol=0.05)
    likely = (sums >= 2) & (2 * sums > d) & (telling | closing)
    likely[-1] |= telling[-1] or (outsized and sums[-1] + fillers == d)
    return likely
