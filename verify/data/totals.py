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
    r"(?:average|avg|mean|median|min(?:imum)?|max(?:imum)?|std|stdev|sd|count|all"
    r"|mittelwert|durchschnitt|moyenne|media|promedio|среднее|平均)[.:]?",
    re.IGNORECASE,
)


def names_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell))


def names_statistic(cell: str) -> bool:
    return bool(_STATISTIC.fullmatch(cell))


def summing_rows(table: NDArray[np.float64]) -> list[int]:
    """The rows that hold the sums of all the others, of all above them, or of those since the last such row."""
    table = np.nan_to_num(table / np.maximum(1.0, np.nan_to_num(np.abs(table)).max(axis=0)))
    found: list[int] = []
    start = 0
    while len(found) < 100 and (hits := np.flatnonzero(_sums_up(table[start:]))).size:
        found.append(start + int(hits[0]))
        start = found[-1] + 1
    rest = np.delete(table, found, axis=0)
    if found and found[-1] != len(table) - 1 and _sums_up(rest)[-1]:
        found.append(len(table) - 1)
    return found or ([0] if _sums_up(table[::-1])[-1] else [])


def _sums_up(table: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each row, whether it is the sum of those above in two columns, or in one with means in all the others."""
    n, d = table.shape
    sums, means = np.zeros(n, dtype=int), np.zeros(n, dtype=int)
    for column in table.T if n > 3 else ():
        total = np.append(0.0, np.cumsum(column)[:-1])
        largest = np.append(0.0, np.maximum.accumulate(np.abs(column))[:-1])
        terms = np.append(0, np.cumsum(column != 0)[:-1])
        # A total of rounded figures is only near their sum. So is each term of 1, 2, 4, 8, ..., which is no total.
        tolerance = np.where(largest < 0.45 * np.abs(column), 2e-3, 1e-9)
        is_sum = (np.abs(column - total) <= tolerance * np.abs(column)) & (terms >= 3) & (column != 0)
        # In a column of both signs, the running sum crosses the values by chance.
        is_sum[:-1] &= np.abs(column[:-1]) > largest[:-1]
        sums += is_sum
        means += ~is_sum & (np.abs(column - total / np.maximum(np.arange(n), 1)) <= 0.01 * column.std())
    # Small whole numbers add up by chance in a few of many columns.
    likely = (sums >= 2) & (2 * sums > d - means)
    likely[-1:] |= (sums[-1:] >= 1) & (sums[-1:] + means[-1:] == d)
    return likely
