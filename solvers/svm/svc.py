"""Support vector classification."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from solvers.svm import inputs
from solvers.svm.active_set import Unbounded
from solvers.svm.batch import Answers, solve_easy_pairs
from solvers.svm.decomposition import Settings
from solvers.svm.dual import Dual
from solvers.svm.estimator import FittedMachine
from solvers.svm.gram import Gram
from solvers.svm.pairs import PairGrams, class_scores, pairs_of, votes
from solvers.svm.solve import Solution, solve


def not_separable(first: Any, second: Any) -> ValueError:
    return ValueError(
        f"Classes {first} and {second} are not separable with this kernel, or only by a margin too thin for float64, "
        "so a hard margin (C=inf) has no solution. Use a finite C."
    )


class SVC(ClassifierMixin, FittedMachine):
    """Minimise ½‖w‖² + C·Σ max(0, 1 − y·f(x)) for each pair of classes (Cortes and Vapnik, 1995).

    Parameters and attributes are those of `sklearn.svm.SVC`, with these differences.

    Parameters
    ----------
    C : float
        `inf` asks for a hard margin, and raises `ValueError` if the classes are not separable.
    tol : float
        The largest KKT residual that counts as converged.
    cache_size : float
        The budget for kernel values, in MiB. A problem too large for it is solved in blocks.
    probability : False
        Any other value is refused.
    random_state
        Accepted. Every fit of the same data gives the same answer.
    warm_start : bool
        Start from the last fit, if it had the same number of rows.

    Attributes
    ----------
    kkt_residual_, duality_gap_, dual_objective_ : one value for each pair of classes
        The gap is NaN if the kernel is indefinite.
    functional_margin_, geometric_margin_, margin_ : one value for each pair of classes
        The least y·f(x) in the training set, that divided by ‖w‖, and 1/‖w‖.
    gamma_ : float
        The gamma that was used.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = 1024,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        warm_start: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A weight multiplies its row's C. A row of weight zero is left out, and so is a class with no other rows."""
        inputs.check_parameters(self, vars(self))
        X, y = inputs.training_data(self, X, y)
        weights = inputs.sample_weights(sample_weight, len(y))
        classes, codes = inputs.encode_classes(y)
        class_weight = inputs.class_weights(self.class_weight, classes, y, np.bincount(codes, weights))
        rows, present, bounds = inputs.by_class(codes, weights * class_weight[codes])
        costs = float(self.C) * (weights * class_weight[codes])[rows]
        start = self._previous(len(present) - 1, rows, len(y))
        settings = self._settings()
        with self._training(X, rows, weights) as (training, gram):
            answers = _solve_pairs(gram, bounds, costs, start, settings, classes[present])
            sign = -1 if len(present) == 2 else 1
            self._keep(training, gram, bounds, answers.coefficients, answers.measures, sign)
        self.classes_, self.class_weight_ = classes[present], class_weight[present]
        self.n_support_ = np.diff(self._model.expansion.bounds).astype(np.int32)
        self.n_iter_ = answers.steps
        self._judge(answers.steps, settings)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes f(x), positive for the second. For more, a column for each class, or for each pair."""
        check_is_fitted(self)
        X, classes = inputs.new_data(self, X), len(self.classes_)
        if classes == 2:
            return self._model.decide(X, lambda decisions: -decisions[:, 0])
        if self.decision_function_shape == "ovo":
            return self._model.decide(X, np.ascontiguousarray)
        return self._model.decide(X, lambda decisions: class_scores(decisions, classes))

    def predict(self, X: Any) -> np.ndarray:
        """The class that wins most pairs."""
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        score, classes = class_scores if self.break_ties else votes, len(self.classes_)
        X = inputs.new_data(self, X)
        return self.classes_[self._model.decide(X, lambda values: score(values, classes).argmax(axis=1), winners=True)]


def _solve_pairs(
    gram: Gram, bounds: np.ndarray, costs: np.ndarray, start: np.ndarray | None, settings: Settings, labels: np.ndarray
) -> Answers:
    """One pair to a thread if the budget allows, and otherwise one after another with the threads on its tiles."""
    answers = Answers.unsolved(bounds)
    count = len(answers.steps)
    # A quarter of the budget holds the classes' own blocks, and each pair in hand may take as much.
    each = replace(settings, budget=settings.budget / 4) if count > 1 else settings
    if count > 1 and start is None and np.isfinite(costs).all():
        solve_easy_pairs(gram, bounds, costs, each, answers)
    rest = np.flatnonzero(answers.steps < 0).tolist()
    if not rest:
        return answers
    pairs, grams = pairs_of(bounds), PairGrams(gram, bounds, each)

    def solve_pair(number: int) -> Solution:
        pair = pairs[number]
        dual = Dual.classification(pair.signs(), costs[pair.members()])
        label = f"SVC, pair {number + 1} of {count}"
        try:
            return solve(grams.of(pair), dual, each, label, None if start is None else pair.read(start))
        except Unbounded:
            raise not_separable(labels[pair.a], labels[pair.b]) from None

    lanes = int(0.75 * settings.budget // each.need(max(pair.size for pair in pairs)))
    solutions = gram.workers.map(solve_pair, rest, lanes)
    if any(np.iscomplexobj(solution.beta) for solution in solutions):
        answers = answers._replace(coefficients=answers.coefficients.astype(complex))
    for number, solution in zip(rest, solutions, strict=True):
        pairs[number].write(answers.coefficients, solution.beta)
        answers.steps[number], answers.measures[number] = solution.steps, solution.measures
    return answers
