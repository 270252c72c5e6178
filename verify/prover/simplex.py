"""Non-negative solutions of linear equations, in exact arithmetic. Callers check the answer."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction

from verify.prover.polynomial import Rational
from verify.prover.record import Record

Column = Mapping[Hashable, Rational]
_TARGET = -1


def combination(columns: Sequence[Column], target: Column, record: Record) -> dict[int, Fraction] | None:
    """Weights ≥ 0 with which the columns add up to the target: phase one of the simplex method, with Bland's rule."""
    table: dict[Hashable, dict[int, Fraction]] = {key: {_TARGET: Fraction(value)} for key, value in target.items()}
    for n in _useful(columns, target):
        for key, value in columns[n].items():
            table.setdefault(key, {})[n] = Fraction(value)
    rows = [{n: -v for n, v in row.items()} if row.get(_TARGET, 0) < 0 else row for row in table.values()]
    basis = [len(columns) + n for n in range(len(rows))]
    cost: dict[int, Fraction] = {}
    for row in rows:
        _subtract(cost, row, Fraction(-1))
    while cost.get(_TARGET):
        entering = min((n for n, value in cost.items() if n != _TARGET and value > 0), default=None)
        if entering is None:
            return None
        ratios = (
            (row.get(_TARGET, 0) / row[entering], basis[r], r) for r, row in enumerate(rows) if row.get(entering, 0) > 0
        )
        _, _, r = min(ratios)
        rows[r] = pivot = {n: value / rows[r][entering] for n, value in rows[r].items()}
        basis[r] = entering
        for row in (*rows, cost):
            if row is not pivot and entering in row:
                record.spend(1 + len(pivot) // 10)
                _subtract(row, pivot, row[entering])
    return {n: row[_TARGET] for n, row in zip(basis, rows, strict=True) if row.get(_TARGET)}


def _subtract(row: dict[int, Fraction], other: dict[int, Fraction], times: Fraction) -> None:
    for n, value in other.items():
        row[n] = row.get(n, 0) - times * value
        if not row[n]:
            del row[n]


def _useful(columns: Sequence[Column], target: Column) -> list[int]:
    """Drop each column with an entry that nothing could cancel."""
    kept = list(range(len(columns)))
    while True:
        present = {(key, value > 0) for n in kept for key, value in columns[n].items()}
        present |= {(key, value < 0) for key, value in target.items()}
        fewer = [n for n in kept if all((key, value < 0) in present for key, value in columns[n].items())]
        if len(fewer) == len(kept):
            return kept
        kept = fewer
