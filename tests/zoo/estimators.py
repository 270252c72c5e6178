"""Any solver of the zoo as a scikit-learn estimator, so that ordinary tests can be run on it without the audit."""

import inspect

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from tests.zoo.parts import SecondOrderSMO, gram


class KernelClassifier(ClassifierMixin, BaseEstimator):
    """A binary scikit-learn classifier around SMO."""

    method = SecondOrderSMO

    def __init__(self, C=1.0, kernel="rbf", gamma=1.0):
        self.C = C
        self.kernel = kernel
        self.gamma = gamma

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _gram(self, X, Z):
        return gram(X, Z, self.kernel, self.gamma)

    def _training_data(self, X, y):
        X, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        if type_of_target(y) != "binary":
            raise ValueError("Only binary classification is supported.")
        self.classes_, index = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class only")
        return X, 2.0 * index - 1

    def fit(self, X, y):
        X, signs = self._training_data(X, y)
        alpha, b = self.method(self._gram(X, X), signs, self.C).solve()
        self.support_ = np.flatnonzero(alpha)
        self.support_vectors_ = X[self.support_]
        self.dual_coef_ = (alpha * signs)[None, self.support_]
        self.intercept_ = np.array([b])
        return self

    def _checked(self, X):
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def decision_function(self, X):
        return self._gram(self._checked(X), self.support_vectors_) @ self.dual_coef_[0] + self.intercept_[0]

    def predict(self, X):
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]


def as_estimator(specimen, **settings):
    solver = specimen.solver
    if inspect.isclass(solver):
        return solver(**{name: value for name, value in settings.items() if name in solver().get_params()})
    return (FunctionClassifier if specimen.problem == "svc" else FunctionRegressor)(solver, settings)


def takes(specimen, parameter):
    return parameter in inspect.signature(specimen.solver).parameters


def _fit(solver, settings, X, y, labelled):
    """Call the solver, and return the points, coefficients and b of f(x) = Σ coefᵢ·k(pointᵢ, x) + b."""
    names = inspect.signature(solver).parameters
    offered = {"C": 1.0, "alpha": 1.0, **settings, "X": X.copy(), "K": gram(X, X), "y": y.copy()}
    result = solver(**{name: offered[name] for name in names if name in offered})
    if "C" not in names:
        return np.asarray(result).reshape(1, -1), np.ones(1), 0.0
    if type(result) is tuple:
        return X, np.ravel(result[0]) * (y if labelled else 1), np.asarray(result[1]).item()
    parts = result if isinstance(result, dict) else result._asdict() if isinstance(result, tuple) else vars(result)
    if "w" in parts:
        return parts["w"].reshape(1, -1), np.ones(1), parts["b"]
    points, labels, alpha, b = parts.values()
    return points, alpha * labels, b


def _values(model, X):
    check_is_fitted(model)
    points, coef, b = model.expansion_
    kernel = {name: value for name, value in model.settings.items() if name in ("kernel", "gamma")}
    return gram(validate_data(model, X, dtype=float, reset=False), points, **kernel) @ coef + b


class FunctionClassifier(KernelClassifier):
    def __init__(self, solver=None, settings=None):
        self.solver = solver
        self.settings = settings

    def fit(self, X, y):
        self.expansion_ = _fit(self.solver, self.settings, *self._training_data(X, y), labelled=True)
        return self

    def decision_function(self, X):
        return _values(self, X)


class FunctionRegressor(RegressorMixin, BaseEstimator):
    def __init__(self, solver=None, settings=None):
        self.solver = solver
        self.settings = settings

    def fit(self, X, y):
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self.expansion_ = _fit(self.solver, self.settings, X, y.astype(float), labelled=False)
        return self

    def predict(self, X):
        return _values(self, X)
