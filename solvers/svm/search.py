"""The cross-validated search for C and gamma."""

import inspect
import time
import warnings
from collections.abc import Callable, Iterable
from itertools import chain, product
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy.stats import rankdata
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from solvers.svm import inputs
from solvers.svm.estimator import KernelMachine
from solvers.svm.grid import Fold, Grid, Outcome, Path
from solvers.svm.kernels import Kernel
from solvers.svm.model import call_kernel, take_rows
from solvers.svm.pairs import class_scores, votes
from solvers.svm.svc import SVC

_SCALE_MULTIPLES = (0.1, 0.3, 1.0, 3.0, 10.0)
_MADE_SCORER = type(get_scorer("accuracy"))
"""What `make_scorer` returns. Such a scorer asks a model about nothing but its test rows."""


class SVCCVFold(ClassifierMixin, BaseEstimator):
    """Stands in for a fold's classifier before a scorer from `make_scorer`, which asks only about its test rows."""

    def __init__(self, decisions: np.ndarray, labels: np.ndarray, break_ties: bool) -> None:
        self.decisions, self.labels, self.break_ties = decisions, labels, break_ties
        self.classes_ = labels

    def decision_function(self, X: Any) -> np.ndarray:
        return -self.decisions[:, 0] if len(self.labels) == 2 else class_scores(self.decisions, len(self.labels))

    def predict(self, X: Any) -> np.ndarray:
        score = class_scores if self.break_ties else votes
        return self.labels[score(self.decisions, len(self.labels)).argmax(axis=1)]


def _refits(search: "SVCCV") -> bool:
    if not search.refit:
        raise AttributeError("This SVCCV has refit=False, so it only searches. Fit an SVC with its best_params_.")
    return True


