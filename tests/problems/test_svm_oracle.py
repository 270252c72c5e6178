import subprocess
import sys
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn import svm

import verify
from tests.problems.reference import FAMILIES, hard_problem, objectives, true_gap
from verify.errors import InputError
from verify.problems import SVC, SVR, Kernel, NotCertified, NotSeparable, solve_svm, svm_optimum, svr_oracle

XOR, XOR_LABELS = [[0, 0], [1, 1], [0, 1], [1, 0]], [1, 1, -1, -1]


def assert_optimal(problem, optimum):
    coef = [Fraction(value) for value in problem.coef(optimum.alpha)]
    assert optimum.certified
    assert true_gap(problem, optimum.alpha, optimum.b) <= 1e-6
    assert (problem.multipliers(optimum.alpha) >= 0).all()
    assert (np.abs(optimum.alpha) <= problem.caps).all()
    assert not problem.intercept or abs(sum(coef)) <= 1e-12 * sum(map(abs, coef))


def blobs(n, d=3):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, d))
    return X, np.where(X[:, 0] + rng.normal(size=n) / 2 > 0, 1.0, -1.0)


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("family", FAMILIES)
def test_hard_problems_reach_a_true_gap_of_1e_6(family, regression):
    for seed in range(4 if regression else 8):
        problem = hard_problem(family, seed, regression)
        assert_optimal(problem, solve_svm(problem))


@pytest.mark.parametrize("C", [1.0, 1e8])
def test_alpha_is_rounded_so_that_the_gap_survives(C):
    X, y = blobs(30)
    problem = SVC(X * 1e6, y, C)
    optimum = solve_svm(problem)
    assert_optimal(problem, optimum)
    assert true_gap(problem, np.nextafter(optimum.alpha, 0), optimum.b) > 1e-6


def test_the_problem_on_which_cvxpy_reports_a_wrong_optimum():
    x, y = 1000 * np.array([[-2.0], [-1], [1], [3]]), np.array([-1, -1, 1, 1])
    optimum = verify.svm_oracle(x, y, 1)
    assert (optimum.alpha * y) @ x == pytest.approx([1e-3], rel=1e-7)
    assert optimum.w == [1e-3]
    assert optimum.b == pytest.approx(0, abs=1e-12)


def test_the_offset_problem_that_scikit_learn_gets_wrong():
    assert verify.svm_oracle(10000.1 + np.arange(4), [-1, -1, 1, 1], 10).w == pytest.approx([2], rel=1e-10)


def test_a_point_of_weight_zero_is_no_support_vector():
    optimum = solve_svm(SVC([-5, 0, 1, 6], [-1, -1, 1, 1], 10, weights=[0, 1, 1, 1]))
    assert optimum.alpha.tolist() == [0, 2, 2, 0]


def test_a_constant_inside_the_tube():
    optimum = svr_oracle([0, 1, 2], [0, 0.05, 0.1], 1, epsilon=0.5)
    assert not optimum.alpha.any()
    assert (optimum.b_range.lo, optimum.b_range.hi) == pytest.approx((-0.4, 0.5))


def test_b_is_a_range_where_no_support_vector_is_free():
    optimum = verify.svm_oracle([0, 1], [-1, 1], 0.5)
    assert (optimum.b_range.lo, optimum.b, optimum.b_range.hi) == (-1, -0.25, 0.5)


@pytest.mark.parametrize("n", [30, 160])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_agrees_with_scikit_learn_on_easy_problems(kernel, n):
    X, y = blobs(n)
    settings = {"C": 2, "kernel": kernel, "gamma": 0.3, "coef0": 1}
    expected = svm.SVC(**settings, tol=1e-8).fit(X, y).decision_function(X)
    assert verify.svm_oracle(X, y, **settings).decision == pytest.approx(expected, abs=1e-3)
    expected = svm.SVR(**settings, tol=1e-8).fit(X, X[:, 1] + y).predict(X)
    assert svr_oracle(X, X[:, 1] + y, **settings).decision == pytest.approx(expected, abs=1e-3)


def test_a_large_stiff_problem_falls_back_on_high_precision():
    X, y = blobs(120)
    problem = SVC(X * 1e5, y, 1e4)
    assert solve_svm(problem).gap < 1e-20


