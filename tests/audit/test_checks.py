"""Each check of an answer fails on a wrong one, and none fails on an answer that is merely different."""

from dataclasses import replace

import numpy as np
import pytest

from verify.audit.tuned.answers import Answer
from verify.audit.tuned.cases import Case
from verify.audit.tuned.checks import assess, prediction_faults
from verify.problems import SVC, SVR, LeastSquares

LINE = Case(SVC([[0], [1], [2], [3]], [-1, -1, 1, 1], 10), "line")
ALPHA = np.array([0.0, 2, 2, 0])
BOUND = Case(SVC([[0], [1]], [-1, 1], 0.1), "no free support vector")
TINY = Case(SVC([[0], [1], [2]], [-1, 1, 1], 1e-6), "small C")
FAR = Case(SVC([[9], [9], [9], [9]], [-1, 1, -1, 1], 10), "conflicting duplicates")
TUBE = Case(SVR([[0], [1], [2]], [0, 0.05, 0.1], 1, epsilon=0.5), "inside the tube")
TWINS = Case(LeastSquares([[1, 1], [2, 2]], [2, 4]), "rank deficient")


def failed(case, alpha=None, w=None, b=0.0, tolerance=None):
    arrays = (None if value is None else np.array(value, dtype=float) for value in (alpha, w))
    found = assess(case, Answer(*arrays, b), tolerance)
    assert found.faults or found.decided
    return [fault.check for fault in found.faults]


@pytest.mark.parametrize(
    ("case", "answer", "check"),
    [
        (LINE, {"alpha": ALPHA, "b": np.nan}, "finite"),
        (LINE, {"alpha": [0, 2, 2.1, 0], "b": -3}, "feasibility"),
        (BOUND, {"alpha": [0.2, 0.2]}, "feasibility"),
        (FAR, {"alpha": [10.01, 10, 9.99, 10]}, "feasibility"),
        (FAR, {"alpha": [10, 10, 10, 9.999]}, "feasibility"),
        (TINY, {"alpha": [1e-6, 1e-6, 0], "b": 0}, "kkt"),
        (LINE, {"alpha": ALPHA, "b": -2.9}, "kkt"),
        (LINE, {"alpha": ALPHA / 2, "b": -1.5}, "kkt"),
        (LINE, {"w": [2.2], "b": -3.3}, "kkt"),
        (BOUND, {"alpha": [0.1, 0.1], "b": 1}, "kkt"),
        (TUBE, {"alpha": [0, 0, 0], "b": 0.6}, "kkt"),
        (LINE, {"alpha": ALPHA, "w": [1], "b": -3}, "weights"),
        (TWINS, {"w": [1, 1.001]}, "fitted-values"),
    ],
)
def test_a_wrong_answer_fails_its_check(case, answer, check):
    assert failed(case, **answer) == [check]


@pytest.mark.parametrize(
    ("case", "answer"),
    [
        (LINE, {"alpha": ALPHA * 1.001, "b": -3.002}),
        (LINE, {"alpha": ALPHA + 1e-4, "b": -3.0005}),
        (LINE, {"w": [2.001], "b": -3.001}),
        (BOUND, {"alpha": [0.1003, 0.10028]}),
        (FAR, {"alpha": [10.0006, 10, 9.9994, 10]}),
        (BOUND, {"alpha": [0.1, 0.1], "b": -1}),
        (BOUND, {"alpha": [0.1, 0.1], "b": 0.9}),
        (TUBE, {"alpha": [0, 0, 0], "b": 0.5}),
        (TWINS, {"w": [7, -5]}),
    ],
)
def test_any_valid_answer_passes(case, answer):
    assert failed(case, **answer) == []


def test_multipliers_too_small_to_resolve_or_to_matter_are_not_judged():
    found = assess(TINY, Answer(np.array([1.3e-6, 0.7e-6, 0.6e-6]), None, 1.0), None)
    assert not found.faults and not found.decided


def test_the_tolerance_works_both_ways():
    assert failed(LINE, ALPHA, b=-2.9, tolerance=0.2) == []
    assert failed(LINE, ALPHA, b=-2.999, tolerance=1e-4) == ["kkt"]


def test_predictions_are_held_to_the_solvers_own_solution():
    case, answer = replace(LINE, labels=(2, 5)), Answer(ALPHA, None, -3.0)
    values = 2 * case.queries[:, 0] - 3

    def faults(decision, labels):
        given = {"decision_function": decision, "predict": labels}
        return [fault.check for fault in prediction_faults(case, answer, given, None, exact_labels=True)]

    assert faults(values, np.where(values > 0, 5, 2)) == []
    assert faults(values + 3, np.sign(values)) == ["decision-function", "predict"]
    assert faults(values * np.nan, None) == ["decision-function", "predict"]
