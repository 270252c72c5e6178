"""`fit_file`, against scikit-learn on the same rows."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import solvers
from verify.errors import InputError
from verify.fit import fit_file, training
from verify.report import to_json

EXAMPLES = Path(__file__).parents[2] / "examples"
RNG = np.random.default_rng(0)
CLASSES = np.arange(45) % 3
X = (RNG.normal(size=(45, 2)) + 2 * np.c_[CLASSES, CLASSES == 1]) * [1, 50] + [10, -300]
Y = X @ [2, 0.1] + RNG.normal(size=45)


@pytest.fixture
def fit(tmp_path):
    def fit(X, y, names=None, **options):
        rows = [",".join(map(str, [*row, target])) for row, target in zip(np.asarray(X).tolist(), y, strict=True)]
        (tmp_path / "data.csv").write_text("\n".join([names or "", *rows]))
        return fit_file(tmp_path / "data.csv", **options)

    return fit


def test_the_articles_cubic():
    report = fit_file(EXAMPLES / "curve.csv", degree=3)
    assert_allclose([report.intercept, *report.coef], [0.20577355, 7.65794846, -25.18979138, 17.31203561], atol=1e-8)
    assert (report.features, report.certificate.certified) == (("x", "x^2", "x^3"), True)


def test_the_reader_gets_its_options_and_its_remarks_are_kept():
    report = fit_file(EXAMPLES / "flats.csv", ignore=["age"])
    assert (report.rows, report.features) == (12, ("area",))
    assert any("Total" in remark for remark in report.remarks)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, [linear_model.LinearRegression()]),
        ({"scale": True, "intercept": False}, [linear_model.LinearRegression(fit_intercept=False)]),
        ({"degree": 2}, [PolynomialFeatures(include_bias=False), StandardScaler(), linear_model.LinearRegression()]),
        ({"model": "ridge", "alpha": 30}, [linear_model.Ridge(30)]),
        ({"model": "ridge", "scale": True}, [StandardScaler(), linear_model.Ridge()]),
        (
            {"model": "ridge", "scale": True, "degree": 2, "intercept": False},
            [
                PolynomialFeatures(include_bias=False),
                StandardScaler(with_mean=False),
                linear_model.Ridge(fit_intercept=False),
            ],
        ),
        ({"model": "svr", "kernel": "linear", "scale": True}, [StandardScaler(), svm.SVR(kernel="linear", tol=1e-9)]),
    ],
)
def test_coefficients_are_in_the_units_of_the_file(fit, options, steps):
    report, peer = fit(X, Y, **options), make_pipeline(*steps).fit(X, Y)
    terms = PolynomialFeatures(options.get("degree", 1), include_bias=False).fit_transform(X)
    assert_allclose(terms @ report.coef + report.intercept, peer.predict(X), atol=1e-4)
    assert report.figures["r2"] == pytest.approx(peer.score(X, Y), abs=1e-5)
    assert report.certificate.certified


def test_degree_zero_is_the_mean(fit):
    report = fit([[1], [2], [4]], [1, 2, 6], degree=0)
    assert (report.coef, report.intercept, report.certificate.certified) == ([], 3, True)


def test_the_rounded_optimum_is_certified_though_its_terms_cancel(fit):
    certificate = fit(1.7e13 + np.arange(45.0)[:, None], Y).certificate
    assert certificate.certified
    assert "terms cancel" in certificate.message


def printed(report):
    """The coefficients of a polynomial in one variable, as the text shows them."""
    rows = [line.split() for line in str(report).splitlines()]
    return [float(row[1]) for row in rows if len(row) == 2 and re.fullmatch(r"intercept|[xt](\^\d+)?", row[0])]


@pytest.mark.parametrize("degree", [2, 3, 4, 6, 8])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_printed_polynomial_gives_the_fit(fit, degree, intercept):
    x = 1990 + np.arange(45.0)
    report = fit(x[:, None], Y, "x,y", degree=degree, intercept=intercept)
    shown = re.search(r"\(x - (\S+)\)/(\S+)", str(report))
    t = (x - float(shown[1])) / float(shown[2]) if shown else x
    assert_allclose(np.polyval(printed(report)[::-1], t), report.model.predict(x[:, None]), atol=1e-4)
    assert (report.coef is None) == bool(shown) == (json.loads(to_json(report))["coef"] is None)
    assert degree not in (2, 8) or bool(shown) == (degree == 8)
    assert report.certificate.certified


def test_a_wrong_centred_polynomial_is_not_certified(fit, monkeypatch):
    honest = solvers.PolynomialRegression.predict, solvers.PolynomialRegression.in_variable
    monkeypatch.setattr(solvers.PolynomialRegression, "predict", lambda *args: honest[0](*args) + 1)
    monkeypatch.setattr(
        solvers.PolynomialRegression, "in_variable", lambda *a: (honest[1](*a)[0], honest[1](*a)[1] + 1)
    )
    report = fit(1990 + np.arange(45.0)[:, None], Y, degree=6)
    assert (report.coef, bool(report.polynomial), report.certificate.certified) == (None, True, False)


def test_a_centred_polynomial_in_two_features(fit):
    report = fit(X + 1e5, Y, degree=3)
    terms = PolynomialFeatures(3, include_bias=False).fit_transform(
        (X + 1e5 - (p := report.polynomial).centre) / p.scale
    )
    assert_allclose(terms @ p.coef + p.intercept, report.model.predict(X + 1e5), atol=1e-8)
    assert (report.coef, report.certificate.certified) == (None, True)


@pytest.mark.parametrize(("y", "is_said"), [(CLASSES, True), (Y.round(), False)])
def test_a_target_like_classes_is_pointed_out(fit, y, is_said):
    assert ("--model svc" in " ".join(fit(X, y).remarks)) == is_said


def test_categories_that_are_spelt_alike_are_pointed_out(fit):
    zones = np.resize(["north", "south", "North"], (45, 1))
    assert "'North' and 'north' are spelt alike" in fit(zones, Y, "zone,y").remarks[-1]


def test_dependent_columns_are_pointed_out(fit):
    assert "fit equally well" in fit(X[:, [0, 0]], Y).remarks[-1]


def test_margins_of_a_hard_margin(fit):
    report = fit([[-5], [0], [4], [9]], ["no", "no", "yes", "yes"], model="svc", kernel="linear", C=math.inf)
    assert_allclose([*report.coef, report.intercept], [0.5, -1])
    margins = [report.figures[name] for name in ("margin", "functional_margin", "geometric_margin", "support_vectors")]
    assert_allclose(margins, [2, 1, 2, 2])
    assert (report.certificate.certified, report.parameters["pairs"]) == (True, ["yes against no"])


def test_three_classes(fit):
    report = fit(X, CLASSES, model="svc", kernel="linear", scale=True)
    peer = make_pipeline(StandardScaler(), svm.SVC(kernel="linear", tol=1e-9, decision_function_shape="ovo"))
    assert_allclose(
        X @ np.transpose(report.coef) + report.intercept, peer.fit(X, CLASSES).decision_function(X), atol=1e-4
    )
    assert report.certificate.certified
    assert list(report.classification) == ["0", "1", "2", "macro avg", "weighted avg"]
    assert report.classification["weighted avg"]["recall"] == pytest.approx(report.figures["cross_validated_accuracy"])


@pytest.mark.parametrize("options", [{}, {"degree": 2}, {"kernel": "sigmoid"}])
@pytest.mark.parametrize("model", ["svc", "svr"])
def test_every_kernel_is_certified(fit, model, options):
    report = fit(X, CLASSES, model=model, scale=True, **options)
    assert (report.certificate.certified, report.coef) == (True, [])


@pytest.mark.parametrize(
    ("name", "options"),
    [("LinearRegression", {}), ("Ridge", {"model": "ridge"}), ("SVC", {"model": "svc"}), ("SVR", {"model": "svr"})],
)
def test_a_wrong_answer_is_not_certified(fit, monkeypatch, name, options):
    honest = getattr(solvers, name).fit

    def shifted(self, X, y):
        honest(self, X, y)
        self.intercept_ = self.intercept_ + (np.array([0, 0, 0.5]) if name == "SVC" else 0.5)
        return self

    monkeypatch.setattr(getattr(solvers, name), "fit", shifted)
    certificate = fit(X, CLASSES, **options).certificate
    assert not certificate.certified
    assert name != "SVC" or "1 against 2" in certificate.message


def test_a_held_out_row_affects_neither_scaling_nor_search(fit, monkeypatch):
    seen = []
    learn = training.Inputs.learn
    monkeypatch.setattr(training.Inputs, "learn", lambda settings, X: seen.append(len(X)) or learn(settings, X))
    fit(X, CLASSES, model="svc", scale=True, search=True, folds=3)
    assert seen == [45, 30, 30, 30, *[30, 20, 20, 20] * 3]


def test_the_search_finds_what_the_defaults_miss(fit):
    x = np.linspace(0, 1, 120)[:, None]
    stripes = (x[:, 0] * 6).astype(int) % 2
    plain, searched = fit(x, stripes, model="svc"), fit(x, stripes, model="svc", search=True, folds=3)
    assert plain.figures["cross_validated_accuracy"] < 0.75 < 0.88 < searched.figures["cross_validated_accuracy"]
    assert fit(x, stripes, model="svc", search=True, C=7, folds=2).parameters["C"] == 7


@pytest.mark.parametrize("model", ["ridge", "svr"])
def test_the_search_follows_the_units_of_the_data(fit, model):
    assert fit(X * 1e-5, Y * 1e4, model=model, scale=model == "svr", search=True, folds=3).figures["r2"] > 0.95


def test_too_few_rows_to_cross_validate(fit):
    report = fit([[0], [1], [3]], ["a", "a", "b"], model="svc", search=True)
    assert (report.certificate.certified, report.classification) == (True, {})
    assert "too few rows" in " ".join(report.remarks)


@pytest.mark.parametrize(
    ("model", "columns"), [("least-squares", [0, 1]), ("svr", [0]), ("svc", [0]), ("svc", [0, 1, 1])]
)
def test_plots_keep_names_as_text(fit, tmp_path, model, columns):
    names = ",".join([r"$\oops$"] * len(columns) + ["<b>"])
    fit(X[:, columns], CLASSES > 0 if model == "svc" else Y, names, model=model, plot=tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text()
    assert "<b>" not in drawn
    assert ("support vector" in drawn) == (model != "least-squares")


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (Y, {"model": "tree"}, "--model is one of"),
        (Y, {"C": 1}, "--C does not apply to least-squares"),
        (Y, {"search": True}, "nothing to choose"),
        (Y, {"degree": -1}, "--degree"),
        (Y, {"degree": 500}, "degree"),
        (Y, {"plot": "plot.csv"}, "must end in"),
        (Y, {"plot": "absent/plot.png"}, "no folder"),
        (Y, {"model": "svc"}, "too many classes"),
        (Y, {"model": "svr", "C": math.nan}, "--C must be above 0"),
        (Y, {"model": "svr", "kernel": "linear", "gamma": 1}, "--gamma does not apply"),
        (CLASSES * 0, {"model": "svc"}, "one class"),
        (np.array(["a", "b", "c"])[CLASSES], {}, "Line 2, column 3.*--model svc"),
        (np.arange(45) % 2, {"model": "svc", "kernel": "linear", "C": math.inf}, "not separable"),
    ],
)
def test_refusals(fit, y, options, message):
    with pytest.raises(InputError, match=message):
        fit(X, y, **options)


def test_a_coefficient_that_underflows_is_not_reported(tmp_path):
    (tmp_path / "huge.csv").write_text("x,y\n1e300,1\n2e300,2\n3e300,4\n")
    report = fit_file(tmp_path / "huge.csv", degree=2)
    assert (report.coef, report.certificate.certified) == (None, True)
    assert not fit_file(tmp_path / "huge.csv", degree=2, intercept=False).certificate.certified


def test_classes_that_cannot_be_separated_are_named(tmp_path):
    (tmp_path / "mixed.csv").write_text("x,y\n1,cat\n2,dog\n3,cat\n4,dog\n")
    with pytest.raises(InputError, match="Classes 'cat' and 'dog' are not separable"):
        fit_file(tmp_path / "mixed.csv", model="svc", kernel="linear", C=float("inf"))
