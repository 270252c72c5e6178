"""From a file to a report."""

import math
import re
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import classification_report

from verify.data import Dataset, read_data
from verify.errors import InputError
from verify.findings import Certificate, FitReport, Progress
from verify.fit import plots
from verify.fit.certificates import certify
from verify.fit.settings import Settings
from verify.fit.training import Array, Trained, held_out_predictions, train

MOST_CLASSES = 100
_PAIR = re.compile(r"^Classes (\d+) and (\d+)")


def fit_file(
    path: str | Path,
    *,
    degree: int | None = None,
    model: str | None = None,
    target: str | int | None = None,
    plot: str | Path | None = None,
    scale: bool = False,
    search: bool = False,
    kernel: str | None = None,
    C: float | None = None,
    gamma: float | None = None,
    alpha: float | None = None,
    epsilon: float | None = None,
    intercept: bool = True,
    folds: int = 5,
    seed: int = 0,
    progress: Progress | None = None,
    **reading: Any,
) -> FitReport:
    """Fit "least-squares" (the default), "ridge", "svc" or "svr" to a data file, and certify the answer.

    degree: of the polynomial, or of an SVM's polynomial kernel. scale: give each feature mean 0 and variance 1.
    search: choose by cross-validation those of C, gamma and alpha that are not given.
    plot: a .png, .svg or .pdf file to draw.
    Other keywords go to `verify.data.read_data`. Input that cannot be used raises InputError.
    """
    name = model or "least-squares"
    settings = Settings(name, degree, scale, search, kernel, C, gamma, alpha, epsilon, intercept, folds, seed)
    progress = progress or (lambda what, done, total: None)
    if plot is not None:
        plots.check_destination(Path(plot))
    progress("Reading", 0, 1)
    data = read_data(path, target, **reading)
    classes, y = _classes(data) if name == "svc" else ([], data.numeric_target())
    progress("Searching" if search else "Fitting", 0, 1)
    try:
        trained = train(settings, data.X, y)
    except InputError as error:  # The solver knows the classes by their numbers.
        named = _PAIR.sub(lambda pair: f"Classes {classes[int(pair[1])]!r} and {classes[int(pair[2])]!r}", str(error))
        raise InputError(named) from error
    certificate = certify(settings, trained, data.X, y, classes, progress)
    held_out = None if name == "least-squares" else held_out_predictions(settings, data.X, y, progress)
    if plot is not None:
        plots.draw(Path(plot), settings, trained, data, y, classes)
    coef, offset = _coefficients(settings, trained)
    figures = _classifier_figures(trained, y, held_out) if classes else _regression_figures(trained, data, held_out)
    return FitReport(
        path=str(path),
        model=name,
        rows=len(y),
        features=_terms(trained, data.features),
        target=data.target,
        coef=coef,
        intercept=offset,
        certificate=certificate,
        parameters=trained.parameters | _about_classes(classes),
        figures={name: float(value) for name, value in figures.items() if math.isfinite(value)},
        classification=_classification(y, held_out, classes) if classes and held_out is not None else {},
        remarks=(*data.remarks, *trained.remarks, *_advice(settings, trained, data, y, classes, certificate)),
        plot=None if plot is None else str(plot),
    )


