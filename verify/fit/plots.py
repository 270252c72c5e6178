"""The fitted curve, or the decision boundary, with the support vectors ringed."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from verify.data import Dataset
from verify.errors import InputError
from verify.fit.settings import Settings
from verify.fit.training import Array, Trained

_FORMATS = (".png", ".svg", ".pdf")
_MOST_POINTS = 3000
_MARKERS = "os^DvP"


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise InputError(f"The plot's name must end in {' or '.join(_FORMATS)}, and it is {str(path)!r}.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write the plot: there is no folder {str(path.parent)!r}.")


def draw(path: Path, settings: Settings, trained: Trained, data: Dataset, y: Array, classes: list[str]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    shown = np.random.default_rng(0).permutation(len(y))[:_MOST_POINTS]
    # Names are the user's text, so a $ in one must not start a formula.
    with rc_context({"text.parse_math": False, "text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 5.5), dpi=130, layout="constrained")
        axes = figure.subplots()
        points = _boundary(axes, trained, data, y, classes, shown) if classes else _curve(axes, trained, data, shown)
        if settings.is_svm:
            ringed = points[np.intersect1d(shown, trained.estimator.support_)].T
            axes.scatter(ringed[0], ringed[1], s=4 * _size(shown), c="none", ec="black", lw=0.6, label="support vector")
        values = [f"{name} {value:.4g}" if name != "kernel" else value for name, value in trained.parameters.items()]
        sample = f" ({len(shown):,} of {len(y):,} rows drawn)" if len(shown) < len(y) else ""
        figure.suptitle(", ".join([settings.model, *values]) + sample)
        figure.legend(loc="outside lower center", ncols=6, frameon=False)
        try:
            figure.savefig(path)
        except OSError as error:
            raise InputError(f"Cannot write the plot {str(path)!r}: {error.strerror}.") from error


def _size(shown: Array) -> float:
    return float(np.clip(6000 / len(shown), 5, 24))


def _span(values: Array, count: int, padding: float) -> Array:
    margin = padding * np.ptp(values) or 0.5
    return np.linspace(values.min() - margin, values.max() + margin, count)


def _curve(axes: Any, trained: Trained, data: Dataset, shown: Array) -> Array:
    """The target against its one feature, or else against the fitted values. Returns where each row is drawn."""
    if data.X.shape[1] == 1:
        x, label = data.X[:, 0], data.features[0]
        along = _span(x, 500, 0.01)
        curve = trained.predict(along[:, None])
    else:
        x, label = trained.predict(data.X), f"fitted {data.target}"
        along = curve = _span(x, 2, 0.01)
    axes.scatter(x[shown], data.y[shown], s=_size(shown), color="C0", label="data")
    axes.plot(along, curve, color="C3", label="fit")
    if epsilon := trained.parameters.get("epsilon"):
        axes.fill_between(along, curve - epsilon, curve + epsilon, color="C3", alpha=0.15, lw=0, label="±ε")
    axes.set(xlabel=label, ylabel=data.target)
    return np.column_stack([x, data.y])


def _plane(trained: Trained, data: Dataset, y: Array, shown: Array) -> tuple[Array, Any, tuple[str, str]]:
    """Where each row is drawn, the way from the plane to the solver's features, and the names of the axes."""
    X = data.X
    if X.shape[1] == 1:
        return np.column_stack([X, y]), lambda P: trained.inputs(P[:, :1]), (data.features[0], data.target)
    if X.shape[1] == 2:
        return X, trained.inputs, (data.features[0], data.features[1])
    Z = trained.inputs(X)
    mean = Z.mean(axis=0)
    directions = np.linalg.svd(Z[shown] - mean, full_matrices=False)[2][:2]
    return (
        (Z - mean) @ directions.T,
        lambda P: mean + P @ directions,
        ("principal component 1", "principal component 2"),
    )


def _boundary(axes: Any, trained: Trained, data: Dataset, y: Array, classes: list[str], shown: Array) -> Array:
    """The regions of the classes, and for two classes the lines f = −1, 0 and 1. Returns where each row is drawn."""
    from matplotlib import colormaps

    points, to_features, (across, up) = _plane(trained, data, y, shown)
    count = 300 if data.X.shape[1] * len(trained.estimator.support_) < 50_000 else 100
    mesh = np.meshgrid(_span(points[:, 0], count, 0.08), _span(points[:, 1], count, 0.08))
    Z = to_features(np.column_stack([axis.ravel() for axis in mesh]))
    palette = colormaps["tab10"].resampled(10) if len(classes) <= 10 else colormaps["turbo"].resampled(len(classes))
    colours = palette(np.arange(len(classes)))
    regions = colours[trained.estimator.predict(Z).reshape(count, count)]
    extent = (mesh[0].min(), mesh[0].max(), mesh[1].min(), mesh[1].max())
    axes.imshow(regions, extent=extent, origin="lower", aspect="auto", alpha=0.16)
    if len(classes) == 2:
        decision = trained.estimator.decision_function(Z).reshape(count, count)
        axes.contour(
            *mesh, decision, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=[0.7, 1.4, 0.7]
        )
    for code, name in enumerate(classes):
        # A legend leaves out a label that starts with an underscore, so a space goes first.
        style = {"color": colours[code], "marker": _MARKERS[code % len(_MARKERS)], "label": f" {name}"}
        axes.scatter(*points[shown[y[shown] == code]].T, s=_size(shown), **style)
    axes.set(xlabel=across, ylabel=up)
    if data.X.shape[1] == 1:
        axes.set_yticks(range(len(classes)), classes)
    elif data.X.shape[1] > 2:
        axes.set_title("A slice through the mean. The rows are projected onto it, and may lie far from it.", fontsize=9)
    return points