@pytest.mark.parametrize("C", [1e-3, 1, 1e5])
def test_a_rounded_gram_matrix_of_low_rank(C):
    X, y = blobs(25, 2)
    assert verify.svm_oracle(X @ X.T, y, C, "precomputed").decision == pytest.approx(
        verify.svm_oracle(X, y, C).decision, abs=1e-6
    )


@pytest.mark.parametrize("kind", [SVC, SVR])
def test_without_an_intercept(kind):
    problem = kind(*blobs(20), 3.0, intercept=False)
    optimum = solve_svm(problem)
    assert optimum.b == 0
    assert_optimal(problem, optimum)


def test_the_objective_is_enclosed():
    problem = SVC(*blobs(20), 3.0, Kernel("rbf"))
    optimum = solve_svm(problem)
    primal, dual = objectives(problem, optimum.alpha, optimum.b)
    assert optimum.objective.lo <= primal and dual <= optimum.objective.hi * (1 + 1e-15)
    assert optimum.objective.hi - optimum.objective.lo < 1e-12


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_hard_margin(scale):
    optimum = verify.svm_oracle(scale * np.array([0, 1, 1 + 2.0**-20, 3]), [-1, -1, 1, 1], np.inf)
    assert optimum.w * scale == pytest.approx([2.0**21])


def test_hard_margin_needs_separable_classes():
    with pytest.raises(NotSeparable, match="not separable"):
        verify.svm_oracle(XOR, XOR_LABELS, np.inf)
    assert verify.svm_oracle(XOR, XOR_LABELS, np.inf, "rbf").decision == pytest.approx(XOR_LABELS)


def test_any_start_gives_the_same_optimum():
    problem = SVC(*blobs(15), 2.0)
    for start in (np.zeros(15), np.full(15, np.nan), np.linspace(-5, 5, 15)):
        assert solve_svm(problem, start).decision == pytest.approx(solve_svm(problem).decision, abs=1e-14)


@pytest.mark.parametrize("n", [20, 110])
def test_a_wrong_answer_is_never_accepted(monkeypatch, n):
    monkeypatch.setattr(svm_optimum, "guesses", lambda problem, K: iter([np.ones(n)]))
    monkeypatch.setattr(svm_optimum.Dual, "minimise", lambda self, start, steps=None: start)
    with pytest.raises(NotCertified, match="the best gap is"):
        verify.svm_oracle(*blobs(n), 2)


def test_says_so_where_no_float64_alpha_holds_the_optimum():
    # Every optimal α is near 1e8 and x is a multiple of 2^20, so Σαyx moves in steps far above w = 2^-20.
    x, y = 2.0**20 * np.array([-1, -1, -1, 1, 1, 1]), [-1, -1, 1, 1, 1, -1]
    with pytest.warns(RuntimeWarning, match="cannot certify alpha"):
        optimum = verify.svm_oracle(x, y, 1e8)
    assert not optimum.certified
    assert optimum.w == [2.0**-20]


def test_an_indefinite_kernel_is_not_certified():
    with pytest.raises(NotCertified, match="not semidefinite"):
        verify.svm_oracle(XOR, XOR_LABELS, 1, "sigmoid")
    with pytest.raises(NotCertified, match="not semidefinite"):
        verify.svm_oracle([[0, 1], [1, 0]], [1, -1], 1, "precomputed")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 0, 1, 1]}, "labels must be"),
        ({"y": [1, 1, 1, 1]}, "both labels"),
        ({"y": [1, -1]}, "must hold 4 numbers"),
        ({"X": [[0], [1], [np.nan], [2]]}, r"X\[2, 0\] is nan"),
        ({"X": []}, "at least one row"),
        ({"X": list("abcd")}, "real numbers"),
        ({"C": 0}, "C must be positive"),
        ({"C": np.nan}, "C must be positive"),
        ({"kernel": "cubic"}, "kernel must be one of"),
        ({"kernel": "precomputed"}, "square"),
        ({"weights": [1, 1, -1, 1]}, "must not be negative"),
        ({"X": np.zeros(3002), "y": [1, -1] * 1501}, "at most 3000 points"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(InputError, match=message):
        solve_svm(replace(SVC(XOR, XOR_LABELS), **change))


def test_cvxpy_loads_only_when_needed():
    code = "import sys, verify; verify.svm_oracle; sys.exit('cvxpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
