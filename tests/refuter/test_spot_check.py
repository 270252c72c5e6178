"""The refuter's check of a proof, at the sizes where a faulty rule could hide."""

import pytest

from tests.prover.notation import *  # noqa: F403
from verify.notes import check_text
from verify.prover import prove
from verify.refuter import search

# ruff: noqa: F405

SUM = total(i, at(x, i))
# Each bound holds up to size k, and for k = N at every size.
BOUNDS = {
    "sum": lambda k: claim(le(SUM**2, k * sq(x))),
    "positive entries": lambda k: claim(le(SUM**2, k * sq(x)), every(i, lt(0, at(x, i)))),
    "trace": lambda k: claim(le(tr(A) ** 2, k * sq(A))),
    "two sizes": lambda k: claim(le(sq(total(i, at(X, i))), k * sq(X))),
}


@pytest.mark.parametrize("name", BOUNDS)
@pytest.mark.parametrize("bound", [3, 4, 5, 12])
def test_a_bound_that_fails_only_at_larger_sizes_is_refuted(name, bound):
    assert search(BOUNDS[name](bound), shrink=False).counterexample is not None


@pytest.mark.parametrize("name", BOUNDS)
@pytest.mark.parametrize("bound", [3, 4, 5, 12])
def test_the_spot_check_refutes_it_too(name, bound):
    assert search(BOUNDS[name](bound), quick=True, shrink=False).counterexample is not None


@pytest.mark.parametrize("name", BOUNDS)
def test_the_true_bound_passes_the_spot_check(name):
    found = search(BOUNDS[name](N), quick=True)
    assert found.counterexample is None
    assert found.tested


def test_a_false_claim_with_no_variables_fails_the_spot_check():
    assert search(claim(eq(25, 24)), quick=True).counterexample is not None


def test_a_counterexample_at_a_large_size_is_shrunk():
    assert search(BOUNDS["sum"](5), quick=True).counterexample.witness().values["N"] == "6"


@pytest.mark.parametrize("bound", [3, 4, 5])
def test_what_an_unsound_prover_proves_is_not_reported_as_proved(bound, monkeypatch):
    page = rf"Let $x \in \mathbb{{R}}^n$. Then $$\left(\sum_{{i=1}}^n x_i\right)^2 \le {bound} \|x\|^2$$"
    assert check_text(page).steps[-1].verdict == "refuted"
    monkeypatch.setattr("verify.prover.logic.Logic.holds", lambda *_: True)
    assert prove(BOUNDS["sum"](bound)) is not None
    assert check_text(page).steps[-1].verdict not in ("proved", "conditional")
