import tracemalloc

import numpy as np
import pytest
from sklearn import svm

from tests.problems.reference import FAMILIES, expansion, hard_data, hard_problem, mp, objectives
from verify.errors import InputError
from verify.problems import SVC, SVR, Kernel, certify_dual, certify_weights, solve_svm

KERNELS = [
    Kernel(),
    Kernel("poly", 0.5, 3, 1.0),
    Kernel("poly", 2.0, 4, -3.0),
    Kernel("rbf", 1e-9),
    Kernel("rbf", 0.7),
    Kernel("rbf", 1e8),
    Kernel("sigmoid", 0.3, coef0=-1.0),
]
LINE = SVC([0, 1, 2, 3], [-1, -1, 1, 1], 10)


def noisy(n, d=4):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X, np.where(X[:, 0] + rng.normal(size=n) / 2 > 0, 1.0, -1.0)


def exact_optimum(problem):
    return solve_svm(problem, start=np.zeros(len(problem.y)))


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
def test_kernel_sums_enclose_the_truth(kernel):
    rng = np.random.default_rng(0)
    for family in FAMILIES * 2:
        X, y = hard_data(family, rng, largest=12)
        coef = y * 10.0 ** rng.uniform(-3, 8, len(y))
        enclosure = kernel.apply(X, X, coef)
        assert np.isfinite(enclosure.rad).all()
        for lo, true, hi in zip(enclosure.lo, expansion(kernel, X, coef), enclosure.hi, strict=True):
            assert lo <= true <= hi


