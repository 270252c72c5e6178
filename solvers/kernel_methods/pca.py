"""Kernel principal component analysis."""

from contextlib import suppress
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, eigsh
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_scalar

from solvers.kernel_methods.base import KernelChoice, KernelMethod
from solvers.svm import inputs
from solvers.svm.compiled import read_only

_ROWS_FOR_LANCZOS = 100
"""With this many rows for each component, Lanczos's method beats a full decomposition."""


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelMethod):
    """Project on the axes of largest variance in feature space (Schölkopf, Smola and Müller, 1998).

    Parameters
    ----------
    n_components : how many axes, at most one for each row. None keeps all whose variance is above rounding error.
    kernel, gamma, degree, coef0 : as in `SVC`, with the defaults of scikit-learn's `KernelPCA`. None is "auto".

    Attributes
    ----------
    eigenvalues_, eigenvectors_ : of the centred Gram matrix, largest first. Each vector's largest entry is positive.
        An eigenvalue that is negative or lost to rounding is 0, and so is every projection on its axis.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: KernelChoice = "linear",
        gamma: float | str | None = None,
        degree: int = 3,
        coef0: float = 1.0,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: Any, y: Any = None) -> Self:
        X = self._checked(X, None)[0]
        size = inputs.count_rows(X)
        if self.n_components is not None:
            check_scalar(self.n_components, "n_components", Integral, min_val=1)
        training, gram = self._gram(X, np.ones(size), shift=True)
        matrix, means = gram.entries, gram.entries.mean(axis=1)
        matrix -= means
        matrix -= (means - means.mean())[:, None]
        values, vectors = _largest_eigenpairs(matrix, min(self.n_components or size, size))
        values[values <= 8 * size * gram.rounding] = 0.0
        if self.n_components is None:
            values, vectors = values[values > 0], vectors[:, values > 0]
        vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))])
        # With Σβ = 0, centring a new point's kernel values only subtracts a constant.
        betas = ((vectors - vectors.mean(axis=0)) / np.sqrt(np.where(values > 0, values, np.inf))).T
        self._keep(training, gram, betas, -betas @ means)
        self.eigenvalues_, self.eigenvectors_ = read_only(values), read_only(vectors)
        self._n_features_out = len(values)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).eigenvectors_ * np.sqrt(self.eigenvalues_)

    def transform(self, X: Any) -> np.ndarray:
        return self._values(X)


def _largest_eigenpairs(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    if len(matrix) >= _ROWS_FOR_LANCZOS * max(count, 5):
        with suppress(ArpackError):
            start = np.random.default_rng(0).normal(size=len(matrix))
            values, vectors = eigsh(matrix, count, which="LA", v0=start, maxiter=30)
            return values[::-1].copy(), vectors[:, ::-1]
    values, vectors = linalg.eigh(matrix.T, overwrite_a=True, check_finite=False, driver="evd")
    return values[::-1][:count].copy(), vectors[:, ::-1][:, :count]
