"""Classifiers whose α is optimal, and whose b or prediction is not."""

import numpy as np

from tests.zoo.catalogue import planted
from tests.zoo.estimators import KernelClassifier
from tests.zoo.parts import SMO, SecondOrderSMO, gram


def solved(K, y, C):
    smo = SecondOrderSMO(K, y, C)
    smo.solve()
    return smo


@planted("svc", "b", "a support vector at C")
def b_from_first_support_vector(X, y, C):
    smo = solved(X @ X.T, y, C)
    return smo.alpha, smo.F[np.argmax(smo.alpha > 0)]


@planted("svc", "b")
def b_from_all_points(X, y, C):
    w = (solved(X @ X.T, y, C).alpha * y) @ X
    return {"w": w, "b": np.mean(y - X @ w)}


@planted("svc", "b", "a support vector at C")
def b_from_all_support_vectors(X, y, C, kernel="linear", gamma=1.0):
    smo = solved(gram(X, X, kernel, gamma), y, C)
    sv = smo.alpha > 0
    return {"support_vectors": X[sv], "sv_y": y[sv], "alpha": smo.alpha[sv], "b": smo.F[sv].mean()}


@planted("svc", "b")
def b_from_predicted_labels(K, y, C):
    smo = solved(K, y, C)
    on_margin = smo.free() if smo.free().any() else smo.alpha > 0
    return smo.alpha, np.mean((y - np.sign(K @ (smo.alpha * y)))[on_margin])


@planted("svc", "b", "no free support vector")
def b_min_and_max_swapped(K, y, C):
    class Swapped(SMO):
        def b_range(self):
            up, down = self.movable()
            return self.F[up].min(), self.F[down].max()

    return Swapped(K, y, C).solve()


@planted("svc", "b", "no free support vector")
def b_defaults_to_zero(X, y, C):
    smo = solved(X @ X.T, y, C)
    return smo.alpha.reshape(-1, 1), smo.intercept() if smo.free().any() else 0.0


@planted("svc", "nan", "no free support vector")
def b_mean_of_nothing(K, y, C):
    smo = solved(K, y, C)
    return smo.alpha, np.mean(smo.F[smo.free()])


@planted("svc", "b", "overlapping classes")
def b_midway_between_classes(X, y, C):
    alpha = solved(X @ X.T, y, C).alpha
    scores = X @ ((alpha * y) @ X)
    return alpha, -(scores[y < 0].max() + scores[y > 0].min()) / 2


@planted("svc", "b", "small C or large features")
def b_with_fixed_cut_off(X, y, C):
    smo = solved(X @ X.T, y, C)
    if not (smo.alpha > 1e-5).any():
        return smo.alpha, 0.0
    return smo.alpha, smo.intercept()


@planted("svc", "b")
class RhoAsIntercept(KernelClassifier):
    class method(SecondOrderSMO):
        def intercept(self):
            return -super().intercept()


@planted("svc", "predict", "the Gaussian kernel")
class ExpTwiceInPredict(KernelClassifier):
    def decision_function(self, X):
        K = self._gram(self._checked(X), self.support_vectors_)
        return (np.exp(K) if self.kernel == "rbf" else K) @ self.dual_coef_[0] + self.intercept_[0]


@planted("svc", "predict")
class PredictForgetsB(KernelClassifier):
    def predict(self, X):
        positive = self.decision_function(X) - self.intercept_[0] > 0
        return self.classes_[positive.astype(int)]


@planted("svc", "predict", "gamma other than 1")
class PredictWithDefaultGamma(KernelClassifier):
    def decision_function(self, X):
        return gram(self._checked(X), self.support_vectors_, self.kernel) @ self.dual_coef_[0] + self.intercept_[0]
