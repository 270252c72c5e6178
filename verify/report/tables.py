"""The tables of a fit, as rows of text with the header first."""

from verify.findings import FitReport
from verify.report.words import value

Table = list[list[str]]


def coefficients(report: FitReport) -> Table:
    """One column for each decision function. Empty for a kernel model, which has no weights to show."""
    if not report.coef:
        return []
    if isinstance(report.coef[0], list):
        columns = report.coef
        names = [value(pair) for pair in report.parameters.get("pairs", range(1, len(columns) + 1))]
    else:
        columns, names = [report.coef], ["coefficient"]
    intercepts = report.intercept if isinstance(report.intercept, list) else [report.intercept] * len(columns)
    rows = [("intercept", *intercepts), *zip(report.features, *columns, strict=True)]
    return [["term", *names], *([value(cell, 13) for cell in row] for row in rows)]


def classification(report: FitReport) -> Table:
    if not report.classification:
        return []
    measures = list(next(iter(report.classification.values())))
    rows = [
        [name, *(value(scores[m]) if m == "support" else f"{scores[m]:.3f}" for m in measures)]
        for name, scores in report.classification.items()
    ]
    return [["cross-validated", *measures], *rows]


def figures(report: FitReport) -> dict[str, str]:
    """The parameters and the measures of the fit."""
    shown = {name: item for name, item in report.parameters.items() if name != "pairs" and item is not None}
    if not report.coef and not isinstance(report.intercept, list):
        shown["intercept"] = report.intercept
    measures = {
        name.replace("cross_", "cross-").replace("_", " ").replace("r2", "R²"): value(figure, 6)
        for name, figure in report.figures.items()
    }
    return {name: value(item) for name, item in shown.items()} | measures
