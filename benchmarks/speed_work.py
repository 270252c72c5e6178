"""The rows of the table that speed.py prints: what each contestant does, and how its answer is compared with ours."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from least_squares import problem
from sklearn import svm
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, make_blobs, make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

import solvers

Paths = dict[str, Path]
Work = tuple[Callable[[], Any], Callable[[], Any]]
"""The call to time, and one that gives the answer afterwards."""

OURS, SKLEARN, INTELEX = "solvers", "scikit-learn", "scikit-learn-intelex"
GRAM, PRECOMPUTED = "one Gram matrix, X @ X.T", "scikit-learn, precomputed"
SVM_PEERS = (SKLEARN, INTELEX) if find_spec("sklearnex") else (SKLEARN,)
CS, GAMMAS = (0.1, 0.3, 1, 3, 10, 30), (0.01, 0.03, 0.1, 0.3, 1)


def svc(contestant: str, **parameters: Any) -> Any:
    home = {OURS: "solvers", SKLEARN: "sklearn.svm", INTELEX: "sklearnex.svm"}[contestant]
    return import_module(home).SVC(**parameters)


def digits(paths: Paths, part: str, count: int, jitter: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Jitter takes the pixels off their 256 levels, and so denies us exact products in float32."""
    with np.load(paths["mnist"]) as arrays:
        X, y = arrays[f"X_{part}"][:count] / 127.5 - 1, arrays[f"y_{part}"][:count]
    return X + np.random.default_rng(0).normal(0, jitter, X.shape) if jitter else X, y


def fashion(paths: Paths, part: str) -> tuple[np.ndarray, np.ndarray]:
    pixels, labels = (
        np.frombuffer(gzip.decompress((paths["fashion"] / f"{part}-{name}-ubyte.gz").read_bytes()), np.uint8)
        for name in ("images-idx3", "labels-idx1")
    )
    return pixels[16:].reshape(-1, 784) / 127.5 - 1, labels[8:]


def _fitting(model: Any, X: np.ndarray, y: np.ndarray, unseen: np.ndarray) -> Work:
    model.set_params(decision_function_shape="ovo").fit(X[:300], y[:300])
    return lambda: model.fit(X, y), lambda: model.decision_function(unseen)


def fit(contestant: str, paths: Paths, jitter: float = 0.0) -> Work:
    X, y = digits(paths, "train", 5000, jitter)
    if contestant == GRAM:
        return lambda: X @ X.T, lambda: None
    return _fitting(svc(contestant, C=3, gamma=0.01), X, y, digits(paths, "test", 500)[0])


def predict(contestant: str, paths: Paths, jitter: float = 0.0) -> Work:
    model = svc(contestant, C=3, gamma=0.01).fit(*digits(paths, "train", 5000, jitter))
    X, kept = digits(paths, "test", 5000, jitter)[0], {}
    model.predict(X[:100])
    return lambda: kept.update(labels=model.predict(X)), lambda: kept["labels"]


def noisy(contestant: str, paths: Paths) -> Work:
    X, y = make_classification(21_000, 20, n_informative=10, flip_y=0.2, random_state=0)
    X = scale(X)
    return _fitting(svc(contestant, C=10, gamma=0.05), X[:20_000], y[:20_000], X[20_000:])


def classes(contestant: str, paths: Paths) -> Work:
    X, y = make_blobs(3000, 10, centers=100, random_state=0)
    return _fitting(svc(contestant), X, y, X[:100])


def small(contestant: str, paths: Paths, load: Callable[..., Any], kernel: str) -> Work:
    """Twenty fits, since one is too short to time."""
    X, y = load(return_X_y=True)
    X = X if load is load_digits else scale(X)
    if load is load_diabetes:
        model = (solvers if contestant == OURS else svm).SVR(kernel=kernel)
        answer = model.predict
    else:
        model = svc(contestant, kernel=kernel, decision_function_shape="ovo")
        answer = model.decision_function
    model.fit(X, y)
    return lambda: [model.fit(X, y) for _ in range(20)], lambda: answer(X)


