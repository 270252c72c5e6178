"""How the clock ends a series, with a worker that only claims to take time."""

import math
from types import SimpleNamespace

import pytest

from verify.audit.outcomes import Trial
from verify.audit.plan import _Run
from verify.audit.problem import Series
from verify.audit.process import Limit, Outcome
from verify.audit.tuned.cases import Case
from verify.problems import SVC

CASE = Case(SVC([[0], [1]], [-1, 1]), "tiny")


def counted(seconds, left=math.inf):
    worker = SimpleNamespace(left=left, overhead=0.0)

    def attempt(case, limit, thorough):
        worker.left -= seconds
        return Trial(case, Outcome("done", seconds=seconds))

    problem = SimpleNamespace(seconds=None, traits=lambda trial: [], checks=())
    examiner = SimpleNamespace(worker=worker, attempt=attempt, limit=Limit, deadline=math.inf, problem=problem)
    tally = _Run(examiner, Series("small", 100, 1e6, 10, 0.1), 10).over(iter([CASE] * 100))
    return tally.tried.total(), tally.by_clock


@pytest.mark.parametrize("seconds", [0.2, 0.23, 0.3])
def test_runs_of_like_speed_report_the_same_count(seconds):
    assert counted(seconds) == (32, True)


def test_a_series_ends_when_the_audit_has_no_time_left():
    assert counted(0.05) == (100, False)
    assert counted(0.05, left=1) == (16, True)
