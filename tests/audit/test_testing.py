"""`verify.testing`, run by pytest as a user would run it."""

import os
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings

from verify import InputError, testing

PROFILE = """
from hypothesis import settings
from hypothesis.database import DirectoryBasedExampleDatabase
settings.register_profile("mine", max_examples=8, derandomize=False, database=DirectoryBasedExampleDatabase("mine"))
"""
TESTS = """
import numpy as np
from verify.testing import parametrize_with_checks

def right(X, y):
    with open("calls", "a") as file:
        print(X.tobytes().hex(), file=file)
    return np.linalg.lstsq(X, y)[0]

def wrong(X, y):
    return np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)

@parametrize_with_checks([right, wrong], domain="n=2:8,d=1:3,well-scaled")
def test_solver(solver, check):
    check(solver)
"""


def test_each_check_is_an_item_under_the_users_profile_seed_and_database(write, tmp_path):
    write("conftest.py", PROFILE)
    write("test_mine.py", TESTS)

    def run(*options):
        calls = write("calls", "")
        command = [sys.executable, "-m", "pytest", "-v", "--hypothesis-profile=mine", *options]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONUTF8": "1"})
        return done.stdout, calls.read_text().split()

    output, _ = run("-k", "right or fitted")
    outcomes = dict(re.findall(r"test_solver\[(\S+)\] (PASSED|FAILED)", output))
    assert outcomes.pop("wrong-fitted-values") == "FAILED"
    assert set(outcomes.values()) == {"PASSED"} and "right-terminates" in outcomes
    assert "a hidden ridge makes the penalty 1" in output
    assert any((tmp_path / "mine").rglob("*/*"))

    first, again, other = (run("-k", "right-finite", f"--hypothesis-seed={seed}")[1] for seed in (1, 1, 2))
    assert first == again != other
    assert len(first) < 15


@settings(max_examples=15, derandomize=True, database=None, deadline=None)
@given(testing.svc_problems(domain="n=2:10,well-scaled"), testing.ridge_problems(intercept=True, domain="n=2:10,d=1:4"))
def test_a_property_of_ones_own(classification, ridge):
    optimum = testing.solve_svm(classification, start=0 * classification.y)
    assert testing.certify_dual(classification, optimum.alpha, optimum.b).summary().certified
    assert not testing.certify_dual(classification, optimum.alpha, optimum.b_range.hi + 1).summary().certified
    exact = testing.solve_least_squares(ridge)
    assert testing.certify_least_squares(ridge, exact.w, exact.b).summary().certified


def test_an_unknown_family_is_refused():
    with pytest.raises(InputError, match="'round' is no family; there are gaussian"):
        testing.svr_problems(families="round")
