"""What the kernel methods share: the Gram matrix of the training set, and a model f(x) = Σ βᵢK(x, xᵢ) + b."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from solvers.svm import inputs
from solvers.svm.compiled import read_only
from solvers.svm.gram import Gram
from solvers.svm.model import Model, Training
from solvers.svm.pairs import Expansion
from solvers.svm.workers import workers_for

KernelChoice = str | Callable[[Any, Any], Any]


class KernelMethod(BaseEstimator):
    kernel: KernelChoice
    gamma: float | str | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _checked(self, X: Any, y: Any, multi_output: bool = False) -> tuple[Any, np.ndarray]:
        inputs.check_parameters(self, vars(self) | {"gamma": self._given_gamma()})
        return inputs.training_data(self, X, y, multi_output)

    def _given_gamma(self) -> float | str:
        return "auto" if self.gamma is None else self.gamma

    def _gram(self, X: Any, weights: np.ndarray, shift: bool) -> tuple[Training, Gram]:
        """The rows that have weight, and their Gram matrix, which the caller may overwrite.

        `shift` allows a linear kernel another origin, which changes nothing for a model with Σβ = 0 and an intercept.
        """
        rows, kernel = np.flatnonzero(weights), inputs.make_kernel(self, self._given_gamma(), X, weights)
        training = Training.of(X, rows, self.kernel, 8.0 * len(rows) ** 2, shift)
        kernel.check_range(training.source.reach)
        with workers_for(len(rows) ** 2 * training.source.cost) as workers:
            return training, Gram(kernel, training.source, np.arange(len(rows)), workers).formed()

    def _keep(self, training: Training, gram: Gram, betas: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """Keep a model for each row of `betas`. Returns them with a column for every row of X, weighted or not."""
        if not np.isfinite(betas).all():
            raise ValueError("The coefficients overflow float64. Scale the data.")
        support = np.flatnonzero(betas.any(axis=0))
        bounds = np.array([0, len(support), len(support)])  # One pair whose second class is empty.
        expansion = Expansion(gram.kernel, bounds, betas[:, None, support], intercepts[:, None])
        self._model, self.gamma_ = Model(training, support, expansion), gram.kernel.gamma
        spread = np.zeros((len(betas), inputs.count_rows(training.X)))
        spread[:, training.rows] = betas
        return read_only(spread)

    def _values(self, X: Any) -> np.ndarray:
        """Rows × models."""
        check_is_fitted(self)
        return self._model.decide(inputs.new_data(self, X), np.ascontiguousarray)

    def _linear_coef(self) -> np.ndarray:
        check_is_fitted(self)
        if self._model.weights is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        return read_only(self._model.linear_form()[0])


class KernelClassifier(ClassifierMixin, KernelMethod):
    """One model for two classes, positive for the second. For more, one for each class against the rest."""

    def _signs(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The classes that have weight, and models × rows of ±1 for the rows that have it."""
        classes, codes = inputs.encode_classes(y)
        present = inputs.by_class(codes, weights)[1]
        positive = present[1:] if len(present) == 2 else present
        return classes[present], np.where(codes[weights > 0] == positive[:, None], 1.0, -1.0)

    def _keep_classifier(
        self, classes: np.ndarray, training: Training, gram: Gram, betas: np.ndarray, intercepts: np.ndarray
    ) -> None:
        self.classes_, self.dual_coef_ = classes, self._keep(training, gram, betas, intercepts)
        self.intercept_ = read_only(intercepts if self._model.weights is None else self._model.linear_form()[1])

    @property
    def coef_(self) -> np.ndarray:
        """w, for the linear kernel."""
        return self._linear_coef()

    def decision_function(self, X: Any) -> np.ndarray:
        """For two classes f(x), positive for the second. For more, a column for each class."""
        values = self._values(X)
        return values[:, 0] if len(self.classes_) == 2 else values

    def predict(self, X: Any) -> np.ndarray:
        values = self.decision_function(X)
        return self.classes_[(values > 0).astype(int) if values.ndim == 1 else values.argmax(axis=1)]
