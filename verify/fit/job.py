"""From a file to a report."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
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
from verify.fit.coefficients import coefficients
from verify.fit.model import pipeline
from verify.fit.predictions import read_new_rows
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
    predict: str | Path | None = None,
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
    plot: a .png, .svg or .pdf file to draw. predict: a file with the same feature columns, whose rows to predict.
    Other keywords go to `verify.data.read_data`. Input that cannot be used raises InputError.
    """
    name = model or "least-squares"
    settings = Settings(name, degree, scale, search, kernel, C, gamma, alpha, epsilon, intercept, folds, seed)
    progress = progress or (lambda what, done, total: None)
    if plot is not None:
        plots.check_destination(Path(plot))
    progress("Reading", 0, 1)
    # Only plain least squares can become a classifier by one more option.
    wanted = name if name != "least-squares" or (degree is None and intercept) else "polynomial"
    # A penalty or a distance should treat all categories alike, but least squares needs one as its baseline.
    data = read_data(path, target, model=wanted, baseline=name == "least-squares" and intercept, **reading)
    new = None if predict is None else read_new_rows(predict, data, reading)
    classes, y = _classes(data) if name == "svc" else ([], data.numeric_target())
    progress("Searching" if search else "Fitting", 0, 1)
    try:
        trained = train(settings, data.X, y)
    except InputError as error:  # The solver knows the classes by their numbers.
        named = _PAIR.sub(lambda pair: f"Classes {classes[int(pair[1])]!r} and {classes[int(pair[2])]!r}", str(error))
        raise InputError(named) from error
    printed = coefficients(settings, trained, data)
    centred = printed.centred if printed.coef is None else None
    certificate = certify(settings, trained, data.X, y, classes, centred, progress)
    held_out = None if name == "least-squares" else held_out_predictions(settings, data.X, y, progress)
    if plot is not None:
        plots.draw(Path(plot), settings, trained, data, y, classes)
    fitted = pipeline(data, trained, bool(classes))
    remarks = [*data.remarks, *trained.remarks, *printed.remarks]
    remarks += _advice(settings, trained, data, y, classes, certificate)
    figures = _classifier_figures(trained, y, held_out) if classes else _regression_figures(trained, data, held_out)
    return FitReport(
        path=str(path),
        model_name=name,
        rows=len(y),
        features=printed.terms,
        target=data.target,
        coef=printed.coef,
        intercept=printed.intercept,
        certificate=certificate,
        parameters=trained.parameters | _about_classes(classes),
        figures={name: float(value) for name, value in figures.items() if math.isfinite(value)},
        classification=_classification(y, held_out, classes) if classes and held_out is not None else {},
        remarks=(*remarks, *(new.remarks if new else ())),
        plot=None if plot is None else str(plot),
        digits=printed.digits,
        polynomial=printed.centred,
        predictions=new.predictions(fitted) if new else None,
        model=fitted,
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
    for levels in (classes, *(column.levels for column in data.columns)):
        if alike := _spelt_alike(levels):
            advice.append(f"{' and '.join(map(repr, alike))} are spelt alike, but were taken as different.")
    if not classes and (count := _class_like(y)):
        advice.append(f"The target has only {count} different values. If they are classes, give --model svc.")
    if settings.model == "svr" and settings.C is None and not settings.search and y.std() > 10:
        advice.append("C = 1 is small beside the spread of the target. Try --search, or a larger --C.")
    if len(classes) == 2:
        advice.append(f"The decision function is positive for {classes[1]!r}.")
    if classes and (lone := [name for name, count in zip(classes, np.bincount(y), strict=True) if count == 1]):
        advice.append(f"Cross-validation cannot learn a class that has only one row: {', '.join(map(repr, lone))}.")
    return advice


def _spelt_alike(levels: Sequence[str]) -> list[str]:
    """Some that differ only in letter case, width or a final stop."""
    groups = defaultdict(list)
    for level in levels:
        groups[unicodedata.normalize("NFKC", level).casefold().rstrip(".")].append(level)
    return next((group for group in groups.values() if len(group) > 1), [])


def _class_like(y: Array) -> int:
    """The number of values of a target that has two, or a few whole numbers that repeat. Otherwise 0."""
    values = np.unique(y)
    is_few = len(values) == 2 or (2 < len(values) <= 10 and not (values % 1).any())
    return len(values) if is_few and 2 * len(values) <= len(y) else 0


def _scales_differ(X: Array) -> bool:
    """Whether a few features outweigh the typical one."""
    deviations = X.std(axis=0)
    return bool(
        deviations.any() and deviations.max() > 30 * np.quantile(deviations[deviations > 0], 0.4, method="lower")
    )
