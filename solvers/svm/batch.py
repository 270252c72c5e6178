"""Many small pairs of classes at once. Taken one by one, they would spend nine tenths of their time in Python."""

import numpy as np

from solvers.svm import smo
from solvers.svm.decomposition import SMALL, Settings
from solvers.svm.dual import Dual
from solvers.svm.gram import Gram, spans
from solvers.svm.pairs import Pair, PairGrams
from solvers.svm.solve import Solution


def solve_easy_pairs(
    gram: Gram, grams: PairGrams, pairs: list[Pair], costs: np.ndarray, settings: Settings
) -> dict[int, Solution]:
    """The solutions of the small pairs that one round of pair steps settles, by their place in `pairs`."""
    small = [k for k, pair in enumerate(pairs) if pair.size <= min(SMALL, settings.whole)]
    solved: dict[int, Solution] = {}
    for span in spans(len(small), 512):
        solutions = _solve_stack(gram, grams, [pairs[k] for k in small[span]], costs, settings)
        solved |= {k: solution for k, solution in zip(small[span], solutions, strict=True) if solution}
        gram.workers.report(f"SVC, pair {len(solved)} of {len(pairs)}: done", always=True)
    return solved


def _solve_stack(
    gram: Gram, grams: PairGrams, pairs: list[Pair], costs: np.ndarray, settings: Settings
) -> list[Solution | None]:
    """Each pair is a row. A short one is padded with copies of its points at no cost, which change no measure."""
    first, split, second, size = np.array([(p.first.start, p.split, p.second.start, p.size) for p in pairs]).T[
        ..., None
    ]
    columns = np.arange(size.max())
    place = columns % size
    members = np.where(place < split, first + place, second + place - split)
    stack = Dual.classification(np.where(place < split, 1.0, -1.0), np.where(columns < size, costs[members], 0.0))
    limit, aim, rounding, steps = int(min(2000, settings.max_steps)), settings.aim(SMALL), gram.rounding, []
    for k, pair in enumerate(pairs):
        dual, matrix = stack.part((k, slice(pair.size))), grams.of(pair).entries
        steps.append(
            smo.pair_steps(matrix, dual.beta, dual.residual, dual.lower, dual.upper, 0.0, rounding, aim, limit)
        )
        if gram.kernel.name != "rbf":  # Which has no large values to magnify the error.
            dual.balance()
    stack.residual[:] = np.take_along_axis(stack.residual, place, axis=1)
    mass, violation = np.abs(stack.beta).sum(axis=1), stack.violation()
    settled = (np.maximum(violation, 100 * rounding * mass) <= settings.tolerance) & ~stack.norm_is_lost()
    measures = violation, stack.soft_gap(), stack.objective(), stack.squared_norm(), stack.functional_margin()
    rows = zip(pairs, steps, stack.beta, stack.intercept().tolist(), np.transpose(measures).tolist(), strict=True)
    return [
        Solution(beta[: pair.size], intercept, count, *figures) if good and count < limit else None
        for good, (pair, count, beta, intercept, figures) in zip(settled, rows, strict=True)
    ]