def _classes(data: Dataset) -> tuple[list[str], Array]:
    """The names of the classes, and each row's class as a number from 0."""
    labels, codes = np.unique(data.y, return_inverse=True)
    names = [str(label) if isinstance(label, str) else repr(float(label)).removesuffix(".0") for label in labels]
    if len(names) == 1:
        raise InputError(f"Column {data.target!r} has the one class {names[0]!r}, and a classifier needs two.")
    if len(names) > min(MOST_CLASSES, max(len(codes) // 2, 4)):
        raise InputError(
            f"Column {data.target!r} has {len(names):,} different values in {len(codes):,} rows, which is too many "
            f"classes (the limit is {MOST_CLASSES}, or half the rows). Give another --target, or use --model svr."
        )
    return names, codes


def _about_classes(classes: list[str]) -> dict[str, Any]:
    """Each decision function is positive for the class that is named first."""
    pairs = combinations(classes, 2) if len(classes) > 2 else [classes[::-1]]
    return {"pairs": [" against ".join(pair) for pair in pairs]} if classes else {}


def _coefficients(settings: Settings, trained: Trained) -> tuple[list[Any], Any]:
    """Weights and intercepts in the file's units. A kernel that is not linear has no weights."""
    model = trained.estimator
    intercepts = np.ravel(model.intercept_)
    if settings.has_gamma:
        return [], intercepts.squeeze().tolist()
    coef, intercepts = trained.inputs.unscale(np.atleast_2d(model.coef_), intercepts)
    return (coef[0] if len(coef) == 1 else coef).tolist(), intercepts.squeeze().tolist()


def _terms(trained: Trained, features: tuple[str, ...]) -> tuple[str, ...]:
    powers = getattr(trained.inputs.powers or trained.estimator, "powers_", None)
    if powers is None:
        return features
    factors = [[features[j] + (f"^{k}" if k > 1 else "") for j, k in enumerate(term) if k] for term in powers]
    return tuple(" * ".join(term) for term in factors)


def _regression_figures(trained: Trained, data: Dataset, held_out: Array | None) -> dict[str, float]:
    def size(values: Array) -> float:
        return float(np.hypot.reduce(values)) / math.sqrt(len(values))

    error = size(data.y - trained.predict(data.X))
    deviation = size(data.y - data.y.mean()) if np.ptp(data.y) else math.nan
    figures = {"r2": 1 - (error / deviation) ** 2, "rms_error": error}
    if held_out is not None:
        figures["cross_validated_r2"] = 1 - np.square(size(data.y - held_out) / deviation)
    if hasattr(trained.estimator, "support_"):
        figures["support_vectors"] = len(trained.estimator.support_)
    return figures


def _classifier_figures(trained: Trained, y: Array, held_out: Array | None) -> dict[str, float]:
    """With several pairs of classes, each margin is the least among them."""
    model = trained.estimator
    return {
        "support_vectors": len(model.support_),
        "margin": model.margin_.min(),
        "functional_margin": model.functional_margin_.min(),
        "geometric_margin": model.geometric_margin_.min(),
        "cross_validated_accuracy": math.nan if held_out is None else np.mean(held_out == y),
    }


def _classification(y: Array, held_out: Array, classes: list[str]) -> dict[str, dict[str, float]]:
    table = classification_report(y, held_out, output_dict=True, zero_division=0)
    by_class = {name: table[str(code)] for code, name in enumerate(classes)}
    return by_class | {name: table[name] for name in ("macro avg", "weighted avg") if name not in by_class}


def _advice(
    settings: Settings, trained: Trained, data: Dataset, y: Array, classes: list[str], certificate: Certificate
) -> list[str]:
    """What the figures alone would not tell."""
    model, advice = trained.estimator, []
    if settings.model == "least-squares":
        if model.rank_ < model.coef_.size:
            advice.append(
                f"The data fixes only {model.rank_} of the {model.coef_.size} coefficients' directions. "
                "Many sets of coefficients fit equally well, and this is one of them."
            )
    elif settings.scale:
        weights = "" if settings.has_gamma else " The coefficients are in the file's units."
        advice.append(f"The features were standardised, and the parameters refer to that scale.{weights}")
    elif settings.is_svm and (not certificate.certified or _scales_differ(data.X)):
        advice.append("The features' sizes differ widely or are large, which hinders an SVM. Try --scale.")
    if settings.model == "svr" and settings.C is None and not settings.search and y.std() > 10:
        advice.append("C = 1 is small beside the spread of the target. Try --search, or a larger --C.")
    if len(classes) == 2:
        advice.append(f"The decision function is positive for {classes[1]!r}.")
    if classes and (lone := [name for name, count in zip(classes, np.bincount(y), strict=True) if count == 1]):
        advice.append(f"Cross-validation cannot learn a class that has only one row: {', '.join(map(repr, lone))}.")
    return advice


def _scales_differ(X: Array) -> bool:
    """Whether a few features outweigh the typical one."""
    deviations = X.std(axis=0)
    return bool(
        deviations.any() and deviations.max() > 30 * np.quantile(deviations[deviations > 0], 0.4, method="lower")
    )
