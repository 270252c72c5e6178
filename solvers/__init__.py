"""Least squares, SVMs and other kernel methods, as scikit-learn estimators. Each is imported when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from solvers.kernel_methods.logistic import KernelLogisticRegression
    from solvers.kernel_methods.pca import KernelPCA
    from solvers.kernel_methods.perceptron import KernelPerceptron
    from solvers.kernel_methods.ridge import KernelRidge
    from solvers.least_squares import LinearRegression, PolynomialRegression, Ridge
    from solvers.svm.search import SVCCV
    from solvers.svm.svc import SVC
    from solvers.svm.svr import SVR

__all__ = [
    "SVC",
    "SVCCV",
    "SVR",
    "KernelLogisticRegression",
    "KernelPCA",
    "KernelPerceptron",
    "KernelRidge",
    "LinearRegression",
    "PolynomialRegression",
    "Ridge",
]

_HOMES = {
    "KernelLogisticRegression": "solvers.kernel_methods.logistic",
    "KernelPCA": "solvers.kernel_methods.pca",
    "KernelPerceptron": "solvers.kernel_methods.perceptron",
    "KernelRidge": "solvers.kernel_methods.ridge",
    "LinearRegression": "solvers.least_squares",
    "PolynomialRegression": "solvers.least_squares",
    "Ridge": "solvers.least_squares",
    "SVC": "solvers.svm.svc",
    "SVCCV": "solvers.svm.search",
    "SVR": "solvers.svm.svr",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'solvers' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