def grid(contestant: str, paths: Paths) -> Work:
    X, y = digits(paths, "train", 2000)
    kept = {}

    def search(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        if contestant == OURS:
            return solvers.SVCCV(CS, GAMMAS, cv=3).fit(X, y).cv_results_["mean_test_score"]
        if contestant != PRECOMPUTED:
            cells = GridSearchCV(svc(contestant), {"C": CS, "gamma": GAMMAS}, cv=3, n_jobs=2)
            return cells.fit(X, y).cv_results_["mean_test_score"]
        cells = GridSearchCV(svc(SKLEARN, kernel="precomputed"), {"C": CS}, cv=3, n_jobs=2, refit=False)
        columns = [cells.fit(rbf_kernel(X, gamma=gamma), y).cv_results_["mean_test_score"] for gamma in GAMMAS]
        return np.transpose(columns).ravel()

    search(X[:100], np.arange(100) % 3)
    return lambda: kept.update(scores=search(X, y)), lambda: kept["scores"]


def least_squares(contestant: str, paths: Paths) -> Work:
    (X, y), model, kept = problem(), solvers.LinearRegression(fit_intercept=False), {}
    solve = (lambda X, y: model.fit(X, y).coef_) if contestant == OURS else (lambda X, y: np.linalg.lstsq(X, y)[0])
    solve(X[:100], y[:100])
    return lambda: kept.update(w=solve(X, y)), lambda: kept["w"]


def large(contestant: str, paths: Paths) -> Work:
    (X, y), (unseen, truth) = fashion(paths, "train"), fashion(paths, "t10k")
    model = svc(contestant, C=10).fit(X[:300], y[:300])
    return lambda: model.fit(X, y), lambda: model.score(unseen, truth)


def _within(limit: float, what: str) -> Callable[[Any, Any], tuple[bool, str]]:
    def compare(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
        difference = np.abs(ours - theirs).max()
        return bool(difference <= limit), f"{what} differ by at most {difference:.1e}"

    return compare


def _same_labels(ours: np.ndarray, theirs: np.ndarray) -> tuple[bool, str]:
    """A point within the tolerance of a boundary may fall on either side."""
    different = int((ours != theirs).sum())
    return different <= len(ours) // 1000, f"{different} of {len(ours):,} labels differ"


@dataclass(frozen=True)
class Row:
    title: str
    prepare: Callable[[str, Paths], Work]
    peers: tuple[str, ...] = ()
    compare: Callable[[Any, Any], tuple[bool, str]] = _same_labels
    data: str | None = None
    describe: Callable[[Any], str] = lambda answer: ""


_SAME_DECISIONS = _within(2e-2, "decision values")
_BUNDLED = {"iris": load_iris, "cancer": load_breast_cancer, "digits": load_digits, "diabetes": load_diabetes}
ROWS = {
    "fit": Row("Fit 5,000 digits, C = 3, gamma = 0.01", fit, (*SVM_PEERS, GRAM), _SAME_DECISIONS, "mnist"),
    "predict": Row("Predict 5,000 digits", predict, SVM_PEERS, data="mnist"),
    "noisy": Row("Fit noisy binary, 20,000 × 20, C = 10, gamma = 0.05", noisy, SVM_PEERS, _SAME_DECISIONS),
    "grid": Row(
        "Grid of 5 gammas × 6 Cs, 3 folds, 2,000 digits",
        grid,
        (*SVM_PEERS, PRECOMPUTED),
        _within(2e-3, "mean scores"),
        "mnist",
        lambda scores: f"best score {scores.max():.4f}",
    ),
    "least-squares": Row(
        "Least squares, 1,000,000 × 50", least_squares, ("numpy.linalg.lstsq",), _within(1e-12, "coefficients")
    ),
    "fit-real": Row(
        "Fit 5,000 jittered digits", partial(fit, jitter=1e-3), (*SVM_PEERS, GRAM), _SAME_DECISIONS, "mnist"
    ),
    "predict-real": Row("Predict 5,000 jittered digits", partial(predict, jitter=1e-3), SVM_PEERS, data="mnist"),
    "classes": Row("Fit 100 classes of 30 points", classes, SVM_PEERS[:1], _SAME_DECISIONS),
    **{
        f"{name}-{kernel}": Row(
            f"20 fits of {name}, {kernel}", partial(small, load=load, kernel=kernel), SVM_PEERS[:1], _SAME_DECISIONS
        )
        for name, load in _BUNDLED.items()
        for kernel in ("rbf", "linear", "poly")
    },
    "large": Row(
        "Fit 60,000 Fashion-MNIST images, C = 10",
        large,
        data="fashion",
        describe="test accuracy {:.4f}".format,
    ),
}
