"""The checks that evaluate the proved formulas hold, and each fails when its formula is broken."""

from types import SimpleNamespace

import numpy as np
import pytest

from verify.audit import check_formulas
from verify.audit.process import Outcome
from verify.audit.tuned import proved
from verify.audit.tuned.answers import Answer
from verify.audit.tuned.cases import Case
from verify.audit.tuned.judging import Trial
from verify.derivations import formulas
from verify.problems import SVC, Interval, LeastSquares

SVM = Trial(
    Case(SVC([[0], [1], [2], [3]], [-1, -1, 1, 1], 10), "line"), Outcome("done"), Answer(np.r_[0.0, 2, 2, 0], None, -3)
)
FIT = Trial(Case(LeastSquares([[1], [2]], [2, 4]), "line"), Outcome("done"), Answer(None, np.array([2.0]), 0.0))


def spoil(monkeypatch, name, part=None, change=lambda value: value + 1):
    """Change what the formula gives, for these checks only."""
    right = getattr(formulas, name)

    def changed(formula):
        return lambda **given: change(formula(**given))

    def wrong(*arguments):
        if part is None:
            return changed(right(*arguments))
        parts = {key: getattr(right(), key) for key in ("objective", "gradient", "hessian")}
        return SimpleNamespace(**parts | {part: changed(parts[part])})

    monkeypatch.setattr(proved, "formulas", SimpleNamespace(**vars(formulas) | {name: wrong}))


def test_the_bundled_formulas_pass():
    report = check_formulas()
    assert report.verdict == "passed"
    assert "certificates use the derived kernels" in report.checks
    assert not [*proved.cross_check(SVM, None)[0], *proved.cross_check(FIT, None)[0]]


@pytest.mark.parametrize(
    ("name", "part", "checks"),
    [
        ("ridge", "hessian", {"hessian-semidefinite", "taylor-expansion"}),
        ("svc_dual", "objective", {"convexity", "taylor-expansion"}),
        ("kernel", None, {"kernel-semidefinite", "kernel-identities"}),
    ],
)
def test_a_broken_formula_fails(monkeypatch, name, part, checks):
    spoil(monkeypatch, name, part, np.negative)
    monkeypatch.setattr(proved, "agreement_with_derivations", lambda seed: {"one holds": True, "another": False})
    report = check_formulas()
    assert report.verdict == "failed"
    assert {finding.check for finding in report.findings} == checks | {"another"}


@pytest.mark.parametrize(
    ("trial", "name", "part", "check"),
    [
        (FIT, "least_squares", "gradient", "proved-gradient"),
        (SVM, "svc_dual", "gradient", "proved-gradient"),
        (SVM, "svc_gap", None, "duality-gap"),
    ],
)
def test_a_broken_formula_fails_at_a_right_answer(monkeypatch, trial, name, part, check):
    spoil(monkeypatch, name, part)
    assert [fault.check for fault in proved.cross_check(trial, None)[0]] == [check]


def test_a_wrong_oracle_fails_at_a_right_answer(monkeypatch):
    monkeypatch.setattr(proved, "solve_svm", lambda problem: SimpleNamespace(objective=Interval(3.0, 3.0)))
    assert [fault.check for fault in proved.cross_check(SVM, None)[0]] == ["oracle"]


def test_a_fit_far_from_cvxpys_fails():
    assert proved.cross_check(FIT, None) == ([], True)
    wrong = Trial(FIT.case, FIT.outcome, Answer(None, np.array([2.1]), 0.0))
    assert "oracle" in [fault.check for fault in proved.cross_check(wrong, None)[0]]
