"""A grid search's work. One matrix of distances serves every gamma, fold and pair; each C starts from the last."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from solvers.svm import linear, smo
from solvers.svm.active_set import Unbounded
from solvers.svm.decomposition import Settings
from solvers.svm.dual import Dual
from solvers.svm.estimator import unconverged
from solvers.svm.gram import Gram, spans
from solvers.svm.kernels import Kernel
from solvers.svm.model import Training
from solvers.svm.pairs import Expansion, Pair, PairGrams, class_scores, pairs_of, votes
from solvers.svm.solve import solve
from solvers.svm.sources import Computed, Source, Stored, features_of
from solvers.svm.workers import Workers, workers_for

_MATRIX_SHARE = 0.8
"""The part of the budget that the shared matrix may take."""


@dataclass(frozen=True)
class Fold:
    """Positions in the data, which is sorted by class."""

    train: np.ndarray
    weights: np.ndarray
    classes: np.ndarray
    bounds: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Path:
    """All values of C for one kernel on one fold."""

    kernel: Kernel
    fold: Fold


@dataclass
class Outcome:
    answers: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Test rows × values of C: the classes predicted, or with a third axis, the decisions of all pairs."""
    inseparable: bool = False
    """Whether C = ∞, which comes last, has no solution."""
    warning: Warning | None = None
    fit_time: float = 0.0
    score_time: float = 0.0


@dataclass(frozen=True)
class Grid:
    X: Any
    order: np.ndarray
    kernel: Any
    costs: np.ndarray
    """Ascending."""
    settings: Settings
    break_ties: bool
    keep_decisions: bool
    verbose: bool

    def run(self, paths: list[Path]) -> list[Outcome]:
        size, budget = len(self.order), self.settings.budget
        source = Training.of(self.X, self.order, self.kernel, budget).source
        for path in paths:
            path.kernel.check_range(source.reach)
        each = replace(self.settings, budget=budget * (1 - _MATRIX_SHARE) / 2)
        largest = max(int(np.sort(np.diff(path.fold.bounds))[-2:].sum()) for path in paths)
        # Always through the same threads: BLAS's own could round differently from one process to another.
        with workers_for(np.inf, self.verbose) as workers:
            by_features = linear.methods_for(Gram(paths[0].kernel, source, self.order, workers), largest, each)
            if isinstance(source, Computed) and 8 * size**2 <= _MATRIX_SHARE * budget and not by_features:
                matrix = Gram(Kernel(), source, np.arange(size), workers).entries
                source, budget = Stored(matrix, source.reach, source), budget - 8 * size**2

            def follow(numbered: tuple[int, Path]) -> Outcome:
                label = f"SVCCV, gamma and fold {numbered[0]} of {len(paths)}"
                outcome = self._follow(numbered[1], source, each, workers, label)
                workers.report(f"{label}: done", always=True)
                return outcome

            return workers.map(follow, list(enumerate(paths, 1)), int(budget // each.need(largest)))

    def _follow(self, path: Path, source: Source, settings: Settings, workers: Workers, label: str) -> Outcome:
        started, fold, outcome = time.perf_counter(), path.fold, Outcome()
        pairs = pairs_of(fold.bounds)
        grams = PairGrams(Gram(path.kernel, source, fold.train, workers), fold.bounds, settings)
        coefficients = np.zeros((len(self.costs), len(fold.classes) - 1, len(fold.train)))
        intercepts = np.zeros((len(self.costs), len(pairs)))
        for k, pair in enumerate(pairs):
            betas, intercepts[:, k] = self._pair(grams.of(pair), pair, fold, settings, label, outcome)
            coefficients = coefficients.astype(np.result_type(coefficients, betas), copy=False)
            pair.write(coefficients, betas)
        outcome.fit_time = time.perf_counter() - started

        support = np.flatnonzero(coefficients.any(axis=(0, 1)))
        expansion = Expansion(
            path.kernel, np.searchsorted(support, fold.bounds), coefficients[..., support], intercepts
        )
        score = class_scores if self.break_ties else votes

        batch = 384 if features_of(path.kernel, source) is None else max(2**22 // intercepts.size, 384)

        def answer(span: slice) -> np.ndarray:
            decisions = expansion.evaluate(source, fold.test[span], fold.train[support])
            return decisions if self.keep_decisions else fold.classes[score(decisions, len(fold.classes)).argmax(-1)]

        outcome.answers = np.concatenate(workers.map(answer, spans(len(fold.test), batch)))
        outcome.score_time = time.perf_counter() - started - outcome.fit_time
        return outcome

    def _pair(
        self, gram: Gram, pair: Pair, fold: Fold, settings: Settings, label: str, outcome: Outcome
    ) -> tuple[np.ndarray, np.ndarray]:
        """β and b at each C: in one compiled call for as long as pair steps do well, then by the full solver."""
        gram.workers.check()
        signs, weights = pair.signs(), fold.weights[pair.members()]
        betas, intercepts, solved = np.zeros((len(self.costs), pair.size)), np.zeros(len(self.costs)), 0
        if pair.size <= settings.whole and not linear.methods_for(gram, pair.size, settings):
            gram, limit = gram.formed(), int(min(10 * pair.size + 1000, settings.max_steps))
            goals = settings.aim(pair.size), settings.tolerance
            solved = smo.follow_path(
                gram.matrix, signs, weights, self.costs, gram.rounding, *goals, limit, betas, intercepts
            )
        for k in range(solved, len(self.costs)):
            dual = Dual.classification(signs, self.costs[k] * weights)
            try:
                solution = solve(gram, dual, settings, label, betas[k - 1].real.copy() if k else None)
            except Unbounded:
                outcome.inseparable = True
                break
            betas = betas.astype(np.result_type(betas, solution.beta), copy=False)
            betas[k], intercepts[k] = solution.beta, solution.measures.intercept
            if not solution.measures.kkt_residual <= settings.tolerance:
                outcome.warning = unconverged(solution.measures.kkt_residual, settings, solution.steps)
        return betas, intercepts
