"""The three ways in which people test a solver today. Each raises if it finds a fault."""

import numpy as np
from sklearn import datasets, linear_model, svm
from sklearn.utils.estimator_checks import check_estimator

from tests.zoo.estimators import as_estimator, takes


def _tasks(specimen):
    """Settings and data: iris and blobs for classifiers, a noisy plane for regressions, with each kernel it takes."""
    if specimen.problem == "svc":
        X, y = datasets.load_iris(return_X_y=True)
        sets = [(X, y == 0), datasets.make_blobs(100, centers=[(0, 0), (3, 3)], random_state=0)]
    else:
        X, y = datasets.make_regression(100, 3, noise=5, random_state=0)
        sets = [(X, y / 50)]
    for kernel in ("linear", "rbf") if takes(specimen, "kernel") else ("linear",):
        for X, y in sets:
            yield {"kernel": kernel, "gamma": 0.1}, X, y


def _peer(specimen, settings):
    if specimen.problem in ("svc", "svr"):
        return getattr(svm, specimen.problem.upper())(**settings, tol=1e-6)
    peer = linear_model.Ridge if specimen.problem == "ridge" else linear_model.LinearRegression
    return peer(fit_intercept=isinstance(specimen.solver, type))


def accuracy(specimen):
    """Accuracy, or R², on held-out points within 0.05 of scikit-learn's."""
    for settings, X, y in _tasks(specimen):
        models = (as_estimator(specimen, **settings), _peer(specimen, settings))
        ours, theirs = (model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) for model in models)
        np.testing.assert_array_less(theirs - 0.05, ours)


def estimator_checks(specimen):
    check_estimator(as_estimator(specimen, kernel="linear"))


def allclose(specimen):
    """Decision values or predictions close to scikit-learn's: to 1e-2 for SVMs, and to 1e-5 for least squares."""
    method = "decision_function" if specimen.problem == "svc" else "predict"
    tolerance = 1e-2 if specimen.problem in ("svc", "svr") else 1e-5
    for settings, X, y in _tasks(specimen):
        models = (as_estimator(specimen, **settings), _peer(specimen, settings))
        ours, theirs = (getattr(model.fit(X, y), method)(X) for model in models)
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


BASELINES = {"accuracy": accuracy, "check_estimator": estimator_checks, "allclose": allclose}
