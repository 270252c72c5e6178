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
    return [["term", *names], *([value(cell, report.digits) for cell in row] for row in rows)]


def variables(report: FitReport) -> Table:
    if not (p := report.polynomial):
        return []
    rows = [
        [name, f"({feature} {'+' if centre < 0 else '-'} {_exactly(abs(centre))})/{_exactly(scale)}"]
        for name, feature, centre, scale in zip(p.variables, p.features, p.centre, p.scale, strict=True)
    ]
    return [["variable", "stands for"], *rows]


def _exactly(number: float) -> str:
    return repr(number).removesuffix(".0")


def polynomial(report: FitReport) -> Table:
    if not (p := report.polynomial):
        return []
    rows = zip(("intercept", *p.terms), (p.intercept, *p.coef), strict=True)
    return [["term", "coefficient"], *([term, value(weight, p.digits)] for term, weight in rows)]


def predictions(report: FitReport) -> Table:
    if report.predictions is None:
        return []
    rows = ([str(i), "-" if item is None else value(item)] for i, item in enumerate(report.predictions, 1))
    return [["row", f"predicted {report.target}"], *rows]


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
    if report.coef == [] and not isinstance(report.intercept, list):
        shown["intercept"] = report.intercept
    measures = {
        name.replace("cross_", "cross-").replace("_", " ").replace("r2", "R²"): value(figure, 6)
        for name, figure in report.figures.items()
    }
    return {name: value(item) for name, item in shown.items()} | measures
