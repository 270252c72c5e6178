"""The kernel methods against scikit-learn, their own optimality conditions and their primal forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.special import expit
from sklearn import decomposition, kernel_ridge, linear_model
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from solvers import KernelLogisticRegression, KernelPCA, KernelPerceptron, KernelRidge
from verify.kernel_forms import check_primal_form

RNG = np.random.default_rng(0)
X, CLASSES = make_classification(80, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0)
NEW, TARGETS, WEIGHTS = RNG.normal(size=(20, 5)), RNG.normal(size=(80, 2)), RNG.integers(0, 4, 80)
ALL = [KernelRidge, KernelLogisticRegression, KernelPerceptron, KernelPCA]


def values(model, X):
    return next(getattr(model, name) for name in ("decision_function", "predict", "transform") if hasattr(model, name))(
        X
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([*(kind() for kind in ALL), KernelRidge(kernel="rbf"), KernelPCA(2, kernel="precomputed")])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly", "sigmoid"])
@pytest.mark.parametrize(("alpha", "y"), [(0.3, TARGETS[:, 0]), (1, TARGETS[:, :1]), (np.array([0.1, 5]), TARGETS)])
def test_ridge_agrees_with_scikit_learn(kernel, alpha, y):
    far = X + np.array([0, 0, 0, 0, 30 * (kernel != "poly")])
    kinds = KernelRidge, kernel_ridge.KernelRidge
    model, peer = (kind(alpha, kernel=kernel).fit(far, y, WEIGHTS) for kind in kinds)
    assert_allclose(model.dual_coef_, peer.dual_coef_, atol=1e-8, strict=True)
    assert_allclose(model.predict(NEW), peer.predict(NEW), atol=1e-8, strict=True)


def test_ridge_without_a_penalty_is_least_squares_and_a_lost_one_is_reported():
    far = X + 30
    assert_allclose(KernelRidge(0).fit(far, TARGETS).coef_, np.linalg.lstsq(far, TARGETS)[0].T, atol=1e-9)
    with pytest.warns(linalg.LinAlgWarning, match="lost to rounding"):
        KernelRidge(kernel="poly", degree=2).fit(1e6 * X, TARGETS)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("classes", [2, 3])
def test_linear_logistic_regression_agrees_with_scikit_learn(intercept, classes):
    far, y = X + np.array([0, 0, 0, 0, 30]), CLASSES % classes
    model = KernelLogisticRegression(3, kernel="linear", fit_intercept=intercept).fit(far, y)
    peer = linear_model.LogisticRegression(C=3, fit_intercept=intercept, solver="newton-cholesky", tol=1e-12)
    peer = OneVsRestClassifier(peer).fit(far, y)
    assert_allclose(model.predict_proba(far), peer.predict_proba(far), atol=1e-8)
    assert_allclose(far @ model.coef_.T + model.intercept_, peer.decision_function(far).reshape(80, -1), atol=1e-7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("C", [1e-8, 1, 1e4, 1e8])
@pytest.mark.parametrize("gamma", [1e-3, 0.3, 100])
def test_logistic_regression_is_stationary(C, gamma):
    signs = np.where(CLASSES == 0, 1, -1)
    model = KernelLogisticRegression(C, gamma=gamma).fit(X, signs, WEIGHTS)
    beta = model.dual_coef_[0]
    f = rbf_kernel(X, gamma=gamma) @ beta + model.intercept_
    assert_allclose(beta, C * WEIGHTS * signs * expit(-signs * f), atol=1e-5 * np.abs(beta).max())
    assert abs(beta.sum()) <= 1e-10 * np.abs(beta).sum()


def test_logistic_regression_warns_only_when_it_falls_short(recwarn):
    cancer, y = load_breast_cancer(return_X_y=True)
    KernelLogisticRegression(kernel="linear").fit(cancer[::2], y[::2])
    assert not recwarn
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        KernelLogisticRegression(max_iter=2).fit(X, CLASSES)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        KernelLogisticRegression(kernel="linear").fit(1e7 * X, CLASSES)


def test_the_linear_perceptron_agrees_with_scikit_learn_and_says_when_it_does_not_settle():
    with pytest.warns(ConvergenceWarning, match="max_iter=7"):
        model = KernelPerceptron(kernel="linear", max_iter=7).fit(X + 30, CLASSES)
    peer = linear_model.Perceptron(shuffle=False, tol=None, max_iter=7).fit(X + 30, CLASSES)
    assert_allclose(model.coef_, peer.coef_)
    assert_array_equal(model.intercept_, peer.intercept_)
    assert KernelPerceptron(gamma=1).fit(X, CLASSES).score(X, CLASSES) == 1


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("rows", [80, 500], ids=["in full", "by Lanczos"])
def test_pca_agrees_with_scikit_learn(kernel, rows):
    points = np.random.default_rng(1).normal(size=(rows, 5))
    model, peer = (kind(4, kernel=kernel) for kind in (KernelPCA, decomposition.KernelPCA))
    assert_allclose(model.fit_transform(points), peer.fit_transform(points), atol=1e-8)
    assert_allclose(model.transform(NEW), peer.transform(NEW), atol=1e-8)
    assert_allclose(model.eigenvalues_, peer.eigenvalues_)


def test_pca_finds_the_rank_far_from_the_origin_and_on_equal_rows():
    assert_allclose(KernelPCA().fit(X + 1e8).transform(NEW + 1e8), KernelPCA().fit(X).transform(NEW), atol=1e-6)
    assert KernelPCA(kernel="rbf").fit(np.ones((4, 5))).transform(NEW).shape == (20, 0)
    assert not KernelPCA(7).fit(X).transform(NEW)[:, 5:].any()


@pytest.mark.parametrize("kind", ALL)
def test_every_form_of_a_kernel_gives_the_same_answer(kind):
    expected = values(kind(kernel="rbf", gamma=0.2).fit(X, CLASSES), NEW)
    for model, train, new in [
        (kind(kernel="precomputed"), rbf_kernel(X), rbf_kernel(NEW, X)),
        (kind(kernel=rbf_kernel), X.tolist(), NEW.tolist()),
        (kind(kernel="rbf", gamma=0.2), sparse.csr_array(X), sparse.coo_array(NEW)),
    ]:
        assert_allclose(values(model.fit(train, CLASSES), new), expected, atol=1e-7)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KernelRidge(-1), "alpha"),
        (KernelRidge(kernel="laplacian"), "'kernel'"),
        (KernelRidge(kernel=lambda x, z: 1.0), "matrix of shape"),
        (KernelLogisticRegression(np.inf), "finite"),
        (KernelLogisticRegression(kernel="sigmoid"), "indefinite"),
        (KernelPerceptron(max_iter=0), "max_iter"),
        (KernelPerceptron(fit_intercept="no"), "fit_intercept"),
        (KernelPCA(0), "n_components"),
    ],
)
def test_bad_parameters_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, CLASSES)


class NoIntercept(KernelPerceptron):
    def fit(self, X, y):
        self.fit_intercept = False
        return super().fit(X, y)


class Unnormalised(KernelPCA):
    def transform(self, X):
        return super().transform(X) * np.sqrt(self.eigenvalues_)


@pytest.mark.parametrize(
    ("kind", "faulty", "method"), [(KernelPerceptron, NoIntercept, "perceptron"), (KernelPCA, Unnormalised, "pca")]
)
def test_the_primal_form_passes_the_estimator_and_fails_a_faulty_one(kind, faulty, method, monkeypatch):
    target = f"solvers:{kind.__name__}"
    assert check_primal_form(target, method).verdict == "passed"
    monkeypatch.setattr(f"solvers.{kind.__name__}", faulty)
    report = check_primal_form(target, method)
    assert report.verdict == "failed"
    assert len(report.findings[0].counterexample["X"]) <= 3
    assert "primal form" in str(report)
