"""One against one (Knerr, Personnaz and Dreyfus, 1990), in LIBSVM's layout.

Points are sorted by class, and class c holds bounds[c] … bounds[c + 1] − 1. In the pair (a, b), with a < b, a is the
positive class. A point has a coefficient for each other class: row b − 1 against a later b, row a against an earlier a.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from solvers.svm import extended, linear
from solvers.svm.decomposition import Settings
from solvers.svm.gram import Gram, place, spans
from solvers.svm.kernels import Kernel
from solvers.svm.sources import DEAR, IN_CACHE, Source, features_of


@dataclass(frozen=True)
class Pair:
    a: int
    b: int
    first: slice
    second: slice

    @property
    def split(self) -> int:
        """The number of positive points."""
        return int(self.first.stop - self.first.start)

    @property
    def size(self) -> int:
        return self.split + int(self.second.stop - self.second.start)

    def members(self) -> np.ndarray:
        return np.concatenate([np.arange(part.start, part.stop) for part in (self.first, self.second)])

    def signs(self) -> np.ndarray:
        signs = np.ones(self.size)
        signs[self.split :] = -1
        return signs

    def write(self, coefficients: np.ndarray, beta: np.ndarray) -> None:
        coefficients[..., self.b - 1, self.first] = beta[..., : self.split]
        coefficients[..., self.a, self.second] = beta[..., self.split :]

    def read(self, coefficients: np.ndarray) -> np.ndarray:
        return np.concatenate([coefficients[self.b - 1, self.first], coefficients[self.a, self.second]])


def class_spans(bounds: np.ndarray) -> list[slice]:
    return list(map(slice, bounds[:-1].tolist(), bounds[1:].tolist()))


def pairs_of(bounds: np.ndarray) -> list[Pair]:
    return [Pair(a, b, first, second) for (a, first), (b, second) in combinations(enumerate(class_spans(bounds)), 2)]


def pair_number(a: Any, b: Any, classes: int) -> Any:
    """The place of the pair (a, b) in `pairs_of`."""
    return a * (2 * classes - a - 1) // 2 + b - a - 1


class PairGrams:
    """The Gram matrix of each pair. A class's own block is computed once, and shared by all its pairs."""

    def __init__(self, gram: Gram, bounds: np.ndarray, settings: Settings) -> None:
        self._gram, self._largest = gram, settings.whole
        sizes = np.diff(bounds)
        shared = (sizes > 0) & (sizes < self._largest) & (len(sizes) > 2) & gram.dear
        shared &= [not linear.methods_for(gram, 2 * size, settings) for size in sizes]
        shared &= 8.0 * np.cumsum(shared * sizes**2) <= settings.budget
        classes = np.flatnonzero(shared).tolist()
        blocks = gram.workers.map(lambda c: gram.part(np.arange(bounds[c], bounds[c + 1])).entries, classes)
        self._own = dict(zip(classes, blocks, strict=True))

    def of(self, pair: Pair) -> Gram:
        members = pair.members()
        gram = self._gram.part(members)
        if pair.size > self._largest or pair.a not in self._own or pair.b not in self._own:
            return gram
        matrix = np.empty((pair.size, pair.size))
        place(matrix, self._own[pair.a], 0, 0)
        place(matrix, self._own[pair.b], pair.split, pair.split)
        place(matrix, self._gram.block(members[: pair.split], members[pair.split :]), 0, pair.split)
        return gram.holding(matrix)


@dataclass(frozen=True)
class Expansion:
    """f(x) = Σ βᵢK(x, xᵢ) + b for every pair, of one model or of several on the same points."""

    kernel: Kernel
    bounds: np.ndarray
    coefficients: np.ndarray
    """Models × other classes × points. Double-double where the sums cancel too much for float64."""
    intercepts: np.ndarray
    """Models × pairs."""

    def evaluate(self, source: Source, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Rows × models × pairs."""
        models, others, _ = self.coefficients.shape
        weights = self.coefficients.reshape(models * others, len(points))
        classes = class_spans(self.bounds)
        sums = np.zeros((len(classes), models * others, len(rows)), weights.dtype)
        a, b = np.triu_indices(len(classes), 1)
        if (features := features_of(self.kernel, source)) is not None:
            product = features.precise_product if np.iscomplexobj(weights) else features.product
            for total, own in zip(sums, classes, strict=True):
                total[:] = [product(rows, points[own], vector) for vector in weights[:, own]]
        elif np.iscomplexobj(weights):
            self._add_precisely(sums, weights, source, rows, points)
        else:
            for span in spans(len(points), 1024 if source.cost >= DEAR else max(IN_CACHE // len(rows), 64)):
                block = source.against(self.kernel, points[span])(rows, np.empty((len(rows), span.stop - span.start)))
                for total, own in zip(sums, classes, strict=True):
                    start, stop = max(own.start, span.start), min(own.stop, span.stop)
                    if start < stop:
                        total += weights[:, start:stop] @ block[:, start - span.start : stop - span.start].T
        sums = sums.reshape(len(classes), models, others, len(rows))
        both = sums[a, :, b - 1] + sums[b, :, a]
        values = both.real.T + self.intercepts
        return values + both.imag.T if np.iscomplexobj(both) else values

    def masses(self) -> np.ndarray:
        """Σ|β| for each pair of the first model."""
        sums = np.array([np.abs(self.coefficients[0][:, own]).sum(axis=1) for own in class_spans(self.bounds)])
        a, b = np.triu_indices(len(sums), 1)
        return sums[a, b - 1] + sums[b, a]

    def _add_precisely(
        self, sums: np.ndarray, weights: np.ndarray, source: Source, rows: np.ndarray, points: np.ndarray
    ) -> None:
        column = source.precise_columns(rows)
        for totals, own in zip(sums, class_spans(self.bounds), strict=True):
            for j in range(own.start, own.stop):
                values = self.kernel.apply_precisely(column(points[j]))
                for total, weight in zip(totals, weights[:, j], strict=True):
                    extended.add_multiple(total, weight, values)


def _by_first_class(classes: int) -> Iterator[tuple[int, slice]]:
    start = 0
    for a in range(classes - 1):
        yield a, slice(start, start := start + classes - 1 - a)


def _tally(for_first: np.ndarray, for_second: np.ndarray, classes: int) -> np.ndarray:
    totals = np.zeros((*for_first.shape[:-1], classes))
    for a, pairs in _by_first_class(classes):
        totals[..., a] += for_first[..., pairs].sum(axis=-1)
        totals[..., a + 1 :] += for_second[..., pairs]
    return totals


def votes(decisions: np.ndarray, classes: int) -> np.ndarray:
    """How many of its pairs each class wins. As in LIBSVM, a tie goes to the second class."""
    return _tally(decisions > 0, decisions <= 0, classes)


def has_clear_winner(decisions: np.ndarray, errors: np.ndarray, classes: int) -> np.ndarray:
    """Whether one class wins all its pairs, wherever within its error each decision value lies."""
    return _tally(decisions > errors, decisions < -errors, classes).max(axis=-1) == classes - 1


def class_scores(decisions: np.ndarray, classes: int) -> np.ndarray:
    """scikit-learn's "ovr" scores: votes, plus summed decisions squashed into (−⅓, ⅓) so that they only break ties."""
    confidence = _tally(decisions, -decisions, classes)
    return _tally(decisions >= 0, decisions < 0, classes) + confidence / (3 * (np.abs(confidence) + 1))