@pytest.mark.parametrize("kernel", [*KERNELS, Kernel("precomputed")], ids=repr)
def test_tiles_cover_the_whole_matrix(kernel):
    X, coef = noisy(600, 600 if kernel.name == "precomputed" else 3)
    assert kernel.apply(X, X, coef).mid == pytest.approx(kernel.gram(X) @ coef, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("precise", [False, True])
@pytest.mark.parametrize("regression", [False, True])
def test_figures_enclose_the_truth(regression, precise):
    rng = np.random.default_rng(1)
    for family in FAMILIES:
        for seed in range(3):
            problem = hard_problem(family, seed, regression, largest=10)
            optimum = exact_optimum(problem)
            alpha, b = optimum.alpha * rng.choice([1, 0.5]), optimum.b + rng.choice([0, 0.3])
            certificate = certify_dual(problem, alpha, b, precise=precise)
            primal, dual = objectives(problem, alpha, b)
            assert primal in certificate.primal
            assert dual in certificate.dual
            assert primal - optimum.objective.hi <= mp.mpf(certificate.gap.hi) * primal or not primal


def test_the_gap_covers_an_infeasible_alpha():
    # Σαy ≠ 0 makes the dual value exceed the optimum, so that primal − dual would look like zero or less.
    certificate = certify_dual(SVC([1, 3], [-1, 1], 10), [1, 1], -3)
    assert certificate.gap.hi >= 0.75
    certificate = certify_dual(SVC([1, 2], [-1, 1], 100), [8, 6], -5)
    assert certificate.balance.exceeds(0.1)
    assert certificate.gap.hi >= 0.75


def test_each_fault_shows_in_its_own_figure():
    right = certify_dual(LINE, [0, 2, 2, 0], -3)
    assert right.summary().certified and right.kkt.within(1e-300) and right.gap.within(1e-300)
    assert certify_dual(LINE, [0, 11, 11, 0], -3).box.exceeds(0.09)
    assert certify_dual(LINE, [-1, 2, 1, 0], -3).box.exceeds(0.09)
    assert certify_dual(LINE, [1, 2, 2, 0], -3).balance.exceeds(0.19)
    wrong_b = certify_dual(LINE, [0, 2, 2, 0], -2.5)
    assert 0.5 in wrong_b.kkt
    assert (wrong_b.residuals > 0.01).tolist() == [False, True, True, False]
    assert wrong_b.summary().message.startswith("not optimal: the KKT residual")


def test_valid_b():
    found = certify_dual(LINE, [0, 2, 2, 0], 7).valid_b(0.01)
    assert (found.lo, found.hi) == pytest.approx((-3.01, -2.99))
    assert certify_dual(LINE, [0, 1, 1, 0], -1.5).valid_b(0.01) is None
    found = certify_dual(SVC([0, 1], [-1, 1], 0.5), [0.5, 0.5], 9).valid_b(1e-9)
    assert (found.lo, found.hi) == pytest.approx((-1, 0.5))


def test_hard_margin():
    problem = SVC(LINE.X, LINE.y, np.inf)
    assert certify_dual(problem, [0, 2, 2, 0], -3).gap.within(1e-14)
    short = certify_dual(problem, [0, 1, 1, 0], -1.5)
    assert short.kkt.exceeds(0.49) and 2 in short.primal and 0.25 in short.gap
    assert certify_weights(problem, [2], -3).kkt.within(1e-12)
    assert certify_weights(problem, [2.2], -3.3).kkt.exceeds(1e-2)
    assert certify_weights(problem, [1], -1.5).kkt.exceeds(0.49)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_fails_every_comparison(bad):
    duals = [certify_dual(LINE, [0, bad, 2, 0], -3), certify_dual(LINE, [0, 2, 2, 0], bad)]
    for certificate in [*duals, certify_weights(LINE, [bad], -3), certify_weights(LINE, [2], bad)]:
        assert not certificate.finite and not certificate.summary().certified
        assert certificate.kkt.exceeds(1e300) and not certificate.gap.within(1e300)
    assert all(dual.box.exceeds(1) and dual.balance.exceeds(1) and dual.valid_b() is None for dual in duals)


@pytest.mark.parametrize("precise", [False, True])
def test_overflow_is_never_certified(precise):
    problem = SVC(LINE.X * 1e200, LINE.y, 1e300)
    assert not certify_dual(problem, [0, 1e299, 1e299, 0], 1e308, precise=precise).summary().certified
    assert not certify_weights(problem, [1e300], 1e308).summary().certified


def test_interior_point_noise_is_no_fault():
    assert certify_dual(LINE, [1e-9, 2, 2, 1e-9], -3).summary().certified
    assert certify_dual(SVR([0, 1, 2], [0, 0.05, 0.1], epsilon=0.5), [1e-11, -3e-11, 1e-11], 0.05).summary().certified


def test_a_sigmoid_answer_is_not_called_optimal():
    summary = certify_dual(SVC([0, 1], [-1, 1], 0.5, Kernel("sigmoid")), [0.5, 0.5], 0).summary()
    assert "stationary point" in summary.message and "gap" not in summary.figures


@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("kind", [SVC, SVR])
def test_libsvm_is_certified_in_both_forms(kind, C):
    X, y = noisy(150)
    problem = kind(X, y if kind is SVC else X[:, 1] + y, C)
    model = getattr(svm, kind.__name__)(kernel="linear", C=C).fit(X, problem.y)
    alpha, w, b = np.zeros(150), model.coef_, model.intercept_
    alpha[model.support_] = np.abs(model.dual_coef_) if kind is SVC else model.dual_coef_
    assert certify_dual(problem, alpha, b).summary().certified
    assert certify_weights(problem, w, b).summary().certified
    assert certify_weights(problem, w * 1.1, b).kkt.exceeds(1e-2)
    assert certify_weights(problem, w, b + 0.2).kkt.exceeds(1e-2)


@pytest.mark.parametrize("regression", [False, True])
def test_optimal_weights_are_never_accused(regression):
    rng = np.random.default_rng(2)
    for family in FAMILIES:
        for seed in range(6):
            problem = hard_problem(family, seed, regression, largest=15)
            if problem.kernel.name == "linear":
                optimum = exact_optimum(problem)
                assert not certify_weights(problem, optimum.w, optimum.b, 1e-4).kkt.exceeds(1e-4)
                moved = certify_weights(problem, optimum.w * rng.uniform(0.9, 1.1), optimum.b)
                assert moved.primal.lo * (1 - moved.gap.hi) <= optimum.objective.hi * (1 + 1e-15)


def test_interior_point_weights_are_not_accused():
    # The pair with both labels makes the objective 2C, so a relative gap of 1e-7 still leaves w at 0.05, not at 0.
    problem = SVC([0, 0, 2], [1, -1, -1], 1e4)
    assert not certify_weights(problem, [-0.05], -1).kkt.exceeds(1e-2)
    assert certify_weights(problem, [0.05], -1).kkt.exceeds(1e-2)


def test_memory_is_bounded():
    X, y = noisy(4000)
    tracemalloc.start()
    certificate = certify_dual(SVC(X, y, 1, Kernel("rbf")), np.ones(4000), 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert certificate.kkt.exceeds(1)
    assert peak < 8 * 4000**2 / 10


def test_answers_of_the_wrong_form_are_refused():
    with pytest.raises(InputError, match="alpha must hold 4 numbers"):
        certify_dual(LINE, [2, 2], -3)
    with pytest.raises(InputError, match="no intercept"):
        certify_dual(SVC(LINE.X, LINE.y, intercept=False), np.zeros(4), 1)
    with pytest.raises(InputError, match="linear model"):
        certify_weights(SVC(LINE.X, LINE.y, kernel=Kernel("rbf")), [1], 0)