class SVCCV(ClassifierMixin, KernelMachine):
    """`GridSearchCV` over the C and gamma of an `SVC`, sharing the work that the cells have in common.

    Parameters
    ----------
    Cs : sequence of float
    gammas : sequence of float, "scale" or "auto", or None
        None tries 0.1, 0.3, 1, 3 and 10 times "scale", or only "scale" for a kernel that has no gamma.
    cv, scoring, refit
        As in `GridSearchCV`, with one metric. Cells share no work if `scoring` is a plain function, which may ask
        anything of its model, or if the kernel is indefinite, so that the answer depends on the start.
    n_jobs : int or None
        joblib workers to split the folds and gammas among. None follows `joblib.parallel_config`. One job already
        uses all cores.

    The rest go to each `SVC`.

    Attributes
    ----------
    cv_results_, best_params_, best_score_, best_index_, best_estimator_, n_splits_, refit_time_, classes_
        As in `GridSearchCV`. The times of cells that share their work are split evenly among them.
    """

    def __init__(
        self,
        Cs: Iterable[float] = (0.1, 1.0, 10.0, 100.0),
        gammas: Iterable[float | str] | None = None,
        cv: Any = None,
        *,
        scoring: Any = None,
        refit: bool = True,
        n_jobs: int | None = None,
        kernel: str | Callable[[Any, Any], Any] = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 1024,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        break_ties: bool = False,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.cv = cv
        self.scoring = scoring
        self.refit = refit
        self.n_jobs = n_jobs
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.break_ties = break_ties

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Weights count in fitting and in scoring. `groups` goes to the splitter."""
        inputs.check_parameters(self, vars(self))
        scorer = self._scorer()
        given, (X, y) = X, inputs.training_data(self, X, y)
        weights = inputs.sample_weights(sample_weight, len(y))
        classes, codes = inputs.encode_classes(y)
        inputs.by_class(codes, weights)
        Cs, gammas = self._values("C", self.Cs), self._gammas(X, weights)
        splits = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        if not splits:
            raise ValueError("cv gave no splits.")
        splits = [(np.arange(len(y))[train], np.arange(len(y))[test]) for train, test in splits]
        if not all(len(train) and len(test) for train, test in splits):
            raise ValueError("cv gave a split with no training rows or no test rows.")
        given_weights = None if sample_weight is None else weights
        indefinite = isinstance(self.kernel, str) and Kernel(self.kernel, 1.0, self.degree, self.coef0).indefinite
        if indefinite or not isinstance(scorer, _MADE_SCORER | None):
            results = self._search_apart(given, y, given_weights, splits, Cs, gammas)
        else:
            results = self._search_together(X, y, given_weights, splits, Cs, gammas)
        means = results["mean_test_score"]
        if np.isnan(means).all():
            hint = " A hard margin (C=inf) needs separable classes." if np.inf in Cs else " Every score is NaN."
            raise ValueError("No cell of the grid could be scored." + hint)
        self.cv_results_, self.n_splits_, self.classes_ = results, len(splits), classes
        self.best_index_ = int(results["rank_test_score"].argmin())
        self.best_params_, self.best_score_ = results["params"][self.best_index_], float(means[self.best_index_])
        if self.refit:
            self._refit(given, y, sample_weight)
        return self

    def get_metadata_routing(self) -> Any:
        """Ask for `groups` if the splitter does, unless the user has said otherwise."""
        request = super().get_metadata_routing()
        if request.fit.requests.get("groups") is None:
            wanted = get_routing_for_object(self.cv).consumes("split", ["groups"])
            request.fit.add_request(param="groups", alias=bool(wanted))
        return request

    def _search_apart(
        self, X: Any, y: np.ndarray, sample_weight: Any, splits: list[Any], Cs: list[Any], gammas: list[Any]
    ) -> dict[str, Any]:
        """`cv_results_`, from a whole `SVC` for each cell and fold."""
        search = GridSearchCV(self._svc(), {"C": Cs, "gamma": gammas}, scoring=self.scoring, cv=splits, refit=False)
        search.set_params(n_jobs=self.n_jobs, error_score=np.nan if np.inf in Cs else "raise")
        with config_context(enable_metadata_routing=False):
            search.fit(X, y, **_weighted(sample_weight))
        if search.multimetric_:
            raise ValueError("SVCCV takes one metric, but the scorer returned several.")
        return dict(search.cv_results_)

    def _search_together(
        self, X: Any, y: np.ndarray, sample_weight: Any, splits: list[Any], Cs: list[Any], gammas: list[Any]
    ) -> dict[str, Any]:
        """`cv_results_`, from paths along C on one shared matrix."""
        weights = inputs.sample_weights(sample_weight, len(y))
        weighed = sample_weight is not None and self._scorer_takes_weights()
        if not callable(self.kernel):
            return _tabulate(Cs, gammas, *self._scores(X, y, weights, weighed, splits, Cs, gammas))
        columns, outcomes = [], []
        for train, test in splits:
            rows, split = np.append(train, test), np.split(np.arange(len(train) + len(test)), [len(train)])
            matrix = _fold_matrix(self.kernel, take_rows(X, train), take_rows(X, test))
            scores, reached = self._scores(matrix, y[rows], weights[rows], weighed, [split], Cs, gammas)
            columns.append(scores)
            outcomes.append(reached)
        return _tabulate(Cs, gammas, np.hstack(columns), list(chain(*zip(*outcomes, strict=True))))

    def _scores(
        self, X: Any, y: np.ndarray, weights: np.ndarray, weighed: bool, splits: list[Any], Cs: Any, gammas: Any
    ) -> tuple[np.ndarray, list[Outcome]]:
        """Cells × splits, and the outcome of each gamma on each split. `weighed` passes weights to the scorer."""
        scorer, kernel = self._scorer(), "precomputed" if callable(self.kernel) else self.kernel
        classes, codes = np.unique(y, return_inverse=True)
        order = np.argsort(codes, kind="stable")
        counts = [np.bincount(train, minlength=len(y)) for train, _ in splits]
        folds = [
            self._fold(y, codes, classes, order, train, test, count * weights)
            for (train, test), count in zip(splits, counts, strict=True)
        ]
        paths = [
            Path(inputs.make_kernel(self, gamma, X, count * weights), fold)
            for gamma in gammas
            for fold, count in zip(folds, counts, strict=True)
        ]
        costs, cost_of = np.unique(np.array(Cs, float), return_inverse=True)
        grid = Grid(X, order, kernel, costs, self._settings(), self.break_ties, bool(scorer), bool(self.verbose))
        outcomes = self._run(grid, paths)

        scores = np.empty((len(costs), len(paths)))
        for k, (path, outcome) in enumerate(zip(paths, outcomes, strict=True)):
            test = splits[k % len(splits)][1]
            answers = outcome.answers[np.searchsorted(path.fold.test, np.argsort(order)[test])]
            if scorer is None:
                scores[:, k] = np.average(answers == codes[test, None], axis=0, weights=weights[test])
            else:
                extra = _weighted(weights[test] if weighed else None)
                models = (
                    SVCCVFold(each, classes[path.fold.classes], self.break_ties) for each in answers.swapaxes(0, 1)
                )
                scores[:, k] = [scorer(model, take_rows(X, test), y[test], **extra) for model in models]
            if outcome.inseparable:
                scores[-1, k] = np.nan
        return scores[cost_of].reshape(-1, len(splits)), outcomes

    def _scorer_takes_weights(self) -> bool:
        scorer = get_scorer(self.scoring or "accuracy")
        parameters = inspect.signature(scorer._score_func if isinstance(scorer, _MADE_SCORER) else scorer).parameters
        takes = "sample_weight" in parameters
        if not takes:
            warnings.warn(f"The scoring {scorer} does not support sample_weight, so scores ignore it.", stacklevel=3)
        return takes

    def _scorer(self) -> Any:
        """None stands for accuracy, which needs no decision values to be kept."""
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise ValueError(f"SVCCV takes one metric, as a name or a scorer. Got scoring={self.scoring!r}.")
        return None if self.scoring in (None, "accuracy") else get_scorer(self.scoring)

    def _values(self, name: str, given: Any) -> list[Any]:
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if not values:
            raise ValueError(f"{name}s must be a list of at least one value to try. Got {given!r}.")
        for value in values:
            inputs.check_parameters(self, {name: value})
        return values

    def _gammas(self, X: Any, weights: np.ndarray) -> list[Any]:
        if self.gammas is not None:
            return self._values("gamma", self.gammas)
        if self.kernel not in ("rbf", "poly", "sigmoid"):
            return ["scale"]
        scale = inputs.make_kernel(self, "scale", X, weights).gamma
        return [multiple * scale for multiple in _SCALE_MULTIPLES]

    def _fold(
        self,
        y: np.ndarray,
        codes: np.ndarray,
        classes: np.ndarray,
        order: np.ndarray,
        train: np.ndarray,
        test: np.ndarray,
        weights: np.ndarray,
    ) -> Fold:
        seen, class_weight = np.unique(codes[train]), np.zeros(len(classes))
        totals = np.bincount(codes, weights)[seen]
        class_weight[seen] = inputs.class_weights(self.class_weight, classes[seen], y[train], totals)
        weights = (weights * class_weight[codes])[order]
        try:
            rows, present, bounds = inputs.by_class(codes[order], weights)
        except ValueError:
            raise ValueError("A training fold holds only one class. Use fewer folds, or stratified ones.") from None
        return Fold(rows, weights[rows], present, bounds, np.flatnonzero(np.isin(order, test)))

    def _run(self, grid: Grid, paths: list[Path]) -> list[Outcome]:
        """Each job forms the shared matrix once, and takes every n-th path, so that dear gammas are spread."""
        jobs = min(effective_n_jobs(self.n_jobs), len(paths))
        if jobs <= 1:
            return grid.run(paths)
        shares = Parallel(n_jobs=self.n_jobs)(delayed(grid.run)(paths[job::jobs]) for job in range(jobs))
        return [shares[k % jobs][k // jobs] for k in range(len(paths))]

    def _svc(self) -> SVC:
        ours = self.get_params(deep=False)
        return SVC(**{name: ours[name] for name in SVC().get_params() if name in ours})

    def _refit(self, X: Any, y: np.ndarray, sample_weight: Any) -> None:
        started = time.perf_counter()
        self.best_estimator_ = self._svc().set_params(**self.best_params_).fit(X, y, sample_weight)
        self.classes_, self.n_iter_ = self.best_estimator_.classes_, self.best_estimator_.n_iter_
        self.refit_time_ = time.perf_counter() - started

    @available_if(_refits)
    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    @available_if(_refits)
    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The metric that the search used."""
        _refits(self)
        check_is_fitted(self, "best_estimator_")
        if sample_weight is not None and not self._scorer_takes_weights():
            sample_weight = None
        return float(get_scorer(self.scoring or "accuracy")(self.best_estimator_, X, y, **_weighted(sample_weight)))


def _fold_matrix(function: Callable[[Any, Any], Any], train: Any, test: Any) -> np.ndarray:
    """The kernel on a fold's training rows and then its test rows, from the two calls that an `SVC` would make."""
    own, cross = call_kernel(function, train, train), call_kernel(function, test, train)
    return np.block([[own, cross.T], [cross, np.zeros((len(cross), len(cross)))]])


def _weighted(sample_weight: Any) -> dict[str, Any]:
    return {} if sample_weight is None else {"sample_weight": sample_weight}


def _tabulate(Cs: list[Any], gammas: list[Any], scores: np.ndarray, outcomes: list[Outcome]) -> dict[str, Any]:
    """`scores` has a row for each cell, with gamma varying fastest, and a column for each split."""
    _warn(outcomes)
    cells = [{"C": C, "gamma": gamma} for C, gamma in product(Cs, gammas)]
    results: dict[str, Any] = {}
    for name in ("fit_time", "score_time"):
        times = np.reshape([getattr(outcome, name) for outcome in outcomes], (len(gammas), -1)) / len(Cs)
        results[f"mean_{name}"] = np.tile(times.mean(axis=1), len(Cs))
        results[f"std_{name}"] = np.tile(times.std(axis=1), len(Cs))
    for name in ("C", "gamma"):
        values = [cell[name] for cell in cells]
        words = any(isinstance(value, str) for value in values)
        results[f"param_{name}"] = np.ma.MaskedArray(values, mask=False, dtype=object if words else None)
    results["params"] = cells
    results |= {f"split{k}_test_score": column for k, column in enumerate(scores.T)}
    means = scores.mean(axis=1)
    results["mean_test_score"], results["std_test_score"] = means, scores.std(axis=1)
    results["rank_test_score"] = rankdata(np.where(np.isnan(means), np.inf, -means), method="min").astype(np.int32)
    return results


def _warn(outcomes: list[Outcome]) -> None:
    if any(outcome.inseparable for outcome in outcomes):
        message = "Some folds are not separable, so their cells with C=inf have no score."
        warnings.warn(message, FitFailedWarning, stacklevel=5)
    warning = next((outcome.warning for outcome in outcomes if outcome.warning), None)
    if warning:
        warnings.warn(warning, stacklevel=5)
