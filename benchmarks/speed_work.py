"""The rows of the table that speed.py prints: what each contestant does, and how its answer is compared with ours."""

import gzip
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from least_squares import problem
from scipy import sparse
from sklearn import linear_model, svm
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris, make_blobs, make_classification
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

import solvers

Paths = dict[str, Path]
Work = tuple[Callable[[], Any], Callable[[], Any]]
"""The call to time, and one that gives the answer afterwards."""

OURS, SKLEARN, INTELEX = "solvers", "scikit-learn", "scikit-learn-intelex"
GRAM, PRECOMPUTED = "one Gram matrix, X @ X.T", "scikit-learn, precomputed"
LIBLINEAR = "LinearSVC, hinge loss"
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


def tall(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows of 50 features, with a tenth of the labels at random. They are drawn in place, to keep the peak true."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 50))
    return X, np.where(rng.random(rows) < 0.1, rng.random(rows) < 0.5, X @ rng.normal(size=50) > 0)


def text(rows: int) -> tuple[Any, np.ndarray]:
    """The tf-idf of 80 words a row, drawn by Zipf's law from 50,000, with a tenth of the labels at random."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 50_001)
    words = rng.choice(rng.permutation(50_000).astype(np.int32), 80 * rows, p=shares / shares.sum())
    X = sparse.csr_matrix((np.ones(80 * rows), words, 80 * np.arange(rows + 1)), (rows, 50_000))
    X.sum_duplicates()
    X = TfidfTransformer().fit(X).transform(X, copy=False)
    scores = X @ rng.normal(size=50_000)
    return X, np.where(rng.random(rows) < 0.1, rng.random(rows) < 0.5, scores > np.median(scores))


def linear(contestant: str, paths: Paths, draw: Callable[[int], Any], rows: int) -> Work:
    """The answer is ½‖w‖² + Σ max(0, 1 − y·f(x)), and the megabytes of X."""
    warnings.simplefilter("ignore")  # LinearSVC does not converge on noisy dense data.
    (X, y), model = draw(rows), solvers.SVC(kernel="linear") if contestant == OURS else svm.LinearSVC(loss="hinge")
    model.fit(X[:1000], y[:1000])
    size = (X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes) / 1e6

    def answer() -> tuple[float, float]:
        w, b = model.coef_[0], model.intercept_[0]
        return w @ w / 2 + np.maximum(1 - (2 * y - 1) * (X @ w + b), 0).sum(), size

    return lambda: model.fit(X, y), answer


def ridge(contestant: str, paths: Paths, dense: bool) -> Work:
    """The answer is ‖y − Xw − b‖² + ‖w‖², and the megabytes of X."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 20_000)) if dense else text(20_000)[0]
    y, model = X @ rng.normal(size=X.shape[1]), (solvers if contestant == OURS else linear_model).Ridge()
    y += rng.normal(size=len(y))
    model.fit(X, y)
    size = (X.nbytes if dense else X.data.nbytes + X.indices.nbytes) / 1e6
    return lambda: model.fit(X, y), lambda: (np.square(y - model.predict(X)).sum() + model.coef_ @ model.coef_, size)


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


def _no_worse(ours: tuple[float, float], theirs: tuple[float, float]) -> tuple[bool, str]:
    excess = theirs[0] / ours[0] - 1
    return bool(excess >= -1e-12), f"its objective exceeds ours by a share of {excess:.1e}"


def _objective(answer: tuple[float, float]) -> str:
    return "objective {:.9g}, on {:.0f} MB of data".format(*answer)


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
    **{
        name: Row(title, work, peers, _no_worse, describe=_objective)
        for name, title, work, peers in [
            ("linear", "Linear SVC, dense, 100,000 × 50", partial(linear, draw=tall, rows=100_000), (LIBLINEAR,)),
            ("linear-10x", "Linear SVC, dense, 1,000,000 × 50", partial(linear, draw=tall, rows=1_000_000), ()),
            ("text", "Linear SVC, tf-idf, 20,000 × 50,000", partial(linear, draw=text, rows=20_000), (LIBLINEAR,)),
            ("text-10x", "Linear SVC, tf-idf, 200,000 × 50,000", partial(linear, draw=text, rows=200_000), ()),
            ("ridge-wide", "Ridge, dense, 1,000 × 20,000", partial(ridge, dense=True), (SKLEARN,)),
            ("ridge-text", "Ridge, tf-idf, 20,000 × 50,000", partial(ridge, dense=False), (SKLEARN,)),
        ]
    },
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
